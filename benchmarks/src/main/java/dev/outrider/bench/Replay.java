package dev.outrider.bench;

import dev.outrider.testkit.KafkaClients;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/**
 * What a default consumer measured in reading a whole workload, every record of which it checked.
 */
record Replay(long bytes, Duration elapsed, Duration firstRecord) {
  private static final Duration STALL = Duration.ofSeconds(60);

  static Replay of(Workload workload, KafkaClients kafka, LongConsumer onBytes)
      throws TimeoutException {
    long total = workload.recordsPerPartition() * workload.partitions();
    long[] nextOffsets = new long[workload.partitions()];
    try (KafkaConsumer<byte[], byte[]> consumer = kafka.consumer(Map.of())) {
      consumer.assign(workload.topicPartitions());
      workload.topicPartitions().forEach(partition -> consumer.seek(partition, 0));
      long startedNanos = System.nanoTime();
      long firstNanos = startedNanos;
      for (long read = 0; read < total; ) {
        var records = consumer.poll(STALL);
        if (records.isEmpty()) {
          throw new TimeoutException("the consumer got no record for " + STALL.toSeconds() + " s");
        }
        firstNanos = read == 0 ? System.nanoTime() : firstNanos;
        records.forEach(record -> workload.check(record, nextOffsets[record.partition()]++));
        read += records.count();
        onBytes.accept(read * Workload.RECORD_BYTES);
      }
      return new Replay(
          total * Workload.RECORD_BYTES,
          Duration.ofNanos(System.nanoTime() - startedNanos),
          Duration.ofNanos(firstNanos - startedNanos));
    }
  }

  double mibPerSecond() {
    return bytes / (double) (1 << 20) / (elapsed.toNanos() / 1e9);
  }
}
