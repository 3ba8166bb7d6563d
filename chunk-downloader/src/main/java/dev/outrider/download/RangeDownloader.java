package dev.outrider.download;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Signal;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Priority;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Fills reserved memory from an object with concurrent ranged GETs. */
public final class RangeDownloader {
  /**
   * Limits on downloading.
   *
   * @param maxBytesPerSecond 0 for no limit
   */
  public record Options(int maxGets, int maxRangeBytes, long maxBytesPerSecond, boolean hedge) {}

  /** One hedge is allowed per this many GETs: 5%. */
  private static final int GETS_PER_HEDGE = 20;

  /** A GET just past the 95th percentile is about to answer, so a hedge waits this much longer. */
  private static final Duration HEDGE_MARGIN = Duration.ofMillis(25);

  /** A body trickles if it comes this many times more slowly than whole ranges usually do. */
  private static final int TRICKLE_DIVISOR = 4;

  /** The usual rate is a moving average over about this many ranges. */
  private static final int RATE_SAMPLES = 16;

  final RetryingStore store;
  final EventLoop loop;
  final Slots slots;
  final Bandwidth bandwidth;
  final Options options;
  private final Latencies latencies = new Latencies();
  private final Signal awaitingRoom = new Signal();
  private Cancellable debtTimer = Cancellable.NOTHING;
  private double prefetchLimit;
  private long throttlesSeen;
  private int hedgeCredit;
  private double usualBytesPerNano;

  public RangeDownloader(RetryingStore store, EventLoop loop, Options options) {
    this.store = store;
    this.loop = loop;
    this.options = options;
    this.slots = new Slots(options.maxGets());
    this.bandwidth = store.bandwidth;
    bandwidth.limitTo(options.maxBytesPerSecond());
    this.prefetchLimit = (double) slots.prefetchCapacity();
  }

  /** Runs a task once, when {@link #hasRoomForPrefetch} may have become true. */
  public void whenRoom(Runnable task) {
    awaitingRoom.add(task);
  }

  /**
   * Starts to fill {@code into}, which the caller must keep open until the download ends. It asks
   * the store only for what is not {@code kept}, and offers that to it.
   */
  public Download download(
      String key, long position, Lease into, Priority priority, @Nullable KeptRanges kept) {
    return new Download(this, key, position, into, priority, kept);
  }

  /** Returns whether a prefetch would start at once, and keep no demand waiting. */
  public boolean hasRoomForPrefetch() {
    Duration debt = bandwidth.debt();
    if (!debt.isZero()) {
      debtTimer.cancel();
      debtTimer = loop.schedule(debt, awaitingRoom::fire);
      return false;
    }
    if (store.stats().throttles > throttlesSeen) {
      throttlesSeen = store.stats().throttles;
      prefetchLimit = Math.max(1, prefetchLimit / 2);
    }
    return slots.taken() < (long) prefetchLimit;
  }

  public int maxGets() {
    return options.maxGets();
  }

  public long getsInFlight() {
    return slots.taken();
  }

  /** Returns the 95th percentile of how long recent ranges took, from request to last byte. */
  public Duration refillLatency() {
    return latencies.p95();
  }

  Cancellable scheduleHedge(long startedNanos, Runnable hedge) {
    if (!options.hedge()) {
      return Cancellable.NOTHING;
    }
    Duration due = refillLatency().plus(HEDGE_MARGIN).minusNanos(loop.nanoTime() - startedNanos);
    return loop.schedule(due.isNegative() ? Duration.ZERO : due, hedge);
  }

  /** Returns whether a new GET would fetch what is left sooner than one that moves like this. */
  boolean isWorthRacing(int movedBytes, long elapsedNanos, int leftBytes) {
    double bytesPerNano = (double) movedBytes / Math.max(1, elapsedNanos);
    return bytesPerNano <= usualBytesPerNano / TRICKLE_DIVISOR
        && bytesPerNano * refillLatency().toNanos() < leftBytes;
  }

  boolean takeHedge() {
    if (hedgeCredit < GETS_PER_HEDGE || !bandwidth.debt().isZero()) {
      return false;
    }
    hedgeCredit -= GETS_PER_HEDGE;
    store.stats().hedges++;
    return true;
  }

  void landed(int bytes, long elapsedNanos) {
    usualBytesPerNano +=
        ((double) bytes / Math.max(1, elapsedNanos) - usualBytesPerNano) / RATE_SAMPLES;
    latencies.record(elapsedNanos);
    // Credit is capped, or a long calm would pay for a storm of hedges when the store slows down.
    hedgeCredit = Math.min(hedgeCredit + 1, 4 * GETS_PER_HEDGE);
    prefetchLimit = Math.min((double) slots.prefetchCapacity(), prefetchLimit + 1 / prefetchLimit);
  }

  void slotFreed() {
    awaitingRoom.fire();
  }
}
