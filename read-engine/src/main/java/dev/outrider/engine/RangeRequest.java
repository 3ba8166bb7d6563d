package dev.outrider.engine;

import dev.outrider.format.SegmentKey;
import org.jspecify.annotations.Nullable;

/**
 * A read of at least one and at most {@code maxBytes} bytes of a segment.
 *
 * @param lone whether it is part of a fetch that follows no other. It then starts no prefetch,
 *     although one such fetch can take several ranges in a row.
 * @param fetch what a broker reads this for, or null if the caller does not say
 * @param deadline when the caller wants an answer, if that is sooner than the engine's own deadline
 */
public record RangeRequest(
    SegmentKey segment,
    long position,
    long maxBytes,
    boolean lone,
    @Nullable BrokerFetch fetch,
    @Nullable Deadline deadline) {
  public RangeRequest by(@Nullable Deadline limit) {
    return new RangeRequest(segment, position, maxBytes, lone, fetch, limit);
  }

  public RangeRequest(SegmentKey segment, long position, long maxBytes) {
    this(segment, position, maxBytes, false, null, null);
  }
}
