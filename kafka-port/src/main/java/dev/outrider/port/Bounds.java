package dev.outrider.port;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.metastore.History;

/**
 * The offsets of a partition, as a broker would name them; -1 where one is not known.
 *
 * @param highWatermark the offset after the last that is tiered
 * @param lastStable the first offset of the oldest transaction whose end is not tiered, or else the
 *     high watermark. It is found only for {@code read_committed}.
 * @param lastEpoch the leader epoch of the last offset that is tiered
 */
record Bounds(long start, long highWatermark, long lastStable, int lastEpoch) {
  static final Bounds UNKNOWN = new Bounds(-1, -1, -1, LeaderEpochs.NONE);

  static Bounds of(History history) {
    long start = history.startOffset().orElse(0);
    long last = history.reconciledOffset().orElse(start - 1);
    return new Bounds(start, last + 1, -1, history.leaderEpochs().epochAt(last));
  }

  Bounds stableBefore(long offset) {
    return new Bounds(
        start, highWatermark, Math.max(start, Math.min(offset, highWatermark)), lastEpoch);
  }

  /** Returns the offset before which reading ends. */
  long limit() {
    return lastStable < 0 ? highWatermark : lastStable;
  }
}
