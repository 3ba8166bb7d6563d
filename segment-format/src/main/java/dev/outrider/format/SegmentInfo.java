package dev.outrider.format;

/**
 * What the broker said about a segment when it tiered it.
 *
 * @param endOffset inclusive; compaction may have removed that record and any others
 * @param leaderEpochs the epochs of this segment alone
 * @param isKnown false if the manifest does not say, as early ones of Aiven's plugin do not. The
 *     end offset is then only the least that it can be.
 */
public record SegmentInfo(
    SegmentKey key,
    long endOffset,
    long maxTimestampMs,
    int brokerId,
    long eventTimestampMs,
    LeaderEpochs leaderEpochs,
    boolean isKnown) {
  public SegmentInfo(
      SegmentKey key,
      long endOffset,
      long maxTimestampMs,
      int brokerId,
      long eventTimestampMs,
      LeaderEpochs leaderEpochs) {
    this(key, endOffset, maxTimestampMs, brokerId, eventTimestampMs, leaderEpochs, true);
  }

  static SegmentInfo unknown(SegmentKey key) {
    return new SegmentInfo(key, key.startOffset(), -1, -1, -1, LeaderEpochs.EMPTY, false);
  }

  public long startOffset() {
    return key.startOffset();
  }

  /**
   * Returns the greatest offset that it can hold. Kafka's indexes count from its start in an int.
   */
  public long maxOffset() {
    return isKnown
        ? endOffset
        : startOffset() + Math.min(Integer.MAX_VALUE, Long.MAX_VALUE - 1 - startOffset());
  }
}
