package dev.outrider.engine.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.cache.Run;
import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.FailureKind;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.ahead.FetchStream;
import dev.outrider.engine.ahead.FetchStreams;
import dev.outrider.engine.ahead.Read;
import dev.outrider.engine.pages.Counts;
import dev.outrider.engine.pages.Demand;
import dev.outrider.engine.pages.Target;
import dev.outrider.engine.pages.WorkingSet;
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
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.TooLargeException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What both kinds of reader of records do: find the run that holds a target, memory first. */
abstract class ExtentReader<T> extends Reader<T> {
  private static final Logger LOG = LoggerFactory.getLogger(ExtentReader.class);

  /** Walking this far from a boundary takes much less than the round trip for the offset index. */
  private static final int CLOSE_BYTES = 64 << 10;

  /** Further than from any entry of a sound index. From here on, each GET doubles the walk. */
  private static final int LONG_WALK_BYTES = 1 << 20;

  /** A longer response would only keep memory from others for longer. */
  private static final int MAX_RESPONSE_BYTES = 16 << 20;

  final WorkingSet workingSet;
  final long maxBytes;
  final FetchStreams streams;
  private final PrefetchOptions options;
  private final Counts counts;
  private final Read.Kind kind;
  private final @Nullable BrokerFetch fetch;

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
      Manifest extent,
      Target target,
      Consumer<@Nullable Run> found,
      long from,
      @Nullable OffsetIndex index,
      int falseEntries) {
    Search from(Boundary start) {
      return new Search(extent, target, found, start.position(), index, falseEntries);
    }
  }

  ExtentReader(
      EventLoop loop,
      PrefetchOptions options,
      WorkingSet workingSet,
      FetchStreams streams,
      Counts counts,
      Read.Kind kind,
      @Nullable BrokerFetch fetch,
      long maxBytes) {
    super(loop);
    this.options = options;
    this.workingSet = workingSet;
    this.streams = streams;
    this.counts = counts;
    this.kind = kind;
    this.fetch = fetch;
    this.maxBytes =
        Math.min(maxBytes, Math.min(MAX_RESPONSE_BYTES, workingSet.capacityBytes() / 4));
  }

  /** Calls {@code found} with the run that holds the target, or with null if the extent ends. */
  final void find(Manifest extent, Target target, Consumer<@Nullable Run> found) {
    Boundary landmark = streams.landmark(extent, target);
    Boundary known = closest(extent, target, landmark == null ? extent.start() : landmark);
    if (landmark != null
        || workingSet.runAt(extent, known.position()) != null
        || known.position() == extent.segmentBytes()
        || target.isWithin(closeBytes(), known)
        || extent.indexBytes(IndexKind.OFFSET) == 0) {
      walk(new Search(extent, target, found, known.position(), null, 0), known);
      return;
    }
    noteLookUp(false);
    await(
        () -> workingSet.indexes.offsetIndex(extent),
        index -> seek(extent, target, found, index, 0),
        failure -> {
          FailureKind kind = FailureKind.of(failure);
          if (kind == FailureKind.CORRUPT || kind == FailureKind.TOO_LARGE) {
            seek(extent, target, found, OffsetIndex.empty(extent), 0);
          } else {
            failed(failure);
          }
        });
  }

  private void seek(
      Manifest extent,
      Target target,
      Consumer<@Nullable Run> found,
      OffsetIndex index,
      int falseEntries) {
    Boundary from = closest(extent, target, target.lookUp(index));
    walk(new Search(extent, target, found, from.position(), index, falseEntries), from);
  }

  /**
   * Starts again from an earlier entry. It goes twice as many back each time, so that an index that
   * is false throughout costs a dozen tries.
   */
  private void stepBack(Search search, Boundary entry) {
    Manifest extent = search.extent();
    LOG.debug("{}: the batches do not bear out the index entry {}", extent.key(), entry);
    OffsetIndex fewer =
        requireNonNull(search.index()).refute(entry.position(), 1 << search.falseEntries());
    // So that a retry after a timeout does not begin with the same entries.
    workingSet.indexes.keep(extent, fewer);
    seek(extent, search.target(), search.found(), fewer, search.falseEntries() + 1);
  }

  /** A walk that takes a second GET is no cheaper than the index. */
  private long closeBytes() {
    return Math.min(
        CLOSE_BYTES, Math.min(options.maxChunkBytes(), workingSet.capacityBytes() / 4) / 2);
  }

  private Boundary closest(Manifest extent, Target target, Boundary fallback) {
    Boundary cached = workingSet.closest(extent, target);
    return cached != null && cached.position() >= fallback.position() ? cached : fallback;
  }

  /** Only ever moves forward, so it ends even if each run is evicted as soon as it is passed. */
  private void walk(Search search, Boundary from) {
    Manifest extent = search.extent();
    Target target = search.target();
    Boundary at = from;
    while (at.position() < extent.segmentBytes()) {
      Run run = workingSet.runAt(extent, at.position());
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
    Manifest extent = search.extent();
    Damage known = workingSet.damages.known(extent, at);
    if (known != null && search.target().isAtOrAfter(known.end())) {
      walk(search.from(known.end()), known.end());
      return;
    }
    noteLookUp(false);
    await(
        () ->
            known == null
                ? demand(extent, search.target(), at, at.position() - search.from())
                : demand(extent, at, at.position()),
        landed -> {
          workingSet.damages.mended(extent, at);
          walk(search, at);
        },
        failure -> {
          FailureKind kind = FailureKind.of(failure);
          if (failure instanceof FalseEntryException
              || (kind == FailureKind.CORRUPT && at.indexed())) {
            // Only a walk from a sound batch shows where the damage begins.
            stepBack(search, at);
          } else if (kind == FailureKind.CORRUPT
              || (kind == FailureKind.TOO_LARGE && !workingSet.hasLargePieces(extent))) {
            metDamage(search, at, failure);
          } else {
            failed(failure);
          }
        });
  }

  /** Walks on after the damage if the target lies there, and otherwise fails with what is lost. */
  private void metDamage(Search search, Boundary at, Throwable failure) {
    await(
        workingSet.damages.find(search.extent(), at),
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
            failed(new CorruptException(fault(search.extent(), at, failure), lostBy(damage)));
          }
        });
  }

  /** A batch that is too large and damaged has a false length, which more memory will not cure. */
  private static Throwable fault(Manifest extent, Boundary at, Throwable failure) {
    return FailureKind.of(failure) == FailureKind.CORRUPT
        ? failure
        : new CorruptException("the batch at position " + at.position() + " has a false length")
            .in(extent.key() + ObjectKind.LOG.suffix());
  }

  /** Returns what this reader loses by damage in the extent that it reads. */
  Damage lostBy(Damage damage) {
    return damage;
  }

  private Demand demand(Manifest extent, Target target, Boundary at, long walkedBytes) {
    long position = target.positionAfter(at);
    long leastBytes = Math.min(Demand.MIN_BYTES, options.minChunkBytes());
    long wantedEnd = position + Math.max(maxBytes, leastBytes);
    if (walkedBytes > LONG_WALK_BYTES) {
      wantedEnd = Math.max(wantedEnd, at.position() + walkedBytes);
    }
    FetchStream stream = streams.find(extent, position, fetch);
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
    return demand(extent, at, Math.min(wantedEnd, at.position() + options.maxChunkBytes()));
  }

  private Demand demand(Manifest extent, Boundary at, long wantedEnd) {
    long end = Math.min(wantedEnd, workingSet.load(extent).shortOfFailure(at.position()));
    Demand next = workingSet.await(extent, at, end, isAdmitted());
    demand = next;
    return next;
  }

  /** Takes a lease on cached bytes, and moves their stream on. */
  final Lease deliver(Manifest extent, ByteRange range) {
    Lease bytes = workingSet.read(extent, range);
    streams.served(new Read(extent, range, maxBytes, kind, fetch), isAnnounced);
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
