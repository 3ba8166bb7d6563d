package dev.outrider.kafka.read;

import dev.outrider.collections.LruMap;
import dev.outrider.format.SegmentKey;
import java.time.Duration;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Decides which segments are not asked of a sidecar that is there.
 *
 * <p>A refusal can take the sidecar a round trip to the store or more. If every fetch waited for
 * one, none would end before the broker gave up on it, so a refused segment is left alone for a
 * while.
 */
final class Detours {
  static final Duration LENGTH = Duration.ofSeconds(10);

  /**
   * A sidecar that has been late for this long, with no range served in between, may have lost its
   * own way to the store. Its lateness then counts as a refusal.
   */
  static final Duration STUCK = Duration.ofSeconds(30);

  /** A segment that is forgotten only costs one more refusal. */
  private static final int MAX_SEGMENTS = 8192;

  private final LongSupplier nanoTime;
  private final long maxGapNanos;
  private final Map<SegmentKey, Long> begunNanos = new LruMap<>(MAX_SEGMENTS);
  private boolean late;
  private long firstLateNanos;
  private long lastLateNanos;

  /** A read that is late waits for at most {@code timeout}. */
  Detours(LongSupplier nanoTime, Duration timeout) {
    this.nanoTime = nanoTime;
    this.maxGapNanos = timeout.plus(LENGTH.multipliedBy(2)).toNanos();
  }

  synchronized boolean covers(SegmentKey segment) {
    Long begun = begunNanos.get(segment);
    return begun != null && nanoTime.getAsLong() - begun < LENGTH.toNanos();
  }

  synchronized void begin(SegmentKey segment) {
    begunNanos.put(segment, nanoTime.getAsLong());
  }

  synchronized void end(SegmentKey segment) {
    begunNanos.remove(segment);
  }

  /** Notes a late answer, and returns whether the sidecar seems stuck. */
  synchronized boolean late() {
    long now = nanoTime.getAsLong();
    if (!late || now - lastLateNanos > maxGapNanos) {
      late = true;
      firstLateNanos = now;
    }
    lastLateNanos = now;
    return now - firstLateNanos >= STUCK.toNanos();
  }

  /** Notes that the sidecar does reach the store. */
  synchronized void progressed() {
    late = false;
  }

  /** Forgets all, for a sidecar that may have been restarted. */
  synchronized void clear() {
    late = false;
    begunNanos.clear();
  }
}
