package dev.outrider.store;

import java.time.Duration;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** When a request to a store is sent again, for reads and writes alike. */
public final class Retries {
  /** However impatient the caller: with the pauses below, about a second and a half of trying. */
  private static final int MIN_ATTEMPTS = 5;

  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);

  /** Pauses grow to 3.2 s, which is how long a reader may wait after the store has recovered. */
  private static final int MAX_DOUBLINGS = 5;

  private Retries() {}

  public static boolean mayHelp(Throwable failure) {
    return failure instanceof StoreException e
        && (e.kind() == StoreException.Kind.THROTTLED
            || e.kind() == StoreException.Kind.UNAVAILABLE);
  }

  /**
   * Returns how long to wait before the next attempt, or null if there is to be none.
   *
   * @param attempt the one that failed, of which the first is 1
   * @param elapsed since the first began
   */
  public static @Nullable Duration pauseAfter(
      Throwable failure, int attempt, Duration elapsed, Patience patience, RandomGenerator random) {
    if (!(failure instanceof StoreException passing) || !mayHelp(passing)) {
      return null;
    }
    long ceilingNanos = FIRST_PAUSE.toNanos() << Math.min(attempt - 1, MAX_DOUBLINGS);
    // On top of what the store asked for, or all who were told the same would return at once.
    Duration pause =
        passing.retryAfter().plusNanos(random.nextLong(ceilingNanos / 2, ceilingNanos));
    return patience.keepsWaiting(passing, elapsed.plus(pause))
            || (attempt < MIN_ATTEMPTS && passing.retryAfter().isZero())
        ? pause
        : null;
  }

  public static StoreException timeout(String key, Duration deadline) {
    return new StoreException(
        StoreException.Kind.UNAVAILABLE,
        key + ": no complete answer within " + deadline.toMillis() + " ms");
  }
}
