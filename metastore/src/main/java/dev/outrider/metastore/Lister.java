package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.download.RetryingStore;
import dev.outrider.download.Slots;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lists the segments of a partition, page by page. */
final class Lister {
  /** What a segment costs in a listing and a history together, by the sizes of its objects. */
  static final int HEAP_BYTES_PER_SEGMENT = 288;

  /** A back end takes a few MiB of heap to parse a page. */
  private static final int MAX_REQUESTS = 16;

  /** The heap that one refresh has taken for newly listed segments. Closing it gives that back. */
  final class Allowance implements AutoCloseable {
    private long bytes;

    /**
     * Refuses at once rather than wait while holding some, so the last one left always finishes.
     */
    private void take(long moreBytes) {
      bytes += moreBytes;
      takenBytes += moreBytes;
      if (takenBytes > maxHeapBytes && takenBytes > bytes) {
        throw new OverloadedException(
            "the listings under way fill their share of prefetch.memory.budget");
      }
    }

    @Override
    public void close() {
      takenBytes -= bytes;
      bytes = 0;
    }
  }

  private final Slots slots = new Slots(MAX_REQUESTS);
  private final RetryingStore store;
  private final BucketLayout layout;
  private final long maxHeapBytes;
  private long takenBytes;

  Lister(RetryingStore store, BucketLayout layout, long maxHeapBytes) {
    this.store = store;
    this.layout = layout;
    this.maxHeapBytes = maxHeapBytes;
  }

  Allowance allowance() {
    return new Allowance();
  }

  /**
   * Returns {@code known} with the segments that start within {@code ranges}, and the rest of those
   * pages, listed anew.
   */
  CompletableFuture<List<Listed>> relist(
      PartitionId partition, List<Listed> known, List<OffsetRange> ranges, Allowance allowance) {
    CompletableFuture<List<Listed>> listing = completedFuture(known);
    for (OffsetRange starts : ranges) {
      listing = listing.thenCompose(before -> relist(partition, before, starts, allowance));
    }
    return listing;
  }

  private CompletableFuture<List<Listed>> relist(
      PartitionId partition, List<Listed> known, OffsetRange starts, Allowance allowance) {
    int before = Sorted.countWhile(known.size(), i -> known.get(i).startOffset() < starts.first());
    List<Listed> listed = new ArrayList<>(known.subList(0, before));
    return page(partition, starts, paging(partition, starts.first()), listed, allowance)
        .thenApply(
            seenThrough -> {
              listed.addAll(
                  known.subList(
                      Sorted.countWhile(
                          known.size(), i -> known.get(i).startOffset() <= seenThrough),
                      known.size()));
              checkSize(partition, listed);
              return List.copyOf(listed);
            });
  }

  /**
   * Adds to {@code listed}, and completes with the start offset up to which nothing else exists.
   */
  private CompletableFuture<Long> page(
      PartitionId partition,
      OffsetRange starts,
      Paging paging,
      List<Listed> listed,
      Allowance allowance) {
    return paging
        .next()
        .thenCompose(
            page -> {
              int before = listed.size();
              addAll(listed, partition, starts.first(), page);
              checkSize(partition, listed);
              allowance.take((long) (listed.size() - before) * HEAP_BYTES_PER_SEGMENT);
              if (page.nextToken() == null) {
                return completedFuture(Long.MAX_VALUE);
              }
              long last = listed.isEmpty() ? 0 : listed.get(listed.size() - 1).startOffset();
              if (last <= starts.last()) {
                return page(partition, starts, paging, listed, allowance);
              }
              // The page may end among the objects of its last start offset.
              listed.removeIf(segment -> segment.startOffset() == last);
              return completedFuture(last - 1);
            });
  }

  /**
   * The first segments from a start offset on. The last may lack objects, unless it ends the
   * partition.
   */
  record Front(List<Listed> segments, boolean reachesEnd) {}

  /** Lists from a start offset on, until more than {@code count} segments are seen. */
  CompletableFuture<Front> from(PartitionId partition, long startOffset, int count) {
    return front(partition, startOffset, count, paging(partition, startOffset), new ArrayList<>());
  }

  private CompletableFuture<Front> front(
      PartitionId partition, long startOffset, int count, Paging paging, List<Listed> listed) {
    return paging
        .next()
        .thenCompose(
            page -> {
              addAll(listed, partition, startOffset, page);
              return page.nextToken() == null || listed.size() > count
                  ? completedFuture(new Front(listed, page.nextToken() == null))
                  : front(partition, startOffset, count, paging, listed);
            });
  }

  private void addAll(
      List<Listed> listed, PartitionId partition, long startOffset, ObjectStore.Page page) {
    for (ObjectStore.ListedObject object : page.objects()) {
      BucketLayout.SegmentObject parsed = layout.parse(object.key());
      if (parsed != null && parsed.segment().startOffset() >= startOffset) {
        add(listed, partition, parsed, object.sizeBytes());
      }
    }
  }

  private Paging paging(PartitionId partition, long startOffset) {
    String folder = layout.folder(partition);
    return new Paging(
        store, slots, folder, startOffset == 0 ? "" : folder + SegmentKey.padded(startOffset));
  }

  /**
   * Finds the partitions whose folders begin with {@code namePrefix}, skipping the rest of each
   * long one or, with {@code skipsTopics}, the rest of its topic.
   */
  CompletableFuture<Metastore.Logs> logs(String namePrefix, boolean skipsTopics) {
    return logs(
        new Paging(store, slots, layout.prefix() + namePrefix, ""),
        skipsTopics,
        new LinkedHashSet<>(),
        null);
  }

  private CompletableFuture<Metastore.Logs> logs(
      Paging paging, boolean skipsTopics, Set<PartitionId> found, @Nullable String otherPrefix) {
    return paging
        .next()
        .thenCompose(
            page -> {
              String other = otherPrefix;
              PartitionId last = null;
              for (ObjectStore.ListedObject object : page.objects()) {
                BucketLayout.SegmentObject parsed = layout.parse(object.key());
                last = parsed == null ? null : parsed.segment().partition();
                if (last != null) {
                  found.add(last);
                } else if (other == null) {
                  other = BucketLayout.prefixOf(object.key());
                }
              }
              if (page.nextToken() == null) {
                return completedFuture(new Metastore.Logs(List.copyOf(found), other));
              }
              if (last != null && skipsTopics) {
                // A colon sorts after every partition's number.
                paging.leapPast(layout.prefix() + last.topic() + "-" + last.topicId() + "/:");
              } else if (last != null) {
                // Segments' names begin with a digit, and a colon sorts after every digit.
                paging.skipPast(layout.folder(last) + ":");
              }
              return logs(paging, skipsTopics, found, other);
            });
  }

  private static void add(
      List<Listed> listed,
      PartitionId partition,
      BucketLayout.SegmentObject object,
      long sizeBytes) {
    // Rebuilt around the caller's PartitionId, so that a long partition holds one copy of its name.
    SegmentKey key =
        new SegmentKey(partition, object.segment().startOffset(), object.segment().segmentId());
    Listed next = Listed.of(key, object.kind(), sizeBytes);
    int last = listed.size() - 1;
    if (last >= 0 && listed.get(last).key().equals(key)) {
      listed.set(last, listed.get(last).with(next));
    } else if (last < 0 || listed.get(last).startOffset() <= key.startOffset()) {
      listed.add(next);
    } else {
      throw new StoreException(
          StoreException.Kind.REFUSED,
          "the store does not list the keys of " + partition + " in order");
    }
  }

  private void checkSize(PartitionId partition, List<Listed> listed) {
    long bytes = (long) listed.size() * HEAP_BYTES_PER_SEGMENT;
    if (bytes > maxHeapBytes) {
      throw new TooLargeException("the listing of " + partition, bytes, maxHeapBytes);
    }
  }
}
