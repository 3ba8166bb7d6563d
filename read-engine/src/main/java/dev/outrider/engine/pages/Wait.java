package dev.outrider.engine.pages;

import dev.outrider.loop.Cancellable;
import java.util.concurrent.CompletableFuture;

/** Something that a reader is blocked on. Cancelling it gives up whatever it holds. */
public interface Wait<V> extends Cancellable {
  /** What holds a reader up, which decides how it fails at its deadline. */
  enum Cause {
    STORE,
    MEMORY,
    /** Its fetch's place in line outlasts the wait. */
    TURN
  }

  CompletableFuture<V> result();

  Cause cause();

  /** Returns a wait that holds nothing. */
  static <V> Wait<V> on(CompletableFuture<V> future) {
    return new Plain<>(future, Cause.STORE);
  }

  record Plain<V>(CompletableFuture<V> result, Cause cause) implements Wait<V> {
    @Override
    public void cancel() {}
  }
}
