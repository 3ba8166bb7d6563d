package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An unmodified broker with the packaged plugin, the packaged sidecar, and S3Proxy. */
class BrokerIT {
  private static final int SEGMENT_BYTES = 128 << 10;
  private static final String DELIVERED = "outrider_delivered_bytes_total";
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  @AutoClose static ForkedSidecar sidecar;
  @AutoClose static ForkedBroker broker;
  @AutoClose static KafkaClients kafka;
  static Bucket bucket;

  @BeforeAll
  static void start() throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(root.resolve("s3")));
    bucket = s3.newBucket();
    Map<String, String> sidecarSettings = bucket.sidecarSettings();
    sidecarSettings.put("store.prefix", "cluster/");
    sidecar = new ForkedSidecar(root.resolve("sidecar"), sidecarSettings);
    Map<String, String> plugin = bucket.pluginSettings();
    plugin.putAll(Map.of("sidecar.url", sidecar.dataUrl().toString(), "key.prefix", "cluster/"));
    broker = new ForkedBroker(root.resolve("kafka"), Consumers.QUICK_JVM);
    broker.configurePlugin(plugin);
    broker.start();
    kafka = new KafkaClients(broker.bootstrapServers());
  }

  private static List<TopicPartition> tieredTopic(String name, int partitions) throws Exception {
    return kafka.create(
        new NewTopic(name, partitions, (short) 1).configs(KafkaClients.tiered(SEGMENT_BYTES)));
  }

  private static List<String> objects(String topic) throws IOException {
    return Folders.files(bucket.folder()).stream()
        .filter(key -> key.startsWith("cluster/" + topic + "-"))
        .toList();
  }

  @Test
  void replaysTransactionsAndEveryCodecExactlyAndDeletesThemWithTheTopic() throws Exception {
    List<TopicPartition> partitions = tieredTopic("ledger", 3);
    List<Sent> all = new ArrayList<>();
    List<Sent> committed = new ArrayList<>();
    List<KafkaProducer<byte[], byte[]>> producers =
        Stream.of("none", "gzip", "snappy", "lz4", "zstd")
            .map(
                codec ->
                    kafka.producer(Map.of("compression.type", codec, "transactional.id", codec)))
            .toList();
    producers.forEach(KafkaProducer::initTransactions);
    long firstTimestamp = System.currentTimeMillis() - 600_000;
    for (int round = 0; round < 4; round++) {
      // All five are open at once, so that aborted and committed records interleave.
      for (int i = 0; i < producers.size(); i++) {
        producers.get(i).beginTransaction();
        for (int n = 0; n < (round == 0 ? 450 : 90); n++) {
          Sent sent =
              Sent.by(
                  producers.get(i),
                  partitions.get(n % 3),
                  "k" + all.size(),
                  700,
                  firstTimestamp + all.size());
          all.add(sent);
          if ((round + i) % 3 != 0) {
            committed.add(sent);
          }
        }
        producers.get(i).flush();
      }
      for (int i = 0; i < producers.size(); i++) {
        if ((round + i) % 3 != 0) {
          producers.get(i).commitTransaction();
        } else {
          producers.get(i).abortTransaction();
        }
      }
    }
    producers.forEach(KafkaProducer::close);
    kafka.awaitOnlyRemote(partitions);
    double deliveredBefore = sidecar.metric(DELIVERED);

    for (TopicPartition partition : partitions) {
      assertThat(Consumers.readAll(kafka, partition, "read_committed"))
          .isEqualTo(Sent.rows(committed, partition));
      assertThat(Consumers.readAll(kafka, partition, "read_uncommitted"))
          .isEqualTo(Sent.rows(all, partition));
    }
    // Within the long first round, because after it come markers, which are stamped with the
    // present.
    for (int i = 0; i < 5 * 450; i += 191) {
      RecordMetadata wanted = all.get(i).metadata();
      TopicPartition partition = partitions.get(wanted.partition());
      assertThat(kafka.offset(partition, OffsetSpec.forTimestamp(firstTimestamp + i)))
          .isEqualTo(wanted.offset());
    }
    long storedBytes = 0;
    for (String key : objects("ledger")) {
      storedBytes += key.endsWith(".log") ? Files.size(bucket.folder().resolve(key)) : 0;
    }
    assertThat(sidecar.metric(DELIVERED) - deliveredBefore)
        .isGreaterThanOrEqualTo((double) storedBytes)
        .isGreaterThan(all.size() * 700.0);
    assertThat(root.resolve("kafka/broker.log"))
        .content()
        .doesNotContain("Reading ahead inside the broker");

    kafka.admin().deleteTopics(List.of("ledger")).all().get();
    Await.until("the topic's objects are gone", () -> objects("ledger").isEmpty());
  }

  @Test
  void readsFromTheOldestTieredRecordIntoTheLiveTail() throws Exception {
    TopicPartition partition = tieredTopic("live", 1).get(0);
    List<Sent> sent = new CopyOnWriteArrayList<>();
    AtomicBoolean producing = new AtomicBoolean(true);
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of());
        KafkaConsumer<byte[], byte[]> consumer =
            Consumers.at(kafka, partition, 0, Map.of("max.partition.fetch.bytes", 20_000))) {
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(
              () -> {
                while (producing.get() && sent.size() < 50_000) {
                  sent.add(Sent.by(producer, partition, "k" + sent.size(), 2000, null));
                  LockSupport.parkNanos(Duration.ofMillis(4).toNanos());
                }
              });
      List<String> rows = new ArrayList<>();
      try {
        Await.until(
            "the start is only in the bucket",
            () -> kafka.offset(partition, OffsetSpec.earliestLocal()) > 500);
        double deliveredBefore = sidecar.metric(DELIVERED);
        // Each lap reads up to the live end, and then waits until that has left the broker's disk.
        for (int lap = 0; lap < 3; lap++) {
          rows.addAll(
              Consumers.readTo(consumer, kafka.offset(partition, OffsetSpec.latest()) + 50));
          Await.until(
              "the consumer is behind again",
              () -> kafka.offset(partition, OffsetSpec.earliestLocal()) > rows.size() + 50);
        }
        assertThat(sidecar.metric(DELIVERED) - deliveredBefore).isGreaterThan(500 * 2000);
      } finally {
        producing.set(false);
        writer.join();
      }
      rows.addAll(Consumers.readTo(consumer, sent.size()));
      assertThat(rows).isEqualTo(Sent.rows(sent, partition));
    }
  }

  @Test
  void retentionUnderARunningConsumerIsReportedAndNeverSkippedQuietly() throws Exception {
    TopicPartition partition = tieredTopic("retained", 1).get(0);
    List<Sent> sent;
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
      sent =
          IntStream.range(0, 1500)
              .mapToObj(i -> Sent.by(producer, partition, "k" + i, 1000, null))
              .toList();
    }
    kafka.awaitOnlyRemote(List.of(partition));
    List<String> all = Sent.rows(sent, partition);
    Map<String, Object> small = Map.of("max.partition.fetch.bytes", 20_000);
    try (KafkaConsumer<byte[], byte[]> behind = Consumers.at(kafka, partition, 0, small);
        KafkaConsumer<byte[], byte[]> ahead = Consumers.at(kafka, partition, 1200, small)) {
      List<String> read = new ArrayList<>(Consumers.readTo(behind, 50));
      List<String> readAhead = new ArrayList<>(Consumers.readTo(ahead, 1250));
      String oldest = objects("retained").get(0);
      kafka.alter("retained", Map.of("retention.bytes", "600000"));
      Await.until("retention has begun", () -> !Files.exists(bucket.folder().resolve(oldest)));

      readAhead.addAll(Consumers.readTo(ahead, 1500));
      assertThat(readAhead).isEqualTo(all.subList(1200, 1500));
      assertThat(read).isEqualTo(all.subList(0, read.size()));
      assertThatThrownBy(() -> Consumers.readTo(behind, 1500))
          .isInstanceOf(OffsetOutOfRangeException.class);

      Await.until(
          "retention is done",
          () -> kafka.offset(partition, OffsetSpec.earliest()) > 1500 - 600 - 130);
      int start = (int) kafka.offset(partition, OffsetSpec.earliest());
      behind.seek(partition, start);
      assertThat(Consumers.readTo(behind, 1500)).isEqualTo(all.subList(start, 1500));
      URI log =
          sidecar
              .dataUrl()
              .resolve(
                  "/v1/logs/" + oldest.substring("cluster/".length(), oldest.lastIndexOf('/')));
      Await.until(
          "the sidecar has the same start",
          () ->
              new JsonObject(Buffer.buffer(Http.get(log).body())).getLong("startOffset") == start);
    }
  }

  @Test
  void whatTheBrokerCanReadWithDamagedIndexesStaysReadableOnceTiered() throws Exception {
    TopicPartition partition =
        kafka
            .create(
                new NewTopic("hinted", 1, (short) 1)
                    .configs(Map.of("internal.segment.bytes", "80000")))
            .get(0);
    List<Sent> sent;
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("batch.size", 0))) {
      sent =
          IntStream.range(0, 300)
              .mapToObj(i -> Sent.by(producer, partition, "k" + i, 1000, null))
              .toList();
    }
    Path folder = broker.logDir().resolve("hinted-0");
    List<Path> indexes =
        Folders.files(folder).stream()
            .filter(name -> name.endsWith(".index"))
            .sorted()
            .map(folder::resolve)
            .toList();
    try (FileChannel zeroed = FileChannel.open(indexes.get(0), StandardOpenOption.WRITE)) {
      zeroed.write(ByteBuffer.allocate(8), 16);
    }
    Files.write(indexes.get(1), new byte[3], StandardOpenOption.APPEND);
    Path times = Path.of(indexes.get(2).toString().replace(".index", ".timeindex"));
    Files.write(times, new byte[24], StandardOpenOption.APPEND);
    List<String> expected = Sent.rows(sent, partition);
    assertThat(Consumers.readAll(kafka, partition, "read_uncommitted")).isEqualTo(expected);

    kafka.alter("hinted", KafkaClients.tiered(80_000));
    kafka.awaitOnlyRemote(List.of(partition));
    assertThat(Consumers.readAll(kafka, partition, "read_uncommitted")).isEqualTo(expected);
  }

  @Test
  void getsThroughASegmentThatCompactionEmptied() throws Exception {
    TopicPartition partition =
        kafka
            .create(
                new NewTopic("compacted", 1, (short) 1)
                    .configs(Map.of("internal.segment.bytes", "50000")))
            .get(0);
    Map<String, Sent> latest = new HashMap<>();
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("batch.size", 0))) {
      for (int i = 0; i < 90; i++) {
        // Forty records of one key fill whole segments with records that a later one replaces.
        String key = i >= 20 && i < 60 ? "replaced" : "kept-" + i;
        latest.put(key, Sent.by(producer, partition, key, 4000, null));
      }
    }
    kafka.alter("compacted", Map.of("cleanup.policy", "compact"));
    List<String> expected = Sent.rows(latest.values(), partition);
    Await.until(
        "compaction is done",
        () -> Consumers.readAll(kafka, partition, "read_uncommitted").size() == expected.size());
    kafka.alter("compacted", Map.of("cleanup.policy", "delete"));
    kafka.alter("compacted", KafkaClients.tiered(50_000));
    kafka.awaitOnlyRemote(List.of(partition));

    List<String> objects = objects("compacted");
    assertThat(objects)
        .as("an emptied segment")
        .anyMatch(
            key -> key.endsWith(".indexes") && !objects.contains(key.replace(".indexes", ".log")));
    assertThat(Consumers.readAll(kafka, partition, "read_uncommitted")).isEqualTo(expected);
  }
}
