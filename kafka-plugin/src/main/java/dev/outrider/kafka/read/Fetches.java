package dev.outrider.kafka.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;

/**
 * The last fetch of each reader. Fetches carry no identity, so one that starts where another has
 * been is taken to have the same reader. Only positions are kept, no bytes.
 */
public final class Fetches {
  /** A consumer's default fetch of 1 MiB, and the batches before it that the broker skips. */
  static final int DEFAULT_FETCH_BYTES = (1 << 20) + (64 << 10);

  /** Together a few MiB of heap. A reader that is forgotten only looks lone for one fetch. */
  private static final int MAX_FETCHES = 16_384;

  private static final int MAX_FETCHES_OF_PARTITION = 64;
  private static final long BRISK_NANOS = Duration.ofSeconds(2).toNanos();

  private final LongSupplier nanoTime;
  private final Map<PartitionId, ArrayDeque<Fetch>> byPartition =
      new LinkedHashMap<>(16, 0.75f, true);

  /** What the last few fetches of any reader took, as a guess for a new one. */
  private final long[] recentBytes = new long[8];

  private int nextRecent;

  /**
   * Random, so that a sidecar does not take a restarted broker's readers for those that it knows.
   */
  private long lastReader = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE / 2);

  private int size;

  public Fetches(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    Arrays.fill(recentBytes, DEFAULT_FETCH_BYTES);
  }

  synchronized Fetch begin(SegmentKey segment, int segmentBytes, long position) {
    ArrayDeque<Fetch> fetches =
        byPartition.computeIfAbsent(segment.partition(), partition -> new ArrayDeque<>(2));
    Fetch last =
        fetches.stream().filter(f -> f.leadsTo(segment, position)).findFirst().orElse(null);
    long now = nanoTime.getAsLong();
    long reader = last == null ? ++lastReader : last.reader;
    long expectedBytes = last == null ? usualBytes() : last.wantedBytes();
    Fetch.Pace pace = last == null ? Fetch.Pace.LONE : paceAfter(last, segment, position, now);
    Fetch fetch = new Fetch(reader, segment, segmentBytes, position, now, expectedBytes, pace);
    fetches.addFirst(fetch);
    if (last != null || fetches.size() > MAX_FETCHES_OF_PARTITION) {
      fetches.remove(last == null ? fetches.getLast() : last);
    } else {
      size++;
    }
    while (size > MAX_FETCHES) {
      size -= requireNonNull(byPartition.remove(byPartition.keySet().iterator().next())).size();
    }
    return fetch;
  }

  /** Notes that a fetch has ended without a failure. */
  synchronized void ended(Fetch fetch) {
    fetch.completed();
    recentBytes[nextRecent] = fetch.wantedBytes();
    nextRecent = (nextRecent + 1) % recentBytes.length;
  }

  private long usualBytes() {
    return Math.min(DEFAULT_FETCH_BYTES, Arrays.stream(recentBytes).max().orElseThrow());
  }

  private static Fetch.Pace paceAfter(Fetch last, SegmentKey segment, long position, long now) {
    if (last.pace() == Fetch.Pace.LONE && last.start == position && last.segment.equals(segment)) {
      // The broker gave up waiting and asks again, which is no step forward.
      return Fetch.Pace.LONE;
    }
    return now - last.beganNanos < BRISK_NANOS ? Fetch.Pace.BRISK : Fetch.Pace.STEADY;
  }
}
