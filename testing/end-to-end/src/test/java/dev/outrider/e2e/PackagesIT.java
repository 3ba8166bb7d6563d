package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.Prometheus;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The two tarballs, unpacked outside the checkout as the README says. */
class PackagesIT {
  private static final String VERSION = System.getProperty("outrider.version");

  @TempDir static Path root;
  static Path launcher;
  static Path plugin;
  @TempDir Path folder;

  @BeforeAll
  static void unpack() throws Exception {
    launcher = unpack("outrider", "a folder").resolve("bin/outrider");
    plugin = unpack("outrider-plugin", "plugin");
  }

  private static Path unpack(String name, String into) throws Exception {
    Path target = Files.createDirectory(root.resolve(into));
    Program.run(
            root,
            "tar",
            "-xzf",
            Checkout.resolve("target/dist/" + name + "-" + VERSION + ".tar.gz"),
            "--strip-components=1",
            "-C",
            target)
        .succeeded();
    return target;
  }

  @Test
  void theyTierAndReplayATopicBesideARealBroker() throws Exception {
    try (EmbeddedS3 s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
        ForkedBroker broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM)) {
      Bucket bucket = s3.newBucket();
      Path settings =
          Files.copy(
              launcher.resolve("../../config/outrider.properties").normalize(),
              folder.resolve("settings"));
      Files.write(
          settings,
          bucket.sidecarSettings().entrySet().stream().map(Object::toString).toList(),
          StandardOpenOption.APPEND);
      Files.writeString(
          settings, "log.format=json\nprefetch.memory.budget=1G\n", StandardOpenOption.APPEND);
      // Nobody can write to that temporary folder, as in a container with a read-only root.
      Process sidecar =
          Program.start(
              folder,
              "env",
              "OUTRIDER_JAVA_OPTS=-Djava.io.tmpdir=/proc",
              launcher,
              "serve",
              "--config",
              settings);
      try {
        Await.until(
            "it serves",
            () -> Files.readString(folder.resolve("err")).contains("\n") || !sidecar.isAlive());
        Matcher urls =
            Pattern.compile("data on (\\S+), admin on (\\S+)")
                .matcher(
                    new JsonObject(Files.readString(folder.resolve("err")))
                        .getString("formattedMessage"));
        assertThat(urls.find()).as(Files.readString(folder.resolve("err"))).isTrue();
        assertThat(sidecar.children().findFirst().orElseThrow().info().arguments().orElseThrow())
            .contains("-Xmx512m", "-XX:MaxDirectMemorySize=1024m");

        Map<String, String> pluginSettings = bucket.pluginSettings();
        pluginSettings.putAll(Map.of("sidecar.url", urls.group(1), "compression.enabled", "true"));
        broker.usePlugin("dev.outrider.kafka.OutriderRemoteStorageManager", plugin + "/*");
        broker.configurePlugin(pluginSettings);
        broker.start();
        try (KafkaClients kafka = new KafkaClients(broker.bootstrapServers())) {
          Numbered.create(kafka, "replay", 1, 3000, 1000).produce().awaitOnlyRemote().checkAll();
        }
        assertThat(Prometheus.scrape(URI.create(urls.group(2)), "outrider_delivered_bytes_total"))
            .isGreaterThan(3_000_000);
        assertThat(
                Program.run(root, launcher, "verify", "--deep", "--config", settings).succeeded())
            .contains("Findings: 0");
      } finally {
        sidecar.destroy();
      }
      Program stopped = Program.awaitEnd(folder, sidecar);
      assertThat(stopped.succeeded()).isEmpty();
      assertThat(stopped.err().lines().map(line -> new JsonObject(line).getString("level")))
          .as("a quiet log, as JSON: where it listens, and that it is ready")
          .containsExactly("INFO", "INFO");
    }
  }

  @Test
  void theLauncherKnowsItsVersionAndItsLimits() throws Exception {
    assertThat(Program.run(folder, launcher, "--version").succeeded())
        .isEqualTo("outrider " + VERSION + "\n");
    assertThat(Program.run(folder, launcher, "demo"))
        .extracting(Program::status, run -> run.err().contains("needs a checkout"))
        .containsExactly(2, true);

    Program greedy =
        Program.run(
            folder,
            launcher,
            "serve",
            "--set",
            "s3.bucket=b",
            "--set",
            "s3.region=us-east-1",
            "--set",
            "s3.endpoint=http://127.0.0.1:1",
            "--set",
            "prefetch.memory.budget=1TiB");
    assertThat(greedy.err())
        .contains("prefetch.memory.budget", "this container or machine has")
        .hasLineCount(1);
    assertThat(greedy.status()).isEqualTo(2);
  }

  @Test
  void eachHasANoticeAndABillOfMaterialsThatNamesEveryJar() throws IOException {
    for (Path top : List.of(plugin, launcher.resolve("../..").normalize())) {
      assertThat(top.resolve("NOTICE")).content().contains("bom.json");
      JsonObject bill = new JsonObject(Files.readString(top.resolve("bom.json")));
      assertThat(bill.getString("bomFormat")).isEqualTo("CycloneDX");
      List<String> named =
          Stream.concat(
                  Stream.of(bill.getJsonObject("metadata").getJsonObject("component")),
                  bill.getJsonArray("components").stream().map(JsonObject.class::cast))
              .map(one -> one.getString("name") + "-" + one.getString("version"))
              .toList();
      assertThat(Folders.files(top))
          .filteredOn(file -> file.endsWith(".jar"))
          .hasSizeGreaterThan(50)
          .allMatch(jar -> named.stream().anyMatch(jar.replace("lib/", "")::startsWith));
    }
  }

  @Test
  void eachBringsTheFilesForMonitoring() {
    for (String name : List.of("jmx-exporter.yaml", "alerts.yaml", "grafana-dashboard.json")) {
      Path source = Checkout.resolve("config/" + name);
      assertThat(plugin.resolve(name)).hasSameBinaryContentAs(source);
      assertThat(launcher.resolve("../../config/" + name).normalize())
          .hasSameBinaryContentAs(source);
    }
  }

  @Test
  void thePluginLeavesKafkaAndLoggingToTheBroker() throws IOException {
    assertThat(Folders.files(plugin))
        .contains("kafka-plugin-" + VERSION + ".jar")
        .noneMatch(
            jar ->
                jar.matches("(kafka-(clients|storage|server)|slf4j|logback|picocli|micrometer).*"))
        .as("nor does it bring the SDK's HTTP clients")
        .noneMatch(jar -> jar.matches("(apache5?|url-connection|aws-crt|netty-nio)-client-.*"));
  }
}
