package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.testkit.Rows;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;

/** A record that was handed to a producer. Its content follows from its key and size. */
record Sent(byte[] key, byte[] value, Future<RecordMetadata> acknowledged) {
  static Sent by(
      KafkaProducer<byte[], byte[]> producer,
      TopicPartition partition,
      String key,
      int valueBytes,
      Long timestamp) {
    byte[] keyBytes = key.getBytes(UTF_8);
    byte[] value = new byte[valueBytes];
    new Random(key.hashCode()).nextBytes(value);
    return new Sent(
        keyBytes,
        value,
        producer.send(
            new ProducerRecord<>(
                partition.topic(), partition.partition(), timestamp, keyBytes, value)));
  }

  RecordMetadata metadata() {
    try {
      return acknowledged.get();
    } catch (InterruptedException | ExecutionException e) {
      throw new AssertionError(e);
    }
  }

  /** Returns what a consumer of the partition must see of these records. */
  static List<String> rows(Collection<Sent> sent, TopicPartition partition) {
    return sent.stream()
        .filter(one -> one.metadata().partition() == partition.partition())
        .sorted(Comparator.comparingLong(one -> one.metadata().offset()))
        .map(one -> Rows.of(partition.partition(), one.metadata().offset(), one.key(), one.value()))
        .toList();
  }
}
