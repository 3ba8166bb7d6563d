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

  /**
   * Runs a task on the loop after each interval. Runs that a pause made it miss are not made up
   * for.
   */
  default Cancellable every(Duration interval, Runnable task) {
    class Repeat implements Runnable {
      Cancellable timer = schedule(interval, this);

      @Override
      public void run() {
        timer = schedule(interval, this);
        task.run();
      }
    }
    Repeat repeat = new Repeat();
    return () -> repeat.timer.cancel();
  }

  /** Does heavy work on another thread, and completes the future in a later turn of the loop. */
  <T> CompletableFuture<T> offload(Supplier<T> work);
}
