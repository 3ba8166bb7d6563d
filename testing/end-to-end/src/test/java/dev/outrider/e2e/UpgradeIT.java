package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.setup.Release;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real broker on files that people have, or could well write. */
@Tag("slow")
class UpgradeIT {
  private static final String MAIN = "dev.outrider.cli.Main";

  @TempDir Path folder;
  @AutoClose EmbeddedS3 s3;
  @AutoClose ForkedBroker broker;
  private Bucket bucket;
  private Map<String, String> plugin;

  @BeforeEach
  void prepare() throws IOException {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    bucket = s3.newBucket();
    broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM);
    plugin = bucket.pluginSettings();
    plugin.remove("sidecar.token.file");
  }

  private Program run(String... words) throws Exception {
    return Launcher.run(
        folder,
        MAIN,
        Stream.concat(
                Stream.of(words),
                Stream.of("--broker-config=" + folder.resolve("kafka/server.properties")))
            .toArray(String[]::new));
  }

  @Test
  void aBrokerWithABareUrlKeepsItsConsumersAndNamesTheLineToChange() throws Exception {
    plugin.put("sidecar.url", "http://127.0.0.1:" + FreePorts.next());
    broker.configurePlugin(plugin);
    broker.start();
    try (KafkaClients kafka = new KafkaClients(broker.bootstrapServers())) {
      Numbered.create(kafka, "replay", 1, 3000, 1000).produce().awaitOnlyRemote().checkAll();
    }
    assertThat(folder.resolve("kafka/broker.log"))
        .content()
        .contains(
            "Outrider " + Release.version() + " is starting",
            "Change that line to rsm.config.sidecar.url=unix://");
  }

  @Test
  void theSidecarFollowsTheBrokersFileAndVerifyNoticesWhatWasRemovedBehindKafkasBack()
      throws Exception {
    String url = "unix://" + folder.resolve("run/data.sock");
    plugin.put("sidecar.url", url);
    broker.configurePlugin(plugin);
    broker.start();
    Path logs = Files.createDirectory(folder.resolve("sidecar"));
    Process sidecar =
        Launcher.start(
            logs,
            MAIN,
            "serve",
            "--set=admin.port=0",
            "--broker-config=" + folder.resolve("kafka/server.properties"));
    try (KafkaClients kafka = new KafkaClients(broker.bootstrapServers())) {
      Await.until("it is ready", () -> Files.readString(logs.resolve("out")).contains("is ready"));
      assertThat(logs.resolve("out")).content().contains("data on " + url);
      assertThat(run("check", "--write").succeeded())
          .containsPattern("(?s)ok +broker.*ok +sidecar");
      for (String topic : List.of("front", "end", "whole", "sound")) {
        Numbered.create(kafka, topic, 1, 4000, 1000).produce().awaitOnlyRemote();
      }
      kafka.create(new NewTopic("local", 1, (short) 1));
      String cluster = "--bootstrap-server=" + broker.bootstrapServers();
      assertThat(run("verify", cluster, "--json").succeeded()).contains("\"topicsChecked\":true");

      List<String> front = keysOf("front");
      List<String> end = keysOf("end");
      for (List<String> keys :
          List.of(front.subList(0, 3), end.subList(end.size() - 3, end.size()), keysOf("whole"))) {
        for (String key : keys) {
          Files.delete(bucket.folder().resolve(key));
        }
      }
      run("verify").succeeded();
      Program compared = run("verify", cluster);
      assertThat(compared.out().lines().filter(line -> line.startsWith("missing: ")))
          .satisfiesExactly(
              line ->
                  assertThat(line)
                      .contains(" end-", "offsets " + startOf(end.get(end.size() - 1)) + "-"),
              line ->
                  assertThat(line)
                      .contains(" front-", "offsets 0-" + (startOf(front.get(3)) - 1) + ","),
              line -> assertThat(line).contains(" whole-", "offsets 0-"));
      assertThat(compared.status()).isOne();

      kafka
          .admin()
          .deleteRecords(
              Map.of(
                  new TopicPartition("front", 0),
                  RecordsToDelete.beforeOffset(startOf(front.get(3)))))
          .all()
          .get();
      run("verify", "front", cluster).succeeded();
    } finally {
      sidecar.destroyForcibly();
    }
  }

  private List<String> keysOf(String topic) throws IOException {
    return Folders.files(bucket.folder()).stream()
        .filter(key -> key.startsWith(topic + "-"))
        .toList();
  }

  private static long startOf(String key) {
    return Long.parseLong(key.replaceAll(".*/(\\d{20})-.*", "$1"));
  }

  @Test
  void thePluginAmongKafkasOwnJarsSaysThatItNeedsItsOwnClassPath() throws Exception {
    broker.useVersion("3.9");
    broker.addToLibs(ForkedBroker.pluginClassPath());
    broker.configurePlugin(plugin);
    assertThatThrownBy(broker::start).isInstanceOf(IOException.class);
    assertThat(folder.resolve("kafka/broker.log"))
        .content()
        .contains("a folder of their own, named by remote.log.storage.manager.class.path");
  }
}
