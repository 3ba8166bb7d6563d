package dev.outrider.engine.verify;

import static java.util.Objects.requireNonNull;

import dev.outrider.download.Reassembly.Body;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.BatchVerifier.Verdict;
import dev.outrider.format.Boundary;
import dev.outrider.format.OffsetIndex;
import java.util.Collection;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * Tells a gap that compaction left from a GET whose body lies whole batches away from where the
 * store says. Such a body passes every CRC, so each body must show once that it is in place:
 *
 * <ul>
 *   <li>its first batch has the offset that the batch before it, the segment's start or the index
 *       entry of a seek leads one to expect, as it always has in a partition without gaps; or
 *   <li>a batch in it agrees with an entry of the offset index; or
 *   <li>a second GET for the head of its first batch gives the same bytes.
 * </ul>
 *
 * <p>A batch's CRC ties the rest of it to its head, from whichever bodies that came. But nothing
 * ties the offset to the CRC, so a head that two bodies share needs both to be in place.
 *
 * <p>It serves one job of the {@link Verifier}, off the loop.
 */
final class Placement implements BatchVerifier.Judge {
  /** The offset that a batch at a position had in some body. */
  record Sighting(long position, long offset) {}

  private final NavigableMap<Long, Body> bodies;
  private final @Nullable OffsetIndex index;
  private final long start;
  private final byte @Nullable [] secondHead;

  /** Up to here, the bytes are of the body that the last batch showed to be in place. */
  private long inPlaceUntil;

  private boolean doubtsFirst;
  private boolean sawGap;
  private @Nullable Sighting overruled;

  /** {@code secondHead} is what another GET gave for the batch at {@code start}, the first. */
  Placement(
      NavigableMap<Long, Body> bodies,
      @Nullable OffsetIndex index,
      long start,
      byte @Nullable [] secondHead,
      @Nullable Sighting overruled) {
    this.overruled = overruled;
    this.bodies = bodies;
    this.index = index;
    this.start = start;
    this.secondHead = secondHead;
  }

  boolean sawGap() {
    return sawGap;
  }

  /** Returns whether not even the first batch could be placed without more evidence. */
  boolean doubtsFirst() {
    return doubtsFirst;
  }

  /**
   * Returns the last batch that the index has shown to be displaced. Its second download is too
   * short to show that again.
   */
  @Nullable Sighting overruled() {
    return overruled;
  }

  @Override
  public Verdict judge(Boundary boundary, BatchBytes bytes, int at) {
    long position = boundary.position();
    sawGap |= !boundary.indexed() && bytes.offsetField(at) != boundary.nextOffset();
    long headEnd = position + BatchBytes.HEAD_BYTES;
    if (headEnd <= inPlaceUntil) {
      return Verdict.IN_PLACE;
    }
    Map.Entry<Long, Body> first = requireNonNull(bodies.floorEntry(position));
    Collection<Body> shared = bodies.subMap(first.getKey(), headEnd).values();
    boolean expected =
        (boundary.indexed() ? bytes.lastOffset(at) : bytes.offsetField(at))
            == boundary.nextOffset();
    Sighting sighting = new Sighting(position, bytes.offsetField(at));
    Verdict verdict;
    if (shared.stream().allMatch(body -> body.isInPlace)
        || (expected && (shared.size() == 1 || isContinuedInLastBody(position, bytes, at)))) {
      verdict = Verdict.IN_PLACE;
    } else if (sighting.equals(overruled)) {
      verdict = Verdict.DISPLACED;
    } else if (position == start && secondHead != null) {
      verdict = bytes.startsWith(at, secondHead) ? Verdict.IN_PLACE : Verdict.DISPLACED;
    } else if (!boundary.indexed()
        && (shared.size() == 1 || (shared.size() == 2 && first.getValue().isInPlace))) {
      verdict = askIndex(position, bytes, at);
      overruled = verdict == Verdict.DISPLACED ? sighting : overruled;
    } else {
      verdict = Verdict.IN_DOUBT;
    }
    if (verdict == Verdict.IN_PLACE && shared.size() == 1) {
      first.getValue().isInPlace = true;
      inPlaceUntil = endOfBody(position);
    }
    doubtsFirst |= verdict == Verdict.IN_DOUBT && position == start;
    return verdict;
  }

  /** Returns whether the body that has a batch's CRC and content also has the very next offset. */
  private boolean isContinuedInLastBody(long position, BatchBytes bytes, int at) {
    long size = bytes.size(at);
    return at + size + Long.BYTES <= bytes.length()
        && endOfBody(endOfBody(position)) >= position + size + Long.BYTES
        && bytes.offsetField((int) (at + size)) == bytes.lastOffset(at) + 1;
  }

  /**
   * Compares the index with the batches from one on. Only those of the body in which its head ends
   * can vouch for it. That body can only lie too late: were it too early, the offsets would fall.
   */
  private Verdict askIndex(long position, BatchBytes bytes, int from) {
    long bodyStart = requireNonNull(bodies.floorKey(position + BatchBytes.HEAD_BYTES - 1));
    long bodyEnd = endOfBody(bodyStart);
    long end = position - from + bytes.length();
    OffsetIndex.Entry entry = entryFrom(position);
    long previous = -1;
    long displacement = 0;
    boolean isDisplaced = false;
    for (long at = position; entry != null && at + BatchBytes.OFFSETS_BYTES <= end; ) {
      int i = (int) (from + at - position);
      long last = bytes.lastOffset(i);
      long size = bytes.size(i);
      if (bytes.offsetField(i) <= previous || size < BatchBytes.MIN_BYTES) {
        break;
      }
      boolean isOwn = at >= bodyStart && at + BatchBytes.OFFSETS_BYTES <= bodyEnd;
      // The second form holds where Kafka appended several batches at once, as its cleaner does.
      if (isOwn
          && ((at == entry.position() && last == entry.offset())
              || (at + size == entry.position() && last == entry.previousOffset()))) {
        return Verdict.IN_PLACE;
      }
      long early = last == entry.offset() ? entry.position() - at : 0;
      if (early >= BatchBytes.MIN_BYTES) {
        isDisplaced |= early == displacement;
        displacement = isOwn ? early : displacement;
      }
      if (last >= entry.offset() || at >= entry.position()) {
        entry = entryFrom(entry.position() + 1);
      }
      previous = last;
      at += size;
    }
    // A store that displaces every answer would pass a second GET. One entry of the index may be
    // damaged, but hardly two by the same number of bytes.
    return isDisplaced ? Verdict.DISPLACED : Verdict.IN_DOUBT;
  }

  private OffsetIndex.@Nullable Entry entryFrom(long position) {
    return index == null ? null : index.atOrAfter(position);
  }

  private long endOfBody(long position) {
    Long next = bodies.higherKey(position);
    return next == null ? Long.MAX_VALUE : next;
  }
}
