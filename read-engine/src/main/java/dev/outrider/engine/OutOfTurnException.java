package dev.outrider.engine;

/** A fetch has not had its turn yet. It keeps its place in line for a retry. */
public final class OutOfTurnException extends RuntimeException {
  public OutOfTurnException() {
    super(
        "other fetches fill prefetch.memory.budget; ask again, to keep the place in line",
        null,
        false,
        false);
  }
}
