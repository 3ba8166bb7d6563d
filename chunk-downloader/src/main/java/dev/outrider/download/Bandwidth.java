package dev.outrider.download;

import dev.outrider.loop.EventLoop;
import java.time.Duration;

/** Spaces GETs out so that their bytes average no more than a rate. */
final class Bandwidth {
  private final EventLoop loop;
  private long bytesPerSecond;
  private long paidUntilNanos;
  private long holdingUntilNanos;

  Bandwidth(EventLoop loop) {
    this.loop = loop;
    this.paidUntilNanos = loop.nanoTime();
    this.holdingUntilNanos = paidUntilNanos;
  }

  /** A rate of 0, which it starts with, is no limit. */
  void limitTo(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Returns how long a GET that is wanted now has to wait, and notes that it is held back. */
  Duration debt() {
    holdingUntilNanos = paidUntilNanos;
    return Duration.ofNanos(Math.max(0, paidUntilNanos - loop.nanoTime()));
  }

  /** Charges a GET, and returns how long it has to wait. */
  Duration charge(long bytes) {
    Duration wait = debt();
    chargeAfterwards(bytes);
    return wait;
  }

  /** Charges bytes that wait for nothing, because they have arrived already. */
  void chargeAfterwards(long bytes) {
    if (bytesPerSecond > 0) {
      long now = loop.nanoTime();
      paidUntilNanos =
          now + Math.max(0, paidUntilNanos - now) + (long) (bytes * 1e9 / bytesPerSecond);
    }
  }

  /** Returns whether a GET is being held back. A debt that no GET waits for holds nothing back. */
  boolean isHoldingBack() {
    return holdingUntilNanos - loop.nanoTime() > 0;
  }
}
