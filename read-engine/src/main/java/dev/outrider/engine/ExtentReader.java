package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.cache.Run;
import dev.outrider.download.StoreException;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.OverloadedException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What both kinds of reader do: find the run that holds a target, memory first, by a deadline. */
abstract class ExtentReader<T> {
  /** A GET's cost is mostly its round trip, so even the smallest fetch downloads this much. */
  private static final int MIN_DEMAND_BYTES = 64 << 10;

  /** A longer response would only keep memory from others for longer. */
  private static final int MAX_RESPONSE_BYTES = 16 << 20;

  final Parts parts;
  final long maxBytes;
  private final ExtentLoads loads;
  private final FetchStreams streams;
  private final CompletableFuture<T> result = new CompletableFuture<>();
  private Cancellable deadline = Cancellable.NOTHING;
  private Cancellable stall = Cancellable.NOTHING;
  private @Nullable Demand demand;
  private boolean lookedUp;
  private boolean admitted;

  /** Counts waits, so that the late end of one that was given up is ignored. */
  private int turn;

  ExtentReader(Parts parts, ExtentLoads loads, FetchStreams streams, long maxBytes) {
    this.parts = parts;
    this.loads = loads;
    this.streams = streams;
    this.maxBytes =
        Math.min(maxBytes, Math.min(MAX_RESPONSE_BYTES, parts.memory().capacityBytes() / 4));
  }

  abstract void begin();

  /** Deals with a failed wait; by default, by failing the read. */
  void failed(Throwable failure) {
    end();
    result.completeExceptionally(failure);
  }

  final CompletableFuture<T> start() {
    deadline = parts.loop().schedule(parts.options().readTimeout().dividedBy(2), this::halfTime);
    begin();
    return result;
  }

  final void answer(T outcome) {
    end();
    result.complete(outcome);
  }

  /** Gives up the current wait, and goes on when {@code future} completes. */
  final <V> void await(CompletableFuture<V> future, Consumer<V> next) {
    stopWaiting();
    resumeAfter(future, next);
  }

  private <V> void resumeAfter(CompletableFuture<V> future, Consumer<V> next) {
    int awaited = turn;
    Futures.then(
        future,
        value -> {
          if (awaited == turn) {
            try {
              next.accept(value);
            } catch (RuntimeException e) {
              failed(e);
            }
          }
        },
        failure -> {
          if (awaited == turn) {
            failed(failure);
          }
        });
  }

  /** Calls {@code found} with the run that holds the target, or with null if the extent ends. */
  final void find(Manifest manifest, Target target, Consumer<@Nullable Run> found) {
    Boundary known = closest(manifest, target, manifest.start());
    Run run = parts.cache().at(manifest.key(), known.position());
    if (run != null || known.position() == manifest.segmentBytes() || target.isCloseTo(known)) {
      walk(manifest, target, known, found);
      return;
    }
    noteLookUp(false);
    await(
        parts.metastore().footer(manifest.key()),
        footer ->
            walk(
                manifest,
                target,
                closest(manifest, target, target.lookUp(footer.offsetIndex())),
                found));
  }

  private Boundary closest(Manifest manifest, Target target, Boundary fallback) {
    Boundary cached = parts.cache().closest(manifest.key(), target::isAtOrAfter);
    return cached != null && cached.position() >= fallback.position() ? cached : fallback;
  }

  /** Only ever moves forward, so it ends even if each run is evicted as soon as it is passed. */
  private void walk(
      Manifest manifest, Target target, Boundary from, Consumer<@Nullable Run> found) {
    Boundary at = from;
    while (at.position() < manifest.segmentBytes()) {
      Run run = parts.cache().at(manifest.key(), at.position());
      if (run == null) {
        Boundary missing = at;
        demand(manifest, target, missing, landed -> walk(manifest, target, missing, found));
        return;
      }
      if (!target.isAtOrAfter(run.end())) {
        noteLookUp(true);
        found.accept(run);
        return;
      }
      at = run.end();
    }
    found.accept(null);
  }

  private void demand(Manifest manifest, Target target, Boundary at, Consumer<Run> next) {
    stopWaiting();
    noteLookUp(false);
    long position = target.positionAfter(at);
    long wantedBytes =
        Math.max(maxBytes, Math.min(MIN_DEMAND_BYTES, parts.options().minChunkBytes()));
    long wantedEnd =
        Math.min(position + wantedBytes, at.position() + parts.options().maxChunkBytes());
    stall = streams.stalled(manifest, position);
    demand = new Demand(parts, loads, manifest, at, wantedEnd, admitted);
    resumeAfter(demand.start(), next);
  }

  /** Takes a lease on cached bytes that begin in {@code first}, and moves their stream on. */
  final Lease deliver(Manifest manifest, Run first, ByteRange range) {
    List<Lease> leases = new ArrayList<>();
    Run run = first;
    int largestBatchBytes = 0;
    for (long at = range.from(); at < range.to(); at = run.end().position()) {
      run = requireNonNull(parts.cache().at(manifest.key(), at));
      leases.add(parts.cache().read(run, at, Math.min(range.to(), run.end().position())));
      largestBatchBytes = Math.max(largestBatchBytes, run.largestBatchBytes());
    }
    parts.stats().deliveredBytes += range.length();
    streams.served(new FetchStream.Read(manifest, range, run.end(), largestBatchBytes));
    return Lease.join(leases);
  }

  /** Counts the read at its first look-up, whatever becomes of it afterwards. */
  private void noteLookUp(boolean hit) {
    if (!lookedUp) {
      lookedUp = true;
      parts.stats().hits += hit ? 1 : 0;
      parts.stats().misses += hit ? 0 : 1;
    }
  }

  /** In a line as long as the deadline, each reader would get its memory too late to use it. */
  private void halfTime() {
    if (demand != null && demand.isWaitingForMemory() && !demand.isAdmitted()) {
      timedOut();
    } else {
      deadline = parts.loop().schedule(parts.options().readTimeout().dividedBy(2), this::timedOut);
    }
  }

  private void timedOut() {
    RuntimeException failure =
        timeout(parts.options(), demand != null && demand.isWaitingForMemory());
    end();
    result.completeExceptionally(failure);
  }

  static RuntimeException timeout(PrefetchOptions options, boolean waitingForMemory) {
    if (waitingForMemory) {
      return new OverloadedException(
          "no memory came free in time (prefetch.memory.budget, prefetch.read.timeout)");
    }
    return new StoreException(
        StoreException.Kind.UNAVAILABLE,
        "the store did not deliver within "
            + options.readTimeout().toMillis()
            + " ms (prefetch.read.timeout)");
  }

  private void stopWaiting() {
    turn++;
    stall.cancel();
    stall = Cancellable.NOTHING;
    if (demand != null) {
      admitted = demand.isAdmitted();
      demand.cancel();
      demand = null;
    }
  }

  private void end() {
    stopWaiting();
    deadline.cancel();
  }
}
