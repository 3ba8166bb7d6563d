package dev.outrider.engine.pages;

import dev.outrider.cache.BatchCache;
import dev.outrider.cache.Run;
import dev.outrider.engine.FailureKind;
import dev.outrider.engine.verify.FalseEntryException;
import dev.outrider.engine.verify.Verifier;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import dev.outrider.metastore.Metastore;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Carries the claimed bytes of one segment along: from stored chunks, by transfers, into the cache.
 */
public final class SegmentLoad {
  static final ByteRange EVERYTHING = new ByteRange(0, Integer.MAX_VALUE);

  final Manifest manifest;
  private final Map<Claim.Holder, Claim> claims = new LinkedHashMap<>();
  private final Arrivals arrivals = new Arrivals();
  private final StoredChunks chunks;
  private final Verifier verifier;
  private final BatchCache cache;
  private final Load.Source source;
  private final Counts counts;
  private final Consumer<SegmentLoad> onChanged;
  private long damagedPosition = -1;

  /** Where the first transfer ended that met a chunk that does not decode, or the object's end. */
  private long failedEnd = Long.MAX_VALUE;

  private long activeNanos;

  /** {@code onChanged} hears when work has ended, after the holders of claims. */
  SegmentLoad(
      Manifest manifest,
      BatchCache cache,
      Load.Source source,
      Metastore metastore,
      Counts counts,
      Consumer<SegmentLoad> onChanged) {
    this.manifest = manifest;
    this.cache = cache;
    this.source = source;
    this.counts = counts;
    this.onChanged = onChanged;
    this.chunks = new StoredChunks(manifest, source, this::ended);
    this.verifier = new Verifier(manifest, arrivals.landed, cache, source.loop(), metastore);
    this.activeNanos = source.loop().nanoTime();
  }

  void claim(Claim.Holder holder, Claim claim) {
    claims.put(holder, claim);
    verify(claim);
  }

  void release(Claim.Holder holder) {
    claims.remove(holder);
    activeNanos = source.loop().nanoTime();
  }

  /** Returns the first position from {@code from} on that has neither landed nor been asked for. */
  long requestedEnd(long from) {
    return arrivals.requestedEnd(from);
  }

  /**
   * Follows all that is cached or on its way from a boundary, and returns where that ends. Empty if
   * it ends at damage, which only a blocked reader should download again.
   */
  public OptionalLong frontier(Boundary from) {
    Boundary at = from;
    while (true) {
      at = cache.contiguousEnd(manifest.key(), at);
      if (at.position() == damagedPosition) {
        return OptionalLong.empty();
      }
      long end = requestedEnd(at.position());
      Run next = cache.atOrAfter(manifest.key(), at.position());
      if (next == null || end < next.start().position()) {
        return OptionalLong.of(end);
      }
      at = next.end();
    }
  }

  public long storedEnd(long from) {
    return chunks.requestedEnd(from);
  }

  /** Returns a range from {@code from} to {@code to} at most, that stops short of what is here. */
  public ByteRange gap(long from, long to) {
    long end = Math.min(to, Math.min(manifest.segmentBytes(), arrivals.nextStart(from)));
    Run next = cache.atOrAfter(manifest.key(), from);
    // The next run's first offset may be needed to vouch for the last batch before it.
    if (next != null && next.start().position() >= from) {
      end = Math.min(end, next.start().position() + BatchBytes.PREFIX_BYTES);
    }
    return new ByteRange(from, end);
  }

  int bytesNeeded(Boundary at) {
    return verifier.bytesNeeded(at);
  }

  /** Returns how much would have to be downloaded as stored chunks to decode a range. */
  int missingChunkBytes(ByteRange range) {
    ByteRange missing = missingChunks(range);
    return missing == null ? 0 : manifest.chunks().stored(missing).length();
  }

  private @Nullable ByteRange missingChunks(ByteRange range) {
    return manifest.chunks().isTransformed() ? chunks.missing(range) : null;
  }

  void downloadChunks(ByteRange range, Reservation reservation, Priority priority) {
    ByteRange missing = missingChunks(range);
    if (missing != null) {
      chunks.download(missing, reservation, priority);
    }
  }

  void transfer(ByteRange range, Reservation reservation, Priority priority) {
    downloadChunks(range, reservation, priority);
    arrivals.add(
        manifest.chunks().isTransformed()
            ? new Transfer.Decoded(source, manifest, range, reservation, chunks.use(range))
            : new Transfer.Plain(source, manifest, range, reservation, priority),
        (ended, failure) -> {
          if (failure != null && FailureKind.of(failure) == FailureKind.CORRUPT) {
            failedEnd = Math.min(failedEnd, ended.to());
          }
          ended(ended, failure);
        });
  }

  /**
   * Returns how far a reader at a position should ask at most. A transfer fails as a whole, so this
   * halves the way to a failure, or each sound batch before it would be downloaded by itself.
   */
  public long shortOfFailure(long position) {
    failedEnd = position < failedEnd ? failedEnd : Long.MAX_VALUE;
    return position + (failedEnd - position) / 2;
  }

  public boolean isTransferring(ByteRange range) {
    return arrivals.isTransferring(range);
  }

  void promote(ByteRange range) {
    arrivals.promote(range);
  }

  private void verify(Claim claim) {
    if (verifier.isBusy() || arrivals.landed.isEmpty()) {
      return;
    }
    Boundary start = cache.contiguousEnd(manifest.key(), claim.next());
    if (start.position() < claim.range().to() && verifier.canStart(start)) {
      Futures.then(
          verifier.start(start),
          last -> verified(start, last),
          failure -> {
            // If the bytes stayed, a stream's claim would at once have the store asked about them
            // again.
            discardFrom(start.position());
            ended(new ByteRange(start.position(), start.position() + 1), failure);
          });
    }
  }

  private void verified(Boundary start, BatchVerifier.Verified last) {
    long end = last.end().position();
    CorruptException damage = last.damage();
    if (damage != null && last.end().indexed()) {
      // The bytes may be sound, and others may be waiting for them.
      announce(claim -> claim.next().equals(start), new FalseEntryException(damage));
      return;
    }
    if (damage != null) {
      discardFrom(end);
    } else if (cache.at(manifest.key(), damagedPosition) != null) {
      damagedPosition = -1;
    }
    ended(
        new ByteRange(end, end + 1),
        damage == null ? null : source.named(damage, manifest, ObjectKind.LOG));
  }

  /** Drops the bytes that have landed from a batch on, so that they are downloaded afresh. */
  void discardFrom(long position) {
    long end = arrivals.landed.contiguousEnd(position);
    counts.discardedBytes += end - position;
    arrivals.landed.discard(position, end);
    chunks.discard(new ByteRange(position, end));
    damagedPosition = position;
    source.doubt(manifest);
  }

  private void ended(ByteRange range, @Nullable Throwable failure) {
    announce(claim -> claim.range().overlaps(range), failure);
  }

  /** Tells every holder that work has ended: with a failure, if that {@code affects} its claim. */
  private void announce(Predicate<Claim> affects, @Nullable Throwable failure) {
    activeNanos = source.loop().nanoTime();
    for (Map.Entry<Claim.Holder, Claim> held : new LinkedHashMap<>(claims).entrySet()) {
      // What one holder does on hearing this can end the claim of another.
      if (!claims.containsKey(held.getKey())) {
        continue;
      }
      if (failure != null && affects.test(held.getValue())) {
        held.getKey().failed(failure);
      } else {
        held.getKey().arrived();
      }
    }
    claims.values().forEach(this::verify);
    onChanged.accept(this);
  }

  /** Calls off the prefetches that no one claims. */
  void cancelUnclaimed() {
    arrivals.cancel(this::isUnclaimed, false);
    chunks.drop(this::isUnclaimed, true);
  }

  /** Also drops the chunks and unverified bytes that no one claims. */
  void dropUnclaimed() {
    arrivals.cancel(this::isUnclaimed, false);
    counts.discardedBytes += chunks.drop(this::isUnclaimed, false);
    counts.discardedBytes +=
        arrivals.landed.discardIf((from, to) -> isUnclaimed(new ByteRange(from, to)));
  }

  /**
   * Drops the start of a batch that has outlived the run before it, if it lies inside a range. It
   * would cut that range's GET in two.
   */
  void dropScraps(ByteRange range) {
    long first = requestedEnd(range.from());
    counts.discardedBytes +=
        arrivals.landed.discardIf(
            (from, to) ->
                first < from
                    && to < range.to()
                    && to - from <= Demand.MIN_BYTES
                    && cache.at(manifest.key(), from - 1) == null
                    && isUnclaimed(new ByteRange(from, to)));
  }

  /** Drops everything that no other thread is working on. */
  void abandon() {
    arrivals.cancel(range -> true, true);
    chunks.discard(EVERYTHING);
    arrivals.landed.discardIf((from, to) -> true);
  }

  boolean isUnclaimed(ByteRange range) {
    for (Claim claim : claims.values()) {
      if (claim.range().overlaps(range)) {
        return false;
      }
    }
    return true;
  }

  /** Returns how much of a range is in a transfer, or has landed and is not verified yet. */
  public long arrivingBytes(ByteRange range) {
    return arrivals.bytesWithin(range);
  }

  public long storedBytes(ByteRange range) {
    return chunks.heldBytes(range);
  }

  /** Returns how long no one has claimed anything here, nor has anything happened. */
  long unusedNanos() {
    return claims.isEmpty() ? source.loop().nanoTime() - activeNanos : 0;
  }

  /** Returns whether it knows something that a reader would have to download again. */
  boolean isWorthKeeping() {
    return verifier.hasExcerpt();
  }

  boolean isEmpty() {
    return claims.isEmpty() && arrivals.isEmpty() && chunks.isEmpty() && !verifier.isBusy();
  }
}
