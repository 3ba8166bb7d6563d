package dev.outrider.engine;

import java.time.Duration;

/** Says how large a window one stream needs, from how fast it is read and how slow the store is. */
final class Pacer {
  /** Long enough to span several reads, short enough to follow a reader that speeds up. */
  private static final long SAMPLE_NANOS = Duration.ofMillis(50).toNanos();

  /** A need that the drain rate does not justify halves in this time. */
  private static final double HALF_LIFE_NANOS = (double) Duration.ofSeconds(2).toNanos();

  /** How much of the past each read keeps. Several reads in a row can be one fetch. */
  private static final double MEMORY = 0.75;

  private final PrefetchOptions options;
  private double neededBytes;
  private double drainBytesPerSecond;
  private long sampleStartNanos;
  private long sampleBytes;
  private long nextDoublingNanos;

  /**
   * Bytes, and the time that the reader itself took over them, which leaves out its waits for us.
   */
  private double takenBytes;

  private double takenNanos;

  Pacer(PrefetchOptions options, long nowNanos) {
    this.options = options;
    this.sampleStartNanos = nowNanos;
    this.nextDoublingNanos = nowNanos;
  }

  /** Notes that the reader is back, after so long away with the bytes of its last read. */
  void returned(long bytes, long awayNanos) {
    takenBytes = MEMORY * takenBytes + (double) bytes;
    takenNanos = MEMORY * takenNanos + (double) awayNanos;
  }

  /** Notes that the reader has moved on. */
  void drained(long bytes) {
    sampleBytes += bytes;
  }

  /** Takes the rate since the last sample. In the middle of a fetch it would be far too high. */
  void sample(long nowNanos, Duration refillLatency) {
    long elapsedNanos = nowNanos - sampleStartNanos;
    if (elapsedNanos < SAMPLE_NANOS) {
      return;
    }
    double rate = sampleBytes * 1e9 / elapsedNanos;
    drainBytesPerSecond = drainBytesPerSecond == 0 ? rate : (drainBytesPerSecond + rate) / 2;
    sampleStartNanos = nowNanos;
    sampleBytes = 0;
    double justified = 2 * drainBytesPerSecond * refillLatency.toNanos() / 1e9;
    resize(Math.max(justified, neededBytes * Math.pow(0.5, elapsedNanos / HALF_LIFE_NANOS)));
  }

  /**
   * Notes that the reader had to wait. Its rate then shows only the supply, so the need doubles, up
   * to what the reader could take if it never waited.
   */
  void stalled(long nowNanos, Duration refillLatency) {
    if (nowNanos - nextDoublingNanos >= 0) {
      double appetite =
          takenNanos == 0
              ? Double.MAX_VALUE
              : 2 * takenBytes * refillLatency.toNanos() / takenNanos;
      resize(
          Math.max(
              neededBytes,
              Math.min(2.0 * Math.max(options.minWindowBytes(), neededBytes()), appetite)));
      // Until the larger window has had a round trip to arrive, a stall says nothing about it.
      // A typical round trip is about half of the 95th percentile.
      nextDoublingNanos = nowNanos + refillLatency.toNanos() / 2;
    }
  }

  /** Notes that memory had to be taken back, which leaves {@code keptBytes} ahead. */
  void squeezed(long keptBytes) {
    resize(Math.min(neededBytes, (double) keptBytes));
  }

  /** Returns the window below which the reader would be slowed down. */
  long neededBytes() {
    return (long) neededBytes;
  }

  /** Returns the window to have while memory is plentiful. */
  long windowBytes() {
    // What it has to spare lets a chunk be as large as the need, and not a quarter of it.
    long spareBytes = Math.min(neededBytes(), options.maxChunkBytes() / 2);
    return Math.max(
        options.minWindowBytes(), Math.min(options.maxWindowBytes(), neededBytes() + spareBytes));
  }

  long drainBytesPerSecond() {
    return (long) drainBytesPerSecond;
  }

  private void resize(double bytes) {
    neededBytes = Math.min((double) options.maxWindowBytes(), bytes);
  }
}
