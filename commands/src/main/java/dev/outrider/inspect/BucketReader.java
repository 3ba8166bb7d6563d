package dev.outrider.inspect;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.buffers.Cursor;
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
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;
import dev.outrider.metastore.OverloadedException;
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
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The sidecar's read path inside a command: no ports, and calls that block. */
public final class BucketReader implements AutoCloseable {
  /** How many footers or histories {@link #histories} and {@link #footers} load at once. */
  private static final int AT_ONCE = 16;

  /** A fetch's outcome, with any batches copied out of the cache. */
  public record Fetched(FetchOutcome outcome, ByteBuffer batches) {}

  private final ReadPath path;
  private final BlockingCalls calls;
  private int historiesAtOnce = 1;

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

  public Metastore.Logs topics(String namePrefix) {
    return path.loop.call(() -> path.engine.metastore().topics(namePrefix));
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

  /**
   * Hands each partition, in order, a way to get its history or that failure. It loads as many at
   * once as fit if they are like the last one, and starts over with one if they are not.
   */
  public void histories(
      List<PartitionId> partitions, BiConsumer<PartitionId, Supplier<History>> each) {
    long fitting = path.loop.call(() -> completedFuture(path.engine.metastore().segmentsThatFit()));
    ArrayDeque<CompletableFuture<History>> loading = new ArrayDeque<>();
    historiesAtOnce = 1;
    for (int i = 0; i < partitions.size(); i++) {
      while (loading.size() < historiesAtOnce && i + loading.size() < partitions.size()) {
        loading.add(load(partitions.get(i + loading.size())));
      }
      CompletableFuture<History> first = loading.removeFirst();
      if (failureOf(first) instanceof OverloadedException) {
        loading.forEach(BucketReader::failureOf);
        loading.clear();
        first = load(partitions.get(i));
      }
      CompletableFuture<History> next = first;
      // Half is for those that the caller still works on.
      historiesAtOnce =
          failureOf(next) != null
              ? 1
              : (int)
                  Math.max(1, Math.min(AT_ONCE, fitting / 2 / (1 + next.join().segments().size())));
      each.accept(partitions.get(i), () -> path.loop.call(() -> next));
    }
  }

  /** Returns on how many of those histories a caller may work at once. */
  public int historiesAtOnce() {
    return historiesAtOnce;
  }

  private CompletableFuture<History> load(PartitionId partition) {
    return completedFuture(partition)
        .thenComposeAsync(
            id -> path.engine.metastore().history(id, Metastore.Freshness.RECENT), path.loop);
  }

  /** Waits for it, and returns null if it has succeeded. */
  private static @Nullable Throwable failureOf(CompletableFuture<?> future) {
    return future
        .handle((value, failure) -> Optional.ofNullable(failure).map(Futures::cause))
        .join()
        .orElse(null);
  }

  /** Hands each segment, in order, a way to get its footer or that failure. */
  public void footers(List<Segment> segments, BiConsumer<Segment, Supplier<Footer>> each) {
    ArrayDeque<CompletableFuture<Footer>> loading = new ArrayDeque<>();
    for (int i = 0; i < segments.size(); i++) {
      while (loading.size() < AT_ONCE && i + loading.size() < segments.size()) {
        loading.add(
            completedFuture(segments.get(i + loading.size()).key())
                .thenComposeAsync(key -> path.engine.metastore().footer(key), path.loop));
      }
      CompletableFuture<Footer> next = loading.removeFirst();
      each.accept(segments.get(i), () -> path.loop.call(() -> next));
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
      return new Fetched(outcome, ByteBuffer.wrap(new Cursor(lease.views()).read(lease.length())));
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
