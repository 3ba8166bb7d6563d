package dev.outrider.port;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.outrider.buffers.Cursor;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.zip.CRC32C;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;

/**
 * What a {@code read_committed} client must be told, from the indexes that a broker would use. A
 * segment's transaction index has the aborts whose markers lie in it, and its producer snapshot has
 * the transactions that are still open at its end.
 */
final class Transactions {
  private static final long CACHE_BYTES = 12 << 20;
  private static final int ENTRY_OVERHEAD_BYTES = 256;

  /** A snapshot that is damaged says nothing, and the segments after it must decide. */
  private static final long NOT_KNOWN = -1;

  private static final long NONE_OPEN = Long.MAX_VALUE;

  private static final int SNAPSHOT_HEADER_BYTES = 10;
  private static final int SNAPSHOT_CHECKED_FROM = 6;
  private static final int SNAPSHOT_ENTRY_BYTES = 46;

  private final ReadEngine engine;
  private final Cache<SegmentKey, Aborts> aborts =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(CACHE_BYTES)
          .weigher((SegmentKey key, Aborts kept) -> ENTRY_OVERHEAD_BYTES + kept.heapBytes())
          .build();
  private final Cache<SegmentKey, Long> oldestOpen =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(CACHE_BYTES / 2 / ENTRY_OVERHEAD_BYTES)
          .build();

  Transactions(ReadEngine engine) {
    this.engine = engine;
  }

  CompletableFuture<Bounds> bounds(History history, boolean readCommitted) {
    Bounds bounds = Bounds.of(history);
    if (!readCommitted) {
      return completedFuture(bounds);
    }
    List<Location.Held> timeline = history.timeline();
    return (timeline.isEmpty()
            ? completedFuture(NONE_OPEN)
            : oldestOpenAfter(timeline.get(timeline.size() - 1)))
        .thenApply(
            open ->
                // Without a snapshot, aborted() still lets no undecided transaction through.
                bounds.stableBefore(open == NOT_KNOWN ? NONE_OPEN : open));
  }

  /**
   * Returns the aborted transactions that have records among the offsets {@code from} up to {@code
   * to}. It fails unless the bucket shows how each transaction that began before {@code to} ended.
   */
  CompletableFuture<List<AbortedTransaction>> aborted(History history, long from, long to) {
    return collect(history, from, to, new ArrayList<>());
  }

  private CompletableFuture<List<AbortedTransaction>> collect(
      History history, long from, long to, List<AbortedTransaction> found) {
    // A loop for as long as the cache answers, since a transaction may span any number of segments.
    for (long at = from; ; ) {
      if (!(history.locate(at) instanceof Location.Held held)) {
        return failedFuture(
            new Faults.Stop(
                "missing_extent",
                "a transaction that is open before offset "
                    + to
                    + " may end at "
                    + at
                    + " or later, where the bucket has no readable segment or snapshot"));
      }
      long first = at;
      long next = held.lastOffset() + 1;
      CompletableFuture<Boolean> isSettled =
          abortsOf(held.segment().key(), first, to)
              .thenCompose(
                  index ->
                      index.collect(first, held.lastOffset(), to, found)
                          ? completedFuture(true)
                          : oldestOpenAfter(held).thenApply(open -> next >= to && open >= to));
      if (!isSettled.isDone() || isSettled.isCompletedExceptionally() || isSettled.join()) {
        return isSettled.thenCompose(
            settled -> settled ? completedFuture(found) : collect(history, next, to, found));
      }
      at = next;
    }
  }

  private CompletableFuture<Aborts> abortsOf(SegmentKey segment, long from, long to) {
    Aborts known = aborts.getIfPresent(segment);
    if (known != null && known.covers(from, to)) {
      return completedFuture(known);
    }
    return load(segment, IndexKind.TRANSACTION, file -> Aborts.parse(segment, file, from, to))
        .thenApply(
            parsed -> {
              aborts.put(segment, parsed);
              return parsed;
            });
  }

  /** Returns the first offset of the oldest transaction that is open after a stretch of offsets. */
  private CompletableFuture<Long> oldestOpenAfter(Location.Held held) {
    SegmentKey segment = held.segment().key();
    // The snapshot of a segment whose end a newer leader has replaced is of another history.
    Long known =
        held.lastOffset() < held.segment().endOffset()
            ? Long.valueOf(NOT_KNOWN)
            : oldestOpen.getIfPresent(segment);
    if (known != null) {
      return completedFuture(known);
    }
    return load(segment, IndexKind.PRODUCER_SNAPSHOT, Transactions::oldestOpenIn)
        .thenApply(
            open -> {
              oldestOpen.put(segment, open);
              return open;
            });
  }

  private static long oldestOpenIn(Cursor file) {
    int entryBytes = file.remaining() - SNAPSHOT_HEADER_BYTES;
    if (entryBytes < 0 || entryBytes % SNAPSHOT_ENTRY_BYTES != 0 || file.readInt() >>> 16 != 1) {
      return NOT_KNOWN;
    }
    int expected = file.seek(Short.BYTES).readInt();
    CRC32C crc = new CRC32C();
    file.seek(SNAPSHOT_CHECKED_FROM).forNext(file.length(), crc::update);
    if ((int) crc.getValue() != expected) {
      return NOT_KNOWN;
    }
    long oldest = NONE_OPEN;
    for (int end = SNAPSHOT_HEADER_BYTES + SNAPSHOT_ENTRY_BYTES;
        end <= file.length();
        end += SNAPSHOT_ENTRY_BYTES) {
      // An entry ends with the first offset of its producer's open transaction, or with -1.
      long first = file.seek(end - Long.BYTES).readLong();
      oldest = first < 0 ? oldest : Math.min(oldest, first);
    }
    return oldest;
  }

  private <T> CompletableFuture<T> load(
      SegmentKey segment, IndexKind kind, Function<Cursor, T> parse) {
    return engine
        .index(segment, kind, null)
        .thenApply(
            index -> {
              try (Lease file = index.orElseGet(() -> Lease.join(List.of()))) {
                return parse.apply(new Cursor(file.views()));
              }
            });
  }
}
