package dev.outrider.engine;

import dev.outrider.memory.Lease;
import dev.outrider.metastore.Divergence;
import dev.outrider.metastore.History;
import dev.outrider.metastore.OffsetRange;
import org.jspecify.annotations.Nullable;

/** The answer to a read by offset. {@code lost} is what was skipped because it was purged. */
public sealed interface FetchOutcome {
  /** Whole batches. The receiver must close the lease. */
  record Batches(Lease bytes, long nextOffset, History history, @Nullable OffsetRange lost)
      implements FetchOutcome {}

  /** The bucket has nothing more for this caller: the hot tier has, from {@code nextOffset}. */
  record Cede(long nextOffset, History history, @Nullable OffsetRange lost)
      implements FetchOutcome {}

  record Purged(long startOffset) implements FetchOutcome {}

  record Diverged(Divergence divergence) implements FetchOutcome {}

  record MissingSegment(OffsetRange hole) implements FetchOutcome {}
}
