package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.KafkaClients;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A partition whose every record follows from its offset, so that any amount of it can be checked.
 */
record Numbered(KafkaClients kafka, TopicPartition partition, int records, int valueBytes) {
  /**
   * Creates a tiered topic of one partition. Every Kafka version takes a segment of 1 MiB or more.
   */
  static Numbered create(
      KafkaClients kafka, String topic, int segmentMib, int records, int valueBytes)
      throws Exception {
    Map<String, String> settings = new HashMap<>(KafkaClients.tiered(segmentMib << 20));
    settings.put("segment.bytes", settings.remove("internal.segment.bytes"));
    // Local retention would close a segment early whenever the producer paused for a second.
    settings.put("local.retention.ms", "-2");
    NewTopic onFirstBroker = new NewTopic(topic, Map.of(0, List.of(1))).configs(settings);
    return new Numbered(kafka, kafka.create(onFirstBroker).get(0), records, valueBytes);
  }

  byte[] valueAt(long offset) {
    byte[] value = new byte[valueBytes];
    new SplittableRandom(offset ^ ((long) partition.topic().hashCode() << 32)).nextBytes(value);
    return value;
  }

  Numbered produce() {
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
      for (int offset = 0; offset < records; offset++) {
        var unused =
            producer.send(new ProducerRecord<>(partition.topic(), 0, null, valueAt(offset)));
      }
    }
    return this;
  }

  Numbered awaitOnlyRemote() throws Exception {
    kafka.alter(partition.topic(), Map.of("local.retention.ms", "1000"));
    kafka.awaitOnlyRemote(List.of(partition));
    return this;
  }

  KafkaConsumer<byte[], byte[]> consumer() {
    return Consumers.at(kafka, partition, 0, Map.of());
  }

  /** Checks every offset and payload from {@code from} up to at least {@code to}. */
  void check(KafkaConsumer<byte[], byte[]> consumer, long from, long to) {
    AtomicLong expected = new AtomicLong(from);
    consumer.seek(partition, from);
    Consumers.readTo(
        consumer, to, record -> check(expected.getAndIncrement(), record.offset(), record.value()));
    assertThat(expected).hasValueGreaterThanOrEqualTo(to);
  }

  void check(long expectedOffset, long offset, byte[] value) {
    assertThat(offset).isEqualTo(expectedOffset);
    assertThat(Arrays.mismatch(value, valueAt(offset)))
        .as("the first wrong byte at offset %d", offset)
        .isEqualTo(-1);
  }

  void checkAll() {
    try (KafkaConsumer<byte[], byte[]> consumer = consumer()) {
      check(consumer, 0, records);
    }
  }

  /** Returns the log's route on the sidecar. */
  String route() throws Exception {
    return "/v1/logs/"
        + partition.topic()
        + "-"
        + kafka
            .admin()
            .describeTopics(List.of(partition.topic()))
            .allTopicNames()
            .get()
            .get(partition.topic())
            .topicId()
        + "/0";
  }
}
