package dev.outrider.engine;

import dev.outrider.cache.Run;
import dev.outrider.download.Reassembly;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.Sorted;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of one extent that is on its way to the cache: transfers, bytes that have landed but are
 * not verified yet, and the claims of those who wait for them.
 */
final class ExtentLoad {
  /** Runs are the unit of eviction, so a large chunk becomes several. */
  private static final int RUN_BYTES = 1 << 20;

  private final Parts parts;
  private final Manifest manifest;
  private final Reassembly landed = new Reassembly();
  private final List<Transfer> transfers = new ArrayList<>();
  private final Set<Claim> claims = new LinkedHashSet<>();
  private boolean verifying;
  private long damagedPosition = -1;
  private long activeNanos;

  ExtentLoad(Parts parts, Manifest manifest) {
    this.parts = parts;
    this.manifest = manifest;
    this.activeNanos = parts.loop().nanoTime();
  }

  Claim claim(ByteRange range, Claim.Listener listener) {
    Claim claim = new Claim(this, range, listener);
    claims.add(claim);
    return claim;
  }

  void release(Claim claim) {
    claims.remove(claim);
    activeNanos = parts.loop().nanoTime();
    parts.memory().reconsider();
  }

  boolean isClaimed(long from, long to) {
    for (Claim claim : claims) {
      if (claim.overlaps(from, to)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the first position from {@code from} on that has neither landed nor been asked for. */
  long requestedEnd(long from) {
    long end = landed.contiguousEnd(from);
    for (Transfer transfer : transfers) {
      // They are sorted, so one pass follows a chain of them.
      if (transfer.range.from() <= end && end < transfer.range.to()) {
        end = landed.contiguousEnd(transfer.range.to());
      }
    }
    return end;
  }

  /**
   * Walks from a boundary over all that is cached or on its way, and has what has landed verified.
   *
   * @return the first position that nobody has asked for, or one past {@code limit}; empty if the
   *     way ends at damage, which only a blocked reader should download again
   */
  OptionalLong walk(Boundary from, long limit) {
    Boundary at = from;
    while (at.position() < limit) {
      Run run = parts.cache().atOrAfter(manifest.key(), at.position());
      if (run == null || run.start().position() > at.position()) {
        if (at.position() == damagedPosition) {
          return OptionalLong.empty();
        }
        verifyIfLanded(at);
        long end = requestedEnd(at.position());
        if (run == null || end < run.start().position()) {
          return OptionalLong.of(end);
        }
      }
      at = run.end();
    }
    return OptionalLong.of(at.position());
  }

  /** Returns a range from {@code from} to {@code to} at most, that stops short of what is here. */
  ByteRange gap(long from, long to) {
    long end = Math.min(to, Math.min(manifest.segmentBytes(), landed.nextStart(from)));
    for (Transfer transfer : transfers) {
      end = transfer.range.from() > from ? Math.min(end, transfer.range.from()) : end;
    }
    Run next = parts.cache().atOrAfter(manifest.key(), from);
    // The next run's first offset may be needed to vouch for the last batch before it.
    if (next != null && next.start().position() >= from) {
      end = Math.min(end, next.start().position() + BatchBytes.PREFIX_BYTES);
    }
    return new ByteRange(from, end);
  }

  /** Returns how many bytes the batch at a boundary needs, as far as what has landed tells. */
  int bytesNeeded(Boundary at) {
    long end =
        Math.min(landed.contiguousEnd(at.position()), at.position() + BatchBytes.PREFIX_BYTES);
    try (Lease front = landed.slice(at.position(), end)) {
      return BatchVerifier.bytesNeeded(manifest, at, new BatchBytes(front.views()));
    }
  }

  void download(ByteRange range, Reservation reservation, Priority priority) {
    Transfer transfer = new Transfer(parts, manifest, range, reservation, priority);
    transfers.add(
        Sorted.countWhile(transfers.size(), i -> transfers.get(i).range.from() < range.from()),
        transfer);
    Futures.then(
        transfer.landed,
        bytes -> {
          transfers.remove(transfer);
          landed.land(range.from(), bytes);
          announce(null, range);
        },
        failure -> {
          transfers.remove(transfer);
          announce(failure, range);
        });
  }

  void promote(ByteRange range) {
    for (Transfer transfer : transfers) {
      if (transfer.range.from() < range.to() && range.from() < transfer.range.to()) {
        transfer.promote();
      }
    }
  }

  /** Turns what has landed at a boundary into runs, off the loop and one job at a time. */
  void verifyIfLanded(Boundary start) {
    long end = landed.contiguousEnd(start.position());
    if (verifying || end == start.position() || end - start.position() < bytesNeeded(start)) {
      return;
    }
    Run next = parts.cache().atOrAfter(manifest.key(), start.position());
    long until = next == null ? end : next.start().position();
    Lease bytes = landed.slice(start.position(), end);
    List<ByteBuffer> views = bytes.views();
    verifying = true;
    Futures.then(
        parts
            .loop()
            .offload(
                () ->
                    BatchVerifier.verifyInSteps(
                        manifest, start, new BatchBytes(views), until, RUN_BYTES)),
        steps -> {
          verifying = false;
          try (bytes) {
            cache(start, bytes, steps);
          }
          BatchVerifier.Verified last = steps.get(steps.size() - 1);
          conclude(last.end().position(), last.damage());
        },
        failure -> {
          verifying = false;
          bytes.close();
          announce(failure, new ByteRange(start.position(), end));
        });
  }

  private void cache(Boundary start, Lease bytes, List<BatchVerifier.Verified> steps) {
    Boundary from = start;
    for (BatchVerifier.Verified step : steps) {
      if (step.end().position() > from.position()) {
        Lease run =
            bytes.slice(
                (int) (from.position() - start.position()),
                (int) (step.end().position() - start.position()));
        parts.cache().add(new Run(manifest.key(), from, step, run));
        from = step.end();
        damagedPosition = damagedPosition < from.position() ? -1 : damagedPosition;
      }
    }
    Run next = parts.cache().at(manifest.key(), from.position());
    landed.discard(start.position(), (next == null ? from : next.end()).position());
  }

  private void conclude(long position, @Nullable CorruptException damage) {
    if (damage != null) {
      discardFrom(position);
    }
    announce(
        damage == null ? null : damage.in(parts.layout().key(manifest.key(), ObjectKind.LOG)),
        new ByteRange(position, position + 1));
  }

  /** Drops the bytes that have landed from a batch on, so that they are downloaded afresh. */
  void discardFrom(long position) {
    long end = landed.contiguousEnd(position);
    parts.stats().discardedBytes += end - position;
    landed.discard(position, end);
    damagedPosition = position;
  }

  private void announce(@Nullable Throwable failure, ByteRange range) {
    activeNanos = parts.loop().nanoTime();
    for (Claim claim : List.copyOf(claims)) {
      if (!claims.contains(claim)) {
        continue;
      }
      if (failure != null && claim.overlaps(range.from(), range.to())) {
        claim.listener.failed(failure);
      } else {
        claim.listener.progressed();
      }
    }
    parts.memory().reconsider();
  }

  /** Calls off the prefetches that no one claims. */
  void cancelUnclaimed() {
    transfers.removeIf(
        transfer -> !isClaimed(transfer.range.from(), transfer.range.to()) && transfer.tryCancel());
  }

  /** Also drops the unverified bytes that no one claims. */
  void dropUnclaimed() {
    cancelUnclaimed();
    parts.stats().discardedBytes += landed.discardIf((from, to) -> !isClaimed(from, to));
  }

  long cachedBytes(ByteRange range) {
    return parts.cache().cachedBytes(manifest.key(), range.from(), range.to());
  }

  /** Returns how much of a range is being downloaded, or has landed and is not verified yet. */
  long inFlightBytes(ByteRange range) {
    return landed.bytesWithin(range.from(), range.to())
        + transfers.stream()
            .mapToLong(
                transfer ->
                    Math.max(
                        0,
                        Math.min(range.to(), transfer.range.to())
                            - Math.max(range.from(), transfer.range.from())))
            .sum();
  }

  /** Returns how long no one has claimed anything here, nor has anything happened. */
  long unusedNanos() {
    return claims.isEmpty() ? parts.loop().nanoTime() - activeNanos : 0;
  }

  boolean isEmpty() {
    return claims.isEmpty() && transfers.isEmpty() && landed.isEmpty() && !verifying;
  }
}
