package dev.outrider.metastore;

import dev.outrider.format.Sorted;
import java.util.List;
import java.util.stream.Stream;

/**
 * The ranges of start offsets in which a partition changes, each about a page of its listing long.
 */
record Stretches(List<Listed> listing) {
  static final List<OffsetRange> WHOLE = List.of(OffsetRange.ALL);

  /** Segments per page of a listing, with room for new ones: a page has 1,000 keys. */
  private static final int PAGE_SEGMENTS = 250;

  long pages() {
    return 1L + listing.size() / PAGE_SEGMENTS;
  }

  /** From the partition's start to a page after an offset. */
  OffsetRange through(long offset) {
    int last = begunBy(offset) + PAGE_SEGMENTS;
    return new OffsetRange(
        0, last < listing.size() ? listing.get(last).startOffset() : Long.MAX_VALUE);
  }

  /** The last page, not only what is past the end: a new leader's segments may start earlier. */
  OffsetRange end() {
    return new OffsetRange(pageBefore(Long.MAX_VALUE), Long.MAX_VALUE);
  }

  List<OffsetRange> edges() {
    return List.of(through(-1), end());
  }

  /** A segment that starts in a hole or a little before can fill it, and retention can reach it. */
  List<OffsetRange> around(List<OffsetRange> holes) {
    Stream<OffsetRange> fillers =
        holes.stream().map(hole -> new OffsetRange(pageBefore(hole.first()), hole.last()));
    return Stream.concat(edges().stream(), fillers.limit(PAGE_SEGMENTS)).toList();
  }

  /** The start offset is taken from the first segments, so none may be overlooked before them. */
  OffsetRange widened(OffsetRange range) {
    return range.first() <= through(-1).last() ? new OffsetRange(0, range.last()) : range;
  }

  private long pageBefore(long offset) {
    int first = begunBy(offset) - PAGE_SEGMENTS;
    return first > 0 ? listing.get(first).startOffset() : 0;
  }

  private int begunBy(long offset) {
    return Sorted.countWhile(listing.size(), i -> listing.get(i).startOffset() <= offset);
  }
}
