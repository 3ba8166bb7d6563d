package dev.outrider.engine.pages;

import dev.outrider.cache.Run;
import dev.outrider.engine.verify.FalseEntryException;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Manifest;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import dev.outrider.metastore.TooLargeException;
import dev.outrider.store.StoreException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A reader's wait for the run at one boundary. It is resident for the turn in which this completes.
 */
public final class Demand implements Claim.Holder, Wait<Run> {
  /** A GET's cost is mostly its round trip, so even the smallest fetch downloads this much. */
  public static final int MIN_BYTES = 64 << 10;

  /** No fetch's optional bytes take more of the budget than this fraction. */
  private static final int OPTIONAL_SHARE_DIVISOR = 4;

  private final WorkingSet workingSet;
  private final MemoryBroker memory;
  private final Manifest manifest;
  private final Boundary at;
  private final CompletableFuture<Run> result = new CompletableFuture<>();
  private final long wantedEnd;

  /**
   * The batch's size. It is remembered, because the header that gave it may be reclaimed during a
   * wait for memory.
   */
  private int neededBytes;

  /** Set once bytes that were here have been reclaimed during the wait for the rest. */
  private boolean reservesAll;

  private boolean secondDownload;
  private boolean admitted;
  private MemoryBroker.@Nullable Waiter waiter;

  /**
   * {@code wantedEnd} is how far the fetch would read if it could; {@code admitted}, whether it has
   * been granted memory before.
   */
  Demand(WorkingSet workingSet, Manifest manifest, Boundary at, long wantedEnd, boolean admitted) {
    this.workingSet = workingSet;
    this.memory = workingSet.memory;
    this.manifest = manifest;
    this.at = at;
    this.wantedEnd = wantedEnd;
    this.admitted = admitted;
  }

  @Override
  public CompletableFuture<Run> result() {
    return result;
  }

  public boolean isAdmitted() {
    return admitted;
  }

  @Override
  public Cause cause() {
    return waiter == null ? Cause.STORE : Cause.MEMORY;
  }

  @Override
  public void arrived() {
    advance();
  }

  /** Completes, or claims a batch that is on its way, or joins the line for memory. */
  void advance() {
    Run run = workingSet.runAt(manifest, at.position());
    if (run != null) {
      // The reader is answered before the claim is dropped, since that could free the bytes which
      // it is about to take.
      result.complete(run);
      cancel();
      return;
    }
    SegmentLoad load = workingSet.load(manifest);
    neededBytes = Math.max(neededBytes, load.bytesNeeded(at));
    if (load.requestedEnd(at.position()) >= neededEnd()) {
      load.promote(upTo(neededEnd()));
      workingSet.claim(this, List.of(new Claim(manifest, upTo(neededEnd()), at)));
      return;
    }
    cancel();
    ByteRange range = affordable();
    if (fullCost(range) > memory.limitBytes()) {
      String batch = "the batch at position " + at.position() + " of " + manifest.key();
      TooLargeException tooLarge =
          new TooLargeException(batch, fullCost(range), memory.capacityBytes());
      if (workingSet.hasLargeChunks(manifest) && workingSet.overdraft.take(tooLarge)) {
        advance();
      } else if (at.indexed()) {
        result.completeExceptionally(new FalseEntryException(tooLarge));
      } else {
        // A damaged length would look the same, so it is read once more before it is believed.
        load.discardFrom(at.position());
        tryOnceMore(tooLarge);
      }
      return;
    }
    load.dropScraps(range);
    long cost = reservesAll ? fullCost(range) : workingSet.cost(load, missing(load, range));
    Consumer<Reservation> onGranted = reservation -> granted(reservation, range);
    waiter =
        admitted ? memory.reserveAgain(cost, onGranted) : memory.reserveForDemand(cost, onGranted);
  }

  private void granted(Reservation reservation, ByteRange range) {
    admitted = true;
    waiter = null;
    try (reservation) {
      SegmentLoad load = workingSet.load(manifest);
      if (load.requestedEnd(at.position()) < neededEnd()
          && workingSet.runAt(manifest, at.position()) == null) {
        ByteRange missing = missing(load, range);
        reservesAll = workingSet.cost(load, missing) > reservation.bytes();
        if (!reservesAll) {
          load.transfer(missing, reservation, Priority.DEMAND);
        }
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      result.completeExceptionally(e);
      return;
    }
    advance();
  }

  private ByteRange missing(SegmentLoad load, ByteRange range) {
    long from = load.requestedEnd(at.position());
    return new ByteRange(from, Math.max(neededEnd(), load.gap(from, range.to()).to()));
  }

  @Override
  public void failed(Throwable failure) {
    cancel();
    if (failure instanceof StoreException e && e.kind() == StoreException.Kind.WRONG_SIZE) {
      tryOnceMore(
          new CorruptException(e.getMessage() + ", reading at position " + at.position(), e));
    } else if (failure instanceof CorruptException) {
      tryOnceMore(failure);
    } else {
      result.completeExceptionally(failure);
    }
  }

  private void tryOnceMore(Throwable failure) {
    if (secondDownload) {
      result.completeExceptionally(failure);
      return;
    }
    secondDownload = true;
    neededBytes = 0;
    advance();
  }

  @Override
  public void cancel() {
    workingSet.claim(this, List.of());
    if (waiter != null) {
      waiter.cancel();
      waiter = null;
    }
  }

  private long neededEnd() {
    return at.position() + neededBytes;
  }

  /** Returns what the fetch wants, or as little of it as the budget makes necessary. */
  private ByteRange affordable() {
    if (secondDownload) {
      // Only this batch, so that damage further on is not blamed on it.
      return upTo(neededEnd());
    }
    // While readers wait for memory, each gets so little that the budget holds a download for every
    // GET slot.
    int rivals = Math.min(memory.waiting(), workingSet.source.downloader().maxGets());
    long limit = memory.capacityBytes() / Math.max(OPTIONAL_SHARE_DIVISOR, rivals);
    // The next batch's header comes along, which spares that batch a GET for its length.
    long end =
        Math.min(manifest.segmentBytes(), Math.max(neededEnd() + BatchBytes.HEAD_BYTES, wantedEnd));
    ChunkIndex chunks = manifest.chunks();
    if (!workingSet.isBackedByDisk()
        && chunks.endOfChunk(end) - end <= chunks.storedChunkBytes(end - 1)) {
      // The rest of the chunk then takes less memory decoded than the chunk does stored.
      end = chunks.endOfChunk(end);
    }
    // The chunks that the batch needs cost the same however little of them is decoded.
    long allowed = limit + fullCost(upTo(neededEnd()));
    while (fullCost(upTo(end)) > Math.min(allowed, memory.limitBytes()) && end > neededEnd()) {
      end = Math.max(neededEnd(), (at.position() + end) / 2);
    }
    return upTo(end);
  }

  private ByteRange upTo(long end) {
    return new ByteRange(at.position(), end);
  }

  /** Returns what a transfer takes from the budget if none of the range is here. */
  private long fullCost(ByteRange range) {
    ChunkIndex chunks = manifest.chunks();
    return memory.cost(range.length())
        + (chunks.isTransformed() ? memory.cost(chunks.stored(range).length()) : 0);
  }
}
