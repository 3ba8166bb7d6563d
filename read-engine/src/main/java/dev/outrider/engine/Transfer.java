package dev.outrider.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.download.Download;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PieceDecoder;
import dev.outrider.format.PieceIndex;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A range of a segment on its way into memory: downloaded and, if need be, decoded. */
final class Transfer {
  final ByteRange range;
  final CompletableFuture<Lease> landed = new CompletableFuture<>();
  private final Lease original;
  private final Lease stored;
  private final Download download;
  private boolean decoding;

  /** Returns what a transfer of this range takes from the budget. */
  static long cost(MemoryBroker memory, Manifest manifest, ByteRange range) {
    PieceIndex pieces = manifest.pieces();
    return memory.cost(range.length())
        + (pieces.isTransformed() ? memory.cost(pieces.stored(range).length()) : 0);
  }

  Transfer(
      Parts parts, Manifest manifest, ByteRange range, Reservation reservation, Priority priority) {
    PieceIndex pieces = manifest.pieces();
    ByteRange storedRange = pieces.stored(range);
    String objectKey = parts.layout().key(manifest.key(), ObjectKind.LOG);
    this.range = range;
    this.original = reservation.allocate(range.length());
    this.stored = pieces.isTransformed() ? reservation.allocate(storedRange.length()) : original;
    this.download = parts.downloader().download(objectKey, storedRange.from(), stored, priority);
    Futures.then(
        download
            .done()
            .thenCompose(
                done ->
                    pieces.isTransformed()
                        ? decode(parts.loop(), manifest)
                        : completedFuture(original)),
        bytes -> {
          if (pieces.isTransformed()) {
            stored.close();
          }
          landed.complete(bytes);
        },
        failure -> {
          free();
          landed.completeExceptionally(
              failure instanceof CorruptException e ? e.in(objectKey) : failure);
        });
  }

  private CompletableFuture<Lease> decode(EventLoop loop, Manifest manifest) {
    decoding = true;
    List<ByteBuffer> from = stored.views();
    List<ByteBuffer> into = original.views();
    return loop.offload(
        () -> {
          PieceDecoder.decode(manifest, range.from(), from, into);
          return original;
        });
  }

  void promote() {
    download.promote();
  }

  /** Calls off a prefetch. What a reader has asked for goes on, for the sake of its retry. */
  boolean tryCancel() {
    if (decoding || download.priority() == Priority.DEMAND) {
      return false;
    }
    download.cancel();
    free();
    return true;
  }

  private void free() {
    original.close();
    stored.close();
  }
}
