package dev.outrider.bench;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * S3, a broker and a sidecar in a temporary folder, all of which go when it closes or on Ctrl-C.
 */
final class Rig implements AutoCloseable {
  static final String KEY_ID = "k";

  private static final BucketLayout LAYOUT = new BucketLayout("");

  /** Far longer than it takes to fill any contender's memory. */
  private static final Duration LAST_DOWNLOADS_LIMIT = Duration.ofSeconds(30);

  /** With less data a run only shows that it works, and the optimizing compiler would delay it. */
  private static final long TINY_BYTES = 64 << 20;

  private static volatile boolean interrupted;

  private final ArrayDeque<AutoCloseable> started = new ArrayDeque<>();
  final Path folder;
  final KeyFiles keys;
  final S3Model model;
  final Bucket bucket;
  final ForkedBroker broker;
  final KafkaClients kafka;
  private final boolean tiny;
  private final String kafkaVersion;
  private boolean closed;

  /** Starts S3 alone. {@code dataBytes} is how much will be produced. */
  Rig(long dataBytes, String kafkaVersion) throws IOException, GeneralSecurityException {
    this.kafkaVersion = kafkaVersion;
    Runtime.getRuntime().addShutdownHook(new Thread(this::interrupt, "clean-up"));
    tiny = dataBytes < TINY_BYTES;
    folder = createFolder(dataBytes);
    own(() -> Folders.delete(folder));
    keys = KeyFiles.rsa(folder, KEY_ID);
    EmbeddedS3 s3 = own(new EmbeddedS3(Files.createDirectory(folder.resolve("s3"))));
    model = own(new S3Model(s3));
    bucket = s3.newBucket().behind(model);
    broker = own(new ForkedBroker(folder.resolve("kafka"), brokerJvm(1024)));
    broker.useVersion(kafkaVersion);
    kafka = own(new KafkaClients(broker.bootstrapServers()));
  }

  /** In memory where there is room, so that no disk is timed along with the read path. */
  private static Path createFolder(long dataBytes) throws IOException {
    Path memory = Path.of("/dev/shm");
    // The data is in the broker's log and in the bucket, and up to a GiB also in a multipart
    // upload.
    boolean fits =
        Files.isWritable(memory)
            && Files.getFileStore(memory).getUsableSpace() > 2 * dataBytes + (2L << 30);
    return fits
        ? Files.createTempDirectory(memory, "outrider-")
        : Files.createTempDirectory("outrider-");
  }

  /** Returns whether the process is ending, which makes whatever was running fail. */
  static boolean isInterrupted() {
    return interrupted;
  }

  /** G1 is what Kafka's own scripts choose. */
  private List<String> brokerJvm(int heapMib) {
    return List.of(
        "-Xms" + heapMib + "m",
        "-Xmx" + heapMib + "m",
        "-XX:+AlwaysPreTouch",
        "-XX:+UseG1GC",
        "-XX:TieredStopAtLevel=" + (tiny ? 1 : 4));
  }

  void introduce() {
    S3Latency latency = S3Latency.TYPICAL;
    System.out.printf(
        "S3 is a local model, not AWS: first byte after %d ms (median) to %d ms (p99), %d MiB/s per connection.%n",
        latency.median().toMillis(), latency.p99().toMillis(), latency.bytesPerSecond() >> 20);
    System.out.printf("Its files are in %s until this command ends.%n%n", folder);
  }

  /** Produces workloads, and waits until the broker has handed them over to the bucket. */
  void tier(List<Workload> workloads) throws Exception {
    for (Workload workload : workloads) {
      try (Progress step =
          new Progress(
              "Producing " + (workload.bytes() >> 20) + " MiB to the topic " + workload.topic(),
              workload.bytes())) {
        workload.produce(kafka, kafkaVersion, step::at);
      }
    }
    try (Progress step = new Progress("Waiting until only S3 has the records", 1)) {
      for (Workload workload : workloads) {
        kafka.awaitOnlyRemote(workload.topicPartitions());
      }
    }
  }

  /**
   * Waits until S3 has been silent for as long as a slow request takes, so that what a run has read
   * ahead counts against that run, and not against the next.
   */
  void awaitLastDownloads(S3Latency latency) throws InterruptedException {
    long deadline = System.nanoTime() + LAST_DOWNLOADS_LIMIT.toNanos();
    long sent;
    do {
      sent = model.bytesSent();
      Thread.sleep(latency.p99().toMillis());
    } while (model.bytesSent() > sent && System.nanoTime() - deadline < 0);
  }

  /** Returns a workload's tiered segments, each partition's in order. */
  List<SegmentKey> segments(Workload workload) throws IOException {
    return Folders.files(bucket.folder()).stream()
        .map(LAYOUT::parse)
        .filter(
            object ->
                object != null
                    && object.kind() == ObjectKind.MANIFEST
                    && object.segment().partition().topic().equals(workload.topic()))
        .map(object -> requireNonNull(object).segment())
        .toList();
  }

  /** Returns the size of a workload's log objects. */
  long storedBytes(Workload workload) throws IOException {
    long bytes = 0;
    for (SegmentKey segment : segments(workload)) {
      bytes += Files.size(file(segment, ObjectKind.LOG));
    }
    return bytes;
  }

  Path file(SegmentKey segment, ObjectKind kind) {
    return bucket.folder().resolve(LAYOUT.key(segment, kind));
  }

  void stopBroker() throws Exception {
    kafka.close();
    broker.stop();
  }

  /** Prepares a broker that is a cluster of its own, with the stopped broker's topics. */
  ForkedBroker copyBroker(String name, int heapMib, Endpoint endpoint) throws IOException {
    List<String> options =
        Stream.concat(brokerJvm(heapMib).stream(), endpoint.jvmOptions().stream()).toList();
    ForkedBroker copy = own(new ForkedBroker(Files.createTempDirectory(folder, name), options));
    copy.useVersion(kafkaVersion);
    Folders.copy(broker.logDir(), copy.logDir());
    return copy;
  }

  /** The bucket at one of the model's addresses, and what a JVM needs to trust that. */
  record Endpoint(Bucket bucket, List<String> jvmOptions) {}

  Endpoint plain() {
    return new Endpoint(bucket, List.of());
  }

  Endpoint listenWithTls() throws Exception {
    KeyFiles certificate = KeyFiles.certificate(folder, "store");
    return new Endpoint(
        new Bucket(bucket.name(), bucket.folder(), model.listenWithTls(certificate)),
        certificate.trustOptions());
  }

  /**
   * Gives a broker a listener for a sidecar to relay, and returns that sidecar's settings for it.
   */
  static Map<String, String> relayTo(ForkedBroker broker) throws IOException {
    int port = FreePorts.next();
    return Map.of(
        "kafka.port",
        Integer.toString(port),
        "kafka.broker",
        broker.addRelayedListener("PLAINTEXT", port));
  }

  KafkaClients clientsOf(Map<String, String> relay) {
    return own(new KafkaClients("127.0.0.1:" + relay.get("kafka.port")));
  }

  /** Starts a sidecar on loopback's TCP, with a token. */
  ForkedSidecar startSidecar(Endpoint endpoint, Map<String, String> more) throws Exception {
    Map<String, String> settings = endpoint.bucket().sidecarSettings();
    settings.putAll(more);
    return startSidecar(settings, endpoint.jvmOptions());
  }

  /** Starts one as the README does. */
  ForkedSidecar startSidecarOnASocket(Map<String, String> more) throws Exception {
    Map<String, String> settings = bucket.sidecarSettings();
    settings.putAll(more);
    settings.keySet().removeIf(name -> name.startsWith("http."));
    settings.put("http.socket", folder.resolve("data.sock").toString());
    return startSidecar(settings, List.of());
  }

  private ForkedSidecar startSidecar(Map<String, String> settings, List<String> jvmOptions)
      throws Exception {
    ForkedSidecar sidecar =
        own(new ForkedSidecar(Files.createTempDirectory(folder, "sidecar"), settings, jvmOptions));
    sidecar.awaitReady();
    return sidecar;
  }

  /**
   * Starts or restarts the broker, with no remote index cached and these settings of its plugin.
   */
  void startBroker(Map<String, String> pluginSettings) throws Exception {
    Map<String, String> settings = bucket.pluginSettings();
    settings.putAll(pluginSettings);
    broker.stop();
    Folders.delete(broker.logDir().resolve("remote-log-index-cache"));
    broker.configurePlugin(settings);
    broker.start();
  }

  /** Has a part closed along with the rig. */
  synchronized <T extends AutoCloseable> T own(T part) {
    started.push(part);
    if (closed) {
      close();
    }
    return part;
  }

  private synchronized void interrupt() {
    if (!closed) {
      interrupted = true;
      System.err.println("\nCleaning up");
      close();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    while (!started.isEmpty()) {
      try {
        started.pop().close();
      } catch (Exception e) {
        System.err.println("outrider: could not clean up: " + e);
      }
    }
  }
}
