package dev.outrider.testkit;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;

/** Waits for something that another thread or process brings about. */
public final class Await {
  /**
   * Generous, because it only ever runs out when something is broken. Another test may be using the
   * same cores.
   */
  private static final Duration LIMIT = Duration.ofMinutes(4);

  private Await() {}

  /** Polls until the condition holds; {@code what} completes "gave up waiting until". */
  public static void until(String what, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + LIMIT.toNanos();
    for (long pauseMillis = 2; !condition.call(); pauseMillis = Math.min(100, pauseMillis * 2)) {
      if (System.nanoTime() - deadline > 0) {
        throw new TimeoutException("gave up waiting until " + what);
      }
      Thread.sleep(pauseMillis);
    }
  }
}
