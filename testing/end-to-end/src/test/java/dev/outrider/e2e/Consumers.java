package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.Rows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads with a stock consumer, and fails if it stalls. */
final class Consumers {
  static final List<String> QUICK_JVM =
      List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
  private static final Duration STALL = Duration.ofSeconds(60);

  private Consumers() {}

  static KafkaConsumer<byte[], byte[]> at(
      KafkaClients kafka, TopicPartition partition, long offset, Map<String, Object> settings) {
    KafkaConsumer<byte[], byte[]> consumer = kafka.consumer(settings);
    consumer.assign(List.of(partition));
    consumer.seek(partition, offset);
    return consumer;
  }

  /** Returns the records from the consumer's position until it has passed {@code endOffset - 1}. */
  static List<String> readTo(KafkaConsumer<byte[], byte[]> consumer, long endOffset) {
    List<String> rows = new ArrayList<>();
    readTo(
        consumer,
        endOffset,
        record ->
            rows.add(Rows.of(record.partition(), record.offset(), record.key(), record.value())));
    return rows;
  }

  static void readTo(
      KafkaConsumer<byte[], byte[]> consumer,
      long endOffset,
      Consumer<ConsumerRecord<byte[], byte[]>> each) {
    TopicPartition partition = consumer.assignment().iterator().next();
    long movedNanos = System.nanoTime();
    for (long position = consumer.position(partition); position < endOffset; ) {
      consumer.poll(Duration.ofMillis(100)).forEach(each);
      if (consumer.position(partition) != position) {
        position = consumer.position(partition);
        movedNanos = System.nanoTime();
      }
      assertThat(Duration.ofNanos(System.nanoTime() - movedNanos))
          .as("stalled at offset %d", position)
          .isLessThan(STALL);
    }
  }

  static List<String> readAll(KafkaClients kafka, TopicPartition partition, String isolation)
      throws Exception {
    try (KafkaConsumer<byte[], byte[]> consumer =
        at(
            kafka,
            partition,
            0,
            Map.of("isolation.level", isolation, "max.partition.fetch.bytes", 50_000))) {
      return readTo(consumer, kafka.offset(partition, OffsetSpec.latest()));
    }
  }
}
