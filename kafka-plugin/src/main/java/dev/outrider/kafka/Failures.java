package dev.outrider.kafka;

import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Words and paces what the plugin throws at the broker. */
public final class Failures {
  private static final Logger LOG = LoggerFactory.getLogger(Failures.class);

  private static final Duration PAUSE = Duration.ofMillis(200);

  private Failures() {}

  /** Returns a read's failure after a moment, because its consumer asks again at once, for ever. */
  public static <E extends Exception> E afterPause(E failure) {
    try {
      Thread.sleep(PAUSE.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return failure;
  }

  /**
   * Returns the message of an exception that is to stand for {@code cause}. An {@link Error} must
   * never leave the plugin as it is: it would end a partition's copy task for good, unlogged.
   */
  public static String explain(String what, Throwable cause) {
    if (cause instanceof Error) {
      LOG.error("The plugin {}", what, cause);
      return what + ": " + cause;
    }
    return what + ": " + cause.getMessage();
  }
}
