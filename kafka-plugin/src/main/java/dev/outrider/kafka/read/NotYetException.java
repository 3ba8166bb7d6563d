package dev.outrider.kafka.read;

import java.io.IOException;

/**
 * A fetch has not had its turn at the engine's memory. It has waited already, so it fails without a
 * pause, and without a stack trace, which the broker would log each time.
 */
public final class NotYetException extends IOException {
  NotYetException() {
    super(
        "this fetch waits for its turn, since prefetch.memory.budget cannot keep all fetches at once");
  }

  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
