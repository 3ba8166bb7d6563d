package dev.outrider.metastore;

/** The engine is too busy for a request that it could otherwise answer. */
public final class OverloadedException extends RuntimeException {
  public OverloadedException(String message) {
    super(message);
  }
}
