package dev.outrider.metastore;

import dev.outrider.download.RetryingStore;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.Footer;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.OffsetIndex;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a partition's segments are, from nothing but the bucket, whose keys sort by offset. Futures
 * fail with the store's and the format's exceptions.
 */
public final class Metastore {
  /**
   * Histories are guaranteed most of the heap, because only they must fit whole. The other caches
   * borrow what they leave.
   */
  private static final int HISTORIES_WEIGHT = 28;

  private static final int MANIFESTS_WEIGHT = 2;
  private static final int OFFSET_INDEXES_WEIGHT = 1;
  private static final int LISTINGS_WEIGHT = 1;

  /**
   * The metastore's limits.
   *
   * @param refreshInterval how often a partition that is being read is listed, unless a notice
   *     comes
   */
  public record Options(long heapShareBytes, int maxPartitions, Duration refreshInterval) {}

  /** Why a history is wanted, which decides how hard the metastore looks. */
  public enum Freshness {
    /** To read from: it reflects every notice, and is otherwise recent. */
    RECENT,
    /** A reader is past its end: look for new segments, unless that was just done. */
    END,
    /** To report: look at both ends of the partition, unless that was just done. */
    WHOLE,
    /** A reader has met a hole or damage: look there too, less often each time. */
    REPAIR
  }

  /**
   * The partitions that a search found.
   *
   * @param otherPrefix another key prefix under which it came across segments, if any
   */
  public record Logs(List<PartitionId> partitions, @Nullable String otherPrefix) {}

  /**
   * How far to look ahead: unless the partition ends first, at least so many segments and about so
   * many bytes.
   *
   * @param byOffset whether the reader goes by the partition's history, rather than by a broker's
   *     choice
   */
  public record Reach(int segments, long bytes, boolean byOffset) {}

  /**
   * The segments that are expected to follow one.
   *
   * @param complete if not, more are being loaded, and asking again waits for the next of them
   */
  public record Guesses(List<Manifest> manifests, boolean complete) {}

  private final long maxListedBytes;
  private final HeapShare share;
  private final HeapShare.Section<SegmentKey, OffsetIndex> offsetIndexes;
  private final Lister lister;
  private final Footers footers;
  private final Listings listings;
  private final Histories histories;
  private final Lookahead lookahead;

  /** {@code onChange} hears of each history that differs from its partition's previous one. */
  public Metastore(
      RetryingStore store,
      BucketLayout layout,
      KeyRing keys,
      EventLoop loop,
      Options options,
      Consumer<History> onChange) {
    long bytes = options.heapShareBytes();
    maxListedBytes = bytes - bytes / 8;
    share = new HeapShare(bytes);
    offsetIndexes = share.section(OFFSET_INDEXES_WEIGHT);
    lister = new Lister(store, layout, maxListedBytes);
    footers = new Footers(store, layout, keys, loop, share.section(MANIFESTS_WEIGHT), bytes / 2);
    listings =
        new Listings(
            lister, loop, share.section(LISTINGS_WEIGHT), bytes / 8, options.refreshInterval());
    histories =
        new Histories(loop, lister, footers, share.section(HISTORIES_WEIGHT), options, onChange);
    lookahead = new Lookahead(footers, listings, histories);
  }

  /** Finds the partitions whose topic begins with {@code namePrefix}. The answer is not cached. */
  public CompletableFuture<Logs> logs(String namePrefix) {
    return lister.logs(namePrefix, false);
  }

  /**
   * Does the same, but finds only some partitions of each topic, with a request or two for each.
   */
  public CompletableFuture<Logs> topics(String namePrefix) {
    return lister.logs(namePrefix, true);
  }

  /** Returns about how many segments all histories together can have without pushing one out. */
  public long segmentsThatFit() {
    return maxListedBytes / Lister.HEAP_BYTES_PER_SEGMENT;
  }

  public CompletableFuture<Manifest> manifest(SegmentKey segment) {
    return footers.manifest(segment);
  }

  /** As {@link #manifest}, but one that does not give the segment's offsets is unsupported. */
  public CompletableFuture<Manifest> described(SegmentKey segment) {
    return footers.described(segment);
  }

  /**
   * What a broker needs first of a segment.
   *
   * @param indexes the whole indexes object, unchecked, if it is being read beside the manifest
   */
  public record Entrance(
      CompletableFuture<Manifest> manifest, @Nullable CompletableFuture<byte[]> indexes) {}

  /** Loads a manifest. With {@code allIndexes}, the caller expects that they will all be read. */
  public Entrance enter(SegmentKey segment, boolean allIndexes) {
    return footers.enter(segment, allIndexes);
  }

  /** Reads all of a segment's indexes onto the heap, for a command. The answer is not cached. */
  public CompletableFuture<Footer> footer(SegmentKey segment) {
    return described(segment).thenCompose(footers::footer);
  }

  public @Nullable OffsetIndex offsetIndex(SegmentKey segment) {
    return offsetIndexes.get(segment);
  }

  /**
   * Reads and keeps an offset index that is not empty, for a caller that holds pages and so must
   * not wait for more.
   */
  public CompletableFuture<OffsetIndex> loadOffsetIndex(Manifest manifest) {
    return footers
        .offsetIndex(manifest)
        .thenApply(
            index -> {
              keep(manifest.key(), index);
              return index;
            });
  }

  /**
   * Reads the first bytes of a batch in a segment that is stored as it is, with a GET of its own.
   */
  public CompletableFuture<byte[]> batchHead(SegmentKey segment, long position) {
    return footers.batchHead(segment, position);
  }

  /** Keeps a segment's thinned offset index for as long as there is room. */
  public void keep(SegmentKey segment, OffsetIndex index) {
    offsetIndexes.put(segment, index, index.heapBytes());
  }

  /**
   * Guesses the segments that follow one, and loads their manifests. Loads that have not begun when
   * {@code wanted} turns false are dropped.
   */
  public CompletableFuture<Guesses> lookahead(Manifest after, Reach reach, BooleanSupplier wanted) {
    return lookahead.after(after, reach, wanted);
  }

  public CompletableFuture<History> history(PartitionId partition, Freshness freshness) {
    return histories.history(partition, freshness);
  }

  /** Takes the plugin's hint that it uploaded or deleted a segment. */
  public void notice(SegmentKey segment) {
    forget(segment, Catalog::notice);
  }

  /** Says that the store denies having an object of this segment, whatever a listing claims. */
  public void reportMissing(SegmentKey segment) {
    forget(segment, Catalog::reportMissing);
  }

  private void forget(SegmentKey segment, BiConsumer<Catalog, SegmentKey> tell) {
    footers.forget(segment);
    offsetIndexes.remove(segment);
    listings.notice(segment);
    Catalog catalog = histories.find(segment.partition());
    if (catalog != null) {
      tell.accept(catalog, segment);
    }
  }

  /** Estimates the heap that it takes. */
  public long heapBytes() {
    return share.usedBytes();
  }
}
