package dev.outrider.engine.ahead;

import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * The time in which read-ahead is planned: the bytes that all readers together have been given.
 *
 * <p>Seconds would be a worse guide. A consumer goes round its partitions in a fixed order, which
 * neither a pause nor a faster store changes, though both change how long a round takes.
 */
final class ReadClock {
  /**
   * Bytes are asked for this many download times before they are needed. The rate of readers that
   * wait shows only how fast they are supplied, so this is also the factor by which a replay can
   * speed up.
   */
  private static final int LEAD_LATENCIES = 3;

  private final EventLoop loop;
  private final Supplier<Duration> latency;
  private long now;
  private long advancedNanos;

  /** How far the clock went during the latency before it last advanced. */
  private double recent;

  /** {@code latency} is the 95th percentile of how long a download takes. */
  ReadClock(EventLoop loop, Supplier<Duration> latency) {
    this.loop = loop;
    this.latency = latency;
    this.advancedNanos = loop.nanoTime();
  }

  long now() {
    return now;
  }

  void advance(long bytes) {
    now += bytes;
    recent = recent() + (double) bytes;
    advancedNanos = loop.nanoTime();
  }

  /** Returns the time within which bytes are due that must be asked for now, to come in time. */
  long lead() {
    return (long) (LEAD_LATENCIES * recent());
  }

  /** Returns the lead as it was when the clock last advanced. */
  long lastLead() {
    return (long) (LEAD_LATENCIES * recent);
  }

  /** Returns how far the clock goes in a time, at its present rate. */
  long during(long nanos) {
    return (long) (recent() * (double) nanos / (latency.get().toNanos() + 1.0));
  }

  private double recent() {
    return recent * Math.exp((advancedNanos - loop.nanoTime()) / (latency.get().toNanos() + 1.0));
  }
}
