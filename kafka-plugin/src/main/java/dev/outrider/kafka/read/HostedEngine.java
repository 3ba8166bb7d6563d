package dev.outrider.kafka.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.IndexKind;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.kafka.metrics.EngineUsage;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.memory.Lease;
import dev.outrider.store.ObjectStore;
import java.io.EOFException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The engine with the threads and memory that it runs on.
 *
 * <p>Any thread may call. Each call is passed to the loop, which copies the answer to the heap. No
 * lease leaves the loop, so a caller that is interrupted, gives up, or never closes its stream does
 * not keep any of the budget.
 */
final class HostedEngine implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HostedEngine.class);

  /** After a close, only workers that are still decoding hold pages. */
  private static final Duration FREE_TIMEOUT = Duration.ofSeconds(10);

  /** How old the engine's metrics can be. Reporting on a timer costs a read nothing. */
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(1);

  /** A range on the heap. */
  record Copied(List<ByteBuffer> blocks, int segmentBytes) {}

  private final EngineSetup setup;
  private final EngineUsage usage;
  private final VertxLoop loop;
  private final MovedSegments store;
  private final ReadEngine engine;
  private final Set<Lease> heldIndexes = new HashSet<>();
  private boolean closed;

  HostedEngine(EngineSetup setup, ObjectStore bucket, EngineUsage usage) {
    this.setup = setup;
    this.usage = usage;
    this.loop = VertxLoop.daemon();
    this.store = new MovedSegments(bucket, setup.options().layout());
    try {
      this.engine =
          loop.call(
              () ->
                  completedFuture(
                      ReadEngine.open(setup.options(), store, loop, new Random(), usage.slabs)));
    } catch (RuntimeException e) {
      loop.close();
      throw e;
    }
    loop.every(REPORT_INTERVAL, this::report);
  }

  private void report() {
    if (!closed) {
      usage.report(engine.stats());
    }
  }

  CompletableFuture<Copied> read(StoredSegment segment, RangeRequest request) {
    return onLoop(
        segment,
        () ->
            engine
                .read(request.by(setup.deadline()))
                .thenApply(outcome -> copied(segment, outcome)));
  }

  private static Copied copied(StoredSegment segment, RangeOutcome outcome) {
    if (outcome instanceof RangeOutcome.Bytes read) {
      try (Lease bytes = read.bytes()) {
        return new Copied(Blocks.copyOf(bytes.views()), read.segmentBytes());
      }
    }
    int size = ((RangeOutcome.PastEnd) outcome).segmentBytes();
    throw new CompletionException(new EOFException(segment + " has only " + size + " bytes"));
  }

  CompletableFuture<Optional<IndexStream>> index(StoredSegment segment, IndexKind kind) {
    return onLoop(
        segment,
        () ->
            engine
                .index(segment.key(), kind, setup.deadline())
                .thenApply(
                    index -> index.map(pages -> new IndexStream(pages, loop, heldIndexes, setup))));
  }

  void notice(StoredSegment segment) {
    loop.execute(() -> engine.notice(segment.key()));
  }

  private <T> CompletableFuture<T> onLoop(
      StoredSegment segment, Supplier<CompletableFuture<T>> read) {
    return completedFuture(segment)
        .thenComposeAsync(
            located -> {
              store.locate(located);
              return read.get();
            },
            loop);
  }

  /** What it has read ahead in vain counts as wasted only once it is closed. */
  private void stop() {
    closed = true;
    heldIndexes.forEach(Lease::close);
    engine.close();
    usage.stopped(engine.stats());
  }

  /** Fails the reads that wait, and returns once memory and threads are gone. */
  @Override
  public void close() {
    try (loop) {
      CompletableFuture.runAsync(this::stop, loop).join();
      if (!usage.slabs.awaitFreed(FREE_TIMEOUT)) {
        LOG.warn("The engine has stopped without freeing {} bytes", usage.slabs.allocatedBytes());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
