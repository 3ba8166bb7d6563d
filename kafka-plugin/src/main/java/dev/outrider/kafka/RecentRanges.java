package dev.outrider.kafka;

import dev.outrider.format.SegmentKey;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The ranges last asked of the sidecar, in a small bounded pool.
 *
 * <p>The broker opens a new stream for each fetch, a little before where the last one ended. With
 * the last range kept and the next already asked for, a fetch waits for no round trip, and no byte
 * crosses the socket twice.
 */
final class RecentRanges {
  /** Enough for about twenty partitions; any more are read without the pool. */
  static final long MAX_BYTES = 64 << 20;

  /** A reader this slow gains nothing from the pool. */
  static final Duration LIFETIME = Duration.ofSeconds(5);

  /** One fetch after a seek can take two ranges, so only a third shows a sequential reader. */
  private static final int STREAK_TO_READ_AHEAD = 2;

  private static final int LARGE_RANGE_BYTES = 4 << 20;

  /** A request for a range, which may not have been answered yet. */
  static final class Entry {
    final SegmentKey segment;
    final long from;
    final CompletableFuture<SidecarClient.Response> response;
    private final int askedBytes;
    private final long askedNanos = System.nanoTime();

    /** How many ranges in a row led to this one. */
    private final int streak;

    /** Where it was asked to end, until the answer says otherwise. */
    private long to;

    private boolean endsSegment;
    private boolean followed;
    private @Nullable Entry previous;

    private Entry(
        SegmentKey segment,
        long from,
        int askedBytes,
        @Nullable Entry previous,
        CompletableFuture<SidecarClient.Response> response) {
      this.segment = segment;
      this.from = from;
      this.askedBytes = askedBytes;
      this.to = from + askedBytes;
      this.previous = previous;
      this.streak = previous == null ? 0 : Math.min(previous.streak + 1, STREAK_TO_READ_AHEAD);
      this.response = response;
    }
  }

  /** Sends the request for a range, without waiting. */
  interface Sender {
    CompletableFuture<SidecarClient.Response> send(SegmentKey segment, long from, int bytes);
  }

  private final Sender sender;
  private final Set<Entry> entries = new LinkedHashSet<>();
  private long bytes;

  RecentRanges(Sender sender) {
    this.sender = sender;
  }

  /** Returns a request that covers the position, sending one if there is none. */
  synchronized Entry covering(SegmentKey segment, long position, int wantedBytes) {
    Entry known = find(segment, position);
    if (known != null) {
      return known;
    }
    return send(segment, position, wantedBytes, leadingTo(segment, position));
  }

  /**
   * Asks for a segment's first range if a sequential reader has just finished the one before it.
   */
  synchronized void approaching(SegmentKey segment) {
    Entry previous = leadingTo(segment, 0);
    if (previous != null
        && previous.streak >= STREAK_TO_READ_AHEAD
        && hasRoom(SegmentStream.RANGE_BYTES)
        && find(segment, 0) == null) {
      send(segment, 0, SegmentStream.RANGE_BYTES, previous);
    }
  }

  private @Nullable Entry leadingTo(SegmentKey segment, long position) {
    for (Entry entry : entries) {
      if (position == 0
          ? entry.endsSegment
              && !entry.followed
              && entry.segment.log().equals(segment.log())
              && entry.segment.startOffset() < segment.startOffset()
          : entry.to == position && entry.segment.equals(segment)) {
        return entry;
      }
    }
    return null;
  }

  /** Notes where an answer ended and, if its reader is sequential, asks for the next range. */
  synchronized void answered(Entry entry, long to, int segmentBytes) {
    entry.to = to;
    entry.endsSegment = to == segmentBytes;
    // The one before stays, for the broker's step back.
    if (entry.previous != null) {
      remove(entry.previous.previous);
      entry.previous.previous = null;
    }
    // Each request has a cost of its own, so they are large while few partitions share the pool.
    int nextBytes = bytes < MAX_BYTES / 4 ? LARGE_RANGE_BYTES : SegmentStream.RANGE_BYTES;
    if (entry.streak >= STREAK_TO_READ_AHEAD
        && !entry.endsSegment
        && hasRoom(nextBytes)
        && find(entry.segment, to) == null) {
      send(entry.segment, to, nextBytes, entry);
    }
  }

  synchronized void remove(@Nullable Entry entry) {
    if (entry != null && entries.remove(entry)) {
      bytes -= entry.askedBytes;
    }
  }

  synchronized void forget(SegmentKey segment) {
    entries.stream().filter(entry -> entry.segment.equals(segment)).toList().forEach(this::remove);
  }

  synchronized void expire() {
    long now = System.nanoTime();
    entries.stream()
        .filter(entry -> now - entry.askedNanos > LIFETIME.toNanos())
        .toList()
        .forEach(this::remove);
    entries.forEach(
        entry -> entry.previous = entries.contains(entry.previous) ? entry.previous : null);
  }

  private @Nullable Entry find(SegmentKey segment, long position) {
    for (Entry entry : entries) {
      if (entry.from <= position
          && position < entry.to
          && entry.segment.equals(segment)
          && !entry.response.isCompletedExceptionally()) {
        return entry;
      }
    }
    return null;
  }

  private Entry send(SegmentKey segment, long from, int askedBytes, @Nullable Entry previous) {
    Entry entry =
        new Entry(segment, from, askedBytes, previous, sender.send(segment, from, askedBytes));
    if (previous != null) {
      previous.followed = true;
    }
    if (hasRoom(askedBytes)) {
      entries.add(entry);
      bytes += askedBytes;
    }
    return entry;
  }

  private boolean hasRoom(int moreBytes) {
    return bytes + moreBytes <= MAX_BYTES;
  }
}
