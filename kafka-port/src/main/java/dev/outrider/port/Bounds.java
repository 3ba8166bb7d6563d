package dev.outrider.port;

import dev.outrider.metastore.History;

/**
 * The offsets of a partition, as a broker would name them; -1 where one is not known.
 *
 * @param highWatermark the offset after the last that is tiered
 * @param lastStable the first offset of the oldest transaction whose end is not tiered, or else the
 *     high watermark. It is found only for {@code read_committed}.
 */
record Bounds(long start, long highWatermark, long lastStable) {
  static final Bounds UNKNOWN = new Bounds(-1, -1, -1);

  static Bounds of(History history) {
    long start = history.startOffset().orElse(0);
    return new Bounds(start, history.reconciledOffset().orElse(start - 1) + 1, -1);
  }

  /** Returns the offset before which reading ends. */
  long limit() {
    return lastStable < 0 ? highWatermark : lastStable;
  }
}
