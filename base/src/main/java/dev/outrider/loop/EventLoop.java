package dev.outrider.loop;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** The one thread on which decisions are made, with its clock. */
public interface EventLoop extends Executor {
  long nanoTime();

  /** Returns whether the calling thread is the loop's. */
  boolean isCurrent();

  /** Runs a task on the loop after a delay. */
  Cancellable schedule(Duration delay, Runnable task);

  /** Does heavy work on another thread, and completes the future in a later turn of the loop. */
  <T> CompletableFuture<T> offload(Supplier<T> work);
}
