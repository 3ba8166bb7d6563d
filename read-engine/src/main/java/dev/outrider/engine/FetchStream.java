package dev.outrider.engine;

import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One sequential read position in a log, with its claims on the window ahead of it. */
final class FetchStream implements Claim.Listener {
  /** Bytes that a reader was given, and the first boundary known at or after their end. */
  record Read(Manifest manifest, ByteRange range, Boundary next, int largestBatchBytes) {}

  /** The chunk that a stream would download next. */
  record Want(Manifest manifest, ByteRange range, long aheadBytes) {}

  /** Kafka's default distance between offset-index entries, by which a fetch may also step back. */
  private static final int INDEX_INTERVAL_BYTES = 4096;

  /** About how much a starved stream's window grows while one round of footers is loaded. */
  private static final int LOOKAHEAD_WINDOWS = 8;

  private final Parts parts;
  private final ExtentLoads loads;
  private final Consumer<FetchStream> wake;
  private final Route route;
  private final Pacer pacer;
  private List<Claim> claims = List.of();
  private long position;
  private Boundary next;

  /** How far before the position the next read may begin and still be sequential. */
  private long stepBackBytes;

  private long aheadBytes;
  private long consumedBytes;
  private boolean sequential;

  /** Set by a failure or by giving up memory, and cleared by the next read. */
  private boolean paused;

  private boolean closed;
  private int blockedReaders;
  private long readNanos;
  private long readIntervalNanos;

  FetchStream(Parts parts, ExtentLoads loads, Consumer<FetchStream> wake, Read first) {
    this.parts = parts;
    this.loads = loads;
    this.wake = wake;
    this.route = new Route(parts, first.manifest(), this::rerouted);
    this.readNanos = parts.loop().nanoTime();
    this.pacer = new Pacer(parts.options(), readNanos);
    this.position = first.range().to();
    this.next = first.next();
    this.consumedBytes = first.range().length();
    noteRead(first);
  }

  /** Returns how far a read is from this stream, or the largest long if it is no part of it. */
  long distanceTo(Manifest manifest, long from) {
    Manifest current = route.current();
    long distance;
    if (manifest.key().equals(current.key())) {
      distance = Math.abs(from - position);
    } else {
      distance = route.leadsTo(manifest) ? current.segmentBytes() - position : Long.MAX_VALUE;
    }
    return distance <= stepBackBytes ? distance : Long.MAX_VALUE;
  }

  void advance(Read read) {
    Manifest wrongGuess = null;
    long passedBytes = 0;
    if (!read.manifest().key().equals(route.current().key())) {
      passedBytes = route.current().segmentBytes() - position + read.range().from();
      wrongGuess = route.enter(read.manifest());
      position = read.range().from();
    }
    long now = parts.loop().nanoTime();
    long advancedBytes = read.range().to() - position;
    if (advancedBytes > 0) {
      consumedBytes += advancedBytes;
      sequential = true;
      position = read.range().to();
      next = read.next();
      aheadBytes = Math.max(0, aheadBytes - passedBytes - advancedBytes);
      pacer.drained(advancedBytes, now, parts.downloader().refillLatency());
    }
    noteArrival();
    readNanos = now;
    noteRead(read);
    if (wrongGuess != null) {
      parts.stats().wrongGuesses++;
      loads.drop(wrongGuess.key(), run -> !run.wasRead());
    }
    progressed();
  }

  /** Learns how long the reader stays away between reads, which leaves out its waits for us. */
  private void noteArrival() {
    readIntervalNanos = Math.max(idleNanos(), readIntervalNanos - readIntervalNanos / 8);
  }

  private void noteRead(Read read) {
    // A broker may have used any part of the read, and starts again up to two batches before that.
    stepBackBytes = read.range().length() + 2L * read.largestBatchBytes() + INDEX_INTERVAL_BYTES;
    paused = false;
    renewClaims();
  }

  /** Notes that a reader of this stream is blocked, until the result is cancelled. */
  Cancellable stall() {
    noteArrival();
    blockedReaders++;
    if (sequential) {
      pacer.stalled(parts.loop().nanoTime(), parts.downloader().refillLatency());
    }
    // A second read has come, so the window need not wait until it has been answered.
    sequential = true;
    progressed();
    return () -> blockedReaders--;
  }

  /**
   * Returns the next chunk, if the window has room for it. Also sees that landed ones get verified.
   */
  @Nullable Want plan(long shareBytes) {
    long window = window(shareBytes);
    if (closed || paused || window == 0) {
      return null;
    }
    // Footers are cheap and take round trips, so they are loaded for the window to come.
    long largestWindow = Math.min(shareBytes, parts.options().maxWindowBytes());
    route.lookAhead(Math.min(LOOKAHEAD_WINDOWS * window, 2 * largestWindow));
    // Where position 0 of each extent in turn lies, counted from the reader.
    long origin = -position;
    for (Manifest extent : route.extents()) {
      ExtentLoad load = loads.of(extent);
      long limit = Math.min(extent.segmentBytes(), Math.max(window, aheadBytes) - origin);
      OptionalLong end = load.walk(origin < 0 ? next : extent.start(), limit);
      if (end.isEmpty()) {
        return null;
      }
      long from = end.getAsLong();
      extendTo(origin + Math.min(from, limit));
      if (from < extent.segmentBytes()) {
        long to = Math.min(from + pacer.chunkBytes(window), extent.segmentBytes());
        if (origin + to > window || to == from) {
          return null;
        }
        ByteRange range = load.gap(from, extent.pieces().endOfPiece(to));
        return new Want(extent, range, origin + range.to());
      }
      origin += extent.segmentBytes();
    }
    return null;
  }

  private long window(long shareBytes) {
    return sequential ? pacer.windowWithin(shareBytes) : 0;
  }

  void download(Want want, Reservation reservation) {
    extendTo(want.aheadBytes());
    loads.of(want.manifest()).download(want.range(), reservation, Priority.PREFETCH);
  }

  private void extendTo(long bytes) {
    if (bytes > aheadBytes) {
      aheadBytes = bytes;
      renewClaims();
    }
  }

  /** Gives up the far half of the window or, when little is left of it, everything. */
  void shed() {
    if (aheadBytes > parts.options().minChunkBytes()) {
      aheadBytes /= 2;
      pacer.squeezed(aheadBytes);
      renewClaims();
    } else {
      pause();
    }
  }

  /** Gives up all claims until the next read. */
  void pause() {
    paused = true;
    aheadBytes = 0;
    replaceClaims(List.of());
  }

  /** Drops the guesses that {@code gone} picks. */
  void revise(Predicate<SegmentKey> gone) {
    route.revise(gone);
    rerouted();
  }

  private void rerouted() {
    if (hasClaims()) {
      renewClaims();
      progressed();
    }
  }

  void close() {
    closed = true;
    pause();
  }

  @Override
  public void progressed() {
    wake.accept(this);
  }

  @Override
  public void failed(Throwable failure) {
    // Until the next read, or a failing store would be asked again and again on no one's behalf.
    paused = true;
  }

  private void renewClaims() {
    List<Claim> renewed = new ArrayList<>();
    // Nothing behind the position: what was just read is the last that the cache evicts anyway.
    long from = position;
    // At least one byte, which keeps the start of the next batch if that has landed already.
    long to = position + Math.max(1, aheadBytes);
    for (Manifest extent : route.extents()) {
      if (to > 0) {
        renewed.add(
            loads.of(extent).claim(new ByteRange(from, Math.min(to, extent.segmentBytes())), this));
      }
      from = 0;
      to -= extent.segmentBytes();
    }
    replaceClaims(renewed);
  }

  private void replaceClaims(List<Claim> renewed) {
    List<Claim> old = claims;
    claims = renewed;
    old.forEach(Claim::close);
    old.forEach(claim -> claim.load.cancelUnclaimed());
  }

  SegmentKey segment() {
    return route.current().key();
  }

  boolean isSequential() {
    return sequential;
  }

  boolean hasClaims() {
    return !claims.isEmpty();
  }

  long readNanos() {
    return readNanos;
  }

  /** Returns how long its reader has been away; a blocked reader is not away. */
  long idleNanos() {
    return blockedReaders > 0 ? 0 : parts.loop().nanoTime() - readNanos;
  }

  /** Returns about the longest recent time for which its reader was away. */
  long readIntervalNanos() {
    return readIntervalNanos;
  }

  /** Returns how long it will be until the reader needs the far end of the window. */
  double secondsAhead() {
    return aheadBytes / (pacer.drainBytesPerSecond() + 1.0);
  }

  StreamStatus status(long shareBytes) {
    return new StreamStatus(
        segment(),
        position,
        window(shareBytes),
        consumedBytes,
        ahead(claim -> claim.load.cachedBytes(claim.range)),
        ahead(claim -> claim.load.inFlightBytes(claim.range)),
        pacer.drainBytesPerSecond(),
        Duration.ofNanos(idleNanos()));
  }

  private long ahead(ToLongFunction<Claim> bytes) {
    return aheadBytes == 0 ? 0 : claims.stream().mapToLong(bytes).sum();
  }
}
