package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An unmodified Kafka broker with tiered storage on, in a process of its own. */
public final class ForkedBroker implements AutoCloseable {
  private static final Pattern STARTED = Pattern.compile("Kafka Server started");

  private final Path folder;
  private final int port = FreePorts.next();
  private final Properties settings = new Properties();
  private final List<String> jvmOptions;
  private String version = "4.4";
  private String moreLibs = "";
  private volatile @Nullable ForkedJvm jvm;

  /** Prepares a broker that is its own controller, and keeps its files in {@code folder}. */
  public ForkedBroker(Path folder, List<String> jvmOptions) throws IOException {
    this.folder = Files.createDirectories(folder);
    this.jvmOptions = jvmOptions;
    int controllerPort = FreePorts.next();
    settings.load(
        new StringReader(
            """
            node.id=1
            process.roles=broker,controller
            listeners=PLAINTEXT://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d
            controller.quorum.voters=1@127.0.0.1:%d
            controller.listener.names=CONTROLLER
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            auto.create.topics.enable=false
            socket.send.buffer.bytes=-1
            log.cleaner.backoff.ms=200
            log.cleaner.dedupe.buffer.size=8388608
            log.initial.task.delay.ms=100
            log.retention.check.interval.ms=500
            log.segment.delete.delay.ms=100
            remote.log.manager.task.interval.ms=500
            rlmm.config.remote.log.metadata.topic.replication.factor=1
            rlmm.config.remote.log.metadata.topic.min.isr=1
            rlmm.config.remote.log.metadata.topic.num.partitions=1
            """
                .formatted(port, controllerPort, controllerPort)));
    set("log.dirs", logDir().toString());
    settings.putAll(tieringSettings());
  }

  /** Returns what a broker needs, beside the plugin's own settings, to tier with the plugin. */
  public static Map<String, String> tieringSettings() {
    return Map.of(
        "remote.log.storage.system.enable",
        "true",
        "remote.log.metadata.manager.listener.name",
        "PLAINTEXT",
        "remote.log.storage.manager.class.name",
        "dev.outrider.kafka.OutriderRemoteStorageManager",
        "remote.log.storage.manager.class.path",
        pluginClassPath());
  }

  /** Returns the class path of the packaged plugin. */
  public static String pluginClassPath() {
    return Checkout.resolve("kafka-plugin/target/plugin") + "/*";
  }

  /** Chooses the tiered-storage plugin for the next start. */
  public void usePlugin(String className, String classPath) {
    set("remote.log.storage.manager.class.name", className);
    set("remote.log.storage.manager.class.path", classPath);
  }

  /** Chooses "3.9" in place of "4.4", before the first start. */
  public void useVersion(String version) {
    this.version = version;
  }

  /** Puts a class path among Kafka's own jars, in place of the plugin's. */
  public void addToLibs(String classPath) {
    moreLibs = File.pathSeparator + classPath;
    settings.remove("remote.log.storage.manager.class.path");
  }

  public ProcessHandle process() {
    return requireNonNull(jvm, "the broker has not been started").process();
  }

  /** Prepares another broker of this one's cluster, which has this one as its controller. */
  public ForkedBroker peer(Path peerFolder, int nodeId) throws IOException {
    ForkedBroker peer = new ForkedBroker(peerFolder, jvmOptions);
    peer.useVersion(version);
    peer.set("node.id", Integer.toString(nodeId));
    peer.set("process.roles", "broker");
    peer.set("listeners", "PLAINTEXT://" + peer.bootstrapServers());
    peer.set("controller.quorum.voters", settings.getProperty("controller.quorum.voters", ""));
    return peer;
  }

  /** Changes a broker setting for the next start. */
  public void set(String name, String value) {
    settings.setProperty(name, value);
  }

  /** Replaces the plugin's settings for the next start. */
  public void configurePlugin(Map<String, String> pluginSettings) {
    settings.keySet().removeIf(name -> name.toString().startsWith("rsm.config."));
    pluginSettings.forEach((name, value) -> set("rsm.config." + name, value));
  }

  public String bootstrapServers() {
    return "127.0.0.1:" + port;
  }

  public Path logDir() {
    return folder.resolve("data");
  }

  /**
   * Adds a listener that clients reach through a sidecar on {@code relayPort}, and returns its own
   * address.
   */
  public String addRelayedListener(String protocol, int relayPort) throws IOException {
    String own = "127.0.0.1:" + FreePorts.next();
    set("listeners", settings.getProperty("listeners") + ",REPLAY://" + own);
    set(
        "advertised.listeners",
        "PLAINTEXT://" + bootstrapServers() + ",REPLAY://127.0.0.1:" + relayPort);
    set(
        "listener.security.protocol.map",
        "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,REPLAY:" + protocol);
    return own;
  }

  /** Writes the broker's properties, and returns their file. */
  public Path writeSettings() throws IOException {
    Path file = folder.resolve("server.properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      settings.store(out, null);
    }
    return file;
  }

  /** Starts or restarts the broker on its files, and waits until it serves. */
  public void start() throws Exception {
    String file = writeSettings().toString();
    if (!Files.exists(logDir())) {
      List<String> format =
          List.of("kafka.tools.StorageTool", "format", "-t", "outriderTestCluster00A", "-c", file);
      jvm =
          new ForkedJvm(
              folder.resolve("format.log"),
              List.of("-XX:TieredStopAtLevel=1"),
              classPath(),
              format);
      jvm.awaitSuccess();
    }
    jvm =
        new ForkedJvm(
            folder.resolve("broker.log"), jvmOptions, classPath(), List.of("kafka.Kafka", file));
    jvm.awaitLog(STARTED);
  }

  /** Shuts the broker down cleanly, if it runs. */
  public void stop() throws Exception {
    if (jvm != null) {
      jvm.stop();
    }
  }

  /** Kills the broker. */
  @Override
  public void close() {
    if (jvm != null) {
      jvm.close();
    }
  }

  private String classPath() throws IOException {
    return classPathOf(version) + moreLibs;
  }

  /** Returns the jars of Kafka "3.9" or "4.4". */
  public static String classPathOf(String version) throws IOException {
    try (InputStream in =
        ForkedBroker.class.getResourceAsStream("/kafka-" + version + ".classpath")) {
      return new String(requireNonNull(in).readAllBytes(), UTF_8).strip();
    }
  }
}
