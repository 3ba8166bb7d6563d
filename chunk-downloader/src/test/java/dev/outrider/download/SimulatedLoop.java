package dev.outrider.download;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** An event loop on a simulated clock, which runs only when a test turns it. */
public final class SimulatedLoop implements EventLoop {
  private record Event(long nanos, long order, Runnable task) {}

  private final TreeSet<Event> events =
      new TreeSet<>(
          (a, b) ->
              a.nanos() == b.nanos()
                  ? Long.compare(a.order(), b.order())
                  : Long.compare(a.nanos(), b.nanos()));
  private Supplier<Duration> offloadTime = () -> Duration.ofMillis(1);
  private Runnable afterEachEvent = () -> {};
  private long nanos;
  private long order;

  public void offloadTime(Supplier<Duration> offloadTime) {
    this.offloadTime = offloadTime;
  }

  public void afterEachEvent(Runnable check) {
    this.afterEachEvent = check;
  }

  @Override
  public long nanoTime() {
    return nanos;
  }

  /** Whoever turns the loop is on it. */
  @Override
  public boolean isCurrent() {
    return true;
  }

  @Override
  public void execute(Runnable task) {
    schedule(Duration.ZERO, task);
  }

  @Override
  public Cancellable schedule(Duration delay, Runnable task) {
    Event event = new Event(nanos + delay.toNanos(), order++, task);
    events.add(event);
    return () -> events.remove(event);
  }

  /** Does the work at the last moment, which exposes memory that was given away meanwhile. */
  @Override
  public <T> CompletableFuture<T> offload(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> schedule(offloadTime.get(), task));
  }

  public void runFor(Duration time) {
    runUntil(() -> false, time);
  }

  /** Returns whether the condition came true within the time. */
  public boolean runUntil(BooleanSupplier condition, Duration time) {
    long limit = nanos + time.toNanos();
    int eventsAtThisInstant = 0;
    while (!condition.getAsBoolean()) {
      if (events.isEmpty() || events.first().nanos() > limit) {
        nanos = limit;
        return false;
      }
      Event event = events.pollFirst();
      eventsAtThisInstant = event.nanos() == nanos ? eventsAtThisInstant + 1 : 0;
      if (eventsAtThisInstant == 1_000_000) {
        throw new AssertionError("a million events without the clock moving");
      }
      nanos = event.nanos();
      event.task().run();
      afterEachEvent.run();
    }
    return true;
  }

  /** Turns the loop until the future completes, and returns its value or throws its failure. */
  public <T> T await(CompletableFuture<T> future) {
    assertThat(runUntil(future::isDone, Duration.ofMinutes(10))).as("completes").isTrue();
    try {
      return future.join();
    } catch (CompletionException e) {
      throw (RuntimeException) e.getCause();
    }
  }
}
