package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.format.IndexKind;
import dev.outrider.loop.Futures;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.memory.Lease;
import dev.outrider.store.ObjectStore;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The engine with the threads and memory that it runs on.
 *
 * <p>Any thread may call. Each call is passed to the loop, which copies the answer to the heap and
 * closes its lease in the same turn. So no lease leaves the loop, and a caller that is interrupted,
 * gives up, or never closes its stream holds nothing of the budget.
 */
final class HostedEngine implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HostedEngine.class);

  /** After a close, only workers that are still decoding hold pages. */
  private static final Duration FREE_TIMEOUT = Duration.ofSeconds(10);

  private final EngineSetup setup;
  private final FreeableSlabs slabs;
  private final VertxLoop loop;
  private final MovedSegments store;
  private final Engines engines;
  private final EarlyIndexes<Optional<List<ByteBuffer>>> indexes;
  private final RecentRanges<CompletableFuture<Copied>> recent;

  HostedEngine(EngineSetup setup, ObjectStore bucket, EngineUsage usage) {
    this.setup = setup;
    this.slabs = usage.slabs;
    this.loop = VertxLoop.daemon();
    this.store = new MovedSegments(bucket, setup.options().layout());
    try {
      this.engines = loop.call(() -> completedFuture(new Engines(setup, store, loop, usage)));
    } catch (RuntimeException e) {
      loop.close();
      throw e;
    }
    this.indexes = new EarlyIndexes<>(loop);
    this.recent = new RecentRanges<>(new Ranges(), setup.recentBytes(), System::nanoTime);
    recent.expireOn(loop);
  }

  SegmentSource.Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    return requireNonNull(recent.read(segment, ask));
  }

  private record Copied(List<ByteBuffer> blocks, int segmentBytes) {}

  private final class Ranges implements RecentRanges.Transport<CompletableFuture<Copied>> {
    @Override
    public CompletableFuture<Copied> send(
        StoredSegment segment, long from, int bytes, boolean lone) {
      RangeRequest request = new RangeRequest(segment.key(), from, bytes, lone, setup.deadline());
      return onLoop(
          segment, () -> engines.read(request).thenApply(outcome -> copied(segment, outcome)));
    }

    @Override
    public SegmentSource.Range await(CompletableFuture<Copied> request) throws IOException {
      Copied copied = EngineAnswers.await(request, setup);
      return new SegmentSource.Range(new BuffersStream(copied.blocks()), copied.segmentBytes());
    }

    @Override
    public void release(CompletableFuture<Copied> request) {
      Futures.speculate(request.thenAccept(copied -> Blocks.give(copied.blocks())));
    }
  }

  private static Copied copied(StoredSegment segment, RangeOutcome outcome) {
    if (outcome instanceof RangeOutcome.Bytes read) {
      return new Copied(copyAndClose(read.bytes()), read.segmentBytes());
    }
    int size = ((RangeOutcome.PastEnd) outcome).segmentBytes();
    throw new CompletionException(new EOFException(segment + " has only " + size + " bytes"));
  }

  Optional<BuffersStream> index(StoredSegment segment, IndexKind first) throws IOException {
    CompletableFuture<Optional<List<ByteBuffer>>> answer =
        indexes.request(
            segment.key(),
            first,
            kind ->
                onLoop(
                    segment,
                    () ->
                        engines
                            .index(segment.key(), kind)
                            .thenApply(index -> index.map(HostedEngine::copyAndClose))));
    if (first == IndexKind.OFFSET) {
      recent.approaching(segment);
    }
    return EngineAnswers.await(answer, setup)
        .map(blocks -> new BuffersStream(blocks).onClose(() -> Blocks.give(blocks)));
  }

  void notice(StoredSegment segment) {
    recent.forget(segment.key());
    indexes.forget(segment.key());
    loop.execute(() -> engines.notice(segment.key()));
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

  private static List<ByteBuffer> copyAndClose(Lease lease) {
    try (lease) {
      BuffersStream pages = new BuffersStream(lease.views());
      List<ByteBuffer> copy = new ArrayList<>();
      while (pages.available() > 0) {
        ByteBuffer block = Blocks.take(pages.available());
        copy.add(block.limit(pages.read(block.array(), block.arrayOffset(), block.capacity())));
      }
      return copy;
    }
  }

  /** Fails the reads that wait, and returns once memory and threads are gone. */
  @Override
  public void close() {
    try (loop) {
      CompletableFuture.runAsync(engines::close, loop).join();
      if (!slabs.awaitFreed(FREE_TIMEOUT)) {
        LOG.warn("The engine has stopped without freeing {} bytes", slabs.allocatedBytes());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
