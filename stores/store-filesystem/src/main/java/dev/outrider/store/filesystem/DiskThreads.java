package dev.outrider.store.filesystem;

import dev.outrider.loop.Futures;
import dev.outrider.store.Attempt;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** A few threads that wait for the file system, so that no caller does. */
final class DiskThreads implements AutoCloseable {
  /** Java has no type for these errors, only the system's words. */
  private static final Pattern LASTING =
      Pattern.compile(
          "Read-only file system|No space left|[Qq]uota exceeded|name too long|not permitted|Is a directory");

  private final ThreadPoolExecutor pool;

  DiskThreads(String job, int count) {
    pool =
        new ThreadPoolExecutor(
            count,
            count,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            task -> {
              Thread thread = new Thread(task, "outrider-store-" + job);
              thread.setDaemon(true);
              return thread;
            });
    pool.allowCoreThreadTimeOut(true);
  }

  private record Task<T>(Callable<T> work, CompletableFuture<T> result) implements Runnable {
    @Override
    public void run() {
      try {
        if (!result.isDone()) {
          result.complete(work.call());
        }
      } catch (Throwable e) {
        result.completeExceptionally(e);
      }
    }
  }

  /** Makes one attempt, whose failure begins with {@code subject}. */
  <T> CompletableFuture<T> run(String subject, Callable<T> work) {
    return Attempt.of(
        subject, Runnable::run, () -> submit(work), value -> value, DiskThreads::classify);
  }

  private <T> CompletableFuture<T> submit(Callable<T> work) {
    Task<T> task = new Task<>(work, new CompletableFuture<>());
    pool.execute(task);
    // While a share hangs, attempts that were given up would pile up with their buffers.
    Futures.then(task.result(), value -> {}, failure -> pool.remove(task));
    return task.result();
  }

  private static StoreException classify(Throwable wrapped) {
    Throwable failure = Futures.cause(wrapped);
    if (failure instanceof RejectedExecutionException) {
      return new StoreException(Kind.UNAVAILABLE, "the store is closed");
    } else if (failure instanceof AccessDeniedException denied) {
      return new StoreException(
          Kind.REFUSED,
          "this user lacks the right to use " + denied.getFile() + "; check its owner and mode");
    }
    String reason = failure instanceof FileSystemException e ? e.getReason() : failure.getMessage();
    if (reason == null || !(failure instanceof IOException)) {
      reason = failure.toString();
    }
    return new StoreException(
        LASTING.matcher(reason).find() ? Kind.REFUSED : Kind.UNAVAILABLE,
        "the file system failed (" + reason + ")",
        failure);
  }

  /** Does not wait, because a thread in a share that hangs cannot be stopped. */
  @Override
  public void close() {
    for (Runnable waiting : pool.shutdownNow()) {
      ((Task<?>) waiting).result().completeExceptionally(new RejectedExecutionException());
    }
  }
}
