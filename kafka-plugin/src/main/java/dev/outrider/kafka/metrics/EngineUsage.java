package dev.outrider.kafka.metrics;

import dev.outrider.engine.EngineStats;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What the engine inside the broker holds, and what it has done. It starts and stops, and its
 * counts go on here. It reports from its loop, so reading a figure never waits for one.
 */
public final class EngineUsage {
  private record Figure(String attribute, String description, ToLongFunction<EngineStats> value) {}

  private static final List<Figure> COUNTS =
      List.of(
          new Figure(
              "Hits", "Reads whose first byte was in memory already.", now -> now.reads().hits()),
          new Figure("Misses", "Reads whose first byte was not.", now -> now.reads().misses()),
          new Figure(
              "DeliveredBytes",
              "Bytes of segments given to readers.",
              now -> now.reads().deliveredBytes()),
          new Figure(
              "DownloadedBytes",
              "Bytes received from the store.",
              now -> now.store().downloadedBytes()),
          new Figure(
              "WastedBytes",
              "Bytes downloaded and dropped unread.",
              now -> now.reads().wastedBytes()),
          new Figure(
              "Retries", "Requests sent again after a failure.", now -> now.store().retries()),
          new Figure("Hedges", "GETs sent to race a slow one.", now -> now.store().hedges()),
          new Figure(
              "DiskHitBytes", "Bytes read from the disk cache.", now -> now.disk().hitBytes()),
          new Figure(
              "DiskDroppedBytes",
              "Bytes not written to the disk cache, because it was behind or failing.",
              now -> now.disk().droppedBytes()),
          new Figure(
              "DiskFailures",
              "Times that the disk cache has failed or hung.",
              now -> now.disk().failures()));

  private static final List<Figure> LEVELS =
      List.of(
          new Figure(
              "UsedBytes",
              "The part of the budget that holds something.",
              now ->
                  now.memory().usedBytes()
                      + now.memory().metadataBytes()
                      + now.disk().memoryBytes()),
          new Figure(
              "DiskUsedBytes",
              "The space that the disk cache takes.",
              now -> now.disk().usedBytes()),
          new Figure(
              "UnreadBytes",
              "Bytes that have been read ahead, and wait for their reader.",
              now -> now.memory().unreadBytes()),
          new Figure(
              "NeededBytes",
              "The budget in which no stream would be starved.",
              now -> now.memory().neededBudgetBytes()),
          new Figure("MemoryWaiters", "Reads waiting for memory.", now -> now.memory().waiters()),
          new Figure("Streams", "Sequential readers being followed.", now -> now.streams().open()),
          new Figure(
              "StarvedStreams",
              "Streams that download bytes again or wait for a turn, because the budget is too small.",
              now -> now.streams().starved()));

  public final FreeableSlabs slabs = new FreeableSlabs();
  private @Nullable EngineStats running;
  private final Map<Figure, Long> ofStopped = new HashMap<>();

  public synchronized void report(EngineStats now) {
    running = now;
  }

  public synchronized void stopped(EngineStats last) {
    running = null;
    COUNTS.forEach(count -> ofStopped.merge(count, count.value.applyAsLong(last), Long::sum));
  }

  private synchronized long sum(Figure figure) {
    return ofStopped.getOrDefault(figure, 0L)
        + (running == null ? 0 : figure.value.applyAsLong(running));
  }

  Bean bean(long budgetBytes) {
    Bean bean =
        new Bean("type=Engine").number("BudgetBytes", "prefetch.memory.budget.", () -> budgetBytes);
    for (List<Figure> figures : List.of(LEVELS, COUNTS)) {
      figures.forEach(one -> bean.number(one.attribute, one.description, () -> sum(one)));
    }
    return bean;
  }
}
