package dev.outrider.metastore;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.LeaderEpochs.Entry;
import dev.outrider.format.Sorted;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The leader epochs of the newest history, which tell its records from those it replaced.
 *
 * @param isIndexed whether its newest leader's leader-epoch index has been read
 */
record Lineage(LeaderEpochs epochs, boolean isIndexed) {
  static final Lineage NONE = new Lineage(LeaderEpochs.EMPTY, false);

  /** Orders segments so that the greatest ends the newest history. */
  static final Comparator<Segment> NEWEST_LAST =
      Comparator.comparingInt(Segment::lastEpoch)
          .thenComparingLong(Segment::endOffset)
          .thenComparing(segment -> segment.condition() == Segment.Condition.COMPLETE);

  /** Returns the lineage that ends in {@code tip}, as far back as its manifest tells. */
  static Lineage endingIn(Segment tip) {
    List<Entry> own =
        tip.leaderEpochs().entries().stream()
            .filter(entry -> entry.startOffset() <= tip.endOffset())
            .toList();
    return new Lineage(new LeaderEpochs(own), false);
  }

  /** Returns this lineage carried back through its newest leader's leader-epoch index. */
  Lineage withIndex(LeaderEpochs file) {
    return new Lineage(precededBy(file).epochs, true);
  }

  /**
   * Returns this lineage carried back through the segments that agree with it, newest first. The
   * leader-epoch index reaches only to the broker's start offset, and the bucket may hold more.
   */
  Lineage carriedBackThrough(List<Segment> segments) {
    Lineage lineage = this;
    for (Segment segment :
        segments.stream().filter(this::beginsBefore).sorted(NEWEST_LAST.reversed()).toList()) {
      if (lineage.beginsBefore(segment)
          && lineage.firstDifference(segment, lineage.firstOffset()) > segment.endOffset()) {
        lineage = lineage.precededBy(segment.leaderEpochs());
      }
    }
    return lineage;
  }

  /**
   * Returns the last offset up to which a segment belongs to this lineage, or one less than its
   * start. Histories that have parted never meet again, so what it shares is always its front.
   */
  long lastSharedOffset(Segment segment) {
    return Math.min(segment.endOffset(), firstDifference(segment, segment.startOffset()) - 1);
  }

  /** Answers as Kafka's fetch does for a caller that last read {@code epoch}. */
  @Nullable Divergence divergence(int epoch, long offset) {
    List<Entry> entries = epochs.entries();
    int known = Sorted.countWhile(entries.size(), i -> entries.get(i).epoch() <= epoch);
    if (known == entries.size()) {
      return null;
    }
    int shared = known == 0 ? epoch : entries.get(known - 1).epoch();
    long endOffset = entries.get(known).startOffset();
    return shared < epoch || endOffset < offset ? new Divergence(shared, endOffset) : null;
  }

  private boolean beginsBefore(Segment segment) {
    return segment.isDescribed() && segment.startOffset() < firstOffset();
  }

  private long firstOffset() {
    return epochs.entries().isEmpty() ? 0 : epochs.entries().get(0).startOffset();
  }

  private long firstDifference(Segment segment, long from) {
    for (long at = from; at <= segment.endOffset(); ) {
      if (epochs.epochAt(at) != segment.leaderEpochs().epochAt(at)) {
        return at;
      }
      at = Math.min(epochs.nextChange(at), segment.leaderEpochs().nextChange(at));
    }
    return Long.MAX_VALUE;
  }

  private Lineage precededBy(LeaderEpochs earlier) {
    if (epochs.entries().isEmpty()) {
      return this;
    }
    Entry first = epochs.entries().get(0);
    Map<Integer, Long> starts = new HashMap<>();
    epochs.entries().forEach(entry -> starts.put(entry.epoch(), entry.startOffset()));
    for (Entry entry : earlier.entries()) {
      if (entry.epoch() <= first.epoch() && entry.startOffset() < first.startOffset()) {
        starts.put(entry.epoch(), entry.startOffset());
      }
    }
    return new Lineage(LeaderEpochs.of(starts), isIndexed);
  }
}
