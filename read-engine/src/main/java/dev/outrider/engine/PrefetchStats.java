package dev.outrider.engine;

/** What readers got and what was wasted, counted on the loop. */
public final class PrefetchStats {
  long hits;
  long misses;
  long deliveredBytes;
  long discardedBytes;
  long wrongGuesses;
  long streamsOpened;
  long streamsRefused;

  /** Returns the reads whose first byte was in memory when they looked for it. */
  public long hits() {
    return hits;
  }

  /** Returns the reads that had to wait for a download. */
  public long misses() {
    return misses;
  }

  public long deliveredBytes() {
    return deliveredBytes;
  }

  /** Returns how often a reader entered another extent than the one that lookahead had chosen. */
  public long wrongGuesses() {
    return wrongGuesses;
  }

  public long streamsOpened() {
    return streamsOpened;
  }

  public long streamsRefused() {
    return streamsRefused;
  }
}
