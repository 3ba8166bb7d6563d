package dev.outrider.engine.ahead;

import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.StreamStatus;
import dev.outrider.engine.pages.Claim;
import dev.outrider.engine.pages.Demand;
import dev.outrider.engine.pages.Want;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.metastore.Metastore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One reader's way through a partition. It claims its place and its window, and tells the {@link
 * Agenda} what it would download next.
 */
public final class FetchStream implements Claim.Yielding {
  private static final Logger LOG = LoggerFactory.getLogger(FetchStream.class);

  /** About how much a window can grow while a listing and manifests are loaded. */
  private static final int LOOKAHEAD_WINDOWS = 8;

  /** Indexes take one round trip, as data does, and the broker asks for them first. */
  private static final int INDEX_WINDOWS = 2;

  private final PrefetchOptions options;
  private final WorkingSet workingSet;
  private final Agenda agenda;
  private final Route route;
  private final Place place;
  private final Pace pace;
  private final WindowSizes sizes;
  private List<Claim> claims = List.of();
  private Read last;
  private @Nullable Want want;
  private Turns.@Nullable Turn turn;
  private boolean isSequential;

  /** Whether it takes turns while others wait for theirs, and so reads nothing beyond its fetch. */
  private BooleanSupplier isContended = () -> false;

  /** Whether the broker has asked for the current fetch before. */
  private boolean isRepeated;

  /** Set by a failure or by giving up memory, and cleared by the next read. */
  private boolean isPaused;

  /** How far past the place's next boundary it has claimed. */
  private long aheadBytes;

  private long placeBytes;
  private long windowBytes;

  /** What it has given up of its place and window since its last read. */
  private long lostBytes;

  /** The furthest that the reader has been in the current segment. */
  private long furthest;

  private long consumedBytes;

  FetchStream(EngineParts parts, Agenda agenda, Read first) {
    this.options = parts.options();
    this.workingSet = parts.workingSet();
    this.agenda = agenda;
    this.route = new Route(parts, first.manifest(), this::readAhead);
    this.place = new Place(workingSet, first);
    this.pace = new Pace(parts.loop(), agenda.clock);
    this.sizes = new WindowSizes(options, agenda, pace, place);
    this.last = first;
    this.furthest = first.range().from();
    moved(first);
  }

  /** Returns how far a read is from this stream, or the largest long if it is no part of it. */
  long distanceTo(Manifest manifest, long from) {
    long distance;
    if (manifest.key().equals(segment())) {
      distance = Math.abs(from - place.position());
    } else {
      distance =
          route.leadsTo(manifest)
              ? place.manifest().segmentBytes() - place.position()
              : Long.MAX_VALUE;
    }
    return distance <= place.toleranceBytes() ? distance : Long.MAX_VALUE;
  }

  /** Moves on with a read, and returns the guess that this has proved wrong, if any. */
  @Nullable Manifest advance(Read read) {
    Manifest wrongGuess = null;
    long passedBytes = -place.next().position();
    if (!read.manifest().key().equals(segment())) {
      passedBytes += place.manifest().segmentBytes();
      wrongGuess = route.enter(read.manifest());
      furthest = read.range().from();
    } else if (isRepeated && read.range().to() <= place.position()) {
      pace.took(0);
      return null;
    }
    place.moveTo(read, !isRepeated);
    aheadBytes =
        aheadBytes == 0 ? 0 : Math.max(0, aheadBytes - passedBytes - place.next().position());
    isSequential |= read.range().to() > furthest && read.kind() != Read.Kind.LONE;
    moved(read);
    return wrongGuess;
  }

  private void moved(Read read) {
    long newBytes = Math.max(0, read.range().to() - furthest);
    furthest += newBytes;
    consumedBytes += newBytes;
    pace.took(newBytes);
    last = read;
    isPaused = false;
    lostBytes = 0;
    placeBytes = place.costBytes();
    readAhead();
  }

  /** Notes that a read waits for a download, until the result is cancelled. */
  public Cancellable stall(Read.Kind kind) {
    Cancellable waiting = pace.waits();
    if (!isSequential && kind != Read.Kind.LONE) {
      // A second read has come, so the window need not wait until it has been answered.
      isSequential = true;
      readAhead();
    }
    agenda.planSoon();
    return waiting;
  }

  /** Hears of a read of a broker's fetch. */
  void announce(boolean isRepeated, BooleanSupplier isContended) {
    this.isRepeated = isRepeated;
    this.isContended = isContended;
  }

  /** Keeps the bytes of a fetch, and downloads the rest of them first; null ends that. */
  void setTurn(Turns.@Nullable Turn turn) {
    this.turn = turn;
    isPaused &= turn == null;
    readAhead();
  }

  private void readAhead() {
    if (!isPaused && (isSequential || turn != null)) {
      long leftBytes = place.manifest().segmentBytes() - place.position();
      long reachBytes = expectedBytes();
      long lookBytes = Math.min(LOOKAHEAD_WINDOWS * reachBytes, 2 * workingSet.capacityBytes());
      if (isSequential && leftBytes < lookBytes) {
        boolean byOffset = last.kind() == Read.Kind.BY_OFFSET;
        route.lookAhead(
            new Metastore.Reach(options.lookaheadSegments(), lookBytes - leftBytes, byOffset));
        if (!byOffset) {
          long indexBytes =
              INDEX_WINDOWS * Math.min(reachBytes, aheadBytes + 2 * sizes.leastBytes());
          route.expectIndexes(
              place.position() - last.range().length(), place.position() + indexBytes);
        }
      } else {
        route.expectIndexes(place.position() - last.range().length(), 0);
      }
    }
    survey();
    renewClaims();
    agenda.planSoon();
  }

  /** Looks at what lies ahead, and so finds what the window costs and what it lacks next. */
  private void survey() {
    Window window = new Window(workingSet, route.manifests(), place.next());
    long mostBytes = isPaused ? 0 : mostBytes();
    // Bytes that other readers have left ahead of this one are claimed too, to spare their
    // download.
    aheadBytes = Math.max(aheadBytes, Math.min(window.aheadBytes(), sizes.goalBytes(mostBytes)));
    windowBytes = Math.max(0, window.costBytes(aheadBytes) - place.chunkBytes());
    if (turn != null) {
      // A turn counts whole from its start, so that no other window takes its room.
      // Stored chunks take less than they cover, so what lies beyond the turn counts by its part.
      long beyondBytes = Math.max(0, aheadBytes - owedBytes());
      windowBytes = turn.range().length() + windowBytes * beyondBytes / Math.max(1, aheadBytes);
    }
    long shareBytes = turn == null ? sizes.shareBytes() : agenda.roomBytes();
    long rangeBytes = sizes.rangeBytes(shareBytes, mostBytes, servesUntil(window.aheadBytes()));
    if (owedBytes() > window.aheadBytes()) {
      rangeBytes = Math.min(rangeBytes, owedBytes() - window.aheadBytes());
    }
    want =
        mostBytes == 0
            ? null
            : window.next(mostBytes, rangeBytes, sizes.decodeBytes(shareBytes), shareBytes / 2);
  }

  /** A read that waits downloads all that it needs by itself, even if that is less than usual. */
  private long servesUntil(long distanceBytes) {
    return pace.isWaiting() ? Math.max(distanceBytes, sizes.leastBytes()) : distanceBytes;
  }

  /** Returns what is still ahead of the fetch whose turn it is. */
  private long owedBytes() {
    if (turn == null || !turn.segment().equals(segment())) {
      return 0;
    }
    // Only whole batches are served, and the fetch may cut one.
    long end = turn.range().to() + place.largestBatchBytes() + Demand.MIN_BYTES;
    return turn.range().to() <= place.position() ? 0 : Math.max(0, end - place.next().position());
  }

  /** Returns the largest window that the reader has shown it will use. */
  private long mostBytes() {
    return Math.max(
        owedBytes(), isSequential && !isContended.getAsBoolean() ? sizes.shownBytes() : 0);
  }

  /** Returns the window that it has, or is likely to get. */
  private long expectedBytes() {
    long affordableBytes = Math.max(sizes.leastBytes(), sizes.shareBytes());
    return Math.max(aheadBytes, Math.min(sizes.goalBytes(mostBytes()), affordableBytes));
  }

  /** Returns the next step ahead, as of the last change. */
  @Nullable Want want() {
    return want;
  }

  /** Returns whether a step lies within the window that even a slow reader may have. */
  boolean isInLeastWindow(Want step) {
    long leastBytes = options.minWindowBytes();
    return step.aheadBytes() + Math.min(step.range().length(), leastBytes / 2) <= leastBytes;
  }

  /** Returns whether a step is a part of its turn, whose memory has been counted already. */
  boolean isOwed(Want step) {
    return step.aheadBytes() < owedBytes();
  }

  /** Starts a step. If memory or GET slots are short, has {@code retry} run later instead. */
  boolean start(Want step, Runnable retry) {
    // Others may have downloaded or evicted bytes here since it was offered.
    survey();
    if (step.equals(want)) {
      if (!workingSet.prefetch(step, retry)) {
        return false;
      }
      aheadBytes = Math.max(aheadBytes, step.aheadBytes() + step.range().length());
      renewClaims();
      survey();
    }
    return true;
  }

  private void renewClaims() {
    List<Claim> renewed = new ArrayList<>();
    long end = place.next().position() + aheadBytes;
    for (Manifest manifest : placeBytes > 0 ? route.manifests() : List.<Manifest>of()) {
      long to = Math.min(end, manifest.segmentBytes());
      if (renewed.isEmpty()) {
        ByteRange kept = place.kept();
        long from =
            turn != null && turn.segment().equals(segment())
                ? Math.min(kept.from(), turn.range().from())
                : kept.from();
        renewed.add(
            new Claim(manifest, new ByteRange(from, Math.max(kept.to(), to)), place.next()));
      } else if (to > 0) {
        renewed.add(new Claim(manifest, new ByteRange(0, to), manifest.start()));
      }
      end -= manifest.segmentBytes();
    }
    if (!renewed.equals(claims)) {
      claims = renewed;
      workingSet.claim(this, renewed);
    }
  }

  /** Returns when the reader needs the byte that lies so far ahead of it, on the read clock. */
  long nextUse(long distanceBytes) {
    return distanceBytes < owedBytes()
        ? 0
        : pace.nextUse(servesUntil(distanceBytes), sizes.leastBytes());
  }

  @Override
  public long lastUse() {
    if (placeBytes == 0) {
      return -1;
    }
    return turn != null && aheadBytes <= owedBytes()
        ? 0
        : pace.nextUse(aheadBytes, sizes.leastBytes());
  }

  @Override
  public void giveUpLast() {
    if (aheadBytes <= owedBytes() || windowBytes == 0) {
      letGo();
      return;
    }
    long keptBytes = Math.max(owedBytes(), aheadBytes > sizes.leastBytes() ? aheadBytes / 2 : 0);
    LOG.debug("{}: giving up all but {} bytes of its window", this, keptBytes);
    aheadBytes = keptBytes;
    pause();
  }

  @Override
  public void letGo() {
    LOG.debug("{}: giving up its place and window", this);
    lostBytes += placeBytes == 0 ? 0 : place.lossBytes();
    placeBytes = 0;
    aheadBytes = 0;
    route.forgetIndexes();
    pause();
    windowBytes = 0;
  }

  private void pause() {
    isPaused = true;
    survey();
    renewClaims();
  }

  /** Drops the guesses that {@code gone} picks. */
  void revise(Predicate<SegmentKey> gone) {
    route.revise(gone);
    readAhead();
  }

  void close() {
    route.close();
    letGo();
  }

  @Override
  public void arrived() {
    survey();
    agenda.planSoon();
  }

  @Override
  public void failed(Throwable failure) {
    // Read-ahead stops until the next read. Otherwise a failing store would be asked again and
    // again for nobody.
    pause();
  }

  @Override
  public boolean isIdle() {
    return pace.seemsGoneAfter(options.streamIdleTimeout());
  }

  /** Returns whether its reader has been given a fetch up to its end. */
  boolean hasReached(Turns.Turn fetch) {
    return fetch.segment().equals(segment()) && furthest >= fetch.range().to();
  }

  boolean isDownloading() {
    return claims.stream()
        .anyMatch(claim -> workingSet.load(claim.manifest()).isTransferring(claim.range()));
  }

  /** Returns what its place takes from the budget; 0 if it has had to give that up. */
  long placeBytes() {
    return placeBytes;
  }

  /** Returns what its window and its turn take from the budget. */
  long windowBytes() {
    return windowBytes;
  }

  /** Returns what it would keep if nothing had to be given up, without any window. */
  long neededBytes() {
    return place.costBytes() + (turn == null ? 0 : turn.range().length());
  }

  /** Returns what the next read will download a second time. */
  long lostBytes() {
    return lostBytes;
  }

  long consumedBytes() {
    return consumedBytes;
  }

  public Place place() {
    return place;
  }

  public Pace pace() {
    return pace;
  }

  SegmentKey segment() {
    return place.manifest().key();
  }

  boolean isSequential() {
    return isSequential;
  }

  StreamStatus status() {
    long readyBytes = 0;
    long inFlightBytes = 0;
    for (Claim claim : aheadBytes == 0 ? List.<Claim>of() : claims) {
      ByteRange ahead =
          new ByteRange(
              claim.manifest().key().equals(segment()) ? place.position() : 0, claim.range().to());
      readyBytes += workingSet.cachedBytes(claim.manifest(), ahead);
      inFlightBytes +=
          workingSet.load(claim.manifest()).arrivingBytes(ahead)
              + workingSet.load(claim.manifest()).storedBytes(ahead);
    }
    return new StreamStatus(
        segment(),
        place.position(),
        expectedBytes(),
        consumedBytes,
        readyBytes,
        inFlightBytes,
        pace.bytesPerSecond(),
        Duration.ofNanos(pace.awayNanos()));
  }

  @Override
  public String toString() {
    return segment() + " at " + place.position();
  }
}
