package dev.outrider.engine;

import dev.outrider.download.RangeDownloader;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.store.Patience;
import java.time.Duration;

/**
 * All that a host tells the engine.
 *
 * @param requestTimeout the deadline of one attempt at a request to the store
 * @param patience how long such a request is retried
 * @param maxPartitions how many partitions may be read by offset within a minute
 * @param refreshInterval how often a partition that is being read is listed again
 */
public record EngineOptions(
    BucketLayout layout,
    KeyRing keys,
    Budget budget,
    PrefetchOptions prefetch,
    RangeDownloader.Options downloads,
    Duration requestTimeout,
    Patience patience,
    int maxPartitions,
    Duration refreshInterval) {

  /** Lets one thing of up to this size be read beside the budget. */
  public EngineOptions withOverdraft(long bytes) {
    return new EngineOptions(
        layout,
        keys,
        new Budget(budget.pageBytes(), budget.metadataBytes(), bytes),
        prefetch,
        downloads,
        requestTimeout,
        patience,
        maxPartitions,
        refreshInterval);
  }
}
