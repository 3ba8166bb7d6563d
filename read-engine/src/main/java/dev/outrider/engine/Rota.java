package dev.outrider.engine;

/**
 * Guesses whose turn comes next. A consumer of many partitions goes round them in the same order,
 * so each is read again after as many other reads as last time.
 *
 * <p>It counts reads and not time, because a good guess makes the round faster, and a pause makes
 * it slower, while neither changes the order.
 */
final class Rota {
  /** When a stream is due that has missed its turn by half a round. */
  static final long MISSED = Long.MAX_VALUE;

  /** A read within this part of a round is more of the same fetch. */
  private static final int SAME_TURN_DIVISOR = 4;

  private long reads;

  /** Returns how often readers have come, all streams together. */
  long reads() {
    return reads;
  }

  /** One stream's turns, of which the first is now. */
  final class Turns {
    private long began = ++reads;
    private long round;
    private boolean isNew;

    void came() {
      reads++;
      isNew = reads - began >= round / SAME_TURN_DIVISOR;
      if (isNew) {
        round = reads - began;
        began = reads;
      }
    }

    /** Returns whether the last read began a turn. */
    boolean isNew() {
      return isNew;
    }

    /** Returns after how many more reads it is due, or {@link #MISSED}. */
    long dueIn() {
      long dueIn = began + round - reads;
      return dueIn < -round / 2 ? MISSED : dueIn;
    }
  }
}
