package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.download.RetryingStore;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.Footer;
import dev.outrider.format.KeyRing;
import dev.outrider.format.LogId;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Priority;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A metastore that needs nothing but the bucket, whose keys sort by offset. */
public final class BucketMetastore implements Metastore {
  /** How many requests for listings, manifests and indexes it runs at once, at most. */
  public static final int MAX_REQUESTS = Footers.MAX_GETS + Lister.MAX_REQUESTS;

  /**
   * The metastore's limits.
   *
   * @param refreshInterval how often a log that is being read is listed, unless a notice comes
   */
  public record Options(long heapShareBytes, int maxLogs, Duration refreshInterval) {}

  private static final int EMPTY_CATALOG_BYTES = 1024;

  private final HeapShare share;
  private final Footers footers;
  private final Lookahead lookahead;
  private final Catalog.Parts parts;
  private final TrackedLogs tracked;
  private Consumer<History> listener = history -> {};

  public BucketMetastore(
      RetryingStore store, BucketLayout layout, KeyRing keys, EventLoop loop, Options options) {
    long heapShareBytes = options.heapShareBytes();
    this.tracked = new TrackedLogs(options.maxLogs());
    this.share = new HeapShare(heapShareBytes);
    this.footers = new Footers(store, layout, keys, loop, share);
    this.lookahead = new Lookahead(footers);
    // A listing leaves some of the share, or reading a manifest would evict the log being read.
    Lister lister = new Lister(store, layout, heapShareBytes - heapShareBytes / 8);
    this.parts =
        new Catalog.Parts(loop, lister, footers, options.refreshInterval(), this::refreshed);
  }

  @Override
  public CompletableFuture<Logs> logs(String namePrefix) {
    return parts.lister().logs(namePrefix, "", null, new LinkedHashSet<>(), null);
  }

  @Override
  public CompletableFuture<Manifest> manifest(SegmentKey segment) {
    return footers.manifest(segment, Priority.DEMAND);
  }

  @Override
  public CompletableFuture<Footer> footer(SegmentKey segment) {
    return manifest(segment).thenCompose(manifest -> footers.footer(manifest, Priority.DEMAND));
  }

  @Override
  public CompletableFuture<Guesses> lookahead(Manifest after, int minExtents, long minBytes) {
    return completedFuture(after.key().log())
        .thenCompose(log -> catalog(log).listedBeyond(after.info().endOffset(), minExtents))
        .thenCompose(catalog -> lookahead.after(after, catalog, minExtents, minBytes));
  }

  @Override
  public CompletableFuture<History> history(LogId log, Freshness freshness) {
    return completedFuture(log).thenCompose(named -> catalog(named).history(freshness));
  }

  @Override
  public void notice(SegmentKey segment) {
    footers.forget(segment);
    Catalog catalog = share.get(segment.log(), Catalog.class);
    if (catalog != null) {
      catalog.notice(segment);
    }
  }

  @Override
  public void reportMissing(SegmentKey segment) {
    footers.forget(segment);
    Catalog catalog = share.get(segment.log(), Catalog.class);
    if (catalog != null) {
      catalog.reportMissing(segment);
    }
  }

  @Override
  public void onChange(Consumer<History> listener) {
    this.listener = listener;
  }

  @Override
  public long heapBytes() {
    return share.usedBytes();
  }

  /** Throws if the log is one too many, so it is called inside a future. */
  private Catalog catalog(LogId log) {
    tracked.admit(log, parts.loop().nanoTime());
    Catalog catalog = share.get(log, Catalog.class);
    if (catalog == null) {
      catalog = new Catalog(log, parts);
      share.put(log, catalog, EMPTY_CATALOG_BYTES);
    }
    return catalog;
  }

  private void refreshed(Catalog catalog, @Nullable History changed) {
    // Put back even if the manifests that it has just read pushed it out, unless it was replaced.
    Catalog cached = share.get(catalog.log(), Catalog.class);
    if (cached == null || cached.equals(catalog)) {
      long listingBytes = (long) catalog.listing().size() * Lister.HEAP_BYTES_PER_SEGMENT;
      share.put(catalog.log(), catalog, EMPTY_CATALOG_BYTES + listingBytes);
      if (changed != null) {
        listener.accept(changed);
      }
    }
  }
}
