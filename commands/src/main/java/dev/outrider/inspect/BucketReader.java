package dev.outrider.inspect;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.config.Settings;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.Footer;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;
import dev.outrider.metastore.Segment;
import dev.outrider.probe.BucketProbe;
import dev.outrider.sidecar.ReadPath;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.Patience;
import dev.outrider.store.Store;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The sidecar's read path inside a command: no ports, and calls that block. */
public final class BucketReader implements AutoCloseable {
  /** How many footers or histories {@link #histories} and {@link #footers} load at once. */
  private static final int AT_ONCE = 16;

  /** A fetch's outcome, with any batches copied out of the cache. */
  public record Fetched(FetchOutcome outcome, ByteBuffer batches) {}

  private final ReadPath path;
  private final BlockingCalls calls;

  public BucketReader(Settings settings, Patience patience, boolean mayUseDisk) {
    EngineOptions options = settings.commandOptions(patience, mayUseDisk);
    this.path = new ReadPath(settings.store(), options, new CompositeMeterRegistry());
    this.calls =
        new BlockingCalls(options.prefetch().readTimeout(), options.requestTimeout(), patience);
  }

  /** Returns the store itself, for what the engine does not ask of it. */
  public Store store() {
    return path.bucket;
  }

  /** Returns the deadlines and retries for requests to that store. */
  public BlockingCalls calls() {
    return calls;
  }

  public BucketLayout layout() {
    return path.layout;
  }

  public Metastore.Logs logs(String namePrefix) {
    return path.loop.call(() -> path.engine.metastore().logs(namePrefix));
  }

  /** Says where there is no segment, and under which other prefix there are some. */
  public String whyEmpty() throws InterruptedIOException {
    return BucketProbe.whyEmpty(path.bucket, calls, path.layout);
  }

  public History history(PartitionId partition) {
    return path.loop.call(
        () -> path.engine.metastore().history(partition, Metastore.Freshness.RECENT));
  }

  public Manifest manifest(SegmentKey segment) {
    return path.loop.call(() -> path.engine.metastore().described(segment));
  }

  public Footer footer(SegmentKey segment) {
    return path.loop.call(() -> path.engine.metastore().footer(segment));
  }

  /** Hands each log, in order, a way to get its history or that failure. */
  public void histories(
      List<PartitionId> partitions, BiConsumer<PartitionId, Supplier<History>> each) {
    inOrder(
        partitions,
        partition -> path.engine.metastore().history(partition, Metastore.Freshness.RECENT),
        each);
  }

  /** Hands each segment, in order, a way to get its footer or that failure. */
  public void footers(List<Segment> segments, BiConsumer<Segment, Supplier<Footer>> each) {
    inOrder(segments, segment -> path.engine.metastore().footer(segment.key()), each);
  }

  private <K, V> void inOrder(
      List<K> keys, Function<K, CompletableFuture<V>> load, BiConsumer<K, Supplier<V>> each) {
    ArrayDeque<CompletableFuture<V>> loading = new ArrayDeque<>();
    for (int i = 0; i < keys.size(); i++) {
      while (loading.size() < AT_ONCE && i + loading.size() < keys.size()) {
        loading.add(
            completedFuture(keys.get(i + loading.size())).thenComposeAsync(load, path.loop));
      }
      CompletableFuture<V> next = loading.removeFirst();
      each.accept(keys.get(i), () -> path.loop.call(() -> next));
    }
  }

  public Fetched fetch(FetchRequest request) {
    return path.loop.call(() -> path.engine.fetch(request).thenApply(BucketReader::copyOut));
  }

  private static Fetched copyOut(FetchOutcome outcome) {
    if (!(outcome instanceof FetchOutcome.Batches batches)) {
      return new Fetched(outcome, ByteBuffer.allocate(0));
    }
    try (Lease lease = batches.bytes()) {
      ByteBuffer copy = ByteBuffer.allocate(lease.length());
      lease.views().forEach(copy::put);
      return new Fetched(outcome, copy.flip());
    }
  }

  /** Downloads and verifies some of a segment from a position on, and returns how much. */
  public int check(SegmentKey segment, long position) {
    return path.loop.call(
        () ->
            path.engine
                .read(new RangeRequest(segment, position, 1 << 20))
                .thenApply(
                    outcome -> {
                      try (Lease verified = ((RangeOutcome.Bytes) outcome).bytes()) {
                        return verified.length();
                      }
                    }));
  }

  @Override
  public void close() {
    path.close();
  }
}
