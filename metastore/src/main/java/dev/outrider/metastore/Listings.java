package dev.outrider.metastore;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.store.StoreException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Short listings that begin at a segment that a broker is reading. They serve only to guess what it
 * will read next, so their cost does not depend on how long the partition is.
 */
final class Listings {
  private static final Logger LOG = LoggerFactory.getLogger(Listings.class);

  /** Readers at so many places of one partition each keep a listing of their own. */
  private static final int MAX_PER_PARTITION = 8;

  /**
   * Only an unclean election changes the middle of a partition, and costs a wrong guess until then.
   */
  private static final Duration LIFETIME = Duration.ofMinutes(10);

  /** Rights are seldom granted while a broker runs, and each refused request is paid for. */
  private static final Duration REFUSED_FOR = Duration.ofMinutes(1);

  /**
   * The segments from a start offset on: all of them if it {@code reachesEnd}, or else the first.
   */
  record Listing(long fromOffset, List<Listed> segments, boolean reachesEnd, long nanos) {}

  private record Start(PartitionId partition, long offset) {}

  private final Lister lister;
  private final EventLoop loop;
  private final HeapShare.Section<PartitionId, List<Listing>> cached;
  private final long roomBytes;
  private final Duration refreshInterval;
  private final Map<Start, CompletableFuture<List<Listed>>> loads = new HashMap<>();
  private @Nullable Long refusedNanos;

  /** Listings are cut so that those of all partitions together take about {@code roomBytes}. */
  Listings(
      Lister lister,
      EventLoop loop,
      HeapShare.Section<PartitionId, List<Listing>> cached,
      long roomBytes,
      Duration refreshInterval) {
    this.lister = lister;
    this.loop = loop;
    this.cached = cached;
    this.roomBytes = roomBytes;
    this.refreshInterval = refreshInterval;
  }

  /**
   * Returns segments around the one being read, and {@code count} after it if the partition has
   * them. {@code suffices} says whether fewer will do.
   */
  CompletableFuture<List<Listed>> after(
      SegmentKey read, int count, Predicate<List<Listed>> suffices) {
    for (Listing listing : of(read.partition())) {
      boolean isEnough = suffices.test(listing.segments());
      if (listing.fromOffset() <= read.startOffset()
          && (isEnough || listing.reachesEnd() || listing.fromOffset() == read.startOffset())
          && loop.nanoTime() - listing.nanos()
              < (isEnough ? LIFETIME : refreshInterval).toNanos()) {
        return completedFuture(listing.segments());
      }
    }
    if (refusedNanos != null && loop.nanoTime() - refusedNanos < REFUSED_FOR.toNanos()) {
      return completedFuture(List.of());
    }
    Start start = new Start(read.partition(), read.startOffset());
    CompletableFuture<List<Listed>> load = loads.get(start);
    return load == null ? load(start, count) : load;
  }

  private CompletableFuture<List<Listed>> load(Start start, int count) {
    CompletableFuture<List<Listed>> load = new CompletableFuture<>();
    loads.put(start, load);
    // Twice what is needed now, so that the listing lasts while the reader moves through it.
    int least = 2 * count + 1;
    Futures.then(
        lister.from(start.partition(), start.offset(), least),
        page -> {
          long share =
              roomBytes / Lister.HEAP_BYTES_PER_SEGMENT / (cached.size() + loads.size() + 1);
          List<Listed> kept = page.segments().stream().limit(Math.max(least, share)).toList();
          if (loads.remove(start, load)) {
            keep(
                start.partition(),
                new Listing(
                    start.offset(),
                    kept,
                    page.reachesEnd() && kept.size() == page.segments().size(),
                    loop.nanoTime()));
          }
          load.complete(kept);
        },
        failure -> {
          loads.remove(start, load);
          if (failure instanceof StoreException e && e.kind() == StoreException.Kind.REFUSED) {
            refused(e);
          }
          load.completeExceptionally(failure);
        });
    return load;
  }

  private void refused(StoreException failure) {
    if (refusedNanos == null) {
      LOG.warn(
          "Reading ahead only within each segment, because the bucket cannot be listed. With the right s3:ListBucket, the next segment would be ready before a consumer reaches it. {}",
          failure.getMessage());
    }
    refusedNanos = loop.nanoTime();
  }

  /** Drops the listings that the upload or deletion of a segment has outdated. */
  void notice(SegmentKey segment) {
    loads
        .keySet()
        .removeIf(
            start ->
                start.partition().equals(segment.partition())
                    && start.offset() <= segment.startOffset());
    store(
        segment.partition(),
        of(segment.partition()).stream()
            .filter(listing -> !spans(listing, segment.startOffset()))
            .toList());
  }

  private static boolean spans(Listing listing, long offset) {
    return listing.fromOffset() <= offset
        && (listing.reachesEnd()
            || listing.segments().stream().anyMatch(listed -> listed.startOffset() >= offset));
  }

  /** A new listing replaces those that it begins within, which their reader has left behind. */
  private void keep(PartitionId partition, Listing fresh) {
    Stream<Listing> others = of(partition).stream().filter(old -> !spans(old, fresh.fromOffset()));
    store(partition, Stream.concat(Stream.of(fresh), others).limit(MAX_PER_PARTITION).toList());
  }

  private void store(PartitionId partition, List<Listing> listings) {
    if (listings.isEmpty()) {
      cached.remove(partition);
    } else {
      long segments = listings.stream().mapToLong(listing -> 1L + listing.segments().size()).sum();
      cached.put(partition, listings, segments * Lister.HEAP_BYTES_PER_SEGMENT);
    }
  }

  private List<Listing> of(PartitionId partition) {
    return requireNonNullElse(cached.get(partition), List.of());
  }
}
