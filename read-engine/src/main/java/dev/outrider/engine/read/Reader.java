package dev.outrider.engine.read;

import dev.outrider.engine.Deadline;
import dev.outrider.engine.OutOfTurnException;
import dev.outrider.engine.ahead.EngineParts;
import dev.outrider.engine.pages.Wait;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Metastore;
import dev.outrider.metastore.OverloadedException;
import dev.outrider.store.StoreException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request, which waits for one thing at a time until it is answered or its deadline comes. */
public abstract class Reader<T> {
  final EventLoop loop;
  final Metastore metastore;
  final WorkingSet workingSet;
  private final CompletableFuture<T> result = new CompletableFuture<>();
  private Cancellable deadline = Cancellable.NOTHING;
  private @Nullable Wait<?> current;

  Reader(EngineParts parts) {
    this.loop = parts.loop();
    this.metastore = parts.metastore();
    this.workingSet = parts.workingSet();
  }

  abstract void begin();

  /** Deals with a failed wait; by default, by failing the read. */
  void failed(Throwable failure) {
    abort(failure);
  }

  /** Returns whether it has been granted memory, and so keeps its place in the line for more. */
  boolean isAdmitted() {
    return false;
  }

  /** Hears that the current wait is over, or given up. */
  void stoppedWaiting() {}

  /** {@code trouble} tells why the store is being asked again, if it is. */
  public final CompletableFuture<T> start(Deadline limit, Supplier<@Nullable Throwable> trouble) {
    Duration half = limit.timeout().dividedBy(2);
    Runnable halfTime =
        () -> {
          // In a line as long as the deadline, each reader would get its memory too late to use it.
          if (isInLine() && !isAdmitted()) {
            timedOut(limit, trouble.get());
          } else {
            deadline = loop.schedule(half, () -> timedOut(limit, trouble.get()));
          }
        };
    deadline = loop.schedule(half, halfTime);
    begin();
    return result;
  }

  final void answer(T outcome) {
    end();
    result.complete(outcome);
  }

  public final void abort(Throwable failure) {
    end();
    result.completeExceptionally(failure);
  }

  final <V> void await(CompletableFuture<V> future, Consumer<V> next) {
    await(() -> Wait.on(future), next);
  }

  /** Gives up the current wait, so that it holds nothing, and then begins another. */
  final <V> void await(Supplier<Wait<V>> begin, Consumer<V> next) {
    await(begin, next, this::failed);
  }

  /** Does the same, for a wait whose failure need not be the read's. */
  final <V> void await(Supplier<Wait<V>> begin, Consumer<V> next, Consumer<Throwable> onFailed) {
    stopWaiting();
    if (result.isDone()) {
      return;
    }
    Wait<V> wait = begin.get();
    current = wait;
    Futures.then(
        wait.result(),
        value -> resume(wait, () -> next.accept(value)),
        failure -> resume(wait, () -> onFailed.accept(failure)));
  }

  private void resume(Wait<?> ended, Runnable next) {
    if (ended.equals(current)) {
      try {
        next.run();
      } catch (RuntimeException | Error e) {
        failed(e);
      }
    }
  }

  final boolean isInLine() {
    return cause() != Wait.Cause.STORE;
  }

  private Wait.Cause cause() {
    return current == null ? Wait.Cause.STORE : current.cause();
  }

  private void timedOut(Deadline limit, @Nullable Throwable trouble) {
    abort(
        switch (cause()) {
          case TURN -> new OutOfTurnException();
          case MEMORY ->
              new OverloadedException(
                  "no memory came free in time (prefetch.memory.budget, " + limit.setBy() + ")");
          case STORE ->
              new StoreException(
                  trouble instanceof StoreException e ? e.kind() : StoreException.Kind.UNAVAILABLE,
                  "the store did not deliver within %d ms (%s)%s"
                      .formatted(
                          limit.timeout().toMillis(),
                          limit.setBy(),
                          trouble == null ? "" : "; still trying " + trouble.getMessage()));
        });
  }

  private void stopWaiting() {
    Wait<?> wait = current;
    current = null;
    if (wait != null) {
      stoppedWaiting();
      wait.cancel();
    }
  }

  private void end() {
    stopWaiting();
    deadline.cancel();
  }
}
