package dev.outrider.bench;

import static dev.outrider.bench.Payload.RECORD_BYTES;

import dev.outrider.testkit.KafkaClients;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** A topic of records, each of which can be checked from its partition and offset alone. */
record Workload(String topic, int partitions, int segmentBytes, long bytes, Payload payload) {
  /** Makes a workload of random records. */
  Workload(String topic, int partitions, int segmentBytes, long bytes) {
    this(topic, partitions, segmentBytes, bytes, Payload.NOISE);
  }

  long recordsPerPartition() {
    return bytes / RECORD_BYTES / partitions;
  }

  List<TopicPartition> topicPartitions() {
    return IntStream.range(0, partitions).mapToObj(i -> new TopicPartition(topic, i)).toList();
  }

  /** Creates the topic and fills it. */
  void produce(KafkaClients kafka, String kafkaVersion, LongConsumer onBytes) throws Exception {
    Map<String, String> tiered = KafkaClients.tiered(kafkaVersion, segmentBytes);
    // With a short local retention, any pause of the producer would roll a segment before it is
    // full.
    Map<String, String> whileFilling = new HashMap<>(tiered);
    whileFilling.remove("local.retention.ms");
    kafka.create(new NewTopic(topic, partitions, (short) 1).configs(whileFilling));
    AtomicReference<Exception> failure = new AtomicReference<>();
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("linger.ms", 20))) {
      for (long offset = 0; offset < recordsPerPartition() && failure.get() == null; offset++) {
        for (int partition = 0; partition < partitions; partition++) {
          byte[] value = payload.value(partition, offset);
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
    kafka.alter(topic, tiered);
  }

  /** Throws unless this is the record that was produced at {@code offset}. */
  void check(ConsumerRecord<byte[], byte[]> record, long offset) {
    if (record.offset() != offset || !payload.matches(record.value(), record.partition(), offset)) {
      throw new IllegalStateException(
          "partition "
              + record.partition()
              + " gave a wrong record for offset "
              + offset
              + ", at offset "
              + record.offset());
    }
  }
}
