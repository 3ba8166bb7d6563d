package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.download.RetryingStore;
import dev.outrider.download.Slots;
import dev.outrider.download.StoreException;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Footer;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Loads manifests and indexes, once for all who ask, and keeps them in the heap share. */
final class Footers {
  static final int MAX_GETS = 64;
  private static final int TYPICAL_MANIFEST_BYTES = 1024;

  /** Larger manifests are rare, and are read one at a time, since their size is not known ahead. */
  private static final int SMALL_MANIFEST_BYTES = 128 << 10;

  private record Key(SegmentKey segment, ObjectKind kind) {}

  private record Load(Slots.Ticket ticket, CompletableFuture<?> result) {}

  private final RetryingStore store;
  private final BucketLayout layout;
  private final EventLoop loop;
  private final HeapShare share;
  private final KeyRing keys;
  private final Slots largeManifests = new Slots(1);

  /** Weighs GETs by their bytes, so that both their number and their heap are bounded. */
  private final Slots slots;

  Footers(RetryingStore store, BucketLayout layout, KeyRing keys, EventLoop loop, HeapShare share) {
    this.keys = keys;
    this.store = store;
    this.layout = layout;
    this.loop = loop;
    this.share = share;
    this.slots = new Slots(maxFooterBytes());
  }

  long maxFooterBytes() {
    return share.capacityBytes() / 2;
  }

  CompletableFuture<Manifest> manifest(SegmentKey segment, Priority priority) {
    String objectKey = layout.key(segment, ObjectKind.MANIFEST);
    Function<byte[], Manifest> parse = json -> Manifest.parse(segment, json, keys);
    return load(
        new Key(segment, ObjectKind.MANIFEST),
        priority,
        TYPICAL_MANIFEST_BYTES,
        () ->
            readTwiceIfDamaged(objectKey, SMALL_MANIFEST_BYTES, parse)
                .exceptionallyCompose(
                    failure ->
                        Futures.cause(failure) instanceof StoreException e
                                && e.kind() == StoreException.Kind.WRONG_SIZE
                            ? largeManifests.inTurn(
                                () -> readTwiceIfDamaged(objectKey, Manifest.MAX_BYTES, parse))
                            : failedFuture(failure)),
        Manifest::heapBytes);
  }

  CompletableFuture<Footer> footer(Manifest manifest, Priority priority) {
    long bytes = manifest.indexesBytes();
    if (bytes == 0) {
      return completedFuture(new Footer(manifest, new byte[0]));
    }
    if (bytes > maxFooterBytes()) {
      return failedFuture(
          new TooLargeException("the indexes of " + manifest.key(), bytes, maxFooterBytes()));
    }
    return load(
        new Key(manifest.key(), ObjectKind.INDEXES),
        priority,
        bytes,
        () ->
            readTwiceIfDamaged(
                layout.key(manifest.key(), ObjectKind.INDEXES),
                (int) bytes,
                indexes -> new Footer(manifest, indexes)),
        Footer::heapBytes);
  }

  void forget(SegmentKey segment) {
    share.remove(new Key(segment, ObjectKind.MANIFEST));
    share.remove(new Key(segment, ObjectKind.INDEXES));
  }

  private <T> CompletableFuture<T> load(
      Key key,
      Priority priority,
      long expectedBytes,
      Supplier<CompletableFuture<T>> read,
      ToLongFunction<T> heapBytes) {
    Load known = share.get(key, Load.class);
    if (known != null && !known.result().isCompletedExceptionally()) {
      if (priority == Priority.DEMAND) {
        known.ticket().promote();
      }
      @SuppressWarnings("unchecked") // The key's kind fixes the type.
      CompletableFuture<T> shared = (CompletableFuture<T>) known.result();
      return shared;
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    Load load =
        new Load(slots.ticket(Math.max(expectedBytes, maxFooterBytes() / MAX_GETS)), result);
    share.put(key, load, expectedBytes + TYPICAL_MANIFEST_BYTES);
    Runnable start =
        () ->
            Futures.then(
                read.get(),
                value -> {
                  load.ticket().close();
                  share.resize(key, load, heapBytes.applyAsLong(value));
                  result.complete(value);
                },
                failure -> {
                  load.ticket().close();
                  result.completeExceptionally(failure);
                });
    load.ticket().enter(priority, start);
    return result;
  }

  private <T> CompletableFuture<T> readTwiceIfDamaged(
      String objectKey, int maxBytes, Function<byte[], T> parse) {
    Supplier<CompletableFuture<T>> read =
        () ->
            store
                .readAll(objectKey, maxBytes)
                .thenCompose(bytes -> loop.offload(() -> parse.apply(bytes)));
    return read.get()
        .exceptionallyCompose(
            failure ->
                Futures.cause(failure) instanceof CorruptException
                    ? read.get()
                    : failedFuture(failure))
        .exceptionallyCompose(
            failure ->
                failedFuture(
                    Futures.cause(failure) instanceof CorruptException e
                        ? e.in(objectKey)
                        : failure));
  }
}
