package dev.outrider.store;

import java.time.Duration;
import java.util.random.RandomGenerator;

/** When a request to a store is sent again, for reads and writes alike. */
public final class Retries {
  /** With the pauses below, about a second and a half of trying. */
  public static final int ATTEMPTS = 5;

  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);

  private Retries() {}

  public static boolean mayHelp(Throwable failure) {
    return failure instanceof StoreException e
        && (e.kind() == StoreException.Kind.THROTTLED
            || e.kind() == StoreException.Kind.UNAVAILABLE);
  }

  /** Returns how long to wait after an attempt, of which the first is 1. */
  public static Duration pauseAfter(int attempt, RandomGenerator random) {
    long ceilingNanos = FIRST_PAUSE.toNanos() << (attempt - 1);
    return Duration.ofNanos(random.nextLong(ceilingNanos / 2, ceilingNanos));
  }

  public static StoreException timeout(String key, Duration deadline) {
    return new StoreException(
        StoreException.Kind.UNAVAILABLE,
        key + ": no complete answer within " + deadline.toMillis() + " ms");
  }
}
