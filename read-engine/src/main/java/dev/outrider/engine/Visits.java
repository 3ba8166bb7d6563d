package dev.outrider.engine;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.function.LongConsumer;

/** When a stream's reader comes and goes. */
final class Visits {
  /** A stream is idle once it has been silent for this long, and for much longer than usual. */
  private static final long MIN_IDLE_NANOS = Duration.ofSeconds(1).toNanos();

  private static final int IDLE_INTERVALS = 4;

  final Rota.Turns turns;
  private final EventLoop loop;
  private final LongConsumer onReturn;
  private final RecentMax intervalNanos = new RecentMax();
  private long servedNanos;
  private int blockedReaders;
  private boolean isBack;

  /** {@code onReturn} hears how long the reader stayed away, which leaves out its waits for us. */
  Visits(EventLoop loop, Rota.Turns turns, LongConsumer onReturn) {
    this.turns = turns;
    this.loop = loop;
    this.onReturn = onReturn;
    this.servedNanos = loop.nanoTime();
  }

  /** Notes that a reader waits, until the result is cancelled. */
  Cancellable blocked() {
    noteReturn();
    blockedReaders++;
    return () -> blockedReaders--;
  }

  void served() {
    noteReturn();
    isBack = false;
    servedNanos = loop.nanoTime();
  }

  private void noteReturn() {
    if (!isBack) {
      isBack = true;
      turns.came();
      intervalNanos.add(loop.nanoTime() - servedNanos);
      onReturn.accept(loop.nanoTime() - servedNanos);
    }
  }

  long servedNanos() {
    return servedNanos;
  }

  /** Returns how long its reader has been away; a blocked reader is not away. */
  long awayNanos() {
    return blockedReaders > 0 ? 0 : loop.nanoTime() - servedNanos;
  }

  boolean isBlocked() {
    return blockedReaders > 0;
  }

  boolean hasJustBeenHere() {
    return awayNanos() < MIN_IDLE_NANOS / 4;
  }

  boolean isIdle() {
    return awayNanos() > Math.max(MIN_IDLE_NANOS, IDLE_INTERVALS * intervalNanos.get());
  }
}
