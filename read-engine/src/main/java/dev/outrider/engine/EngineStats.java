package dev.outrider.engine;

import dev.outrider.disk.DiskCache;
import java.util.Map;

/**
 * The engine's figures at one moment. Counts are since it was opened.
 *
 * @param topics by name, for a bounded number of them, and the rest under {@code (other)}. They add
 *     up to the totals, and no name ever goes.
 */
public record EngineStats(
    Reads reads,
    Streams streams,
    Memory memory,
    Store store,
    DiskCache.Stats disk,
    Map<String, Topic> topics) {
  /**
   * What readers got.
   *
   * @param hits reads whose first byte was in memory when they looked for it
   * @param wastedBytes downloaded, and dropped before any reader was given them
   */
  public record Reads(long hits, long misses, long deliveredBytes, long wastedBytes) {}

  /**
   * The fetch streams.
   *
   * @param starved those that download bytes again, because the budget cannot keep their place
   * @param wrongGuesses how often a reader entered another segment than the one prefetched
   */
  public record Streams(int open, int starved, long opened, long refused, long wrongGuesses) {}

  /**
   * What holds the budget.
   *
   * @param usedBytes all pages that are reserved or leased, which includes the next two
   * @param unreadBytes the part of {@code cachedBytes} that no reader has touched
   * @param neededBudgetBytes the budget in which no stream would be starved
   */
  public record Memory(
      long usedBytes,
      long inFlightBytes,
      long cachedBytes,
      long unreadBytes,
      long metadataBytes,
      int waiters,
      long neededBudgetBytes) {}

  /** What was asked of the store. */
  public record Store(
      long gets,
      long lists,
      long retries,
      long throttles,
      long hedges,
      long downloadedBytes,
      long getsInFlight) {}

  /** One topic's part of the delivered and the downloaded bytes. */
  public record Topic(long deliveredBytes, long downloadedBytes) {
    public Topic plus(Topic more) {
      return new Topic(
          deliveredBytes + more.deliveredBytes, downloadedBytes + more.downloadedBytes);
    }
  }
}
