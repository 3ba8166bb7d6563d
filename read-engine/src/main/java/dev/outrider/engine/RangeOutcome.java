package dev.outrider.engine;

import dev.outrider.memory.Lease;

/** The answer to a read by segment position. */
public sealed interface RangeOutcome {
  /** The segment's bytes from the position asked for. The receiver must close the lease. */
  record Bytes(Lease bytes, int segmentBytes) implements RangeOutcome {}

  /** The segment ends at or before the position. */
  record PastEnd(int segmentBytes) implements RangeOutcome {}
}
