package dev.outrider.inspect;

/** A partition cannot be read as asked. The message says why, and what to do. */
public final class ReadException extends RuntimeException {
  public ReadException(String message) {
    super(message);
  }
}
