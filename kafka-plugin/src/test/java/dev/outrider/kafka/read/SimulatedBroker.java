package dev.outrider.kafka.read;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedLoop;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.kafka.metrics.ReadStats;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Slabs;
import dev.outrider.virtual.Shape;
import dev.outrider.virtual.VirtualBucket;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongConsumer;

/**
 * Reads virtual segments as Kafka does, through the plugin's own streams and range pool and a real
 * engine. Only the socket between those two is a model. A failed read fails the test, unless it was
 * only out of turn.
 */
final class SimulatedBroker implements Transport, AutoCloseable {
  private static final Duration ROUND_TRIP = Duration.ofMillis(5);

  /** A consumer's position in one partition. */
  final class Partition {
    private final int number;
    private int segment;
    private int batch;

    private Partition(int number, int segment, long position) {
      this.number = number;
      this.segment = segment;
      this.batch = shape.batchAt(position);
    }

    /** Reads from a batch on, and returns the first batch that is not whole. */
    private int read(int from, int first, int fetchBytes) throws IOException {
      SegmentKey key = bucket.segment(number, from);
      if (!indexesOnDisk.contains(key)) {
        loadIndexes(key);
      }
      int at = shape.lookUp(first);
      try (InputStream log =
          new SegmentStream(
              reads,
              fetches,
              new StoredSegment(key, key.toString()),
              shape.segmentBytes(),
              shape.positionOf(at),
              Long.MAX_VALUE)) {
        for (; at <= first; at++) {
          assertThat(ByteBuffer.wrap(log.readNBytes(17)).getLong())
              .isEqualTo(key.startOffset() + shape.baseOffset(at));
          log.readNBytes(scratch, 0, shape.positionOf(at + 1) - shape.positionOf(at) - 17);
        }
        int firstBytes = shape.positionOf(first + 1) - shape.positionOf(first);
        int more = log.readNBytes(scratch, 0, Math.max(0, fetchBytes - firstBytes));
        return shape.batchAt(shape.positionOf(first + 1) + (long) more);
      }
    }

    private int moveTo(int next) {
      int bytes = shape.positionOf(next) - shape.positionOf(batch);
      segment += next == shape.batches() ? 1 : 0;
      batch = next % shape.batches();
      return bytes;
    }
  }

  /** A consumer. Each fetch reads all its partitions, as on Kafka 4.4. */
  final class Consumer {
    private final List<Partition> partitions = new ArrayList<>();
    private final int fetchBytes;
    private final Duration interval;
    private int burst = Integer.MAX_VALUE;
    private Duration pause;
    private int answers;
    private long bytesLeft;
    private boolean fetching;
    long deliveredBytes;

    private Consumer(int fetchBytes, Duration interval) {
      this.fetchBytes = fetchBytes;
      this.interval = interval;
    }

    Consumer assign(int partition, int segment, long position) {
      partitions.add(new Partition(partition, segment, position));
      return this;
    }

    /** Has it stay away after every so many answers with records. */
    void pauseEvery(int fetches, Duration time) {
      burst = fetches;
      pause = time;
    }

    /** Fetches until it has been given so many more bytes. */
    void read(long bytes) {
      bytesLeft = bytes;
      if (!fetching && bytes > 0) {
        fetching = true;
        busy++;
        comeBack();
      }
    }

    private void comeBack() {
      fetching = bytesLeft > 0;
      if (!fetching) {
        busy--;
        return;
      }
      long began = loop.nanoTime();
      fetch(
          bytes -> {
            bytesLeft -= bytes;
            Duration away =
                Duration.ofNanos(Math.max(bytes, interval.toNanos() - (loop.nanoTime() - began)));
            loop.schedule(
                bytes == 0 ? ROUND_TRIP : ++answers % burst == 0 && bytesLeft > 0 ? pause : away,
                this::comeBack);
          });
    }

    /**
     * When its wait is over, the broker answers with the reads that have ended. It calls off those
     * that have not begun. The others go on, and what they bring is discarded.
     */
    private void fetch(LongConsumer onAnswer) {
      Map<Partition, Integer> ended = new LinkedHashMap<>();
      CompletableFuture<Void> answered = new CompletableFuture<>();
      Runnable answer =
          () -> {
            if (answered.complete(null)) {
              long bytes =
                  ended.keySet().stream().mapToLong(one -> one.moveTo(ended.get(one))).sum();
              deliveredBytes += bytes;
              // Those that were served go to the back, as in a fetch session.
              partitions.sort(Comparator.comparing(ended::containsKey));
              onAnswer.accept(bytes);
            }
          };
      Cancellable timer = loop.schedule(maxWait, answer);
      for (Partition partition : partitions) {
        int segment = partition.segment;
        int first = partition.batch;
        if (threads.queued() >= maxPendingTasks) {
          ended.put(partition, first);
          continue;
        }
        threads.submit(
            () -> {
              if (answered.isDone()) {
                return;
              }
              try {
                ended.put(partition, partition.read(segment, first, fetchBytes));
              } catch (NotYetException e) {
                refusals += answered.isDone() ? 0 : 1;
                ended.put(partition, first);
              }
              if (ended.size() == partitions.size()) {
                timer.cancel();
                answer.run();
              }
            });
      }
      if (ended.size() == partitions.size()) {
        answer.run();
      }
    }
  }

  /** The broker's {@code remote.fetch.max.wait.ms}. */
  private Duration maxWait = Duration.ofMillis(500);

  /** Its {@code remote.log.reader.max.pending.tasks}. A further read fails at once. */
  private int maxPendingTasks = 100;

  /** How many reads have been answered with an error, because it was not their turn. */
  int refusals;

  /** What a byte takes of a processor that all reads share. */
  long sharedNanosPerByte;

  private long busyUntil = Long.MIN_VALUE;

  final VirtualBucket bucket;
  final ReadEngine engine;
  final List<Consumer> consumers = new ArrayList<>();
  private final Shape shape;
  private final SimulatedLoop loop;
  private final ReaderThreads threads;
  private final Fetches fetches;
  private final SegmentReads reads;
  private final Set<SegmentKey> indexesOnDisk = new HashSet<>();
  private final byte[] scratch = new byte[50 << 20];
  private int busy;

  SimulatedBroker(VirtualBucket bucket, long budgetBytes, int readerThreads, long recentBytes) {
    this.bucket = bucket;
    shape = bucket.shape;
    loop = bucket.loop;
    engine = bucket.open(budgetBytes, Slabs.COLLECTED);
    threads = new ReaderThreads(loop, readerThreads);
    fetches = new Fetches(loop::nanoTime);
    reads = new SegmentReads(this, recentBytes, new ReadStats(), loop::nanoTime);
    loop.every(Duration.ofSeconds(1), reads::expire);
  }

  /**
   * {@code interval} is the least time from one fetch to the next; a byte takes a nanosecond
   * anyway.
   */
  Consumer consumer(int partition, int segment, long position, int fetchBytes, Duration interval) {
    consumers.add(new Consumer(fetchBytes, interval).assign(partition, segment, position));
    return consumers.get(consumers.size() - 1);
  }

  /** Lifts both limits, as an operator must for hundreds of consumers on ten threads. */
  void bePatient() {
    maxWait = Duration.ofMinutes(1);
    maxPendingTasks = Integer.MAX_VALUE;
  }

  /** Has every consumer read so much more, and waits for that. */
  void readAll(long bytes) {
    consumers.forEach(consumer -> consumer.read(bytes));
    awaitAll();
  }

  /** Waits until every consumer has read what it was told to. */
  void awaitAll() {
    assertThat(loop.runUntil(() -> busy == 0, Duration.ofMinutes(30))).as("finishes").isTrue();
  }

  /**
   * Reads the next so many consumers' partitions in one fetch, which ends with the last of them,
   * and returns how long that took. They go to the back of the line, as in Kafka's consumer.
   */
  Duration fetchTogether(int partitions) {
    long began = loop.nanoTime();
    for (Consumer consumer : consumers.subList(0, partitions)) {
      busy++;
      consumer.fetch(bytes -> busy--);
    }
    Collections.rotate(consumers, -partitions);
    assertThat(loop.runUntil(() -> busy == 0, Duration.ofMinutes(1))).as("finishes").isTrue();
    return Duration.ofNanos(loop.nanoTime() - began);
  }

  long deliveredBytes() {
    return consumers.stream().mapToLong(consumer -> consumer.deliveredBytes).sum();
  }

  private void loadIndexes(SegmentKey key) throws IOException {
    int bytes = 0;
    for (IndexKind kind : List.of(IndexKind.OFFSET, IndexKind.TIMESTAMP, IndexKind.TRANSACTION)) {
      Optional<InputStream> index = reads.index(new StoredSegment(key, key.toString()), kind);
      bytes += index.isEmpty() ? 0 : index.get().available();
    }
    assertThat(bytes).isEqualTo(shape.indexes().length);
    indexesOnDisk.add(key);
  }

  /** The lease is held while its bytes cross the socket, at a gigabyte a second. */
  private CompletableFuture<byte[]> send(Lease lease) {
    CompletableFuture<byte[]> received = new CompletableFuture<>();
    busyUntil = Math.max(busyUntil, loop.nanoTime()) + sharedNanosPerByte * lease.length();
    loop.schedule(
        Duration.ofNanos(200_000L + lease.length() + busyUntil - loop.nanoTime()),
        () -> {
          ByteBuffer copy = ByteBuffer.allocate(lease.length());
          lease.views().forEach(copy::put);
          lease.close();
          received.complete(copy.array());
        });
    return received;
  }

  private <T> T await(CompletableFuture<T> answer) throws IOException {
    try {
      return threads.await(answer);
    } catch (CompletionException e) {
      throw EngineAnswers.explained(e.getCause());
    }
  }

  @Override
  public Asked<Range> range(StoredSegment segment, RangeRequest request) {
    CompletableFuture<byte[]> answer =
        engine.read(request).thenCompose(outcome -> send(((RangeOutcome.Bytes) outcome).bytes()));
    return new Answer<>(
        () ->
            new Range(
                new BuffersStream(List.of(ByteBuffer.wrap(await(answer)))), shape.segmentBytes()),
        // Spoils the bytes, so that a read after their release fails the test.
        () -> Futures.speculate(answer.thenAccept(bytes -> Arrays.fill(bytes, (byte) -1))));
  }

  @Override
  public Asked<Optional<InputStream>> index(StoredSegment segment, IndexKind kind) {
    CompletableFuture<Optional<InputStream>> answer =
        engine
            .index(segment.key(), kind, null)
            .thenCompose(
                index ->
                    index.isEmpty()
                        ? completedFuture(Optional.empty())
                        : send(index.get())
                            .thenApply(bytes -> Optional.of(new ByteArrayInputStream(bytes))));
    return new Answer<>(() -> await(answer), () -> {});
  }

  @Override
  public void notice(StoredSegment segment, boolean exists) {
    throw new UnsupportedOperationException("nothing is tiered here");
  }

  @Override
  public void close() {
    threads.close();
    engine.close();
  }
}
