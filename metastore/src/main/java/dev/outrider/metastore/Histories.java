package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.format.LogId;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The catalog of each log that is read by offset. One that is being refreshed cannot be evicted.
 */
final class Histories {
  private static final int EMPTY_CATALOG_BYTES = 1024;

  private final EventLoop loop;
  private final Lister lister;
  private final Footers footers;
  private final Duration refreshInterval;
  private final TrackedLogs tracked;
  private final Consumer<History> onChange;
  private final HeapShare.Section<LogId, Catalog> cached;
  private final Map<LogId, Catalog> refreshing = new HashMap<>();

  private final Catalog.Listener listener = new Refreshes();

  private final class Refreshes implements Catalog.Listener {
    @Override
    public void began(Catalog catalog) {
      refreshing.put(catalog.log(), catalog);
    }

    @Override
    public void ended(Catalog catalog, @Nullable History changed) {
      refreshing.remove(catalog.log());
      long listingBytes = (long) catalog.listing().size() * Lister.HEAP_BYTES_PER_SEGMENT;
      cached.put(catalog.log(), catalog, EMPTY_CATALOG_BYTES + listingBytes);
      if (changed != null) {
        onChange.accept(changed);
      }
    }
  }

  Histories(
      EventLoop loop,
      Lister lister,
      Footers footers,
      HeapShare.Section<LogId, Catalog> cached,
      Metastore.Options options,
      Consumer<History> onChange) {
    this.loop = loop;
    this.lister = lister;
    this.footers = footers;
    this.cached = cached;
    this.refreshInterval = options.refreshInterval();
    this.tracked = new TrackedLogs(options.maxLogs());
    this.onChange = onChange;
  }

  CompletableFuture<History> history(LogId log, Metastore.Freshness freshness) {
    try {
      tracked.admit(log, loop.nanoTime());
    } catch (OverloadedException e) {
      return failedFuture(e);
    }
    Catalog catalog = find(log);
    if (catalog == null) {
      catalog =
          new Catalog(log, loop, lister, footers, new RelistPace(loop, refreshInterval), listener);
    }
    return catalog.history(freshness);
  }

  @Nullable Catalog find(LogId log) {
    Catalog catalog = cached.get(log);
    return catalog == null ? refreshing.get(log) : catalog;
  }
}
