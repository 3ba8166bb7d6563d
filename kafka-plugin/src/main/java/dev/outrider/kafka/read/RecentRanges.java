package dev.outrider.kafka.read;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.RangeRequest;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.StoredSegment;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The ranges last asked of an engine for brisk readers, in a small bounded pool.
 *
 * <p>The broker opens a new stream for each fetch, a little before where the last one ended. With
 * the last ranges kept and the next already asked for, a fetch waits for no round trip, and no byte
 * is handed over twice. A reader has a lane here for as long as it stays brisk, or none at all: a
 * range that was asked for ahead and then dropped would have to be downloaded again.
 */
final class RecentRanges {
  /** How long a lane outlasts its reader's last read. */
  static final Duration LIFETIME = Duration.ofSeconds(5);

  /** Each request has a cost of its own, so they are large while only this many lanes are open. */
  private static final int FEW_LANES = 3;

  private static final int FETCHES_PER_LARGE_RANGE = 4;
  private static final int MAX_RANGE_BYTES = 4 << 20;

  /** A lane holds the range that a fetch steps back into, the one that it ends in, and the next. */
  private static final int RANGES_PER_LANE = 3;

  private final class Entry {
    final SegmentKey segment;
    final long from;
    final int askedBytes;
    final Transport.Asked<Transport.Range> request;

    /** Where it was asked to end, until the answer says otherwise. */
    long to;

    boolean endsSegment;

    /** Its lane, and each read that waits for it or whose bytes are still open. */
    int holders;

    Entry(StoredSegment segment, long from, int askedBytes, boolean lone, BrokerFetch fetch) {
      this.segment = segment.key();
      this.from = from;
      this.askedBytes = askedBytes;
      this.to = from + askedBytes;
      this.request =
          send.apply(segment, new RangeRequest(segment.key(), from, askedBytes, lone, fetch, null));
    }
  }

  private static final class Lane {
    final ArrayDeque<Entry> entries = new ArrayDeque<>();
    int fetchBytes;
    long readNanos;
  }

  private final BiFunction<StoredSegment, RangeRequest, Transport.Asked<Transport.Range>> send;
  private final long maxBytes;
  private final LongSupplier nanoTime;
  private final Map<Long, Lane> lanes = new LinkedHashMap<>();
  private long bytes;

  /** With {@code maxBytes} of 0, nothing is kept or asked for ahead. */
  RecentRanges(
      BiFunction<StoredSegment, RangeRequest, Transport.Asked<Transport.Range>> send,
      long maxBytes,
      LongSupplier nanoTime) {
    this.send = send;
    this.maxBytes = maxBytes;
    this.nanoTime = nanoTime;
  }

  /** Returns bytes from the position asked for. */
  Transport.Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    while (true) {
      Entry entry = covering(segment, ask);
      Transport.Range range = null;
      try {
        range = entry.request.await();
      } finally {
        answered(segment, ask.fetch(), entry, range);
        if (range == null) {
          letGo(entry);
        }
      }

      BuffersStream bytes = range.bytes().onClose(() -> letGo(entry));
      // An earlier request may have been answered with fewer bytes than reach this position.
      if (ask.position() < entry.from + bytes.available()) {
        bytes.skipNBytes(ask.position() - entry.from);
        return range;
      }
      bytes.close();
    }
  }

  private synchronized void letGo(Entry entry) {
    if (--entry.holders == 0) {
      entry.request.release();
    }
  }

  /** Returns a request for the position, of which the caller is now a holder. */
  private synchronized Entry covering(StoredSegment segment, Fetch.Ask ask) {
    Fetch fetch = ask.fetch();
    Lane lane = laneOf(fetch);
    if (lane != null) {
      // The next fetch starts no earlier than this one, and within a few batches of its end.
      long kept = Math.max(fetch.start, ask.position() - MAX_RANGE_BYTES);
      drop(
          lane,
          entry ->
              entry.segment.equals(fetch.segment)
                  ? entry.to <= kept
                  : entry.segment.startOffset() <= fetch.segment.startOffset());
      for (Entry entry : lane.entries) {
        if (entry.segment.equals(fetch.segment)
            && entry.from <= ask.position()
            && ask.position() < entry.to) {
          entry.holders++;
          return entry;
        }
      }
    }
    Entry entry =
        new Entry(
            segment,
            ask.position(),
            ask.bytes(),
            fetch.pace() == Fetch.Pace.LONE,
            fetch.describe());
    entry.holders++;
    if (lane != null && hasRoom(ask.bytes())) {
      add(lane, entry);
    }
    return entry;
  }

  private @Nullable Lane laneOf(Fetch fetch) {
    if (fetch.isLarge()) {
      Lane outgrown = lanes.remove(fetch.reader);
      if (outgrown != null) {
        drop(outgrown, entry -> true);
      }
      return null;
    }
    int fetchBytes = fetch.expectedBytes;
    if (!lanes.containsKey(fetch.reader) && fetch.pace() == Fetch.Pace.BRISK) {
      long promised = lanes.values().stream().mapToLong(lane -> lane.fetchBytes).sum();
      if (RANGES_PER_LANE * (promised + fetchBytes) <= maxBytes) {
        lanes.put(fetch.reader, new Lane());
      }
    }
    Lane lane = lanes.get(fetch.reader);
    if (lane != null) {
      lane.fetchBytes = fetchBytes;
      lane.readNanos = nanoTime.getAsLong();
    }
    return lane;
  }

  /** Notes where an answer ended and, for a brisk reader, asks for the next range. */
  private synchronized void answered(
      StoredSegment segment, Fetch fetch, Entry entry, Transport.@Nullable Range range) {
    Lane lane = lanes.get(fetch.reader);
    if (lane == null) {
      return;
    }
    if (range == null) {
      drop(lane, other -> true);
      return;
    }
    entry.to = entry.from + range.bytes().available();
    entry.endsSegment = entry.to == range.segmentBytes();
    boolean isLast =
        lane.entries.contains(entry)
            && lane.entries.stream()
                .noneMatch(other -> other.segment.equals(entry.segment) && other.to > entry.to);
    if (isLast && !entry.endsSegment && fetch.pace() == Fetch.Pace.BRISK) {
      askAhead(lane, segment, entry.to, fetch.describe());
    }
  }

  /** Asks for a segment's first range if a lane's reader has just finished the one before it. */
  synchronized void approaching(StoredSegment segment) {
    for (Map.Entry<Long, Lane> open : lanes.entrySet()) {
      Lane lane = open.getValue();
      Entry last = lane.entries.peekLast();
      if (last != null
          && last.endsSegment
          && last.segment.partition().equals(segment.key().partition())
          && last.segment.startOffset() < segment.key().startOffset()
          && lane.entries.stream().allMatch(entry -> entry.segment.equals(last.segment))) {
        askAhead(lane, segment, 0, new BrokerFetch(open.getKey(), 0, lane.fetchBytes));
      }
    }
  }

  private void askAhead(Lane lane, StoredSegment segment, long from, BrokerFetch fetch) {
    long few = Math.min(FEW_LANES, maxBytes / RANGES_PER_LANE / MAX_RANGE_BYTES);
    int fetches = lanes.size() <= few && from > 0 ? FETCHES_PER_LARGE_RANGE : 1;
    int rangeBytes = Math.min(fetches * lane.fetchBytes, MAX_RANGE_BYTES);
    if (hasRoom(rangeBytes)) {
      add(lane, new Entry(segment, from, rangeBytes, false, fetch));
    }
  }

  synchronized void forget(SegmentKey segment) {
    lanes.values().forEach(lane -> drop(lane, entry -> entry.segment.equals(segment)));
  }

  /** Ends the lanes of readers that have left. */
  synchronized void expire() {
    long now = nanoTime.getAsLong();
    for (Iterator<Lane> open = lanes.values().iterator(); open.hasNext(); ) {
      Lane lane = open.next();
      if (now - lane.readNanos > LIFETIME.toNanos()) {
        drop(lane, entry -> true);
        open.remove();
      }
    }
  }

  private void add(Lane lane, Entry entry) {
    lane.entries.add(entry);
    entry.holders++;
    bytes += entry.askedBytes;
  }

  private void drop(Lane lane, Predicate<Entry> filter) {
    for (Entry entry : lane.entries.stream().filter(filter).toList()) {
      lane.entries.remove(entry);
      bytes -= entry.askedBytes;
      letGo(entry);
    }
  }

  private boolean hasRoom(int moreBytes) {
    return bytes + moreBytes <= maxBytes;
  }
}
