package dev.outrider.engine;

import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.PieceIndex;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.metastore.Metastore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One sequential reader of a log, with its claims on its place and on the window ahead of it. */
final class FetchStream implements Claim.Yielding {
  private static final Logger LOG = LoggerFactory.getLogger(FetchStream.class);

  /** About how much a starved stream's window grows while a listing and manifests are loaded. */
  private static final int LOOKAHEAD_WINDOWS = 8;

  /** Indexes take one round trip, as data does, and the broker asks for them first. */
  private static final int INDEX_WINDOWS = 2;

  /** A lost place matters if it adds this fraction of each read to the download. */
  private static final int COSTLY_DIVISOR = 4;

  private final PrefetchOptions options;
  private final WorkingSet workingSet;
  private final Supplier<Duration> refillLatency;
  private final Consumer<FetchStream> wake;
  private final Route route;
  private final Place place;
  private final Pacer pacer;
  private final Visits visits;
  private final Expectations indexes;
  private List<Claim> claims = List.of();
  private Read last;
  private boolean hasPlace;
  private long shareBytes;

  /** Whether its window is for the next read only, and then passes to another stream. */
  private boolean isLent;

  /** How far past the place's next boundary it has prefetched. */
  private long aheadBytes;

  /** The furthest that the reader has been in the current extent. */
  private long furthest;

  private long consumedBytes;
  private boolean sequential;

  /** Set by a failure or by giving up memory, and cleared by the next read. */
  private boolean paused;

  FetchStream(
      EventLoop loop,
      PrefetchOptions options,
      Metastore metastore,
      WorkingSet workingSet,
      Supplier<Duration> refillLatency,
      Consumer<FetchStream> wake,
      Rota.Turns turns,
      Read first) {
    this.options = options;
    this.workingSet = workingSet;
    this.refillLatency = refillLatency;
    this.wake = wake;
    this.route = new Route(metastore, loop, first.extent(), this::readAhead);
    this.place = new Place(workingSet, first);
    this.pacer = new Pacer(options, loop.nanoTime());
    this.visits =
        new Visits(loop, turns, awayNanos -> pacer.returned(last.range().length(), awayNanos));
    this.indexes = new Expectations(workingSet.indexes);
    this.last = first;
    this.furthest = first.range().to();
    this.consumedBytes = first.range().length();
  }

  /** Returns how far a read is from this stream, or the largest long if it is no part of it. */
  long distanceTo(Manifest extent, long from) {
    long distance;
    if (extent.key().equals(segment())) {
      distance = Math.abs(from - place.position());
    } else {
      distance =
          route.leadsTo(extent) ? place.extent().segmentBytes() - place.position() : Long.MAX_VALUE;
    }
    return distance <= place.toleranceBytes() ? distance : Long.MAX_VALUE;
  }

  /** Moves on with a read, and returns the guess that this has proved wrong, if any. */
  @Nullable Manifest advance(Read read) {
    Manifest wrongGuess = null;
    long passedBytes = -place.next().position();
    if (!read.extent().key().equals(segment())) {
      passedBytes += place.extent().segmentBytes();
      wrongGuess = route.enter(read.extent());
      furthest = read.range().from();
    }
    visits.served();
    place.moveTo(read);
    aheadBytes =
        aheadBytes == 0 ? 0 : Math.max(0, aheadBytes - passedBytes - place.next().position());
    if (read.range().to() > furthest) {
      consumedBytes += read.range().to() - furthest;
      sequential |= read.kind() != Read.Kind.LONE;
      pacer.drained(read.range().to() - furthest);
      furthest = read.range().to();
    }
    if (sequential && visits.turns.isNew()) {
      pacer.sample(visits.servedNanos(), refillLatency.get());
    }
    last = read;
    paused = false;
    shareBytes = isLent ? 0 : shareBytes;
    readAhead();
    return wrongGuess;
  }

  /** Notes that a reader of this stream is blocked, until the result is cancelled. */
  Cancellable stall(Read.Kind kind, long nowNanos) {
    Cancellable blocked = visits.blocked();
    if (sequential) {
      pacer.stalled(nowNanos, refillLatency.get());
    }
    // A second read has come, so the window need not wait until it has been answered.
    sequential |= kind != Read.Kind.LONE;
    return blocked;
  }

  Shares.Need need() {
    PieceIndex pieces = place.extent().pieces();
    // Room to decode a whole piece at once, which costs less CPU than decoding it in parts.
    long decodingBytes = pieces.isTransformed() ? pieces.pieceBytes() : 0;
    long neededBytes =
        pacer.neededBytes() + (pacer.neededBytes() < leastBytes() ? 0 : decodingBytes);
    // Pieces smaller than a read are not covered by the place, and are needed in both forms.
    long leastBytes =
        0 < decodingBytes && decodingBytes < leastBytes() ? 2 * leastBytes() : leastBytes();
    boolean costly = sequential && place.lossBytes() > place.strideBytes() / COSTLY_DIVISOR;
    return new Shares.Need(
        place.costBytes(),
        costly,
        sequential ? leastBytes : 0,
        neededBytes,
        pacer.windowBytes() + decodingBytes,
        aheadBytes,
        pacer.drainBytesPerSecond(),
        visits.turns.dueIn());
  }

  /** Returns what it keeps from the budget, as long as nothing makes it let go. */
  long heldBytes() {
    return hasPlace ? place.costBytes() + aheadBytes : 0;
  }

  /** Returns whether it needs a larger share, and has asked for all that fits in this one. */
  boolean isCramped() {
    Shares.Need need = need();
    return sequential && (shareBytes == 0 || shareBytes < need.neededBytes()) && nextWant() == null;
  }

  /**
   * A smaller window would spare no wait, or take many tiny GETs. What a read leaves of it stays in
   * memory until the next, so it has little to spare.
   */
  private long leastBytes() {
    return Math.min(
        options.minWindowBytes(),
        Math.max(place.strideBytes() * 33 / 32, 2L * options.minChunkBytes()));
  }

  /**
   * Takes its share. A smaller one drops nothing: the reader uses up what is ahead already.
   *
   * @param readsGoOn whether any stream has been read since the last share
   */
  void allot(Shares.Share share, boolean readsGoOn) {
    long windowBytes = share.windowBytes;
    if (!visits.hasJustBeenHere()) {
      // Or what departed readers free would go to those who have left too, but are not idle yet.
      boolean isExpected = readsGoOn && share.need.dueIn() < Rota.MISSED;
      windowBytes =
          Math.min(windowBytes, Math.max(shareBytes, isExpected ? share.need.leastBytes() : 0));
    }
    boolean changed =
        share.hasPlace != hasPlace || Math.abs(windowBytes - shareBytes) > shareBytes / 8;
    long before = shareBytes;
    hasPlace = share.hasPlace;
    shareBytes = windowBytes;
    isLent = share.isLent;
    // A slight change takes effect at the next read.
    if (changed) {
      LOG.debug(
          "{}: window from {} to {} bytes, place kept: {}", this, before, windowBytes, hasPlace);
      readAhead();
    }
  }

  private long windowBytes() {
    return Math.min(shareBytes, pacer.windowBytes());
  }

  /**
   * Claims the place and the window, looks past the extent's end if that is near, and asks for a
   * turn.
   */
  private void readAhead() {
    renewClaims();
    if (paused) {
      return;
    }
    if (shareBytes > 0) {
      long leftBytes = place.extent().segmentBytes() - place.position();
      long reachBytes =
          Math.min(LOOKAHEAD_WINDOWS * pacer.windowBytes(), 2 * workingSet.capacityBytes());
      if (leftBytes < reachBytes) {
        route.lookAhead(
            new Metastore.Reach(
                options.lookaheadExtents(),
                reachBytes - leftBytes,
                last.kind() == Read.Kind.BY_OFFSET));
      }
      wake.accept(this);
    }
    expectIndexes();
  }

  private void expectIndexes() {
    List<Manifest> near = new ArrayList<>();
    long distanceBytes = -place.position();
    for (Manifest extent :
        last.kind() == Read.Kind.BY_OFFSET ? List.<Manifest>of() : route.extents()) {
      // Once begun they stay, even if the window shrinks or the extent has just been entered:
      // the plugin asks for its first range along with its indexes.
      boolean isNear = distanceBytes >= 0 && distanceBytes < INDEX_WINDOWS * windowBytes();
      if (isNear || (indexes.has(extent) && distanceBytes >= -last.range().length())) {
        near.add(extent);
      }
      distanceBytes += extent.segmentBytes();
    }
    indexes.set(near);
  }

  /** Returns the next chunk, if the window has room for it. */
  @Nullable Want nextWant() {
    return paused || shareBytes == 0
        ? null
        : new Window(
                workingSet,
                options,
                route.extents(),
                place.next(),
                shareBytes,
                pacer.windowBytes(),
                pacer.neededBytes(),
                Math.min(leastBytes(), shareBytes),
                place.pieceBytes())
            .nextWant();
  }

  /** Claims what is about to be prefetched. */
  void reachFor(Want want) {
    if (want.aheadBytes() > aheadBytes) {
      aheadBytes = want.aheadBytes();
      renewClaims();
    }
  }

  /** The whole window is claimed, which keeps what other readers have left in it too. */
  private long claimedBytes() {
    return paused ? aheadBytes : Math.max(aheadBytes, windowBytes());
  }

  private void renewClaims() {
    List<Claim> renewed = new ArrayList<>();
    long end = place.next().position() + claimedBytes();
    for (Manifest extent : hasPlace || claimedBytes() > 0 ? route.extents() : List.<Manifest>of()) {
      long to = Math.min(end, extent.segmentBytes());
      if (renewed.isEmpty()) {
        ByteRange kept = place.kept();
        renewed.add(
            new Claim(extent, new ByteRange(kept.from(), Math.max(kept.to(), to)), place.next()));
      } else if (to > 0) {
        renewed.add(new Claim(extent, new ByteRange(0, to), extent.start()));
      }
      end -= extent.segmentBytes();
    }
    claims = renewed;
    workingSet.claim(this, renewed);
  }

  @Override
  public void shed() {
    aheadBytes = claimedBytes() > options.minChunkBytes() ? claimedBytes() / 2 : 0;
    LOG.debug("{}: shedding all but {} bytes of its window", this, aheadBytes);
    pacer.squeezed(aheadBytes);
    paused = true;
    renewClaims();
  }

  @Override
  public void letGo() {
    LOG.debug("{}: giving up its place and window", this);
    paused = true;
    hasPlace = false;
    shareBytes = 0;
    aheadBytes = 0;
    renewClaims();
    indexes.keepOnly(List.of());
  }

  /** Drops the guesses that {@code gone} picks. */
  void revise(Predicate<SegmentKey> gone) {
    route.revise(gone);
    indexes.keepOnly(route.extents());
    readAhead();
  }

  void close() {
    route.close();
    letGo();
  }

  @Override
  public void arrived() {
    wake.accept(this);
  }

  @Override
  public void failed(Throwable failure) {
    // Until the next read, or a failing store would be asked again and again on no one's behalf.
    paused = true;
    renewClaims();
  }

  @Override
  public boolean isIdle() {
    return visits.isIdle();
  }

  @Override
  public double secondsAhead() {
    return claimedBytes() / (pacer.drainBytesPerSecond() + 1.0);
  }

  Visits visits() {
    return visits;
  }

  SegmentKey segment() {
    return place.extent().key();
  }

  boolean isSequential() {
    return sequential;
  }

  long largestBatchBytes() {
    return place.largestBatchBytes();
  }

  @Nullable Boundary landmark(Manifest extent, Target target) {
    return extent.key().equals(segment()) ? place.landmark(target) : null;
  }

  StreamStatus status() {
    long readyBytes = 0;
    long inFlightBytes = 0;
    for (Claim claim : claimedBytes() == 0 ? List.<Claim>of() : claims) {
      ByteRange ahead =
          new ByteRange(
              claim.extent().key().equals(segment()) ? place.position() : 0, claim.range().to());
      readyBytes += workingSet.cachedBytes(claim.extent(), ahead);
      inFlightBytes +=
          workingSet.load(claim.extent()).arrivingBytes(ahead)
              + workingSet.load(claim.extent()).storedBytes(ahead);
    }
    return new StreamStatus(
        segment(),
        place.position(),
        windowBytes(),
        consumedBytes,
        readyBytes,
        inFlightBytes,
        pacer.drainBytesPerSecond(),
        Duration.ofNanos(visits.awayNanos()));
  }

  @Override
  public String toString() {
    return segment() + " at " + place.position();
  }
}
