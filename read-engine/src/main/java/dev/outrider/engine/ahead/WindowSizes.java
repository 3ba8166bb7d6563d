package dev.outrider.engine.ahead;

import dev.outrider.engine.PrefetchOptions;

/** How large one stream's window and its ranges should be. */
record WindowSizes(PrefetchOptions options, Agenda agenda, Pace pace, Place place) {
  /** With four ranges to a window, three are on their way while one is read. */
  private static final int RANGES_PER_WINDOW = 4;

  /** Fetches vary a little, and a range that falls short of one costs a second GET. */
  private static final int SLACK_DIVISOR = 32;

  /**
   * Returns the largest window that the reader has shown it will use. A little more is taken on
   * trust, unless that would not be kept over a pause.
   */
  long shownBytes() {
    long trustedBytes = agenda.isOverfull() ? 0 : options.minWindowBytes();
    return Math.min(options.maxWindowBytes(), trustedBytes + pace.expectedBytes());
  }

  /** Returns the window that it would have now if memory were plentiful, up to a limit. */
  long goalBytes(long mostBytes) {
    long dueBytes = pace.neededWithin(agenda.clock.lead(), leastBytes());
    return Math.min(mostBytes, Math.max(options.minWindowBytes(), dueBytes));
  }

  /** Returns the part of the room for windows that matches its part in all that is read. */
  long shareBytes() {
    return pace.partOf(agenda.roomBytes());
  }

  /** Returns about one fetch. A smaller range would spare no wait, or take many tiny GETs. */
  long leastBytes() {
    long fetchBytes = place.strideBytes() + place.strideBytes() / SLACK_DIVISOR;
    return Math.min(
        Math.max(1, options.minWindowBytes() / 2),
        Math.max(fetchBytes, 2L * options.minRangeBytes()));
  }

  /** Returns the size of a range that begins {@code aheadBytes} from the reader. */
  long rangeBytes(long shareBytes, long mostBytes, long aheadBytes) {
    // Each GET costs CPU and money, so a range is as large as the reader's share of memory allows.
    long bytes =
        Math.min(
            Math.min(shareBytes, agenda.roomBytes() / RANGES_PER_WINDOW),
            Math.max(mostBytes / RANGES_PER_WINDOW, options.minWindowBytes() / 2));
    // It ends where a fetch will, since what is left over stays in memory until the next.
    long leastBytes = leastBytes();
    long overBytes = aheadBytes % leastBytes;
    long fetches = Math.max(1, (bytes + overBytes + leastBytes / 2) / leastBytes);
    bytes =
        Math.max(fetches * leastBytes - overBytes, Math.min(leastBytes, options.minRangeBytes()));
    return Math.min(bytes, options.maxRangeBytes());
  }

  /** Returns how much of a compressed or encrypted segment to keep decoded. */
  long decodeBytes(long shareBytes) {
    return Math.max(
        leastBytes(), Math.min(options.minWindowBytes(), shareBytes / RANGES_PER_WINDOW));
  }
}
