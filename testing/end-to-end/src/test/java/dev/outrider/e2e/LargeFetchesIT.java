package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.S3Model;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Consumers whose fetches take longer than the 500 ms for which a broker waits by default, and do
 * not fit in the default budget together. No setting of the broker or the plugin is raised.
 */
@Tag("slow")
class LargeFetchesIT {
  private static final int RECORDS_PER_MIB = 64;

  @TempDir Path folder;
  @AutoClose private EmbeddedS3 s3;
  @AutoClose private S3Model model;
  @AutoClose private ForkedBroker broker;
  @AutoClose private KafkaClients kafka;

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private final List<Numbered> topics = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(strings = {"4.4", "3.9"})
  void takeTurnsAndAreDownloadedOnce(String version) throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    model = new S3Model(s3);
    Bucket bucket = s3.newBucket().behind(model);
    broker =
        new ForkedBroker(
            folder.resolve("broker"), List.of("-Xmx1g", "-XX:+ExitOnOutOfMemoryError"));
    broker.useVersion(version);
    broker.configurePlugin(bucket.pluginSettings());
    broker.start();
    kafka = new KafkaClients(broker.bootstrapServers());
    for (int i = 0; i < 16; i++) {
      int records = (i < 6 ? 104 : 40) * RECORDS_PER_MIB;
      topics.add(
          Numbered.create(kafka, "t" + i, 1024, records, (1 << 20) / RECORDS_PER_MIB - 100)
              .produce());
      kafka.alter("t" + i, Map.of("local.retention.ms", "1000"));
    }
    kafka.awaitOnlyRemote(topics.stream().map(Numbered::partition).toList());
    model.latency(S3Latency.TYPICAL);
    replay(6, 50);
    replay(16, 16);

    if (version.equals("4.4")) {
      try (ForkedSidecar sidecar =
          new ForkedSidecar(
              Files.createDirectory(folder.resolve("sidecar")), bucket.sidecarSettings())) {
        Map<String, String> settings = bucket.pluginSettings();
        settings.put("sidecar.url", sidecar.dataUrl().toString());
        broker.stop();
        broker.configurePlugin(settings);
        broker.start();
        replay(6, 50);
        replay(16, 16);
        assertThat(sidecar.metric("outrider_delivered_bytes_total")).isGreaterThan(1.5e9);
      }
    }
  }

  private void replay(int consumers, int fetchMib) throws Exception {
    model.resetCounts();
    long bytes = 0;
    List<Callable<Object>> replays = new ArrayList<>();
    for (Numbered topic : topics.subList(0, consumers)) {
      bytes += (long) topic.records() * topic.valueBytes();
      replays.add(Executors.callable(() -> replay(topic, fetchMib)));
    }
    for (Future<?> replay : threads.invokeAll(replays)) {
      replay.get();
    }
    double perByte = (double) model.bytesSent() / (double) bytes;
    System.out.printf(
        "%d consumers of %d MiB: %.2f bytes per byte%n", consumers, fetchMib, perByte);
    assertThat(perByte).isLessThanOrEqualTo(1.3);
  }

  private void replay(Numbered topic, int fetchMib) {
    Map<String, Object> settings = Map.of("max.partition.fetch.bytes", fetchMib << 20);
    try (KafkaConsumer<byte[], byte[]> consumer =
        Consumers.at(kafka, topic.partition(), 0, settings)) {
      topic.check(consumer, 0, topic.records());
    }
  }
}
