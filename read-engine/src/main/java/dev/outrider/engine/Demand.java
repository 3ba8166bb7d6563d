package dev.outrider.engine;

import dev.outrider.cache.Run;
import dev.outrider.download.StoreException;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Manifest;
import dev.outrider.loop.Cancellable;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import dev.outrider.metastore.TooLargeException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A reader's wait for the run at one boundary. */
final class Demand implements Claim.Listener, Cancellable {
  /** No fetch's optional bytes take more of the budget than this fraction. */
  private static final int OPTIONAL_SHARE_DIVISOR = 4;

  private final Parts parts;
  private final ExtentLoads loads;
  private final Manifest manifest;
  private final Boundary at;
  private final CompletableFuture<Run> result = new CompletableFuture<>();
  private long wantedEnd;

  /** Remembered, because the header that told it may be reclaimed during a wait for memory. */
  private int neededBytes;

  private boolean secondDownload;
  private boolean admitted;
  private @Nullable Claim claim;
  private MemoryBroker.@Nullable Waiter waiter;

  /**
   * {@code wantedEnd} is how far the fetch would read if it could; {@code admitted}, whether it has
   * been granted memory before.
   */
  Demand(
      Parts parts,
      ExtentLoads loads,
      Manifest manifest,
      Boundary at,
      long wantedEnd,
      boolean admitted) {
    this.admitted = admitted;
    this.parts = parts;
    this.loads = loads;
    this.manifest = manifest;
    this.at = at;
    this.wantedEnd = wantedEnd;
  }

  /** The run is resident when this completes, and stays so for that turn of the loop. */
  CompletableFuture<Run> start() {
    progressed();
    return result;
  }

  boolean isAdmitted() {
    return admitted;
  }

  boolean isWaitingForMemory() {
    return waiter != null;
  }

  @Override
  public void progressed() {
    cancel();
    Run run = parts.cache().at(manifest.key(), at.position());
    if (run != null) {
      result.complete(run);
      return;
    }
    ExtentLoad load = loads.of(manifest);
    neededBytes = Math.max(neededBytes, load.bytesNeeded(at));
    ByteRange needed = needed();
    if (load.requestedEnd(needed.from()) >= needed.to()) {
      claim = load.claim(needed, this);
      load.promote(needed);
      load.verifyIfLanded(at);
      return;
    }
    // All of it is reserved, even what has landed, which others may reclaim in the meantime.
    ByteRange range = affordable();
    long cost = cost(range);
    if (cost <= parts.memory().capacityBytes()) {
      Consumer<Reservation> onGranted = reservation -> granted(reservation, range);
      waiter =
          admitted
              ? parts.memory().reserveAgain(cost, onGranted)
              : parts.memory().reserveForDemand(cost, onGranted);
    } else {
      // A damaged length would look the same, so it is read once more before it is believed.
      load.discardFrom(at.position());
      String batch = "the batch at position " + at.position() + " of " + manifest.key();
      tryOnceMore(new TooLargeException(batch, cost, parts.memory().capacityBytes()));
    }
  }

  private void granted(Reservation reservation, ByteRange range) {
    admitted = true;
    waiter = null;
    try (reservation) {
      ExtentLoad load = loads.of(manifest);
      long from = load.requestedEnd(at.position());
      if (from < needed().to() && parts.cache().at(manifest.key(), at.position()) == null) {
        long to = Math.max(needed().to(), load.gap(from, range.to()).to());
        load.download(new ByteRange(from, to), reservation, Priority.DEMAND);
      }
    } catch (RuntimeException e) {
      result.completeExceptionally(e);
      return;
    }
    progressed();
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
    // Only this batch, so that damage further on is not blamed on it.
    wantedEnd = at.position();
    progressed();
  }

  @Override
  public void cancel() {
    if (claim != null) {
      claim.close();
      claim = null;
    }
    if (waiter != null) {
      waiter.cancel();
      waiter = null;
    }
  }

  private ByteRange needed() {
    return new ByteRange(at.position(), at.position() + neededBytes);
  }

  /** Returns what the fetch wants, or as little of it as the budget makes necessary. */
  private ByteRange affordable() {
    // With a line for memory, small enough that it holds a download for every GET slot.
    int rivals = Math.min(parts.memory().waiting(), parts.downloader().maxGets());
    long limit = parts.memory().capacityBytes() / Math.max(OPTIONAL_SHARE_DIVISOR, rivals);
    long neededEnd = needed().to();
    long end = Math.min(manifest.segmentBytes(), Math.max(neededEnd, wantedEnd));
    ByteRange range = upTo(manifest.pieces().endOfPiece(end));
    while (cost(range) > limit && end > neededEnd) {
      end = Math.max(neededEnd, (at.position() + end) / 2);
      range = upTo(manifest.pieces().endOfPiece(end));
    }
    return cost(range) <= parts.memory().capacityBytes() ? range : upTo(neededEnd);
  }

  private ByteRange upTo(long end) {
    return new ByteRange(at.position(), end);
  }

  private long cost(ByteRange range) {
    return Transfer.cost(parts.memory(), manifest, range);
  }
}
