package dev.outrider.store;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.loop.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Turns a library's future into one that keeps the port's contract. */
public final class Attempt {
  private Attempt() {}

  /**
   * Starts a request on {@code executor}. Cancelling the result cancels it. Whatever it throws or
   * fails with becomes a {@link StoreException} that begins with {@code subject}.
   *
   * @param convert checks the answer, and may throw
   * @param classify for a failure that has no {@link StoreException} among its causes
   */
  public static <R, T> CompletableFuture<T> of(
      String subject,
      Executor executor,
      Supplier<CompletableFuture<R>> request,
      Function<R, T> convert,
      Function<Throwable, StoreException> classify) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Consumer<Throwable> fail =
        failure -> result.completeExceptionally(classified(failure, classify).of(subject));
    Runnable start =
        () -> {
          if (!result.isCancelled()) {
            CompletableFuture<R> sent = request.get();
            Futures.then(sent.thenApply(convert), result::complete, fail);
            cancelWith(result, sent);
          }
        };
    Futures.then(
        completedFuture(start).thenAcceptAsync(Runnable::run, executor), started -> {}, fail);
    return result;
  }

  /** Follows one attempt with another. Cancelling the result cancels whichever is under way. */
  public static <R, T> CompletableFuture<T> then(
      CompletableFuture<R> first, Function<R, CompletableFuture<T>> next) {
    CompletableFuture<T> result = new CompletableFuture<>();
    cancelWith(result, first);
    Futures.then(
        first,
        value -> {
          CompletableFuture<T> second = next.apply(value);
          cancelWith(result, second);
          Futures.then(second, result::complete, result::completeExceptionally);
        },
        result::completeExceptionally);
    return result;
  }

  /** Converts an attempt's answer. Cancelling the result cancels the attempt. */
  public static <R, T> CompletableFuture<T> map(CompletableFuture<R> sent, Function<R, T> convert) {
    return then(sent, answer -> completedFuture(convert.apply(answer)));
  }

  /** Lets a delete succeed if it failed only because there was nothing to delete. */
  public static CompletableFuture<Void> unlessGone(CompletableFuture<Void> delete) {
    CompletableFuture<Void> result =
        delete.exceptionallyCompose(
            failure ->
                StoreException.isNotFound(failure) ? completedFuture(null) : failedFuture(failure));
    cancelWith(result, delete);
    return result;
  }

  private static void cancelWith(CompletableFuture<?> result, CompletableFuture<?> sent) {
    Futures.then(result, value -> {}, failure -> sent.cancel(false));
  }

  private static StoreException classified(
      Throwable failure, Function<Throwable, StoreException> classify) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof StoreException ours) {
        return ours;
      }
    }
    return classify.apply(failure);
  }
}
