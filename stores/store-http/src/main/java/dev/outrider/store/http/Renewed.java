package dev.outrider.store.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A value from a source that may block, such as credentials or a host's addresses. The source is
 * asked at most twice a second, and is expected to cache. While it hangs or fails, the last value
 * serves for as long as that is valid.
 */
public final class Renewed<T> {
  /** Less than a request is ever retried for, so that one of its attempts has a new value. */
  private static final long FRESH_NANOS = Duration.ofMillis(500).toNanos();

  /** A source that answers this soon is waited for, so that a replaced key is not used again. */
  private static final long GRACE_NANOS = Duration.ofMillis(100).toNanos();

  private final Callable<T> source;
  private final Predicate<T> valid;
  private final Executor blocking;
  private @Nullable CompletableFuture<T> renewal;
  private long startedNanos;
  private volatile @Nullable T last;

  Renewed(Callable<T> source, Predicate<T> valid, Executor blocking) {
    this.source = source;
    this.valid = valid;
    this.blocking = blocking;
  }

  /** Never blocks. It fails as the source did only if no valid value is left. */
  public synchronized CompletableFuture<T> get() {
    long now = System.nanoTime();
    if (renewal == null || (renewal.isDone() && now - startedNanos > FRESH_NANOS)) {
      startedNanos = now;
      renewal = CompletableFuture.supplyAsync(this::renew, blocking);
    }
    T old = last;
    if (old == null || !valid.test(old)) {
      return renewal.copy();
    }
    long graceNanos = startedNanos + GRACE_NANOS - now;
    return renewal.isDone() || graceNanos <= 0
        ? completedFuture(requireNonNull(last))
        : renewal
            .exceptionally(failure -> old)
            .completeOnTimeout(old, graceNanos, TimeUnit.NANOSECONDS);
  }

  private T renew() {
    try {
      T value = source.call();
      last = value;
      return value;
    } catch (Exception e) {
      throw new CompletionException(e);
    }
  }
}
