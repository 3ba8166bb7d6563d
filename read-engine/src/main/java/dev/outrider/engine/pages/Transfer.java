package dev.outrider.engine.pages;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkDecoder;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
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
        Manifest manifest,
        ByteRange range,
        Reservation reservation,
        Priority priority) {
      super(range, reservation);
      load =
          new Load<>(
              source,
              manifest,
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

  /** Of a compressed or encrypted segment, from chunks that are here or on their way. */
  static final class Decoded extends Transfer {
    private final StoredChunks.Use chunks;
    private boolean decoding;
    private boolean demanded;

    Decoded(
        Load.Source source,
        Manifest manifest,
        ByteRange range,
        Reservation reservation,
        StoredChunks.Use chunks) {
      super(range, reservation);
      this.chunks = chunks;
      Futures.then(chunks.ready, ready -> decode(source, manifest), this::abandon);
    }

    private void decode(Load.Source source, Manifest manifest) {
      decoding = true;
      List<ByteBuffer> stored = chunks.views();
      List<ByteBuffer> original = bytes.views();
      Futures.then(
          source
              .loop()
              .offload(
                  () -> {
                    ChunkDecoder.decode(manifest, range.from(), stored, original);
                    return bytes;
                  }),
          decoded -> {
            chunks.decoded();
            chunks.close();
            landed.complete(decoded);
          },
          failure -> {
            chunks.damaged();
            source.doubt(manifest);
            abandon(source.named(failure, manifest, ObjectKind.LOG));
          });
    }

    private void abandon(Throwable failure) {
      // A holder that heard of the same failure from another transfer may have cancelled this one
      // meanwhile.
      if (chunks.isOpen()) {
        chunks.close();
        fail(failure);
      }
    }

    @Override
    void promote() {
      demanded = true;
      chunks.promote();
    }

    @Override
    boolean tryCancel(boolean evenDemand) {
      if (decoding || (demanded && !evenDemand)) {
        return false;
      }
      chunks.close();
      bytes.close();
      return true;
    }
  }
}
