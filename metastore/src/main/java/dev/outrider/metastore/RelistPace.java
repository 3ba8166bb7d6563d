package dev.outrider.metastore;

import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** When one partition was listed, and how soon its readers may have it listed again. */
final class RelistPace {
  /** Readers may force one listing in this time, after a first few. */
  private static final Duration FORCED_INTERVAL = Duration.ofSeconds(1);

  private static final int FORCED_BURST = 3;
  private static final Duration FIRST_REPAIR_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_REPAIR_PAUSE = Duration.ofSeconds(5);

  private final EventLoop loop;
  private final Duration interval;
  private long wholeListedNanos;
  private long edgesListedNanos;
  private long forcedPaidUntilNanos;
  private long nextRepairNanos;
  private Duration repairPause = FIRST_REPAIR_PAUSE;

  RelistPace(EventLoop loop, Duration interval) {
    this.loop = loop;
    this.interval = interval;
    this.forcedPaidUntilNanos = loop.nanoTime();
    this.nextRepairNanos = loop.nanoTime();
  }

  /**
   * Notes the end of a refresh. From its start, a long partition's first would be stale when done.
   */
  void listed(List<OffsetRange> starts) {
    if (starts.get(0).first() == 0 && starts.get(starts.size() - 1).last() == Long.MAX_VALUE) {
      edgesListedNanos = loop.nanoTime();
      wholeListedNanos = starts.size() == 1 ? loop.nanoTime() : wholeListedNanos;
    }
  }

  boolean isWholeOlderThan(long intervals) {
    return loop.nanoTime() - wholeListedNanos > intervals * interval.toNanos();
  }

  boolean areEdgesOlderThan(long intervals) {
    return loop.nanoTime() - edgesListedNanos > intervals * interval.toNanos();
  }

  boolean takeForced() {
    long ahead = Math.max(0, forcedPaidUntilNanos - loop.nanoTime());
    if (ahead > (FORCED_BURST - 1) * FORCED_INTERVAL.toNanos()) {
      return false;
    }
    forcedPaidUntilNanos = loop.nanoTime() + ahead + FORCED_INTERVAL.toNanos();
    return true;
  }

  boolean takeRepair() {
    if (loop.nanoTime() - nextRepairNanos < 0) {
      return false;
    }
    nextRepairNanos = loop.nanoTime() + repairPause.toNanos();
    repairPause = Collections.min(List.of(repairPause.multipliedBy(2), LONGEST_REPAIR_PAUSE));
    return true;
  }

  void holesChanged() {
    repairPause = FIRST_REPAIR_PAUSE;
    nextRepairNanos = loop.nanoTime();
  }
}
