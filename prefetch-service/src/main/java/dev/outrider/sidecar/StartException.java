package dev.outrider.sidecar;

/** The sidecar could not start. The message is one line that says why and what to do. */
public final class StartException extends RuntimeException {
  StartException(String message, Throwable cause) {
    super(message, cause);
  }
}
