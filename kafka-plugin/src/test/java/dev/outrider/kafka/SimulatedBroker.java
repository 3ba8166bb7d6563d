package dev.outrider.kafka;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedLoop;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Slabs;
import dev.outrider.virtual.Shape;
import dev.outrider.virtual.VirtualBucket;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Reads virtual segments as Kafka does, through the plugin's own streams and range pool and a real
 * engine. Only the socket between those two is a model. Any failed or refused read fails the test.
 */
final class SimulatedBroker implements SegmentSource, AutoCloseable {
  /** A consumer of one partition. */
  final class Consumer {
    private final int partition;
    private final int fetchBytes;
    private final Duration interval;
    private int segment;
    private int batch;
    private long bytesLeft;
    private boolean fetching;
    long deliveredBytes;

    private Consumer(int partition, int segment, long position, int fetchBytes, Duration interval) {
      this.partition = partition;
      this.segment = segment;
      this.batch = shape.batchAt(position);
      this.fetchBytes = fetchBytes;
      this.interval = interval;
    }

    /** Fetches until it has been given so many more bytes. */
    void read(long bytes) {
      bytesLeft = bytes;
      if (!fetching && bytes > 0) {
        fetching = true;
        busy++;
        threads.submit(this::fetch);
      }
    }

    private void fetch() throws IOException {
      long began = loop.nanoTime();
      int bytes = readOnce();
      bytesLeft -= bytes;
      long pauseNanos = Math.max(bytes, interval.toNanos() - (loop.nanoTime() - began));
      loop.schedule(Duration.ofNanos(pauseNanos), this::comeBack);
    }

    private int readOnce() throws IOException {
      SegmentKey key = bucket.segment(partition, segment);
      if (indexesOnDisk.add(key)) {
        loadIndexes(key);
      }
      int first = batch;
      int at = shape.lookUp(first);
      try (InputStream log =
          new SegmentStream(
              SimulatedBroker.this,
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
        // The consumer drops the batch that the fetch size has cut.
        batch = shape.batchAt(shape.positionOf(first + 1) + (long) more);
      }
      int bytes = shape.positionOf(batch) - shape.positionOf(first);
      deliveredBytes += bytes;
      if (batch == shape.batches()) {
        segment++;
        batch = 0;
      }
      return bytes;
    }

    private void comeBack() {
      fetching = bytesLeft > 0;
      if (fetching) {
        threads.submit(this::fetch);
      } else {
        busy--;
      }
    }
  }

  final VirtualBucket bucket;
  final ReadEngine engine;
  final List<Consumer> consumers = new ArrayList<>();
  private final Shape shape;
  private final SimulatedLoop loop;
  private final ReaderThreads threads;
  private final Fetches fetches;
  private final RecentRanges<CompletableFuture<byte[]>> pool;
  private final Set<SegmentKey> indexesOnDisk = new HashSet<>();
  private final byte[] scratch = new byte[8 << 20];
  private int busy;

  SimulatedBroker(VirtualBucket bucket, long budgetBytes, int readerThreads) {
    this.bucket = bucket;
    shape = bucket.shape;
    loop = bucket.loop;
    engine = bucket.open(budgetBytes, Slabs.COLLECTED);
    threads = new ReaderThreads(loop, readerThreads);
    fetches = new Fetches(loop::nanoTime);
    pool = new RecentRanges<>(new Socket(), SidecarSource.RECENT_BYTES, loop::nanoTime);
    pool.expireOn(loop);
  }

  /**
   * {@code interval} is the least time from one fetch to the next; a byte takes a nanosecond
   * anyway.
   */
  Consumer consumer(int partition, int segment, long position, int fetchBytes, Duration interval) {
    consumers.add(new Consumer(partition, segment, position, fetchBytes, interval));
    return consumers.get(consumers.size() - 1);
  }

  /** Has every consumer read so much more, and waits for that. */
  void readAll(long bytes) {
    consumers.forEach(consumer -> consumer.read(bytes));
    assertThat(loop.runUntil(() -> busy == 0, Duration.ofMinutes(10))).as("finishes").isTrue();
  }

  /**
   * Reads the next so many consumers' partitions in one fetch, which ends with the last of them,
   * and returns how long that took. They go to the back of the line, as in Kafka's consumer.
   */
  Duration fetchTogether(int partitions) {
    long began = loop.nanoTime();
    for (Consumer consumer : consumers.subList(0, partitions)) {
      busy++;
      threads.submit(
          () -> {
            consumer.readOnce();
            busy--;
          });
    }
    Collections.rotate(consumers, -partitions);
    assertThat(loop.runUntil(() -> busy == 0, Duration.ofMinutes(1))).as("finishes").isTrue();
    return Duration.ofNanos(loop.nanoTime() - began);
  }

  long deliveredBytes() {
    return consumers.stream().mapToLong(consumer -> consumer.deliveredBytes).sum();
  }

  private void loadIndexes(SegmentKey key) {
    List<CompletableFuture<Integer>> sizes =
        Stream.of(IndexKind.OFFSET, IndexKind.TIMESTAMP, IndexKind.TRANSACTION)
            .map(
                kind ->
                    engine
                        .index(key, kind, null)
                        .thenCompose(
                            index -> index.map(this::send).orElse(completedFuture(new byte[0])))
                        .thenApply(bytes -> bytes.length))
            .toList();
    pool.approaching(new StoredSegment(key, key.toString()));
    assertThat(sizes.stream().mapToInt(threads::await).sum()).isEqualTo(shape.indexes().length);
  }

  /** The lease is held while its bytes cross the socket, at a gigabyte a second. */
  private CompletableFuture<byte[]> send(Lease lease) {
    CompletableFuture<byte[]> received = new CompletableFuture<>();
    loop.schedule(
        Duration.ofNanos(200_000L + lease.length()),
        () -> {
          ByteBuffer copy = ByteBuffer.allocate(lease.length());
          lease.views().forEach(copy::put);
          lease.close();
          received.complete(copy.array());
        });
    return received;
  }

  private final class Socket implements RecentRanges.Transport<CompletableFuture<byte[]>> {
    @Override
    public CompletableFuture<byte[]> send(
        StoredSegment segment, long from, int bytes, boolean lone) {
      return engine
          .read(new RangeRequest(segment.key(), from, bytes, lone, null))
          .thenCompose(
              outcome -> SimulatedBroker.this.send(((RangeOutcome.Bytes) outcome).bytes()));
    }

    @Override
    public Range await(CompletableFuture<byte[]> request) {
      return new Range(
          new BuffersStream(List.of(ByteBuffer.wrap(threads.await(request)))),
          shape.segmentBytes());
    }

    /** Spoils the bytes, so that a read after their release fails the test. */
    @Override
    public void release(CompletableFuture<byte[]> request) {
      Futures.speculate(request.thenAccept(bytes -> Arrays.fill(bytes, (byte) -1)));
    }
  }

  @Override
  public Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    return pool.read(segment, ask);
  }

  @Override
  public InputStream index(StoredSegment segment, IndexKind kind) {
    throw new UnsupportedOperationException("streams read no indexes");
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
