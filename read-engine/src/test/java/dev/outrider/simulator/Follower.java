package dev.outrider.simulator;

import dev.outrider.engine.OutOfTurnException;
import dev.outrider.format.CorruptException;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.OverloadedException;
import dev.outrider.metastore.TooLargeException;
import dev.outrider.store.StoreException;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A reader that asks again and again, and may be slow to take an answer, pause, seek, or vanish.
 */
abstract class Follower {
  /** As long as {@code http.write.timeout} lets a socket hold an answer's memory. */
  private static final int STALL_MILLIS = 10_000;

  /** Long enough for a stream to fall idle. */
  private static final int PAUSE_MILLIS = 40_000;

  final World world;
  final Random random;
  final ModelPartition log;
  boolean done;

  /** The last failure, to explain a reader that never finishes. */
  Throwable lastFailure;

  int answersLeft;

  Follower(World world, ModelPartition log, int answers) {
    this.world = world;
    this.random = world.random;
    this.log = log;
    this.answersLeft = answers;
  }

  abstract void ask();

  abstract void seek();

  /** Returns whether a failure is the truth, rather than only worth a retry. */
  boolean accepts(Throwable failure) {
    return false;
  }

  final void next() {
    boolean vanishes = world.stormy && random.nextInt(300) == 0;
    done = done || vanishes || answersLeft <= 0;
    if (!done) {
      if (world.stormy && random.nextInt(25) == 0) {
        seek();
      }
      if (world.stormy && random.nextInt(40) == 0) {
        world.after(PAUSE_MILLIS, this::ask);
      } else {
        ask();
      }
    }
  }

  /**
   * Checks an answer only after a while, as a socket would send it, so that reuse of its memory
   * shows.
   */
  final <T> void await(CompletableFuture<T> answer, Consumer<T> check) {
    Futures.then(
        answer,
        outcome ->
            world.after(
                world.stormy && random.nextInt(60) == 0 ? STALL_MILLIS : 5,
                () -> {
                  answersLeft--;
                  check.accept(outcome);
                }),
        failure -> world.after(300, () -> failed(failure)));
  }

  private void failed(Throwable failure) {
    lastFailure = failure;
    world.record(failure.getClass().getName().hashCode());
    boolean passing =
        failure instanceof CorruptException
            || failure instanceof OverloadedException
            || failure instanceof TooLargeException
            || (failure instanceof StoreException && !StoreException.isNotFound(failure));
    // A retry would hide a reader that was parked until its deadline.
    boolean explained =
        passing
            && (world.faultPercent > 0
                || world.isCrowded
                || failure instanceof OverloadedException);
    explained |= failure instanceof OutOfTurnException;
    if (!explained && !accepts(failure)) {
      throw new AssertionError("a failure that no fault explains", failure);
    }
    next();
  }
}
