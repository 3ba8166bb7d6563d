package dev.outrider.engine.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.cache.Run;
import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.FailureKind;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.ahead.EngineParts;
import dev.outrider.engine.ahead.FetchStream;
import dev.outrider.engine.ahead.FetchStreams;
import dev.outrider.engine.ahead.Read;
import dev.outrider.engine.pages.Counts;
import dev.outrider.engine.pages.Demand;
import dev.outrider.engine.pages.Target;
import dev.outrider.engine.verify.FalseEntryException;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Damage;
import dev.outrider.format.IndexKind;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.OffsetIndex;
import dev.outrider.loop.Cancellable;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.TooLargeException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What both kinds of reader of records do: find the run that holds a target, memory first. */
abstract class SegmentReader<T> extends Reader<T> {
  private static final Logger LOG = LoggerFactory.getLogger(SegmentReader.class);

  /** Walking this far from a boundary takes much less than the round trip for the offset index. */
  private static final int CLOSE_BYTES = 64 << 10;

  /**
   * With a sound index, no walk is this long. Once one is, each further GET is as long as the walk
   * so far.
   */
  private static final int LONG_WALK_BYTES = 1 << 20;

  /** A longer response would only keep memory from others for longer. */
  private static final int MAX_RESPONSE_BYTES = 16 << 20;

  final long maxBytes;
  final FetchStreams streams;
  private final PrefetchOptions options;
  private final Counts counts;
  private final Read.Kind kind;
  final @Nullable BrokerFetch fetch;

  /** Whether its stream has heard that the reader is back. */
  private boolean isAnnounced;

  private Cancellable stall = Cancellable.NOTHING;
  private @Nullable Demand demand;
  private boolean lookedUp;

  /**
   * One search for the run that holds a target, from the position {@code from} on.
   *
   * @param index suggested that position, if anything did
   * @param falseEntries how many of the index's suggestions have failed before
   */
  private record Search(
      Manifest manifest,
      Target target,
      Consumer<@Nullable Run> found,
      long from,
      @Nullable OffsetIndex index,
      int falseEntries) {
    Search from(Boundary start) {
      return new Search(manifest, target, found, start.position(), index, falseEntries);
    }
  }

  SegmentReader(
      EngineParts parts,
      FetchStreams streams,
      Read.Kind kind,
      @Nullable BrokerFetch fetch,
      long maxBytes) {
    super(parts);
    this.options = parts.options();
    this.streams = streams;
    this.counts = parts.counts();
    this.kind = kind;
    this.fetch = fetch;
    this.maxBytes =
        Math.min(maxBytes, Math.min(MAX_RESPONSE_BYTES, workingSet.capacityBytes() / 4));
  }

  /** Calls {@code found} with the run that holds the target, or with null if the segment ends. */
  final void find(Manifest manifest, Target target, Consumer<@Nullable Run> found) {
    Boundary landmark = streams.landmark(manifest, target);
    Boundary known = closest(manifest, target, landmark == null ? manifest.start() : landmark);
    Search search = new Search(manifest, target, found, known.position(), null, 0);
    if (landmark != null
        || workingSet.runAt(manifest, known.position()) != null
        || known.position() == manifest.segmentBytes()
        || target.isWithin(closeBytes(), known)
        || manifest.indexBytes(IndexKind.OFFSET) == 0) {
      walk(search, known);
      return;
    }
    noteLookUp(false);
    await(
        () -> workingSet.indexes.offsetIndex(manifest),
        index -> seek(search, index, 0),
        failure -> {
          FailureKind kind = FailureKind.of(failure);
          if (kind == FailureKind.CORRUPT || kind == FailureKind.TOO_LARGE) {
            seek(search, OffsetIndex.empty(manifest), 0);
          } else {
            failed(failure);
          }
        });
  }

  private void seek(Search search, OffsetIndex index, int falseEntries) {
    Manifest manifest = search.manifest();
    Target target = search.target();
    Boundary from = closest(manifest, target, target.lookUp(index));
    walk(new Search(manifest, target, search.found(), from.position(), index, falseEntries), from);
  }

  /**
   * Starts again from an earlier entry. It goes twice as many back each time, so that an index that
   * is false throughout costs a dozen tries.
   */
  private void stepBack(Search search, Boundary entry) {
    Manifest manifest = search.manifest();
    LOG.debug("{}: the batches do not bear out the index entry {}", manifest.key(), entry);
    OffsetIndex fewer =
        requireNonNull(search.index()).refute(entry.position(), 1 << search.falseEntries());
    // The shorter index is kept, so that a retry after a timeout does not begin with the same false
    // entries.
    metastore.keep(manifest.key(), fewer);
    seek(search, fewer, search.falseEntries() + 1);
  }

  /** A walk that takes a second GET is no cheaper than the index. */
  private long closeBytes() {
    return Math.min(
        CLOSE_BYTES, Math.min(options.maxRangeBytes(), workingSet.capacityBytes() / 4) / 2);
  }

  private Boundary closest(Manifest manifest, Target target, Boundary fallback) {
    Boundary cached = workingSet.closest(manifest, target);
    return cached != null && cached.position() >= fallback.position() ? cached : fallback;
  }

  /** Only ever moves forward, so it ends even if each run is evicted as soon as it is passed. */
  private void walk(Search search, Boundary from) {
    Manifest manifest = search.manifest();
    Target target = search.target();
    Boundary at = from;
    while (at.position() < manifest.segmentBytes()) {
      Run run = workingSet.runAt(manifest, at.position());
      if (run == null) {
        download(search, at);
        return;
      }
      if (at.indexed() && !target.isAtOrAfter(run.start())) {
        stepBack(search, at);
        return;
      }
      if (!target.isAtOrAfter(run.end())) {
        noteLookUp(true);
        search.found().accept(run);
        return;
      }
      at = run.end();
    }
    search.found().accept(null);
  }

  private void download(Search search, Boundary at) {
    Manifest manifest = search.manifest();
    Damage known = workingSet.damages.known(manifest, at);
    if (known != null && search.target().isAtOrAfter(known.end())) {
      walk(search.from(known.end()), known.end());
      return;
    }
    noteLookUp(false);
    await(
        () ->
            known == null
                ? demand(manifest, search.target(), at, at.position() - search.from())
                : demand(manifest, at, at.position()),
        landed -> {
          workingSet.damages.mended(manifest, at);
          walk(search, at);
        },
        failure -> {
          FailureKind kind = FailureKind.of(failure);
          if (failure instanceof FalseEntryException
              || (kind == FailureKind.CORRUPT && at.indexed())) {
            // Only a walk from a sound batch shows where the damage begins.
            stepBack(search, at);
          } else if (kind == FailureKind.CORRUPT
              || (kind == FailureKind.TOO_LARGE && !workingSet.hasLargeChunks(manifest))) {
            metDamage(search, at, failure);
          } else {
            failed(failure);
          }
        });
  }

  /** Walks on after the damage if the target lies there, and otherwise fails with what is lost. */
  private void metDamage(Search search, Boundary at, Throwable failure) {
    await(
        workingSet.damages.find(search.manifest(), at),
        found -> {
          Damage damage = found.orElse(null);
          if (damage == null) {
            // Only now is the length believed, or a false one could cost a download of a gigabyte.
            if (failure instanceof TooLargeException e && workingSet.overdraft.take(e)) {
              walk(search, at);
            } else {
              failed(failure);
            }
          } else if (search.target().isAtOrAfter(damage.end())) {
            walk(search.from(damage.end()), damage.end());
          } else {
            failed(new CorruptException(fault(search.manifest(), at, failure), lostBy(damage)));
          }
        });
  }

  /** A batch that is too large and damaged has a false length, which more memory will not cure. */
  private static Throwable fault(Manifest manifest, Boundary at, Throwable failure) {
    return FailureKind.of(failure) == FailureKind.CORRUPT
        ? failure
        : new CorruptException("the batch at position " + at.position() + " has a false length")
            .in(manifest.key() + ObjectKind.LOG.suffix());
  }

  /** Returns what this reader loses by damage in the segment that it reads. */
  Damage lostBy(Damage damage) {
    return damage;
  }

  private Demand demand(Manifest manifest, Target target, Boundary at, long walkedBytes) {
    long position = target.positionAfter(at);
    long leastBytes = Math.min(Demand.MIN_BYTES, options.minRangeBytes());
    long wantedEnd = position + Math.max(maxBytes, leastBytes);
    if (walkedBytes > LONG_WALK_BYTES) {
      wantedEnd = Math.max(wantedEnd, at.position() + walkedBytes);
    }
    FetchStream stream = streams.find(manifest, position, fetch);
    if (stream != null) {
      if (fetch == null && !isAnnounced) {
        isAnnounced = true;
        stream.pace().fetchBegan();
      }
      stall = stream.stall(kind);
      // Only whole batches are served, so the last small one, or the first large one, comes along.
      long batchBytes = stream.place().largestBatchBytes() + BatchBytes.HEAD_BYTES;
      wantedEnd =
          batchBytes <= maxBytes / 4
              ? wantedEnd + batchBytes
              : Math.max(wantedEnd, at.position() + batchBytes);
    } else if (walkedBytes + position - at.position() > maxBytes) {
      // Without a stream, the read for the batch that this one cuts may have to walk here again.
      wantedEnd = Math.max(wantedEnd, position + maxBytes + Math.min(maxBytes, leastBytes));
    }
    return demand(manifest, at, Math.min(wantedEnd, at.position() + options.maxRangeBytes()));
  }

  private Demand demand(Manifest manifest, Boundary at, long wantedEnd) {
    long end = Math.min(wantedEnd, workingSet.load(manifest).shortOfFailure(at.position()));
    Demand next = workingSet.await(manifest, at, end, isAdmitted());
    demand = next;
    return next;
  }

  /** Takes a lease on cached bytes, and moves their stream on. */
  final Lease deliver(Manifest manifest, ByteRange range) {
    Lease bytes = workingSet.read(manifest, range);
    streams.served(new Read(manifest, range, maxBytes, kind, fetch), isAnnounced);
    return bytes;
  }

  /** Counts the read at its first look-up, whatever becomes of it afterwards. */
  private void noteLookUp(boolean hit) {
    if (!lookedUp) {
      lookedUp = true;
      counts.hits += hit ? 1 : 0;
      counts.misses += hit ? 0 : 1;
    }
  }

  @Override
  final boolean isAdmitted() {
    return demand != null && demand.isAdmitted();
  }

  @Override
  final void stoppedWaiting() {
    stall.cancel();
    stall = Cancellable.NOTHING;
  }
}
