package dev.outrider.metastore;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.download.RetryingStore;
import dev.outrider.download.Slots;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Footer;
import dev.outrider.format.IndexFiles;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.OffsetIndex;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import dev.outrider.store.StoreException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Loads manifests, once for all who ask, and caches them. Loads under way are in a table of their
 * own, so that eviction cannot start one twice. Indexes are read here only onto the heap, for a
 * survey, a command, a batch in doubt or a seek, and are not kept; those that a broker asks for
 * pass through the engine's pages.
 */
final class Footers {
  static final int MAX_GETS = 64;

  /** Larger manifests are rare, and are read one at a time, since their size is not known ahead. */
  private static final int SMALL_MANIFEST_BYTES = 128 << 10;

  private static final class Load {
    final Slots.Ticket ticket;
    final CompletableFuture<Manifest> result = new CompletableFuture<>();
    final List<BooleanSupplier> wanted = new ArrayList<>();
    @Nullable CompletableFuture<byte[]> indexes;

    Load(Slots.Ticket ticket) {
      this.ticket = ticket;
    }
  }

  private final RetryingStore store;
  private final BucketLayout layout;
  private final KeyRing keys;
  private final EventLoop loop;
  private final HeapShare.Section<SegmentKey, Manifest> manifests;
  private final Map<SegmentKey, Load> loads = new HashMap<>();
  private final Slots largeManifests = new Slots(1);
  private final long maxLoadingBytes;

  /** Weighs GETs by their bytes, so that both their number and their heap are bounded. */
  private final Slots slots;

  private final IndexGuesses guesses;

  Footers(
      RetryingStore store,
      BucketLayout layout,
      KeyRing keys,
      EventLoop loop,
      HeapShare.Section<SegmentKey, Manifest> manifests,
      long maxLoadingBytes) {
    this.store = store;
    this.layout = layout;
    this.keys = keys;
    this.loop = loop;
    this.manifests = manifests;
    this.maxLoadingBytes = maxLoadingBytes;
    this.slots = new Slots(maxLoadingBytes);
    this.guesses = new IndexGuesses(store, loop, slots, maxLoadingBytes / 2);
  }

  CompletableFuture<Manifest> manifest(SegmentKey segment) {
    return manifest(segment, Priority.DEMAND, () -> true);
  }

  /** Loads a manifest for a reader by offset, who has no broker to tell where the segment ends. */
  CompletableFuture<Manifest> described(SegmentKey segment) {
    return manifest(segment)
        .thenApply(
            manifest -> {
              if (!manifest.info().isKnown()) {
                throw new UnsupportedSegmentException(
                    segment
                        + " has an early manifest of Aiven's plugin, without remoteLogSegmentMetadata; a broker can read it, but it cannot be read by offset");
              }
              return manifest;
            });
  }

  /** Loads a manifest and, if that is news and {@code mayGuess}, the indexes object beside it. */
  Metastore.Entrance enter(SegmentKey segment, boolean mayGuess) {
    boolean isFirst = !loads.containsKey(segment);
    CompletableFuture<Manifest> manifest = manifest(segment);
    Load load = loads.get(segment);
    if (load != null && isFirst && mayGuess) {
      load.indexes = guesses.beside(manifest, layout.key(segment, ObjectKind.INDEXES));
    }
    return new Metastore.Entrance(manifest, load == null ? null : load.indexes);
  }

  /** Loads a manifest behind those that readers wait for, if it is still wanted at its turn. */
  CompletableFuture<Manifest> guess(SegmentKey segment, BooleanSupplier wanted) {
    return manifest(segment, Priority.PREFETCH, wanted);
  }

  private CompletableFuture<Manifest> manifest(
      SegmentKey segment, Priority priority, BooleanSupplier wanted) {
    Manifest cached = manifests.get(segment);
    if (cached != null) {
      return completedFuture(cached);
    }
    Load known = loads.get(segment);
    Load load = known == null ? new Load(slots.ticket(weight(0))) : known;
    load.wanted.add(wanted);
    if (known == null) {
      loads.put(segment, load);
      load.ticket.enter(priority, () -> start(segment, load));
    } else if (priority == Priority.DEMAND) {
      load.ticket.promote();
    }
    return load.result;
  }

  private void start(SegmentKey segment, Load load) {
    Futures.then(
        load.wanted.stream().anyMatch(BooleanSupplier::getAsBoolean)
            ? readManifest(segment)
            : failedFuture(new CancellationException("nobody waits for " + segment)),
        manifest -> {
          if (loads.remove(segment, load)) {
            manifests.put(segment, manifest, manifest.heapBytes());
          }
          load.ticket.close();
          load.result.complete(manifest);
        },
        failure -> {
          loads.remove(segment, load);
          load.ticket.close();
          load.result.completeExceptionally(failure);
        });
  }

  private CompletableFuture<Manifest> readManifest(SegmentKey segment) {
    String key = layout.key(segment, ObjectKind.MANIFEST);
    IntFunction<CompletableFuture<Manifest>> read =
        maxBytes ->
            readTwiceIfDamaged(
                key,
                () -> store.readAll(key, maxBytes),
                json -> Manifest.parse(segment, json, keys));
    return read.apply(SMALL_MANIFEST_BYTES)
        .exceptionallyCompose(
            failure ->
                Futures.cause(failure) instanceof StoreException e
                        && e.kind() == StoreException.Kind.WRONG_SIZE
                    ? largeManifests.inTurn(1, () -> read.apply(Manifest.MAX_BYTES))
                    : failedFuture(failure));
  }

  /** Reads the whole indexes object, which also shows that it has no other size than it should. */
  CompletableFuture<Footer> footer(Manifest manifest) {
    long bytes = manifest.indexesBytes();
    return readIndexes(
        manifest,
        bytes,
        key -> store.readAll(key, (int) bytes),
        object -> new Footer(manifest, object));
  }

  /** Reads the partition's leader epochs up to the end of a segment. */
  CompletableFuture<LeaderEpochs> leaderEpochs(Manifest manifest) {
    ByteRange range = requireNonNull(manifest.indexes().get(IndexKind.LEADER_EPOCH));
    return readIndexes(
        manifest,
        range.length(),
        key -> store.read(key, range.from(), range.length()),
        bytes -> {
          ByteBuffer part = ByteBuffer.wrap(bytes);
          return LeaderEpochs.parse(
              IndexFiles.open(manifest, range, List.of(part)).view(IndexKind.LEADER_EPOCH, part));
        });
  }

  /** Reads an offset index that is not empty. */
  CompletableFuture<OffsetIndex> offsetIndex(Manifest manifest) {
    ByteRange range = requireNonNull(manifest.indexes().get(IndexKind.OFFSET));
    return readIndexes(
        manifest,
        range.length(),
        key -> store.read(key, range.from(), range.length()),
        bytes ->
            requireNonNull(
                IndexFiles.open(manifest, range, List.of(ByteBuffer.wrap(bytes))).offsetIndex()));
  }

  CompletableFuture<byte[]> batchHead(SegmentKey segment, long position) {
    String key = layout.key(segment, ObjectKind.LOG);
    return slots.inTurn(weight(0), () -> store.read(key, position, BatchBytes.HEAD_BYTES));
  }

  private <T> CompletableFuture<T> readIndexes(
      Manifest manifest,
      long bytes,
      Function<String, CompletableFuture<byte[]>> read,
      Function<byte[], T> parse) {
    if (bytes > maxLoadingBytes) {
      return failedFuture(
          new TooLargeException("the indexes of " + manifest.key(), bytes, maxLoadingBytes));
    }
    String key = layout.key(manifest.key(), ObjectKind.INDEXES);
    return slots.inTurn(
        weight(bytes),
        () ->
            readTwiceIfDamaged(
                key, () -> bytes == 0 ? completedFuture(new byte[0]) : read.apply(key), parse));
  }

  private long weight(long bytes) {
    return Math.max(bytes, maxLoadingBytes / MAX_GETS);
  }

  /** Drops a manifest. A load of it that is under way answers its callers, and is not cached. */
  void forget(SegmentKey segment) {
    manifests.remove(segment);
    loads.remove(segment);
  }

  private <T> CompletableFuture<T> readTwiceIfDamaged(
      String key, Supplier<CompletableFuture<byte[]>> download, Function<byte[], T> parse) {
    Supplier<CompletableFuture<T>> read =
        () -> download.get().thenCompose(bytes -> loop.offload(() -> parse.apply(bytes)));
    return read.get()
        .exceptionallyCompose(
            failure ->
                Futures.cause(failure) instanceof CorruptException
                    ? read.get()
                    : failedFuture(failure))
        .exceptionallyCompose(
            failure ->
                failedFuture(
                    Futures.cause(failure) instanceof CorruptException e ? e.in(key) : failure));
  }
}
