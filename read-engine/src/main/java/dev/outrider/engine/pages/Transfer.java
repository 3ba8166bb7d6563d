package dev.outrider.engine.pages;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PieceDecoder;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A range of a segment on its way into memory as the broker wrote it: downloaded, or decoded. */
abstract sealed class Transfer {
  final ByteRange range;

  /** Hands the bytes over. Never completes once {@link #tryCancel} has succeeded. */
  final CompletableFuture<Lease> landed = new CompletableFuture<>();

  final Lease bytes;

  private Transfer(ByteRange range, Reservation reservation) {
    this.range = range;
    this.bytes = reservation.allocate(range.length());
  }

  /** Returns, once it has landed, where the bytes of each response begin, in order. */
  List<Long> bodyStarts() {
    return List.of(range.from());
  }

  /** Says that a reader is now blocked on it. */
  abstract void promote();

  /** Calls off a prefetch, or {@code evenDemand}, unless another thread is working on it. */
  abstract boolean tryCancel(boolean evenDemand);

  final void fail(Throwable failure) {
    bytes.close();
    landed.completeExceptionally(failure);
  }

  /** Of a segment that is stored as it is. */
  static final class Plain extends Transfer {
    private final Load<Lease> load;

    Plain(
        Load.Source source,
        Manifest extent,
        ByteRange range,
        Reservation reservation,
        Priority priority) {
      super(range, reservation);
      load =
          new Load<>(
              source,
              extent,
              ObjectKind.LOG,
              range.from(),
              bytes,
              priority,
              () -> completedFuture(bytes));
      Futures.then(load.result, landed::complete, this::fail);
    }

    @Override
    List<Long> bodyStarts() {
      return load.bodyStarts();
    }

    @Override
    void promote() {
      load.promote();
    }

    @Override
    boolean tryCancel(boolean evenDemand) {
      boolean cancelled = load.tryCancel(evenDemand);
      if (cancelled) {
        bytes.close();
      }
      return cancelled;
    }
  }

  /** Of a compressed or encrypted segment, from pieces that are here or on their way. */
  static final class Decoded extends Transfer {
    private final StoredPieces.Use pieces;
    private boolean decoding;
    private boolean demanded;

    Decoded(
        Load.Source source,
        Manifest extent,
        ByteRange range,
        Reservation reservation,
        StoredPieces.Use pieces) {
      super(range, reservation);
      this.pieces = pieces;
      Futures.then(pieces.ready, ready -> decode(source, extent), this::abandon);
    }

    private void decode(Load.Source source, Manifest extent) {
      decoding = true;
      List<ByteBuffer> stored = pieces.views();
      List<ByteBuffer> original = bytes.views();
      Futures.then(
          source
              .loop()
              .offload(
                  () -> {
                    PieceDecoder.decode(extent, range.from(), stored, original);
                    return bytes;
                  }),
          decoded -> {
            pieces.decoded();
            pieces.close();
            landed.complete(decoded);
          },
          failure -> {
            pieces.damaged();
            abandon(source.named(failure, extent, ObjectKind.LOG));
          });
    }

    private void abandon(Throwable failure) {
      // Unless it was cancelled by a holder that heard of the same failure from another transfer.
      if (pieces.isOpen()) {
        pieces.close();
        fail(failure);
      }
    }

    @Override
    void promote() {
      demanded = true;
      pieces.promote();
    }

    @Override
    boolean tryCancel(boolean evenDemand) {
      if (decoding || (demanded && !evenDemand)) {
        return false;
      }
      pieces.close();
      bytes.close();
      return true;
    }
  }
}
