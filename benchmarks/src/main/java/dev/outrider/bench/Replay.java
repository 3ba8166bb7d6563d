package dev.outrider.bench;

import dev.outrider.testkit.KafkaClients;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/**
 * What a reader measured. It has checked every record that it counts.
 *
 * @param firstRecordMillis for each start or seek, the time to its first record
 * @param fetchMillis for each fetch, how long the reader waited for it
 */
record Replay(long bytes, Duration elapsed, Samples firstRecordMillis, Samples fetchMillis) {
  private static final Duration STALL = Duration.ofSeconds(60);

  /** Reads a workload from its start with a default consumer, to its end or for {@code limit}. */
  static Replay of(Workload workload, KafkaClients kafka, Duration limit, LongConsumer onBytes) {
    return of(workload, kafka.consumer(Map.of()), limit, onBytes);
  }

  /** Does the same with any consumer, which it closes. */
  static Replay of(
      Workload workload,
      KafkaConsumer<byte[], byte[]> consumer,
      Duration limit,
      LongConsumer onBytes) {
    long total = workload.recordsPerPartition() * workload.partitions();
    try (Reader reader = new Reader(workload, consumer)) {
      long read = reader.seek(0);
      while (read < total && reader.elapsed().compareTo(limit) < 0) {
        read += reader.poll();
        onBytes.accept(read * Payload.RECORD_BYTES);
      }
      return reader.result(read * Payload.RECORD_BYTES);
    }
  }

  /** Seeks to each offset and takes one fetch, all of which counts as delivered. */
  static Replay ofSeeks(Workload workload, KafkaClients kafka, List<Long> offsets, Duration limit) {
    try (Reader reader = new Reader(workload, kafka.consumer(Map.of()))) {
      DoubleSupplier received = reader.metric("consumer-metrics", "incoming-byte-total");
      for (int i = 0; i < offsets.size() && reader.elapsed().compareTo(limit) < 0; i++) {
        reader.seek(offsets.get(i));
      }
      return reader.result((long) received.getAsDouble());
    }
  }

  /** Returns the two as one run, given that the other began {@code delay} after this one. */
  Replay beside(Replay other, Duration delay) {
    return new Replay(
        bytes + other.bytes,
        Collections.max(List.of(elapsed, delay.plus(other.elapsed))),
        firstRecordMillis.with(other.firstRecordMillis),
        fetchMillis.with(other.fetchMillis));
  }

  double mibPerSecond() {
    return bytes / (double) (1 << 20) / (elapsed.toNanos() / 1e9);
  }

  private static final class Reader implements AutoCloseable {
    private final Workload workload;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final DoubleSupplier fetches;
    private final long[] nextOffsets;
    private final Samples firstRecordMillis = new Samples();
    private final Samples fetchMillis = new Samples();
    private final long startedNanos;

    Reader(Workload workload, KafkaConsumer<byte[], byte[]> consumer) {
      this.workload = workload;
      this.consumer = consumer;
      this.fetches = metric("consumer-fetch-manager-metrics", "fetch-total");
      this.nextOffsets = new long[workload.partitions()];
      consumer.assign(workload.topicPartitions());
      // Connects, so that the clock times reading alone.
      var unused = consumer.endOffsets(workload.topicPartitions());
      this.startedNanos = System.nanoTime();
    }

    int seek(long offset) {
      long began = System.nanoTime();
      Arrays.fill(nextOffsets, offset);
      workload.topicPartitions().forEach(partition -> consumer.seek(partition, offset));
      int count = poll();
      firstRecordMillis.addMillisSince(began);
      return count;
    }

    int poll() {
      double fetchesBefore = fetches.getAsDouble();
      long began = System.nanoTime();
      ConsumerRecords<byte[], byte[]> records = consumer.poll(STALL);
      if (fetches.getAsDouble() > fetchesBefore) {
        fetchMillis.addMillisSince(began);
      }
      if (records.isEmpty()) {
        throw new IllegalStateException(
            "the consumer got no record for " + STALL.toSeconds() + " s");
      }
      records.forEach(record -> workload.check(record, nextOffsets[record.partition()]++));
      return records.count();
    }

    DoubleSupplier metric(String group, String name) {
      var metric =
          consumer.metrics().values().stream()
              .filter(
                  m -> m.metricName().group().equals(group) && m.metricName().name().equals(name))
              .findFirst()
              .orElseThrow();
      return () -> (Double) metric.metricValue();
    }

    Duration elapsed() {
      return Duration.ofNanos(System.nanoTime() - startedNanos);
    }

    Replay result(long bytes) {
      return new Replay(bytes, elapsed(), firstRecordMillis, fetchMillis);
    }

    @Override
    public void close() {
      consumer.close();
    }
  }
}
