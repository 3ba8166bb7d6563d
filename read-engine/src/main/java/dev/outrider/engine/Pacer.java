package dev.outrider.engine;

import java.time.Duration;

/** Sizes one stream's window and chunks from how fast it is read and how slow the store is. */
final class Pacer {
  /** Long enough to span several reads, short enough to follow a reader that speeds up. */
  private static final long SAMPLE_NANOS = Duration.ofMillis(50).toNanos();

  /** A window that the drain rate does not justify halves in this time. */
  private static final double HALF_LIFE_NANOS = (double) Duration.ofSeconds(2).toNanos();

  /** With four chunks to a window, three are on their way while one is read. */
  private static final int CHUNKS_PER_WINDOW = 4;

  private final PrefetchOptions options;
  private double windowBytes;
  private double drainBytesPerSecond;
  private long sampleStartNanos;
  private long sampleBytes;
  private long largestReadBytes;
  private long nextDoublingNanos;

  Pacer(PrefetchOptions options, long nowNanos) {
    this.options = options;
    this.windowBytes = (double) options.minWindowBytes();
    this.sampleStartNanos = nowNanos;
    this.nextDoublingNanos = nowNanos;
  }

  /** Notes that the reader has moved on. */
  void drained(long bytes, long nowNanos, Duration refillLatency) {
    sampleBytes += bytes;
    largestReadBytes = Math.max(largestReadBytes, bytes);
    long elapsedNanos = nowNanos - sampleStartNanos;
    if (elapsedNanos < SAMPLE_NANOS) {
      return;
    }
    double rate = sampleBytes * 1e9 / elapsedNanos;
    drainBytesPerSecond = drainBytesPerSecond == 0 ? rate : (drainBytesPerSecond + rate) / 2;
    sampleStartNanos = nowNanos;
    sampleBytes = 0;
    double justified = 2 * drainBytesPerSecond * refillLatency.toNanos() / 1e9;
    resize(Math.max(justified, windowBytes * Math.pow(0.5, elapsedNanos / HALF_LIFE_NANOS)));
  }

  /**
   * Notes that the reader had to wait. Its rate then shows only supply, so it cannot be trusted.
   */
  void stalled(long nowNanos, Duration refillLatency) {
    if (nowNanos - nextDoublingNanos >= 0) {
      resize(2 * windowBytes);
      // Until the larger window has had a round trip to arrive, a stall says nothing about it.
      // A typical round trip is about half of the 95th percentile.
      nextDoublingNanos = nowNanos + refillLatency.toNanos() / 2;
    }
  }

  /** Notes that memory had to be taken back, which leaves {@code keptBytes} ahead. */
  void squeezed(long keptBytes) {
    resize((double) keptBytes);
  }

  long windowBytes() {
    return (long) windowBytes;
  }

  /**
   * Returns the window that a fair share leaves, or 0 if that is too small to be worth having: many
   * tiny GETs would cost more than they save, and a reader's own GET takes all that its fetch
   * wants.
   */
  long windowWithin(long shareBytes) {
    boolean worthwhile =
        shareBytes >= Math.min(options.minWindowBytes(), 2L * options.minChunkBytes());
    return worthwhile ? Math.min(windowBytes(), shareBytes) : 0;
  }

  long drainBytesPerSecond() {
    return (long) drainBytesPerSecond;
  }

  /** Returns the chunk size for a window, which a fair share may have made smaller than ours. */
  long chunkBytes(long window) {
    // No less than a read takes, or each read would be cut short at the end of a chunk.
    long chunk =
        Math.min(
            options.maxChunkBytes(),
            Math.max(
                Math.max(options.minChunkBytes(), largestReadBytes), window / CHUNKS_PER_WINDOW));
    // A chunk as large as the window would find no room in it until the reader had run dry.
    return Math.min(chunk, window / 2);
  }

  private void resize(double bytes) {
    windowBytes =
        Math.max(
            (double) options.minWindowBytes(), Math.min((double) options.maxWindowBytes(), bytes));
  }
}
