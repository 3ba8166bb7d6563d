package dev.outrider.kafka.read;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.format.SegmentKey;

/**
 * One fetch of the broker, which sizes the ranges that are asked for on its behalf.
 *
 * <p>The broker names only where a fetch starts. It reads up to the batch that it wants, fills the
 * consumer's fetch size, and closes. So the best guess of what it will take is what the same reader
 * took last time. Asking for more would download bytes that have to be kept until its next fetch.
 */
final class Fetch {
  /** A fetch that takes more than a few large batches is a replay, whatever came before it. */
  private static final int MAX_LONE_BYTES = 4 << 20;

  private static final int MIN_RANGE_BYTES = 16 << 10;
  private static final int MAX_RANGE_BYTES = 8 << 20;

  /** Fetches differ by the batches that they skip first, and a second range costs a round trip. */
  private static final int SLACK_DIVISOR = 32;

  /** What the fetches before this one say about its reader. */
  enum Pace {
    /** None led here, so this may be a seek that nothing follows. */
    LONE,
    /** It reads in sequence. */
    STEADY,
    /** It also comes back soon enough to gain from a range that is asked for ahead. */
    BRISK
  }

  /** A range to read for a fetch: at least one byte from {@code position}, and about so many. */
  record Ask(Fetch fetch, long position, int bytes) {}

  /** The same for all fetches that follow each other. */
  final long reader;

  final SegmentKey segment;
  final int segmentBytes;
  final long start;
  final long beganNanos;
  final int expectedBytes;
  private final Pace pace;
  private volatile long end;

  /**
   * Its size as far as is known: that of the fetch before it, until the broker has asked for more.
   */
  private volatile long wantedBytes;

  Fetch(
      long reader,
      SegmentKey segment,
      int segmentBytes,
      long start,
      long beganNanos,
      long expectedBytes,
      Pace pace) {
    this.reader = reader;
    this.segment = segment;
    this.segmentBytes = segmentBytes;
    this.start = start;
    this.end = start;
    this.beganNanos = beganNanos;
    this.expectedBytes = (int) Math.max(MIN_RANGE_BYTES, Math.min(expectedBytes, MAX_RANGE_BYTES));
    this.wantedBytes = expectedBytes;
    this.pace = pace;
  }

  /** Returns the next range for a read of {@code length} bytes, which ends by {@code limit}. */
  Ask ask(int length, long limit) {
    // The broker fills the consumer's fetch size with one read.
    wantedBytes = Math.max(wantedBytes, takenBytes() + length);
    // What is left of the guess or, once it is overrun, as much again as the overrun.
    long guess =
        isLarge()
            ? wantedBytes - takenBytes()
            : Math.abs(expectedBytes - takenBytes()) + expectedBytes / SLACK_DIVISOR;
    long bytes = Math.max(MIN_RANGE_BYTES, Math.min(Math.max(length, guess), MAX_RANGE_BYTES));
    return new Ask(this, end, (int) Math.min(bytes, limit - end));
  }

  /** Notes that the broker has read up to a position. */
  void reached(long position) {
    end = position;
  }

  long end() {
    return end;
  }

  /** Returns whether a round trip is little beside it, so that nothing is asked for to spare. */
  boolean isLarge() {
    return wantedBytes() > MAX_LONE_BYTES;
  }

  long wantedBytes() {
    return Math.max(wantedBytes, takenBytes());
  }

  /** Notes that the broker has all that it wanted, unless the segment has ended first. */
  void completed() {
    if (start < end && end < segmentBytes) {
      wantedBytes = takenBytes();
    }
  }

  /** Returns what the engine is told of it. */
  BrokerFetch describe() {
    return new BrokerFetch(reader, start, start + wantedBytes());
  }

  long takenBytes() {
    return end - start;
  }

  Pace pace() {
    return takenBytes() > MAX_LONE_BYTES ? Pace.BRISK : pace;
  }

  /** Returns whether a fetch at this position would go on where this one has been. */
  boolean leadsTo(SegmentKey next, long position) {
    return next.equals(segment)
        ? start <= position && position <= end
        : position == 0 && end >= segmentBytes && segment.startOffset() < next.startOffset();
  }
}
