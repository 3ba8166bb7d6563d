package dev.outrider.format;

/**
 * What the broker said about a segment when it tiered it.
 *
 * @param endOffset inclusive; compaction may have removed that record and any others
 * @param leaderEpochs the epochs of this segment alone
 */
public record SegmentInfo(
    SegmentKey key,
    long endOffset,
    long maxTimestampMs,
    int brokerId,
    long eventTimestampMs,
    LeaderEpochs leaderEpochs) {
  public long startOffset() {
    return key.startOffset();
  }
}
