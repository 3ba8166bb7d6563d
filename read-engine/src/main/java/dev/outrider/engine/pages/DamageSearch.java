package dev.outrider.engine.pages;

import dev.outrider.engine.FailureKind;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkDecoder;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.Damage;
import dev.outrider.format.DamageScan;
import dev.outrider.format.EntryPoints;
import dev.outrider.format.IndexKind;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import dev.outrider.store.StoreException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Downloads what a {@link DamageScan} needs, one range at a time. Like a reader, it waits in line
 * for memory and holds nothing meanwhile. Its bytes are not verified, so they never reach the
 * cache.
 *
 * <p>A download that is damaged or displaced on its way would have sound batches declared lost. So
 * an answer counts only if two passes in a row give it.
 */
final class DamageSearch {
  private static final int MAX_PASSES = 3;

  /** What one pass may download, beside the damaged batch itself. */
  private static final int MAX_PASS_BYTES = 64 << 20;

  private static final int MAX_PASS_GETS = 64;

  /** Most damage ends within the first range. Each further one is twice as long. */
  private static final int FIRST_RANGE_BYTES = 64 << 10;

  private static final int MAX_RANGE_BYTES = 8 << 20;

  /** No range's optional bytes take more of the budget than this fraction. */
  private static final int OPTIONAL_SHARE_DIVISOR = 4;

  private static final class Pass {
    final DamageScan scan;
    final int number;
    final @Nullable Damage previous;
    long rangeBytes = FIRST_RANGE_BYTES;
    long bytes;
    int gets;

    /** No range that reaches this position can be had, because the object is cut short. */
    long unreachable = Long.MAX_VALUE;

    Pass(DamageScan scan, int number, @Nullable Damage previous) {
      this.scan = scan;
      this.number = number;
      this.previous = previous;
    }
  }

  private final MemoryBroker memory;
  private final Load.Source source;
  private final Manifest manifest;
  private final ChunkIndex chunks;
  private final Boundary at;
  private final CompletableFuture<Optional<Damage>> result = new CompletableFuture<>();
  private EntryPoints entries = EntryPoints.NONE;
  private Cancellable current = Cancellable.NOTHING;

  DamageSearch(MemoryBroker memory, Load.Source source, Manifest manifest, Boundary at) {
    this.memory = memory;
    this.source = source;
    this.manifest = manifest;
    this.chunks = manifest.chunks();
    this.at = at;
  }

  /** Completes empty if the batch looks sound, or the store's answers keep changing. */
  CompletableFuture<Optional<Damage>> start(Indexes indexes) {
    if (manifest.indexBytes(IndexKind.OFFSET) == 0) {
      beginPass(1, null);
      return result;
    }
    Wait<Supplier<Lease>> index = indexes.file(manifest, IndexKind.OFFSET);
    current = index;
    Futures.then(
        index
            .result()
            .thenApply(Supplier::get)
            .whenComplete((file, failure) -> index.cancel())
            .thenCompose(this::entriesOf),
        found -> {
          entries = found;
          beginPass(1, null);
        },
        failure -> {
          FailureKind kind = FailureKind.of(failure);
          if (kind == FailureKind.CORRUPT || kind == FailureKind.TOO_LARGE) {
            beginPass(1, null);
          } else {
            result.completeExceptionally(failure);
          }
        });
    return result;
  }

  void cancel() {
    current.cancel();
    result.complete(Optional.empty());
  }

  private CompletableFuture<EntryPoints> entriesOf(Lease file) {
    List<ByteBuffer> views = file.views();
    return source
        .loop()
        .offload(() -> EntryPoints.after(at.position(), manifest, views))
        .whenComplete((found, failure) -> file.close());
  }

  private void beginPass(int number, @Nullable Damage previous) {
    advance(new Pass(new DamageScan(manifest, at, entries), number, previous));
  }

  private void advance(Pass pass) {
    if (result.isDone()) {
      return;
    }
    for (ByteRange needed = pass.scan.needed(); needed != null; needed = pass.scan.needed()) {
      if (needed.to() >= pass.unreachable) {
        pass.scan.objectEnds();
      } else if (cost(needed) > memory.capacityBytes()) {
        pass.scan.tooLarge();
      } else if (pass.bytes >= MAX_PASS_BYTES || pass.gets >= MAX_PASS_GETS) {
        pass.scan.giveUp();
      } else {
        ByteRange range = widen(pass, needed);
        MemoryBroker.Waiter waiter =
            memory.reserveForDemand(cost(range), reservation -> read(pass, range, reservation));
        current = waiter::cancel;
        return;
      }
    }
    Damage found = pass.scan.result();
    if (found != null && found.equals(pass.previous)) {
      result.complete(Optional.of(found));
    } else if (found == null || pass.number == MAX_PASSES) {
      result.complete(Optional.empty());
    } else {
      beginPass(pass.number + 1, found);
    }
  }

  /** Goes half the way to where a short object has failed, so that few GETs find its end. */
  private ByteRange widen(Pass pass, ByteRange needed) {
    long from = needed.from();
    long end = Math.min(pass.rangeBytes, (pass.unreachable - needed.to()) / 2) + needed.to();
    end = chunks.endOfChunk(Math.min(end, manifest.segmentBytes()));
    long allowed =
        Math.min(
            memory.capacityBytes(), cost(needed) + memory.capacityBytes() / OPTIONAL_SHARE_DIVISOR);
    while (cost(new ByteRange(from, end)) > allowed) {
      end = (needed.to() + end) / 2;
    }
    return new ByteRange(from, end);
  }

  private long cost(ByteRange range) {
    return memory.cost(range.length())
        + (chunks.isTransformed() ? memory.cost(chunks.stored(range).length()) : 0);
  }

  private void read(Pass pass, ByteRange range, Reservation reservation) {
    ByteRange storedRange = chunks.stored(range);
    Lease stored;
    Lease original;
    try (reservation) {
      stored = reservation.allocate(storedRange.length());
      original =
          chunks.isTransformed()
              ? reservation.allocate(range.length())
              : stored.slice(0, stored.length());
    } catch (OutOfMemoryError e) {
      result.completeExceptionally(e);
      return;
    }
    Runnable release =
        () -> {
          current = Cancellable.NOTHING;
          stored.close();
          original.close();
        };
    Load<DamageScan> load =
        new Load<>(
            source,
            manifest,
            ObjectKind.LOG,
            storedRange.from(),
            stored,
            Priority.DEMAND,
            () -> scan(pass.scan, range, stored.views(), original.views()));
    current =
        () -> {
          if (load.tryCancel(true)) {
            release.run();
          }
        };
    pass.gets++;
    Futures.then(
        load.result.whenComplete((scan, failure) -> release.run()),
        scan -> {
          pass.bytes +=
              range.from() == at.position() ? 0 : Math.max(range.length(), storedRange.length());
          pass.rangeBytes = Math.min(MAX_RANGE_BYTES, 2 * pass.rangeBytes);
          advance(pass);
        },
        failure -> {
          if (failure instanceof StoreException e && e.kind() == StoreException.Kind.WRONG_SIZE) {
            pass.unreachable = chunks.startOfChunk(range.to() - 1) + 1;
            advance(pass);
          } else {
            result.completeExceptionally(failure);
          }
        });
  }

  private CompletableFuture<DamageScan> scan(
      DamageScan scan, ByteRange range, List<ByteBuffer> stored, List<ByteBuffer> original) {
    return source
        .loop()
        .offload(
            () -> {
              if (chunks.isTransformed()) {
                ChunkDecoder.salvage(manifest, range, stored, original);
              }
              scan.scan(new BatchBytes(original));
              return scan;
            });
  }
}
