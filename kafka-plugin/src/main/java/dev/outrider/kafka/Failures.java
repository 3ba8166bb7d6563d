package dev.outrider.kafka;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Words what the plugin throws at the broker. */
public final class Failures {
  private static final Logger LOG = LoggerFactory.getLogger(Failures.class);

  private Failures() {}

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
