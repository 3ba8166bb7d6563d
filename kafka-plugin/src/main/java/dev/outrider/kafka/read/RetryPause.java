package dev.outrider.kafka.read;

import java.time.Duration;

/** Slows failures down. A consumer whose remote read fails asks again at once, for ever. */
public final class RetryPause {
  private static final Duration PAUSE = Duration.ofMillis(200);

  private RetryPause() {}

  /** Waits a moment, unless the thread is interrupted, and returns the failure to throw. */
  public static <E extends Exception> E before(E failure) {
    try {
      Thread.sleep(PAUSE.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return failure;
  }
}
