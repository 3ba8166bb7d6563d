package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.Rows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Consumers that do not simply read on from the leader. The leader's plugin reads by itself, and
 * only the follower has a sidecar, whose metrics therefore show which of the two has served a read.
 */
@Tag("slow")
class OtherConsumersIT {
  private static final int RECORDS = 300;
  private static final int VALUE_BYTES = 1000;
  private static final TopicPartition REPLICATED = new TopicPartition("replicated", 0);
  private static final TopicPartition QUEUE = new TopicPartition("queue", 0);
  private static final TopicPartition DAMAGED = new TopicPartition("damaged", 0);

  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  @AutoClose static ForkedBroker one;
  @AutoClose static ForkedBroker two;
  @AutoClose static ForkedSidecar sidecarOfTwo;
  @AutoClose static KafkaClients kafka;
  private static Bucket bucket;
  private static List<String> replicatedRows;
  private static List<String> queueRows;
  private static List<String> damagedRows;

  @BeforeAll
  static void startClusterAndTier() throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(root.resolve("s3")));
    bucket = s3.newBucket();
    one = new ForkedBroker(root.resolve("1"), Consumers.QUICK_JVM);
    start(one, "one", bucket.pluginSettings());
    kafka = new KafkaClients(one.bootstrapServers());
    sidecarOfTwo = new ForkedSidecar(root.resolve("2"), bucket.sidecarSettings());
    Await.until(
        "the remote-log metadata topic is on the first broker",
        () ->
            kafka
                .admin()
                .listTopics(new ListTopicsOptions().listInternal(true))
                .names()
                .get()
                .contains("__remote_log_metadata"));
    Map<String, String> plugin = bucket.pluginSettings();
    plugin.put("sidecar.url", sidecarOfTwo.dataUrl().toString());
    two = one.peer(root.resolve("2"), 2);
    start(two, "two", plugin);

    replicatedRows = produce(REPLICATED, List.of(1, 2));
    queueRows = produce(QUEUE, List.of(2));
    damagedRows = produce(DAMAGED, List.of(1));
    kafka.awaitOnlyRemote(List.of(REPLICATED, QUEUE, DAMAGED));
  }

  private static void start(ForkedBroker broker, String rack, Map<String, String> plugin)
      throws Exception {
    broker.set("broker.rack", rack);
    broker.set(
        "replica.selector.class", "org.apache.kafka.common.replica.RackAwareReplicaSelector");
    broker.set("share.coordinator.state.topic.replication.factor", "1");
    broker.set("share.coordinator.state.topic.min.isr", "1");
    broker.set("share.coordinator.state.topic.num.partitions", "1");
    broker.set("group.share.min.heartbeat.interval.ms", "500");
    broker.set("group.share.heartbeat.interval.ms", "500");
    broker.configurePlugin(plugin);
    broker.start();
  }

  /** Its batches are small, so that one of them is far from a whole segment. */
  private static List<String> produce(TopicPartition partition, List<Integer> replicas)
      throws Exception {
    kafka.create(
        new NewTopic(partition.topic(), Map.of(0, replicas)).configs(KafkaClients.tiered(100_000)));
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("batch.size", 2500))) {
      return Sent.rows(
          IntStream.range(0, RECORDS)
              .mapToObj(i -> Sent.by(producer, partition, "key-" + i, VALUE_BYTES, null))
              .toList(),
          partition);
    }
  }

  private static double deliveredByTwo() throws Exception {
    return sidecarOfTwo.metric("outrider_delivered_bytes_total");
  }

  private static String rowOf(ConsumerRecord<byte[], byte[]> record) {
    return Rows.of(record.partition(), record.offset(), record.key(), record.value());
  }

  @Test
  void aShareGroupGetsEveryTieredRecord() throws Exception {
    AlterConfigOp fromStart =
        new AlterConfigOp(
            new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
    kafka
        .admin()
        .incrementalAlterConfigs(
            Map.of(new ConfigResource(ConfigResource.Type.GROUP, "workers"), List.of(fromStart)))
        .all()
        .get();
    double before = deliveredByTwo();
    List<String> rows = new ArrayList<>();
    try (KafkaShareConsumer<byte[], byte[]> consumer =
        new KafkaShareConsumer<>(
            Map.of("bootstrap.servers", one.bootstrapServers(), "group.id", "workers"),
            new ByteArrayDeserializer(),
            new ByteArrayDeserializer())) {
      consumer.subscribe(List.of(QUEUE.topic()));
      Await.until(
          "the group has had every record",
          () -> {
            consumer.poll(Duration.ofMillis(100)).forEach(record -> rows.add(rowOf(record)));
            return rows.containsAll(queueRows);
          });
    }
    // A share group promises neither order nor a single delivery.
    assertThat(rows).hasSameElementsAs(queueRows);
    assertThat(deliveredByTwo() - before).isGreaterThan(RECORDS * VALUE_BYTES);
  }

  @Test
  void aFollowerServesTieredRecordsToAConsumerInItsRack() throws Exception {
    Path folder = two.logDir().resolve(REPLICATED.toString());
    Await.until(
        "the follower has no record on its own disk either",
        () ->
            Folders.files(folder).stream()
                .filter(name -> name.endsWith(".log"))
                .toList()
                .equals(List.of("%020d.log".formatted(RECORDS))));
    double before = deliveredByTwo();
    try (KafkaConsumer<byte[], byte[]> consumer =
        Consumers.at(kafka, REPLICATED, 0, Map.of("client.rack", "two"))) {
      assertThat(Consumers.readTo(consumer, RECORDS)).isEqualTo(replicatedRows);
    }
    assertThat(deliveredByTwo() - before).isGreaterThan(RECORDS * VALUE_BYTES);
  }

  @Test
  void aConsumerThatIsStuckAtDamageGoesOnWhereTheBrokersLogSays() throws Exception {
    Path object =
        Folders.files(bucket.folder()).stream()
            .filter(key -> key.startsWith(DAMAGED.topic()) && key.endsWith(".log"))
            .map(bucket.folder()::resolve)
            .max(Comparator.comparingLong(file -> file.toFile().length()))
            .orElseThrow();
    byte[] bytes = Files.readAllBytes(object);
    bytes[bytes.length / 2] ^= 1;
    Files.write(object, bytes);

    List<String> rows = new ArrayList<>();
    Matcher advice =
        Pattern.compile("the offsets (\\d+)-(\\d+) are lost; reading can go on at offset (\\d+)")
            .matcher("");
    try (KafkaConsumer<byte[], byte[]> consumer = Consumers.at(kafka, DAMAGED, 0, Map.of())) {
      Await.until(
          "the broker's log names the lost offsets",
          () -> {
            consumer.poll(Duration.ofMillis(100)).forEach(record -> rows.add(rowOf(record)));
            return advice.reset(Files.readString(root.resolve("1/broker.log"))).find();
          });
      assertThat(rows.size()).isLessThanOrEqualTo(Integer.parseInt(advice.group(1)));
      assertThat(rows).isEqualTo(damagedRows.subList(0, rows.size()));

      int next = Integer.parseInt(advice.group(3));
      consumer.seek(DAMAGED, next);
      assertThat(Consumers.readTo(consumer, RECORDS)).isEqualTo(damagedRows.subList(next, RECORDS));
    }
  }
}
