package dev.outrider.engine;

import dev.outrider.disk.DiskCache;
import dev.outrider.download.RangeDownloader;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.store.Patience;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * All that a host tells the engine.
 *
 * @param requestTimeout the deadline of one attempt at a request to the store
 * @param patience how long such a request is retried
 * @param maxPartitions how many partitions may be read by offset within a minute
 * @param refreshInterval how often a partition that is being read is listed again
 * @param disk null without a disk cache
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
    Duration refreshInterval,
    DiskCache.@Nullable Options disk) {
  public EngineOptions withOverdraft(long bytes) {
    return new EngineOptions(
        layout,
        keys,
        new Budget(budget.pageBytes(), budget.metadataBytes(), bytes, budget.diskBytes()),
        prefetch,
        downloads,
        requestTimeout,
        patience,
        maxPartitions,
        refreshInterval,
        disk);
  }
}
