package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.SyntheticSegment;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A sidecar with its Kafka port, and Kafka's own clients on the settings that it has written. */
abstract class KafkaPortFixture extends SidecarFixture {
  static final String TOPIC = "topic-a";
  static final TopicPartition PARTITION = new TopicPartition(TOPIC, 0);

  @TempDir Path state;

  private final List<AutoCloseable> clients = new ArrayList<>();

  void serve(String... more) throws Exception {
    Stream<String> own =
        Stream.of("kafka.port=0", "kafka.state.path=" + state, "metastore.refresh.interval=200ms");
    start(Stream.concat(own, Stream.of(more)).toArray(String[]::new));
  }

  Properties clientSettings(String... more) throws IOException {
    Properties settings = Utils.loadProps(sidecar.kafka().clientFiles().java().toString());
    Stream.of(more).map(one -> one.split("=", 2)).forEach(pair -> settings.put(pair[0], pair[1]));
    return settings;
  }

  KafkaConsumer<byte[], byte[]> consumer(String... more) throws IOException {
    Properties settings = clientSettings(more);
    settings.putIfAbsent("auto.offset.reset", "none");
    KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    clients.add(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
    return consumer;
  }

  KafkaConsumer<byte[], byte[]> consumerAt(TopicPartition partition, long offset, String... more)
      throws IOException {
    KafkaConsumer<byte[], byte[]> consumer = consumer(more);
    consumer.assign(List.of(partition));
    consumer.seek(partition, offset);
    return consumer;
  }

  Admin kafkaAdmin(String... more) throws IOException {
    Admin admin = Admin.create(clientSettings(more));
    clients.add(() -> admin.close(Duration.ZERO));
    return admin;
  }

  @AfterEach
  void closeClients() throws Exception {
    for (AutoCloseable client : clients) {
      client.close();
    }
  }

  static List<String> poll(KafkaConsumer<byte[], byte[]> consumer) {
    List<String> rows = new ArrayList<>();
    consumer
        .poll(Duration.ofMillis(20))
        .forEach(
            record ->
                rows.add(
                    Rows.of(record.partition(), record.offset(), record.key(), record.value())));
    return rows;
  }

  /** Reads its partitions up to the ends that the port names. */
  static List<String> readToEnd(KafkaConsumer<byte[], byte[]> consumer) throws Exception {
    Map<TopicPartition, Long> ends = new HashMap<>(consumer.endOffsets(consumer.assignment()));
    List<String> rows = new ArrayList<>();
    long deadline = System.nanoTime() + Duration.ofMinutes(1).toNanos();
    while (!ends.isEmpty()) {
      assertThat(deadline - System.nanoTime()).as("time left for %s", ends).isPositive();
      rows.addAll(poll(consumer));
      ends.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue());
    }
    return rows;
  }

  /** Returns the rows that come before a failure, which must be one that leaves it in place. */
  static List<String> readUntilStopped(KafkaConsumer<byte[], byte[]> consumer) {
    List<String> rows = new ArrayList<>();
    long deadline = System.nanoTime() + Duration.ofMinutes(1).toNanos();
    assertThatThrownBy(
            () -> {
              while (deadline - System.nanoTime() > 0) {
                rows.addAll(poll(consumer));
              }
            })
        .isInstanceOf(KafkaException.class)
        .hasMessageContaining("corrupt");
    return rows;
  }

  static List<String> rowsOf(int partition, SyntheticSegment... segments) {
    return KafkaBatches.rows(partition, bytesOf(List.of(segments)));
  }

  static long offsetOf(String row) {
    return Long.parseLong(row.split("\t")[1]);
  }
}
