package dev.outrider.download;

import dev.outrider.loop.EventLoop;
import java.time.Duration;

/** Spaces GETs out so that their bytes average no more than a rate. */
final class Bandwidth {
  private final EventLoop loop;
  private long bytesPerSecond;
  private long paidUntilNanos;

  Bandwidth(EventLoop loop) {
    this.loop = loop;
    this.paidUntilNanos = loop.nanoTime();
  }

  /** A rate of 0, which it starts with, is no limit. */
  void limitTo(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Returns how long the next GET would have to wait. */
  Duration debt() {
    return Duration.ofNanos(Math.max(0, paidUntilNanos - loop.nanoTime()));
  }

  /** Charges a GET, and returns how long it has to wait. */
  Duration charge(long bytes) {
    Duration wait = debt();
    if (bytesPerSecond > 0) {
      paidUntilNanos = loop.nanoTime() + wait.toNanos() + (long) (bytes * 1e9 / bytesPerSecond);
    }
    return wait;
  }
}
