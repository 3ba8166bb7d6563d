package dev.outrider.cache;

import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive batches of one segment, all verified. Its boundaries record the offsets that it
 * covers, so an offset between them that no batch holds is known to be compacted away.
 */
public final class Run {
  /** Whole batches, from the position {@code from} up to {@code end}. */
  public record Batches(long from, Boundary end) {}

  private final SegmentKey segment;
  private final Boundary start;
  private final Boundary end;
  private final int largestBatchBytes;
  private final Lease bytes;
  private boolean wasRead;

  /** Whether the cache has taken it out of the order of eviction. */
  boolean pinned;

  /** Takes over {@code bytes}, which must be what was verified. */
  public Run(SegmentKey segment, Boundary start, BatchVerifier.Verified verified, Lease bytes) {
    if (bytes.length() == 0 || verified.end().position() - start.position() != bytes.length()) {
      throw new IllegalArgumentException(
          bytes.length() + " bytes are no run from " + start + " to " + verified.end());
    }
    this.segment = segment;
    this.start = start;
    this.end = verified.end();
    this.largestBatchBytes = verified.largestBatchBytes();
    this.bytes = bytes;
  }

  public SegmentKey segment() {
    return segment;
  }

  public Boundary start() {
    return start;
  }

  public Boundary end() {
    return end;
  }

  public ByteRange range() {
    return new ByteRange(start.position(), end.position());
  }

  public int length() {
    return bytes.length();
  }

  public int largestBatchBytes() {
    return largestBatchBytes;
  }

  public boolean wasRead() {
    return wasRead;
  }

  /**
   * Picks the batches whose last offset lies from {@code firstOffset} to {@code lastOffset}, as
   * many as fit in {@code maxBytes}. Walking the headers is cheap, and spares the heap a table per
   * run.
   *
   * @param atLeastOne whether the first is picked even if it does not fit
   * @return null if none is picked
   */
  public @Nullable Batches select(
      long firstOffset, long lastOffset, long maxBytes, boolean atLeastOne) {
    BatchBytes batches = new BatchBytes(bytes.views());
    int at = 0;
    while (at < length() && batches.lastOffset(at) < firstOffset) {
      at += (int) batches.size(at);
    }
    int from = at;
    long last = -1;
    while (at < length()
        && batches.lastOffset(at) <= lastOffset
        && (at - from + batches.size(at) <= maxBytes || (atLeastOne && at == from))) {
      last = batches.lastOffset(at);
      at += (int) batches.size(at);
    }
    return at == from
        ? null
        : new Batches(
            start.position() + from, new Boundary(start.position() + at, last + 1, false));
  }

  /** Returns the boundaries before and after the batch that holds a position. */
  public List<Boundary> around(long position) {
    BatchBytes batches = new BatchBytes(bytes.views());
    int before = -1;
    int at = 0;
    while (start.position() + at + batches.size(at) <= position) {
      before = at;
      at += (int) batches.size(at);
    }
    return List.of(before < 0 ? start : after(batches, before), after(batches, at));
  }

  private Boundary after(BatchBytes batches, int at) {
    return new Boundary(
        start.position() + at + batches.size(at), batches.lastOffset(at) + 1, false);
  }

  /** Returns a run of its own for the batches between two of this one's boundaries. */
  Run part(Boundary from, Boundary to) {
    Run part =
        new Run(
            segment,
            from,
            new BatchVerifier.Verified(to, largestBatchBytes, null),
            slice(from.position(), to.position()));
    part.wasRead = wasRead;
    return part;
  }

  Lease read(long from, long to) {
    wasRead = true;
    return slice(from, to);
  }

  private Lease slice(long from, long to) {
    return bytes.slice((int) (from - start.position()), (int) (to - start.position()));
  }

  void release() {
    bytes.close();
  }
}
