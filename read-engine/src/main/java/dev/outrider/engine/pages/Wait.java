package dev.outrider.engine.pages;

import dev.outrider.loop.Cancellable;
import java.util.concurrent.CompletableFuture;

/** Something that a reader is blocked on. Cancelling it gives up whatever it holds. */
public interface Wait<V> extends Cancellable {
  CompletableFuture<V> result();

  /** Returns whether it waits for memory, rather than for the store. */
  boolean isInLine();

  /** Returns whether that is for its fetch's turn, whose place in line outlasts the wait. */
  default boolean awaitsTurn() {
    return false;
  }

  /** Returns a wait that holds nothing. */
  static <V> Wait<V> on(CompletableFuture<V> future) {
    return new Wait<>() {
      @Override
      public CompletableFuture<V> result() {
        return future;
      }

      @Override
      public boolean isInLine() {
        return false;
      }

      @Override
      public void cancel() {}
    };
  }
}
