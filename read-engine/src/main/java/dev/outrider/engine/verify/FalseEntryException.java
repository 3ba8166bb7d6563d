package dev.outrider.engine.verify;

/**
 * What lies at an entry of the offset index is not the batch that it names. The entry or the bytes
 * may be at fault, which a walk from an earlier boundary finds out. It never leaves the engine.
 */
public final class FalseEntryException extends RuntimeException {
  public FalseEntryException(RuntimeException cause) {
    super(cause.getMessage(), cause);
  }
}
