package dev.outrider.engine.pages;

import static java.util.Objects.requireNonNull;

import dev.outrider.buffers.Cursor;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.IndexFiles;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A range of a segment's indexes object in pages: one large index, or all of them if they are
 * small.
 */
final class IndexPart {
  final Manifest manifest;
  final ByteRange range;

  /** Never completes once {@link #tryFree} has succeeded. */
  final CompletableFuture<IndexFiles> loaded = new CompletableFuture<>();

  /** How many readers wait for it, and how many streams and walks expect that one will. */
  int readers;

  int expectations;
  long usedNanos;

  private final Load.Source source;
  private final Supplier<@Nullable CompletableFuture<byte[]>> offered;
  private MemoryBroker.@Nullable Waiter waiter;
  private @Nullable Lease bytes;
  private @Nullable Load<IndexFiles> load;
  private Priority priority = Priority.PREFETCH;

  /** The whole indexes object, while this waits for that in place of a download of its own. */
  private @Nullable CompletableFuture<byte[]> early;

  /** Whether a worker is reading pages that were filled from {@link #early}. */
  private boolean opening;

  IndexPart(
      Manifest manifest,
      ByteRange range,
      Load.Source source,
      Supplier<@Nullable CompletableFuture<byte[]>> offered) {
    this.offered = offered;
    this.manifest = manifest;
    this.range = range;
    this.source = source;
  }

  /** Has it loaded for a blocked reader. */
  void demand(MemoryBroker memory) {
    priority = Priority.DEMAND;
    if (load != null) {
      load.promote();
    } else if (waiter == null && bytes == null) {
      waiter =
          memory.reserveForDemand(
              range.length(),
              reservation -> {
                try (reservation) {
                  start(reservation);
                } catch (OutOfMemoryError e) {
                  loaded.completeExceptionally(e);
                }
              });
    }
  }

  void start(Reservation reservation) {
    waiter = null;
    Lease into = reservation.allocate(range.length());
    bytes = into;
    early = offered.get();
    if (early == null) {
      download(into, true);
    } else {
      Futures.then(early, object -> copy(object, into), failure -> copy(null, into));
    }
  }

  private void copy(byte @Nullable [] object, Lease into) {
    if (early == null) {
      return;
    }
    early = null;
    if (object == null || object.length != manifest.indexesBytes()) {
      download(into, true);
      return;
    }
    new Cursor(into.views()).put(ByteBuffer.wrap(object, (int) range.from(), range.length()));
    opening = true;
    finish(open(into.views()).whenComplete((files, failure) -> opening = false), into, true);
  }

  private void download(Lease into, boolean isFirst) {
    if (!isFirst) {
      source.doubt(manifest);
    }
    List<ByteBuffer> views = into.views();
    load =
        new Load<>(
            source, manifest, ObjectKind.INDEXES, range.from(), into, priority, () -> open(views));
    finish(load.result, into, isFirst);
  }

  private CompletableFuture<IndexFiles> open(List<ByteBuffer> views) {
    return source.loop().offload(() -> IndexFiles.open(manifest, range, views));
  }

  private void finish(CompletableFuture<IndexFiles> opened, Lease into, boolean isFirst) {
    Futures.then(
        opened,
        files -> {
          // A broker would keep a damaged download on its disk, so it is tried again. Damage in
          // both is in what the broker tiered.
          if (isFirst && files.damage() != null) {
            download(into, false);
          } else {
            loaded.complete(files);
          }
        },
        failure -> {
          if (isFirst && failure instanceof CorruptException) {
            download(into, false);
          } else {
            loaded.completeExceptionally(failure);
          }
        });
  }

  Lease slice(ByteRange within) {
    return requireNonNull(bytes).slice((int) within.from(), (int) within.to());
  }

  boolean isInLine() {
    return waiter != null;
  }

  long heldBytes() {
    return bytes == null ? 0 : bytes.length();
  }

  /** Gives its memory back, unless a reader has started its download or another thread is at it. */
  boolean tryFree(boolean evenDemand) {
    if (opening || (load != null && !load.tryCancel(evenDemand))) {
      return false;
    }
    early = null;
    if (waiter != null) {
      waiter.cancel();
    }
    if (bytes != null) {
      bytes.close();
    }
    return true;
  }
}
