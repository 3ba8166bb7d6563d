package dev.outrider.testkit;

import java.time.Duration;
import java.util.Random;

/** How slow a modelled S3 is: a lognormal wait for the first byte, then a rate per connection. */
public record S3Latency(Duration median, Duration p99, long bytesPerSecond) {
  public static final S3Latency NONE = new S3Latency(Duration.ZERO, Duration.ZERO, Long.MAX_VALUE);

  /** S3 as seen from the same region. */
  public static final S3Latency TYPICAL =
      new S3Latency(Duration.ofMillis(30), Duration.ofMillis(150), 90L << 20);

  /** The 99th percentile of the standard normal distribution. */
  private static final double Z_99 = 2.3263;

  /** Returns a store whose every first byte takes this long. */
  public static S3Latency fixed(Duration firstByte) {
    return new S3Latency(firstByte, firstByte, Long.MAX_VALUE);
  }

  long firstByteNanos(Random random) {
    if (median.isZero()) {
      return 0;
    }
    double sigma = Math.log((double) p99.toNanos() / median.toNanos()) / Z_99;
    return (long) (median.toNanos() * Math.exp(sigma * random.nextGaussian()));
  }

  long transferNanos(long bytes) {
    return (long) (bytes * 1e9 / bytesPerSecond);
  }
}
