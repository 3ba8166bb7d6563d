package dev.outrider.kafka.metrics;

import java.time.Duration;
import java.util.function.LongSupplier;

/** How long some calls took: all of them together, and the longest of late. Any thread may call. */
final class Timings {
  /** A call stays the longest for one to two of these, so that a scrape each minute sees it. */
  private static final long PERIOD_NANOS = Duration.ofMinutes(1).toNanos();

  private final LongSupplier nanoTime;
  private long totalNanos;
  private long period;
  private long maxNanos;
  private long previousMaxNanos;

  Timings(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  /** Notes a call that ends now. */
  synchronized void ended(long begunNanos) {
    long nanos = advance() - begunNanos;
    totalNanos += nanos;
    maxNanos = Math.max(maxNanos, nanos);
  }

  synchronized long totalNanos() {
    return totalNanos;
  }

  synchronized long recentMaxNanos() {
    advance();
    return Math.max(maxNanos, previousMaxNanos);
  }

  /** Moves on to the present period, and returns the time. */
  private long advance() {
    long now = nanoTime.getAsLong();
    long present = Math.floorDiv(now, PERIOD_NANOS);
    if (present != period) {
      previousMaxNanos = present == period + 1 ? maxNanos : 0;
      maxNanos = 0;
      period = present;
    }
    return now;
  }

  Bean addTo(Bean bean) {
    return bean.seconds("Seconds", "The time of all that succeeded.", this::totalNanos)
        .seconds(
            "MaxSeconds",
            "The longest that succeeded in the last one to two minutes.",
            this::recentMaxNanos);
  }
}
