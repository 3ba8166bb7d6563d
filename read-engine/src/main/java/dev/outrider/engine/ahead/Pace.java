package dev.outrider.engine.ahead;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import java.time.Duration;

/**
 * What one reader has shown of itself, and so when it will need the bytes ahead of it. A time that
 * is not in nanoseconds is on the {@link ReadClock}, and counts from now.
 */
public final class Pace {

  /** An absence of many round trips. It ends a burst, which is the fetches between two pauses. */
  private static final long PAUSE_NANOS = Duration.ofSeconds(1).toNanos();

  /** A reader seems to have left when it has been away this many times as long as it was before. */
  private static final int ABSENCES = 2;

  /** Averages are over about this many fetches. */
  private static final int SAMPLES = 4;

  /**
   * A consumer that waits less for its other partitions may be back up to this many times sooner
   * than before.
   */
  private static final int MAX_SPEED_UP = 4;

  private final EventLoop loop;
  private final ReadClock clock;
  private long leftNanos;
  private long leftAt;
  private int waitingReads;
  private long waitsSoFar;
  private boolean hasPaused = true;
  private long lastPauseNanos;

  /**
   * The time between two fetches. It leaves out waits for us, or a starved reader would seem slow.
   */
  private long gap;

  private long gapNanos;

  private long fetchBytes;
  private long fetchBeganNanos;
  private long fetchBeganAt;
  private long period;
  private long usualFetchBytes;
  private long usualFetchNanos;
  private long burstBytes;
  private long lastBurstBytes;

  Pace(EventLoop loop, ReadClock clock) {
    this.loop = loop;
    this.clock = clock;
    this.leftNanos = loop.nanoTime();
    this.fetchBeganNanos = leftNanos;
    this.fetchBeganAt = clock.now();
  }

  /** Notes that the reader is back for another fetch. */
  public void fetchBegan() {
    boolean pauses = awayNanos() > PAUSE_NANOS;
    // What came before a pause says little about the fetches after it.
    int samples = pauses || hasPaused ? 1 : SAMPLES;
    // But one pause after a burst begins another. Only two in a row show a slow reader.
    if (!pauses || hasPaused) {
      gap += (away() - gap) / samples;
      gapNanos += (awayNanos() - gapNanos) / samples;
    }
    usualFetchBytes += (fetchBytes - usualFetchBytes) / samples;
    usualFetchNanos += (loop.nanoTime() - fetchBeganNanos - usualFetchNanos) / samples;
    period += (clock.now() - fetchBeganAt - period) / samples;
    if (pauses) {
      lastPauseNanos = awayNanos();
      lastBurstBytes = burstBytes;
      burstBytes = 0;
    }
    hasPaused = pauses;
    fetchBytes = 0;
    fetchBeganAt = clock.now();
    fetchBeganNanos = loop.nanoTime();
    took(0);
  }

  /** Notes that a read waits, until the result is cancelled. */
  Cancellable waits() {
    waitingReads++;
    waitsSoFar++;
    return () -> {
      waitingReads--;
      took(0);
    };
  }

  /** Notes that a read has ended, with so many bytes that the reader has not had before. */
  void took(long bytes) {
    clock.advance(bytes);
    fetchBytes += bytes;
    burstBytes += bytes;
    leftAt = clock.now();
    leftNanos = loop.nanoTime();
  }

  /**
   * Returns when the reader needs the byte that lies so far ahead of it. The longer it is overdue,
   * the longer it is expected to stay away.
   *
   * @param leastFetchBytes what a fetch takes at least
   */
  long nextUse(long aheadBytes, long leastFetchBytes) {
    long stride = Math.max(usualFetchBytes, leastFetchBytes);
    return dueIn() + aheadBytes + aheadBytes / stride * expectedGap();
  }

  /** Returns about how many of the bytes ahead of it the reader needs within a time. */
  long neededWithin(long time, long leastFetchBytes) {
    long stride = Math.max(usualFetchBytes, leastFetchBytes);
    return (long)
        (Math.max(0, time - dueIn()) * (double) stride / (double) (stride + expectedGap()));
  }

  /** Returns the time from one fetch to the next. */
  long period() {
    return period;
  }

  /** Returns the part of so many bytes that matches its part in all that is read. */
  long partOf(long bytes) {
    return period == 0 ? bytes : (long) (bytes * (double) usualFetchBytes / (double) period);
  }

  /**
   * Returns how much more the reader has shown that it will take before it pauses: the rest of a
   * burst like its last or, once it has gone further, as much again.
   */
  long expectedBytes() {
    return Math.abs(lastBurstBytes - burstBytes);
  }

  private long dueIn() {
    return isWaiting() ? 0 : Math.abs(expectedGap() - away());
  }

  /** When others speed the clock up, a reader that goes by seconds comes that much later on it. */
  private long expectedGap() {
    return Math.max(gap, clock.during(gapNanos / MAX_SPEED_UP));
  }

  private long away() {
    return isWaiting() ? 0 : clock.now() - leftAt;
  }

  long awayNanos() {
    return isWaiting() ? 0 : loop.nanoTime() - leftNanos;
  }

  /** Counts the reads that have had to wait. */
  long waitsSoFar() {
    return waitsSoFar;
  }

  boolean isWaiting() {
    return waitingReads > 0;
  }

  /** Returns whether it has been away for so long, and for longer than its own pauses explain. */
  boolean seemsGoneAfter(Duration time) {
    return awayNanos() > Math.max(time.toNanos(), ABSENCES * lastPauseNanos);
  }

  long bytesPerSecond() {
    return usualFetchNanos == 0 ? 0 : (long) (usualFetchBytes * 1e9 / (double) usualFetchNanos);
  }
}
