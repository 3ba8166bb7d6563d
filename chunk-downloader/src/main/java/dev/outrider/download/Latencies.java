package dev.outrider.download;

import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The 95th percentile of recent downloads' durations. */
final class Latencies {
  private static final int SAMPLES = 128;

  /** Stands in until the first download ends; about right for S3 in the same region. */
  private static final Duration ASSUMED = Duration.ofMillis(100);

  private final long[] nanos = new long[SAMPLES];
  private long recorded;
  private @Nullable Duration p95 = ASSUMED;

  void record(long elapsedNanos) {
    nanos[(int) (recorded++ % SAMPLES)] = elapsedNanos;
    p95 = null;
  }

  Duration p95() {
    if (p95 == null) {
      long[] sorted = Arrays.copyOf(nanos, (int) Math.min(recorded, SAMPLES));
      Arrays.sort(sorted);
      p95 = Duration.ofNanos(sorted[sorted.length * 95 / 100]);
    }
    return p95;
  }
}
