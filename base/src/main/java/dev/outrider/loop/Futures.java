package dev.outrider.loop;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Ends chains of futures. */
public final class Futures {
  private Futures() {}

  /**
   * Calls one of two callbacks. {@code onFailure} gets the real cause, and also whatever {@code
   * onValue} throws, so that a bug fails a request instead of leaving it waiting. What {@code
   * onFailure} throws has nobody left to go to, and is reported as the thread's uncaught exception.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are handled.
  public static <T> void then(
      CompletableFuture<T> future, Consumer<T> onValue, Consumer<Throwable> onFailure) {
    future.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            fail(onFailure, cause(failure));
            return;
          }
          try {
            onValue.accept(value);
          } catch (RuntimeException | Error e) {
            fail(onFailure, e);
          }
        });
  }

  private static void fail(Consumer<Throwable> onFailure, Throwable failure) {
    try {
      onFailure.accept(failure);
    } catch (RuntimeException | Error e) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
    }
  }

  /** Lets a guess run. If it fails and was needed after all, that reader will meet the failure. */
  public static void speculate(CompletableFuture<?> future) {
    then(future, value -> {}, failure -> {});
  }

  /**
   * Completes with all the values in their order or, once all have ended, with a failure of one.
   */
  public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
        .thenApply(ended -> futures.stream().map(CompletableFuture::join).toList());
  }

  /** Strips the wrapper that a dependent future puts around a failure. */
  public static Throwable cause(Throwable failure) {
    return failure instanceof CompletionException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }
}
