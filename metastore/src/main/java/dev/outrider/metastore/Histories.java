package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The catalog of each partition that is read by offset. One that is being refreshed cannot be
 * evicted.
 */
final class Histories implements Catalog.Listener {
  private static final int EMPTY_CATALOG_BYTES = 1024;

  private final EventLoop loop;
  private final Lister lister;
  private final Footers footers;
  private final Duration refreshInterval;
  private final TrackedPartitions tracked;
  private final Consumer<History> onChange;
  private final HeapShare.Section<PartitionId, Catalog> cached;
  private final Map<PartitionId, Catalog> refreshing = new HashMap<>();

  Histories(
      EventLoop loop,
      Lister lister,
      Footers footers,
      HeapShare.Section<PartitionId, Catalog> cached,
      Metastore.Options options,
      Consumer<History> onChange) {
    this.loop = loop;
    this.lister = lister;
    this.footers = footers;
    this.cached = cached;
    this.refreshInterval = options.refreshInterval();
    this.tracked = new TrackedPartitions(options.maxPartitions());
    this.onChange = onChange;
  }

  CompletableFuture<History> history(PartitionId partition, Metastore.Freshness freshness) {
    try {
      tracked.admit(partition, loop.nanoTime());
    } catch (OverloadedException e) {
      return failedFuture(e);
    }
    Catalog catalog = find(partition);
    if (catalog == null) {
      catalog =
          new Catalog(
              partition, loop, lister, footers, new RelistPace(loop, refreshInterval), this);
    }
    return catalog.history(freshness);
  }

  @Nullable Catalog find(PartitionId partition) {
    Catalog catalog = cached.get(partition);
    return catalog == null ? refreshing.get(partition) : catalog;
  }

  @Override
  public void began(Catalog catalog) {
    refreshing.put(catalog.partition(), catalog);
  }

  @Override
  public void ended(Catalog catalog, @Nullable History changed) {
    refreshing.remove(catalog.partition());
    long listingBytes = (long) catalog.listing().size() * Lister.HEAP_BYTES_PER_SEGMENT;
    cached.put(catalog.partition(), catalog, EMPTY_CATALOG_BYTES + listingBytes);
    if (changed != null) {
      onChange.accept(changed);
    }
  }
}
