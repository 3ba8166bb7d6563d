package dev.outrider.metastore;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.metastore.Location.Held;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the bucket held of one partition at one moment, with each offset assigned to one segment.
 */
public final class History {
  private static final long UNKNOWN = -1;

  private final PartitionId partition;
  private final List<Segment> segments;
  private final Lineage lineage;
  private final List<Held> timeline;
  private final long startOffset;
  private final long reconciledOffset;

  /** Returns the history of a partition of which nothing is known yet. */
  static History none(PartitionId partition) {
    return new History(partition, List.of(), Lineage.NONE, UNKNOWN, UNKNOWN);
  }

  /** Returns the history that follows this one, from segments in order of their start. */
  History next(List<Segment> listed, Lineage newest) {
    // How far the old leader had come says nothing about what a new one has tiered and purged.
    boolean sameLeader = newest.epochs().latestEpoch() == leaderEpochs().latestEpoch();
    return new History(
        partition,
        listed,
        newest.carriedBackThrough(listed),
        startOffset,
        sameLeader ? reconciledOffset : UNKNOWN);
  }

  private History(
      PartitionId partition,
      List<Segment> segments,
      Lineage lineage,
      long floor,
      long reconciledBefore) {
    this.partition = partition;
    this.segments = segments;
    this.lineage = lineage;
    long first = Long.MAX_VALUE;
    long last = UNKNOWN;
    for (Segment segment : segments) {
      long shared = lastOffsetOf(segment);
      boolean current = shared >= Math.max(segment.startOffset(), floor);
      last = current ? Math.max(last, shared) : last;
      if (segment.isUnreadable()
          || (current && segment.condition() == Segment.Condition.COMPLETE)) {
        first = Math.min(first, segment.startOffset());
      }
    }
    if (first == Long.MAX_VALUE) {
      // Nothing is left to read, so whatever was once tiered has been purged.
      long tiered = Math.max(last, reconciledBefore);
      first = tiered == UNKNOWN ? UNKNOWN : tiered + 1;
    }
    this.startOffset = Math.max(floor, first);
    this.reconciledOffset = last >= startOffset ? last : UNKNOWN;
    this.timeline = assignOffsets();
  }

  /** Gives each stretch to the segment that reaches furthest, so readers change segment least. */
  private List<Held> assignOffsets() {
    List<Segment> complete =
        segments.stream().filter(e -> e.condition() == Segment.Condition.COMPLETE).toList();
    List<Held> spans = new ArrayList<>();
    long next = startOffset;
    for (int i = 0; i < complete.size(); ) {
      long from = Math.max(next, complete.get(i).startOffset());
      Held best = null;
      for (; i < complete.size() && complete.get(i).startOffset() <= from; i++) {
        long last = lastOffsetOf(complete.get(i));
        if (last >= from && (best == null || last > best.lastOffset())) {
          best = new Held(complete.get(i), from, last);
        }
      }
      if (best != null) {
        spans.add(best);
        next = best.lastOffset() + 1;
      }
    }
    return spans;
  }

  public PartitionId partition() {
    return partition;
  }

  /** Returns everything that was listed, in order of start offset. */
  public List<Segment> segments() {
    return segments;
  }

  /** Returns the readable stretches, in order and without overlap. */
  public List<Held> timeline() {
    return Collections.unmodifiableList(timeline);
  }

  /** Returns the first offset that is not purged; empty if nothing was ever seen tiered. */
  public OptionalLong startOffset() {
    return startOffset == UNKNOWN ? OptionalLong.empty() : OptionalLong.of(startOffset);
  }

  /** Returns the last tiered offset; empty if the bucket holds none. */
  public OptionalLong reconciledOffset() {
    return reconciledOffset == UNKNOWN ? OptionalLong.empty() : OptionalLong.of(reconciledOffset);
  }

  public LeaderEpochs leaderEpochs() {
    return lineage.epochs();
  }

  /** Returns the ranges between the start and reconciled offsets that no segment can answer for. */
  public List<OffsetRange> holes() {
    return IntStream.rangeClosed(0, timeline.size())
        .mapToObj(this::gapBefore)
        .filter(gap -> gap.first() <= gap.last() && reconciledOffset != UNKNOWN)
        .toList();
  }

  public Location locate(long offset) {
    if (offset < startOffset) {
      return new Location.Purged(startOffset);
    }
    int passed = Sorted.countWhile(timeline.size(), i -> timeline.get(i).lastOffset() < offset);
    if (passed < timeline.size() && timeline.get(passed).firstOffset() <= offset) {
      return timeline.get(passed);
    }
    Segment unreadable = unreadableAt(offset);
    if (unreadable != null) {
      return new Location.Unreadable(unreadable);
    }
    return offset > reconciledOffset
        ? new Location.Beyond()
        : new Location.Missing(gapBefore(passed));
  }

  /** Returns where a caller that last read {@code epoch} must truncate to, if it must. */
  public @Nullable Divergence divergence(int epoch, long offset) {
    return lineage.divergence(epoch, offset);
  }

  /** Returns the last offset of a segment that is in this history, or less than its start. */
  public long lastOffsetOf(Segment segment) {
    return segment.isDescribed() ? lineage.lastSharedOffset(segment) : segment.startOffset() - 1;
  }

  /**
   * Returns the last offset of a segment that a reader could be given: less than its start if it is
   * purged or wholly superseded, and the largest long if this history does not know it.
   */
  public long lastOffsetOf(SegmentKey segment) {
    int from =
        Sorted.countWhile(
            segments.size(), i -> segments.get(i).startOffset() < segment.startOffset());
    for (int i = from;
        i < segments.size() && segments.get(i).startOffset() == segment.startOffset();
        i++) {
      Segment listedSegment = segments.get(i);
      if (listedSegment.key().equals(segment) && listedSegment.isDescribed()) {
        long last = lastOffsetOf(listedSegment);
        return last < startOffset ? UNKNOWN : last;
      }
    }
    return segment.startOffset() < startOffset ? UNKNOWN : Long.MAX_VALUE;
  }

  Lineage lineage() {
    return lineage;
  }

  private OffsetRange gapBefore(int span) {
    return new OffsetRange(
        span == 0 ? startOffset : timeline.get(span - 1).lastOffset() + 1,
        span == timeline.size() ? reconciledOffset : timeline.get(span).firstOffset() - 1);
  }

  /** An unreadable segment's end is unknown, so it may reach as far as the next one's start. */
  private @Nullable Segment unreadableAt(long offset) {
    long nearestStart = UNKNOWN;
    int begun = Sorted.countWhile(segments.size(), i -> segments.get(i).startOffset() <= offset);
    for (int i = begun - 1; i >= 0 && segments.get(i).startOffset() >= nearestStart; i--) {
      if (segments.get(i).isUnreadable()) {
        return segments.get(i);
      }
      if (segments.get(i).isDescribed()) {
        nearestStart = segments.get(i).startOffset();
      }
    }
    return null;
  }
}
