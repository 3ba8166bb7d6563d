package dev.outrider.metastore;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.SegmentKey;
import org.jspecify.annotations.Nullable;

/**
 * A tiered segment, as the listing and its manifest show it.
 *
 * @param endOffset inclusive; just the start offset if the manifest could not be read
 * @param storedBytes the size of all its objects
 * @param logBytes the size of its log object, or -1 if it has none
 * @param segmentBytes the size of the original segment
 * @param keyId the key pair that encrypts it, or null if there is none or that is not known
 */
public record Segment(
    SegmentKey key,
    long endOffset,
    LeaderEpochs leaderEpochs,
    long storedBytes,
    long logBytes,
    int segmentBytes,
    Condition condition,
    @Nullable String keyId) {
  /** Whether a segment can be read. */
  public enum Condition {
    COMPLETE,
    /** It has no manifest, so it is no segment: an upload or a deletion has not finished. */
    UNFINISHED,
    /** It has a manifest, but lacks another object. */
    HALF_DELETED,
    /** Its manifest is damaged. */
    DAMAGED,
    /** Its manifest asks for something that cannot be read here. */
    UNSUPPORTED
  }

  static Segment undescribed(Listed listed, Condition condition, @Nullable String keyId) {
    return new Segment(
        listed.key(),
        listed.startOffset(),
        LeaderEpochs.EMPTY,
        listed.storedBytes(),
        listed.logBytes(),
        0,
        condition,
        keyId);
  }

  static Segment described(
      Listed listed,
      long endOffset,
      LeaderEpochs epochs,
      int segmentBytes,
      @Nullable String keyId) {
    boolean complete =
        listed.hasIndexes() && (listed.logBytes() != Listed.NO_LOG || segmentBytes == 0);
    return new Segment(
        listed.key(),
        endOffset,
        epochs,
        listed.storedBytes(),
        listed.logBytes(),
        segmentBytes,
        complete ? Condition.COMPLETE : Condition.HALF_DELETED,
        keyId);
  }

  public long startOffset() {
    return key.startOffset();
  }

  /** Returns whether its manifest was read, so that its offsets and epochs are known. */
  public boolean isDescribed() {
    return condition == Condition.COMPLETE || condition == Condition.HALF_DELETED;
  }

  /** Returns whether it has a manifest that could not be read. */
  public boolean isUnreadable() {
    return condition == Condition.DAMAGED || condition == Condition.UNSUPPORTED;
  }

  int lastEpoch() {
    return leaderEpochs.epochAt(endOffset);
  }
}
