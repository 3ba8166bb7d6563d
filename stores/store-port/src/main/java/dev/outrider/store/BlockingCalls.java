package dev.outrider.store;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Gives requests to a store deadlines and retries, for a thread that can wait.
 *
 * @param callTimeout for a request with all its attempts
 */
public record BlockingCalls(Duration callTimeout, Duration attemptTimeout, Patience patience) {
  /** Tries for as long as the call may take. */
  public BlockingCalls(Duration callTimeout, Duration attemptTimeout) {
    this(callTimeout, attemptTimeout, Patience.of(callTimeout));
  }

  /**
   * Returns the answer to a request for {@code key}.
   *
   * @throws StoreException if the last attempt fails
   */
  public <T> T call(String key, Supplier<CompletableFuture<T>> attempt)
      throws InterruptedIOException {
    long begunNanos = System.nanoTime();
    long deadlineNanos = begunNanos + callTimeout.toNanos();
    try {
      for (int attempts = 1; ; attempts++) {
        try {
          long leftNanos = Math.min(attemptTimeout.toNanos(), deadlineNanos - System.nanoTime());
          return await(key, attempt.get(), Duration.ofNanos(Math.max(0, leftNanos)));
        } catch (StoreException e) {
          Duration elapsed = Duration.ofNanos(System.nanoTime() - begunNanos);
          Duration pause =
              Retries.pauseAfter(e, attempts, elapsed, patience, ThreadLocalRandom.current());
          if (pause == null || elapsed.plus(pause).compareTo(callTimeout) >= 0) {
            throw e;
          }
          TimeUnit.NANOSECONDS.sleep(pause.toNanos());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(key + ": interrupted while waiting for the store");
    }
  }

  /**
   * As {@link #call}, but an interrupt is kept for afterwards instead of ending it. An interrupt is
   * a usual reason to clean up.
   */
  public void cleanUp(String key, Supplier<CompletableFuture<Void>> attempt)
      throws InterruptedIOException {
    boolean interrupted = Thread.interrupted();
    try {
      call(key, attempt);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static <T> T await(String key, CompletableFuture<T> sent, Duration deadline)
      throws InterruptedException {
    try {
      return sent.get(deadline.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw Retries.timeout(key, deadline);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof StoreException known
          ? known
          : new IllegalStateException(key + ": " + e.getMessage(), e);
    } finally {
      sent.cancel(false);
    }
  }
}
