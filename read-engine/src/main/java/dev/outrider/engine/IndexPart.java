package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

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
import org.jspecify.annotations.Nullable;

/**
 * A range of a segment's indexes object in pages: one large index, or all of them if they are
 * small.
 */
final class IndexPart {
  final Manifest extent;
  final ByteRange range;

  /** Never completes once {@link #tryFree} has succeeded. */
  final CompletableFuture<IndexFiles> loaded = new CompletableFuture<>();

  /** How many readers wait for it, and how many streams and walks expect that one will. */
  int readers;

  int expectations;
  long usedNanos;

  private final Load.Source source;
  private MemoryBroker.@Nullable Waiter waiter;
  private @Nullable Lease bytes;
  private @Nullable Load<IndexFiles> load;
  private Priority priority = Priority.PREFETCH;

  IndexPart(Manifest extent, ByteRange range, Load.Source source) {
    this.extent = extent;
    this.range = range;
    this.source = source;
  }

  /** Has it loaded for a blocked reader. */
  void demand(MemoryBroker memory) {
    priority = Priority.DEMAND;
    if (load != null) {
      load.promote();
    } else if (waiter == null) {
      waiter =
          memory.reserveForDemand(
              range.length(),
              reservation -> {
                try (reservation) {
                  start(reservation);
                }
              });
    }
  }

  void start(Reservation reservation) {
    waiter = null;
    Lease into = reservation.allocate(range.length());
    bytes = into;
    download(into, true);
  }

  private void download(Lease into, boolean isFirst) {
    List<ByteBuffer> views = into.views();
    load =
        new Load<>(
            source,
            extent,
            ObjectKind.INDEXES,
            range.from(),
            into,
            priority,
            () -> source.loop().offload(() -> IndexFiles.open(extent, range, views)));
    Futures.then(
        load.result,
        files -> {
          // A broker would keep a damaged download on its disk. The same twice is what it once had.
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
    if (load != null && !load.tryCancel(evenDemand)) {
      return false;
    }
    if (waiter != null) {
      waiter.cancel();
    }
    if (bytes != null) {
      bytes.close();
    }
    return true;
  }
}
