package dev.outrider.engine;

import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the {@link Shares} of the active streams up to date, and says so when they do not fit. */
final class Allotment {
  private static final Logger LOG = LoggerFactory.getLogger(Allotment.class);

  /** Dividing takes about a microsecond per stream, so this pause keeps it near 2% of the loop. */
  private static final long PAUSE_NANOS_PER_STREAM = 50_000;

  /** Timers count whole milliseconds. */
  private static final long MIN_PAUSE_NANOS = 1_000_000;

  /** A shortage is reported once it has lasted this long, by when all of a replay has joined. */
  private static final Duration REPORT_AFTER = Duration.ofSeconds(5);

  /** It is reported anew only after this long without one, or if it has grown by half. */
  private static final Duration OVER_AFTER = Duration.ofMinutes(10);

  private final EventLoop loop;
  private final Budget budget;
  private final long capacityBytes;

  /** The oldest first, so that a stream keeps what it has when others join. */
  private final Set<FetchStream> active = new LinkedHashSet<>();

  private final Set<FetchStream> idle = new HashSet<>();
  private final Rota rota = new Rota();
  private long dividedAtReads;
  private boolean due;
  private int starved;
  private long neededBudgetBytes;
  private long reportedBudgetBytes;
  private long fittedNanos;
  private long starvedNanos;

  Allotment(EventLoop loop, Budget budget, long capacityBytes) {
    this.loop = loop;
    this.budget = budget;
    this.capacityBytes = capacityBytes;
    this.fittedNanos = loop.nanoTime();
  }

  Rota.Turns newTurns() {
    return rota.new Turns();
  }

  /** Says that a stream is being read, and that its need may have changed. */
  void update(FetchStream stream) {
    active.add(stream);
    idle.remove(stream);
    divideSoon();
  }

  /** Says that its reader is away, so that what it holds may be taken. */
  void rest(FetchStream stream) {
    if (active.remove(stream)) {
      idle.add(stream);
      divideSoon();
    }
  }

  void remove(FetchStream stream) {
    idle.remove(stream);
    if (active.remove(stream)) {
      divideSoon();
    }
  }

  int starved() {
    return starved;
  }

  long neededBudgetBytes() {
    return neededBudgetBytes;
  }

  private void divideSoon() {
    if (due) {
      return;
    }
    due = true;
    long pauseNanos = active.size() * PAUSE_NANOS_PER_STREAM;
    if (pauseNanos < MIN_PAUSE_NANOS) {
      loop.execute(this::divide);
    } else {
      loop.schedule(Duration.ofNanos(pauseNanos), this::divide);
    }
  }

  private void divide() {
    due = false;
    List<FetchStream> streams = List.copyOf(active);
    Shares divided =
        new Shares(
            streams.stream().map(FetchStream::need).toList(),
            capacityBytes,
            idle.stream().mapToLong(FetchStream::heldBytes).sum());
    for (int i = 0; i < streams.size(); i++) {
      streams.get(i).allot(divided.shares.get(i), rota.reads() > dividedAtReads);
    }
    dividedAtReads = rota.reads();
    fittedNanos = starved == 0 ? loop.nanoTime() : fittedNanos;
    starved = divided.starved;
    // With an eighth to spare, since pieces and batches vary.
    neededBudgetBytes = streams.isEmpty() ? 0 : Budget.totalFor(divided.neededPageBytes * 9 / 8);
    if (starved > 0) {
      reportIfNew();
    }
  }

  private void reportIfNew() {
    long now = loop.nanoTime();
    if (now - starvedNanos > OVER_AFTER.toNanos()) {
      reportedBudgetBytes = 0;
    }
    starvedNanos = now;
    if (now - fittedNanos >= REPORT_AFTER.toNanos()
        && neededBudgetBytes > reportedBudgetBytes * 3 / 2) {
      reportedBudgetBytes = neededBudgetBytes;
      LOG.warn(
          "{} of {} partitions being replayed download the same bytes again, because prefetch.memory.budget={}MiB cannot keep their place between fetches; {}MiB would do",
          starved,
          active.size(),
          budget.totalBytes() >> 20,
          (neededBudgetBytes >> 20) + 1);
    }
  }
}
