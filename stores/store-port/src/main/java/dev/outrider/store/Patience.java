package dev.outrider.store;

import java.time.Duration;

/** How long a caller goes on trying a request that may yet succeed. Any thread may ask. */
public interface Patience {
  /** For a caller that would rather report trouble than outlast it. */
  Patience NONE = (failure, waited) -> false;

  /**
   * Hears of a failed attempt, and returns whether another is wanted.
   *
   * @param waited from the start of the first attempt to that of the next
   */
  boolean keepsWaiting(StoreException failure, Duration waited);

  static Patience of(Duration limit) {
    return (failure, waited) -> waited.compareTo(limit) < 0;
  }
}
