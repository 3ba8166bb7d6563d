package dev.outrider.bench;

import dev.outrider.testkit.KafkaClients;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** A topic of random records, each of which can be checked from its partition and offset alone. */
record Workload(String topic, int partitions, int segmentBytes, long bytes) {
  static final int RECORD_BYTES = 1024;

  /** Records are windows into these bytes, which makes checking one as cheap as comparing it. */
  private static final byte[] NOISE = noise();

  private static byte[] noise() {
    byte[] noise = new byte[4 << 20];
    new SplittableRandom(1).nextBytes(noise);
    return noise;
  }

  long recordsPerPartition() {
    return bytes / RECORD_BYTES / partitions;
  }

  List<TopicPartition> topicPartitions() {
    return IntStream.range(0, partitions).mapToObj(i -> new TopicPartition(topic, i)).toList();
  }

  /** Creates the topic and fills it. */
  void produce(KafkaClients kafka, LongConsumer onBytes) throws Exception {
    kafka.create(
        new NewTopic(topic, partitions, (short) 1).configs(KafkaClients.tiered(segmentBytes)));
    AtomicReference<Exception> failure = new AtomicReference<>();
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("linger.ms", 20))) {
      for (long offset = 0; offset < recordsPerPartition() && failure.get() == null; offset++) {
        for (int partition = 0; partition < partitions; partition++) {
          int start = startOf(partition, offset);
          byte[] value = Arrays.copyOfRange(NOISE, start, start + RECORD_BYTES);
          var unused =
              producer.send(
                  new ProducerRecord<>(topic, partition, null, value),
                  (sent, e) -> failure.compareAndSet(null, e));
        }
        onBytes.accept(offset * partitions * RECORD_BYTES);
      }
    }
    if (failure.get() != null) {
      throw new IOException("producing failed", failure.get());
    }
  }

  /** Throws unless this is the record that was produced at {@code offset}. */
  void check(ConsumerRecord<byte[], byte[]> record, long offset) {
    int start = startOf(record.partition(), offset);
    byte[] value = record.value();
    if (record.offset() != offset
        || !Arrays.equals(value, 0, value.length, NOISE, start, start + RECORD_BYTES)) {
      throw new IllegalStateException(
          "partition "
              + record.partition()
              + " gave a wrong record for offset "
              + offset
              + ", at offset "
              + record.offset());
    }
  }

  private static int startOf(int partition, long offset) {
    // A large prime step visits every start before any comes again.
    return Math.floorMod(
        (offset + ((long) partition << 32)) * 2_654_435_761L, NOISE.length - RECORD_BYTES);
  }
}
