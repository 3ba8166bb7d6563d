package dev.outrider.engine.ahead;

import dev.outrider.engine.Budget;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the readers that suffer from too small a budget, and names one that would be enough. */
public final class Shortage {
  private static final Logger LOG = LoggerFactory.getLogger(Shortage.class);

  /** A stream is starved if it downloads again more than this part of what it reads. */
  private static final int COSTLY_DIVISOR = 4;

  /**
   * A shortage is reported once it has not grown for this long, by when all of a replay has joined.
   */
  private static final Duration REPORT_AFTER = Duration.ofSeconds(5);

  /** It is reported anew only after this long without one, or if it has grown again. */
  private static final Duration OVER_AFTER = Duration.ofMinutes(10);

  /** Growth of less than this part is noise. */
  private static final int GROWTH_DIVISOR = 32;

  /**
   * A starved replay is slow, so its streams may fall idle between two rounds and still belong to
   * it.
   */
  private static final Duration COUNTED_FOR = Duration.ofMinutes(2);

  private final EventLoop loop;
  private final Budget budget;
  private final BooleanSupplier isOnDisk;
  private final Set<FetchStream> starved = new HashSet<>();
  private int waiting;
  private long neededBudgetBytes;
  private long reportedBudgetBytes;
  private long peakBudgetBytes;
  private long grewNanos;
  private long shortNanos;

  /** {@code isOnDisk} says whether bytes that are dropped come back without a download. */
  Shortage(EventLoop loop, Budget budget, BooleanSupplier isOnDisk) {
    this.isOnDisk = isOnDisk;
    this.loop = loop;
    this.budget = budget;
  }

  /** Notes that a stream is about to move on, and what it has had to download again for that. */
  void served(FetchStream stream) {
    if (isCostly(stream, stream.lostBytes()) && !isOnDisk.getAsBoolean()) {
      starved.add(stream);
    } else {
      starved.remove(stream);
    }
  }

  void ended(FetchStream stream) {
    starved.remove(stream);
  }

  private static boolean isCostly(FetchStream stream, long lostBytes) {
    return lostBytes > stream.place().strideBytes() / COSTLY_DIVISOR;
  }

  /** Takes stock of the streams. */
  void review(Collection<FetchStream> all, Turns turns) {
    starved.removeIf(FetchStream::isIdle);
    List<FetchStream> streams =
        all.stream().filter(stream -> !stream.pace().seemsGoneAfter(COUNTED_FOR)).toList();
    waiting = turns.waiting();
    long heldBytes = turns.neededBytes();
    for (FetchStream stream : streams) {
      heldBytes += isCostly(stream, stream.place().lossBytes()) ? stream.place().costBytes() : 0;
    }
    neededBudgetBytes = heldBytes == 0 ? 0 : Budget.totalFor(Agenda.pagesFor(heldBytes));
    long now = loop.nanoTime();
    if (starved() == 0) {
      peakBudgetBytes = 0;
      return;
    }
    reportedBudgetBytes = now - shortNanos > OVER_AFTER.toNanos() ? 0 : reportedBudgetBytes;
    shortNanos = now;
    if (neededBudgetBytes > peakBudgetBytes + peakBudgetBytes / GROWTH_DIVISOR) {
      peakBudgetBytes = neededBudgetBytes;
      grewNanos = now;
    }
    if (now - grewNanos >= REPORT_AFTER.toNanos()
        && peakBudgetBytes > Math.max(budget.totalBytes(), reportedBudgetBytes * 9 / 8)) {
      reportedBudgetBytes = Math.max(peakBudgetBytes, neededBudgetBytes);
      LOG.warn(
          waiting > starved.size()
              ? "{} of {} partitions being replayed wait for a turn, because prefetch.memory.budget={}MiB cannot keep all their fetches at once; {}MiB would do"
              : "{} of {} partitions being replayed download the same bytes again, because prefetch.memory.budget={}MiB cannot keep their place between fetches; {}MiB would do, or a disk cache in prefetch.disk.path",
          Math.max(waiting, starved.size()),
          streams.size(),
          budget.totalBytes() >> 20,
          (reportedBudgetBytes >> 20) + 1);
    }
  }

  public int starved() {
    return Math.max(waiting, starved.size());
  }

  public long neededBudgetBytes() {
    return neededBudgetBytes;
  }
}
