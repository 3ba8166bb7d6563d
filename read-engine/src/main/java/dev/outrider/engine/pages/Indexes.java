package dev.outrider.engine.pages;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.format.ByteRange;
import dev.outrider.format.IndexFiles;
import dev.outrider.format.IndexKind;
import dev.outrider.format.Manifest;
import dev.outrider.format.OffsetIndex;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Reservation;
import dev.outrider.metastore.Metastore;
import dev.outrider.metastore.TooLargeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes indexes through the pages. A broker keeps them on its own disk, so a large one goes as
 * soon as it has been read, and only the thinned offset index stays, with the metastore. What is
 * loaded before a reader asks shares one allowance.
 */
public final class Indexes {
  /** Up to here, one GET for all five indexes costs less than one for each that is asked for. */
  private static final int MAX_WHOLE_BYTES = 256 << 10;

  /**
   * Indexes that nobody waits for may take this part of the pages, which by default holds a few of
   * Kafka's largest.
   */
  private static final int ALLOWANCE_DIVISOR = 5;

  /** Time for the broker to ask for a segment's other indexes, or to retry after a timeout. */
  private static final Duration SPARE_FOR = Duration.ofSeconds(10);

  /** What a broker asks for on entering a segment. */
  private static final List<IndexKind> EXPECTED =
      List.of(IndexKind.OFFSET, IndexKind.TIMESTAMP, IndexKind.TRANSACTION);

  private record Key(SegmentKey segment, ByteRange range) {}

  private final MemoryBroker memory;
  private final Overdraft overdraft;
  private final Load.Source source;
  private final Metastore metastore;
  private final Map<Key, IndexPart> parts = new LinkedHashMap<>();
  private final Map<SegmentKey, CompletableFuture<byte[]>> early = new HashMap<>();

  Indexes(MemoryBroker memory, Overdraft overdraft, Load.Source source, Metastore metastore) {
    this.memory = memory;
    this.overdraft = overdraft;
    this.source = source;
    this.metastore = metastore;
  }

  /** Waits for an index that is not empty. Take the lease before the wait is cancelled. */
  public Wait<Supplier<Lease>> file(Manifest manifest, IndexKind kind) {
    return use(
        manifest,
        kind,
        (part, files) -> () -> part.slice(requireNonNull(files.ranges().get(kind))));
  }

  /** Has the parts of a segment filled from its whole indexes object, if that is on its way. */
  public void offer(SegmentKey segment, Metastore.Entrance entrance) {
    CompletableFuture<byte[]> object = entrance.indexes();
    if (object != null && early.putIfAbsent(segment, object) == null) {
      // The object waits on the heap for only two turns of the loop after its manifest, which is
      // long enough to be granted pages.
      Runnable drop =
          () ->
              source
                  .loop()
                  .execute(() -> source.loop().execute(() -> early.remove(segment, object)));
      Futures.then(
          CompletableFuture.allOf(object, entrance.manifest()),
          both -> drop.run(),
          failure -> drop.run());
    }
  }

  /** Waits for the thinned form of an offset index that is not empty. */
  public Wait<OffsetIndex> offsetIndex(Manifest manifest) {
    OffsetIndex known = metastore.offsetIndex(manifest.key());
    return known != null
        ? Wait.on(completedFuture(known))
        : use(manifest, IndexKind.OFFSET, (part, files) -> requireNonNull(files.offsetIndex()));
  }

  private <V> Wait<V> use(
      Manifest manifest, IndexKind kind, BiFunction<IndexPart, IndexFiles, V> pick) {
    ByteRange range = partOf(manifest, kind);
    if (range.length() > memory.capacityBytes()) {
      String what = "the " + kind.routeName() + " index of " + manifest.key();
      TooLargeException tooLarge =
          new TooLargeException(what, memory.cost(range.length()), memory.capacityBytes());
      if (!overdraft.take(tooLarge)) {
        return Wait.on(failedFuture(tooLarge));
      }
    }
    IndexPart known = parts.get(new Key(manifest.key(), range));
    IndexPart part = known == null ? add(manifest, range) : known;
    part.readers++;
    part.demand(memory);
    CompletableFuture<V> result = part.loaded.thenApply(files -> pick.apply(part, files));
    return new Wait<>() {
      private boolean left;

      @Override
      public CompletableFuture<V> result() {
        return result;
      }

      @Override
      public Cause cause() {
        return part.isInLine() ? Cause.MEMORY : Cause.STORE;
      }

      @Override
      public void cancel() {
        if (!left) {
          left = true;
          part.readers--;
          // The whole object may be asked for again, for another index in it.
          boolean hasServed = part.loaded.isDone() && !isSmall(manifest);
          settle(part, part.isInLine() || hasServed);
        }
      }
    };
  }

  /**
   * Loads what a broker will ask for on entering a segment. Returns null if there is no room now.
   */
  public @Nullable Cancellable expect(Manifest manifest) {
    List<ByteRange> ranges =
        EXPECTED.stream()
            .filter(kind -> manifest.indexBytes(kind) > 0)
            .map(kind -> partOf(manifest, kind))
            .distinct()
            .toList();
    long cost = ranges.stream().mapToLong(range -> memory.cost(range.length())).sum();
    BooleanSupplier fits =
        () -> allowanceUsedBytes() + cost <= memory.capacityBytes() / ALLOWANCE_DIVISOR;
    reclaim(false, fits);
    if (!fits.getAsBoolean() || !source.downloader().hasRoomForPrefetch()) {
      return null;
    }
    List<IndexPart> expected = new ArrayList<>();
    try (Reservation reservation = memory.tryReserveForPrefetch(cost)) {
      if (reservation == null) {
        return null;
      }
      for (ByteRange range : ranges) {
        IndexPart part = parts.get(new Key(manifest.key(), range));
        if (part == null) {
          part = add(manifest, range);
          part.start(reservation);
        }
        part.expectations++;
        expected.add(part);
      }
    }
    return () -> {
      expected.forEach(part -> settle(part, --part.expectations == 0));
      expected.clear();
    };
  }

  private boolean isSmall(Manifest manifest) {
    return manifest.indexesBytes()
        <= Math.min(MAX_WHOLE_BYTES, memory.capacityBytes() / ALLOWANCE_DIVISOR);
  }

  private ByteRange partOf(Manifest manifest, IndexKind kind) {
    return isSmall(manifest)
        ? new ByteRange(0, manifest.indexesBytes())
        : requireNonNull(manifest.indexes().get(kind));
  }

  private IndexPart add(Manifest manifest, ByteRange range) {
    IndexPart part = new IndexPart(manifest, range, source, () -> early.get(manifest.key()));
    parts.put(keyOf(part), part);
    Futures.then(
        part.loaded,
        files -> {
          if (files.offsetIndex() != null) {
            metastore.keep(manifest.key(), files.offsetIndex());
          }
          settle(part, false);
        },
        failure -> settle(part, true));
    return part;
  }

  /**
   * Frees a part that no reader waits for, if it is {@code done} with or can no longer be found.
   */
  private void settle(IndexPart part, boolean done) {
    part.usedNanos = source.loop().nanoTime();
    if (part.loaded.isCompletedExceptionally()) {
      parts.remove(keyOf(part), part);
    }
    if (part.readers == 0 && (done || !isListed(part)) && part.tryFree(!isListed(part))) {
      parts.remove(keyOf(part), part);
    }
    memory.reconsider();
  }

  /** Frees parts that no reader waits for, the oldest first, and {@code evenExpected} ones. */
  void reclaim(boolean evenExpected, BooleanSupplier enough) {
    for (Iterator<IndexPart> all = parts.values().iterator(); all.hasNext(); ) {
      IndexPart part = all.next();
      if (part.readers == 0 && (evenExpected || part.expectations == 0)) {
        if (enough.getAsBoolean()) {
          return;
        }
        if (part.tryFree(false)) {
          all.remove();
        }
      }
    }
  }

  void expire() {
    long now = source.loop().nanoTime();
    parts
        .values()
        .removeIf(
            part ->
                part.readers + part.expectations == 0
                    && now - part.usedNanos > SPARE_FOR.toNanos()
                    && part.tryFree(false));
  }

  /** Lets no later reader have what has been loaded of a segment. */
  public void forget(SegmentKey segment) {
    early.remove(segment);
    unlist(part -> part.manifest.key().equals(segment));
  }

  void close() {
    unlist(part -> true);
  }

  private void unlist(Predicate<IndexPart> filter) {
    for (IndexPart part : parts.values().stream().filter(filter).toList()) {
      parts.remove(keyOf(part));
      settle(part, true);
    }
  }

  long heldBytes() {
    return parts.values().stream().mapToLong(IndexPart::heldBytes).sum();
  }

  private long allowanceUsedBytes() {
    return parts.values().stream()
        .filter(part -> part.readers == 0)
        .mapToLong(part -> memory.cost(part.heldBytes()))
        .sum();
  }

  private boolean isListed(IndexPart part) {
    return part.equals(parts.get(keyOf(part)));
  }

  private static Key keyOf(IndexPart part) {
    return new Key(part.manifest.key(), part.range);
  }
}
