package dev.outrider.engine.verify;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.cache.BatchCache;
import dev.outrider.cache.Run;
import dev.outrider.download.Reassembly;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.Boundary;
import dev.outrider.format.IndexKind;
import dev.outrider.format.Manifest;
import dev.outrider.format.OffsetIndex;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.Metastore;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Turns what has landed of one segment into runs, off the loop and one job at a time. */
public final class Verifier {
  /** Runs are the unit of eviction, so a large range becomes several. */
  private static final int RUN_BYTES = 1 << 20;

  /** This many index entries take 1.5 KiB, and reach over a 24th of a large segment. */
  private static final int EXCERPT_ENTRIES = 128;

  private final Manifest manifest;
  private final Reassembly landed;
  private final BatchCache cache;
  private final EventLoop loop;
  private final Metastore metastore;
  private boolean busy;

  /**
   * In a segment with gaps, the entries of its index up to {@code excerptEnd}. With many readers
   * the metastore cannot keep all their indexes, and each would be loaded again for every range.
   */
  private @Nullable OffsetIndex excerpt;

  private long excerptEnd;

  private Placement.@Nullable Sighting overruled;

  /** What has landed from a boundary on, to be verified before the position {@code until}. */
  private record Job(
      Boundary start, long until, Lease bytes, NavigableMap<Long, Reassembly.Body> bodies) {}

  public Verifier(
      Manifest manifest, Reassembly landed, BatchCache cache, EventLoop loop, Metastore metastore) {
    this.metastore = metastore;
    this.manifest = manifest;
    this.landed = landed;
    this.cache = cache;
    this.loop = loop;
  }

  public boolean hasExcerpt() {
    return excerpt != null;
  }

  public boolean isBusy() {
    return busy;
  }

  /** Returns how many bytes the batch at a boundary needs, as far as what has landed tells. */
  public int bytesNeeded(Boundary at) {
    long end =
        Math.min(landed.contiguousEnd(at.position()), at.position() + BatchBytes.PREFIX_BYTES);
    try (Lease front = landed.slice(at.position(), end)) {
      return BatchVerifier.bytesNeeded(manifest, at, new BatchBytes(front.views()));
    }
  }

  /** Returns whether enough has landed to judge the batch at a boundary. */
  public boolean canStart(Boundary at) {
    long bytes = landed.contiguousEnd(at.position()) - at.position();
    return !busy && bytes > 0 && bytes >= bytesNeeded(at);
  }

  /** Caches the sound batches from a boundary on, and completes with where and why they end. */
  public CompletableFuture<BatchVerifier.Verified> start(Boundary start) {
    long end = landed.contiguousEnd(start.position());
    Run next = cache.atOrAfter(manifest.key(), start.position());
    long until = next == null ? end : next.start().position();
    Lease bytes = landed.slice(start.position(), end);
    busy = true;
    Job job = new Job(start, until, bytes, landed.bodies(start.position(), end));
    return verify(job, metastore.offsetIndex(manifest.key()), null)
        .thenApply(steps -> keep(start, bytes, steps))
        .whenComplete(
            (last, failure) -> {
              busy = false;
              bytes.close();
            });
  }

  /**
   * Asks for more evidence only about the first batch. A doubt further on ends the job, so that the
   * batches before it are served meanwhile, and is settled only if someone claims that batch.
   */
  private CompletableFuture<List<BatchVerifier.Verified>> verify(
      Job job, @Nullable OffsetIndex index, byte @Nullable [] secondHead) {
    long position = job.start().position();
    List<ByteBuffer> views = job.bytes().views();
    Placement placement =
        new Placement(
            job.bodies(), index == null ? excerpt : index, position, secondHead, overruled);
    // A displaced body of stored chunks does not decode.
    BatchVerifier.Judge judge =
        manifest.chunks().isTransformed() ? BatchVerifier.TRUSTING : placement;
    return loop.offload(
            () ->
                BatchVerifier.verifyInSteps(
                    manifest, job.start(), new BatchBytes(views), job.until(), RUN_BYTES, judge))
        .thenCompose(
            steps -> {
              overruled = placement.overruled();
              if (index != null && placement.sawGap() && position >= excerptEnd) {
                excerpt = index.excerpt(position, EXCERPT_ENTRIES);
                excerptEnd = index.positionAfter(position, EXCERPT_ENTRIES - 1);
              }
              if (!placement.doubtsFirst()) {
                return completedFuture(steps);
              } else if (index != null
                  || position < excerptEnd
                  || job.start().indexed()
                  || manifest.indexBytes(IndexKind.OFFSET) == 0) {
                return metastore
                    .batchHead(manifest.key(), position)
                    .thenCompose(head -> verify(job, index, head));
              }
              return metastore
                  .loadOffsetIndex(manifest)
                  .exceptionally(failure -> OffsetIndex.empty(manifest))
                  .thenCompose(loaded -> verify(job, loaded, null));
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
        if (from.indexed()) {
          // From here on the batch says what is at this position, not the index.
          from = new Boundary(from.position(), new BatchBytes(run.views()).offsetField(0), false);
        }
        cache.add(new Run(manifest.key(), from, step, run));
        from = step.end();
      }
    }
    Run next = cache.at(manifest.key(), from.position());
    landed.discard(start.position(), (next == null ? from : next.end()).position());
    return steps.get(steps.size() - 1);
  }
}
