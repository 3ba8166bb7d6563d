package dev.outrider.engine;

import dev.outrider.cache.BatchCache;
import dev.outrider.cache.Run;
import dev.outrider.download.Reassembly;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.Boundary;
import dev.outrider.format.Manifest;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Turns what has landed of one extent into runs, off the loop and one job at a time. */
final class Verifier {
  /** Runs are the unit of eviction, so a large chunk becomes several. */
  private static final int RUN_BYTES = 1 << 20;

  private final Manifest extent;
  private final Reassembly landed;
  private final BatchCache cache;
  private final EventLoop loop;
  private boolean busy;

  Verifier(Manifest extent, Reassembly landed, BatchCache cache, EventLoop loop) {
    this.extent = extent;
    this.landed = landed;
    this.cache = cache;
    this.loop = loop;
  }

  boolean isBusy() {
    return busy;
  }

  /** Returns how many bytes the batch at a boundary needs, as far as what has landed tells. */
  int bytesNeeded(Boundary at) {
    long end =
        Math.min(landed.contiguousEnd(at.position()), at.position() + BatchBytes.PREFIX_BYTES);
    try (Lease front = landed.slice(at.position(), end)) {
      return BatchVerifier.bytesNeeded(extent, at, new BatchBytes(front.views()));
    }
  }

  /** Returns whether enough has landed to judge the batch at a boundary. */
  boolean canStart(Boundary at) {
    long bytes = landed.contiguousEnd(at.position()) - at.position();
    return !busy && bytes > 0 && bytes >= bytesNeeded(at);
  }

  /** Caches the sound batches from a boundary on, and completes with where and why they end. */
  CompletableFuture<BatchVerifier.Verified> start(Boundary start) {
    long end = landed.contiguousEnd(start.position());
    Run next = cache.atOrAfter(extent.key(), start.position());
    long until = next == null ? end : next.start().position();
    Lease bytes = landed.slice(start.position(), end);
    List<ByteBuffer> views = bytes.views();
    busy = true;
    return loop.offload(
            () ->
                BatchVerifier.verifyInSteps(extent, start, new BatchBytes(views), until, RUN_BYTES))
        .thenApply(steps -> keep(start, bytes, steps))
        .whenComplete(
            (last, failure) -> {
              busy = false;
              bytes.close();
            });
  }

  private BatchVerifier.Verified keep(
      Boundary start, Lease bytes, List<BatchVerifier.Verified> steps) {
    Boundary from = start;
    for (BatchVerifier.Verified step : steps) {
      if (step.end().position() > from.position()) {
        Lease run =
            bytes.slice(
                (int) (from.position() - start.position()),
                (int) (step.end().position() - start.position()));
        cache.add(new Run(extent.key(), from, step, run));
        from = step.end();
      }
    }
    Run next = cache.at(extent.key(), from.position());
    landed.discard(start.position(), (next == null ? from : next.end()).position());
    return steps.get(steps.size() - 1);
  }
}
