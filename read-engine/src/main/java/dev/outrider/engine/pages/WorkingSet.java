package dev.outrider.engine.pages;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.cache.BatchCache;
import dev.outrider.cache.Run;
import dev.outrider.engine.Budget;
import dev.outrider.engine.EngineStats;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import dev.outrider.memory.Slabs;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Owns all pages: the runs, the bytes and indexes on their way, and the claims on them. Readers
 * {@link #await} runs, streams {@link #claim} and {@link #prefetch} them, and only this class
 * decides what goes when memory is short.
 */
public final class WorkingSet {
  private static final Logger LOG = LoggerFactory.getLogger(WorkingSet.class);

  /** Long enough for a second consumer to catch up, if memory lets consumed data stay that long. */
  private static final Duration CACHE_EXPIRY = Duration.ofMinutes(10);

  /** However slow the store is, a reader waits no longer than this before windows make way. */
  private static final Duration MAX_PATIENCE = Duration.ofMillis(250);

  public final Indexes indexes;
  public final Damages damages;
  public final Overdraft overdraft;
  final MemoryBroker memory;
  final Load.Source source;
  private final BatchCache cache;
  private final Metastore metastore;
  private final Counts counts;

  private final Map<SegmentKey, SegmentLoad> loads = new LinkedHashMap<>();

  /** The loads that may hold unclaimed bytes, in the order in which they last changed. */
  private final Set<SegmentLoad> loosened = new LinkedHashSet<>();

  private final Set<Claim.Yielding> yielding = new LinkedHashSet<>();
  private final Map<Claim.Holder, List<SegmentLoad>> claimed = new HashMap<>();

  /** Runs while the first reader in line waits for memory that others are about to give back. */
  private @Nullable Cancellable patience;

  private boolean outOfPatience;
  private boolean isOverfull;
  private boolean closed;

  public WorkingSet(
      Budget budget, Slabs slabs, Load.Source source, Metastore metastore, Counts counts) {
    this.source = source;
    this.metastore = metastore;
    this.counts = counts;
    this.memory = new MemoryBroker(budget.pageBytes(), slabs, source.loop(), this::reclaim);
    this.cache = new BatchCache(CACHE_EXPIRY, source.loop()::nanoTime);
    this.overdraft = new Overdraft(memory, source.loop(), budget.overdraftBytes());
    this.indexes = new Indexes(memory, overdraft, source, metastore);
    this.damages = new Damages(memory, source.pastTheDisk(), indexes);
  }

  /** Replaces a holder's claims, and calls off the prefetches that this leaves unclaimed. */
  public void claim(Claim.Holder holder, List<Claim> claims) {
    List<SegmentLoad> before = requireNonNullElse(claimed.remove(holder), List.of());
    before.forEach(load -> load.release(holder));
    List<SegmentLoad> after = new ArrayList<>();
    for (Claim claim : claims) {
      SegmentLoad load = load(claim.manifest());
      load.claim(holder, claim);
      after.add(load);
    }
    if (!after.isEmpty()) {
      claimed.put(holder, after);
    }
    if (holder instanceof Claim.Yielding stream) {
      yielding.remove(stream);
      if (!after.isEmpty()) {
        yielding.add(stream);
      }
      before.forEach(SegmentLoad::cancelUnclaimed);
    }
    for (SegmentLoad load : before) {
      cache.unpin(load.manifest.key(), run -> load.isUnclaimed(run.range()));
      loosen(load);
    }
  }

  /** Starts a reader's wait for the run at a boundary. */
  public Demand await(Manifest manifest, Boundary at, long wantedEnd, boolean admitted) {
    Demand demand = new Demand(this, manifest, at, wantedEnd, admitted);
    demand.advance();
    return demand;
  }

  /** Starts a prefetch. If memory or GET slots are short, has {@code retry} run later instead. */
  public boolean prefetch(Want want, Runnable retry) {
    SegmentLoad load = load(want.manifest());
    boolean downloads =
        !want.manifest().chunks().isTransformed() || load.missingChunkBytes(want.range()) > 0;
    if (downloads && !source.downloader().hasRoomForPrefetch()) {
      source.downloader().whenRoom(retry);
      return false;
    }
    long cost = cost(load, want);
    try (Reservation reservation = memory.tryReserveForPrefetch(cost)) {
      if (reservation == null || cost(load, want) > cost) {
        memory.whenRoom(retry);
        return false;
      } else if (want.step() == Want.Step.DOWNLOAD_CHUNKS) {
        load.downloadChunks(want.range(), reservation, Priority.PREFETCH);
      } else {
        load.transfer(want.range(), reservation, Priority.PREFETCH);
      }
      return true;
    }
  }

  private long cost(SegmentLoad load, Want want) {
    return want.step() == Want.Step.DOWNLOAD_CHUNKS
        ? memory.cost(load.missingChunkBytes(want.range()))
        : cost(load, want.range());
  }

  /** Returns what a transfer of a range would take from the budget now. */
  long cost(SegmentLoad load, ByteRange range) {
    return memory.cost(range.length()) + memory.cost(load.missingChunkBytes(range));
  }

  /** Returns a segment's load. Keep it beyond this turn of the loop only by a claim. */
  public SegmentLoad load(Manifest manifest) {
    return loads.computeIfAbsent(
        manifest.key(),
        key -> new SegmentLoad(manifest, cache, source, metastore, counts, this::changed));
  }

  private void changed(SegmentLoad load) {
    if (closed) {
      load.abandon();
      cache.evictIf(load.manifest.key(), run -> true);
    }
    loosen(load);
  }

  private void loosen(SegmentLoad load) {
    loosened.remove(load);
    loosened.add(load);
    memory.reconsider();
  }

  public @Nullable Run runAt(Manifest manifest, long position) {
    return cache.at(manifest.key(), position);
  }

  /** Returns the last start or end of a run that is at or before a target. */
  public @Nullable Boundary closest(Manifest manifest, Target target) {
    return cache.closest(manifest.key(), target::isAtOrAfter);
  }

  /** Takes a lease on cached bytes. */
  public Lease read(Manifest manifest, ByteRange range) {
    List<Lease> leases = new ArrayList<>();
    for (long at = range.from(); at < range.to(); ) {
      Run run = requireNonNull(runAt(manifest, at));
      leases.add(cache.read(run, at, Math.min(range.to(), run.end().position())));
      at = run.end().position();
    }
    counts.delivered(manifest.key().partition(), range.length());
    return Lease.join(leases);
  }

  /** Lets the bytes before a boundary go apart from those after it, and returns where that cuts. */
  public long cutBefore(Manifest manifest, Boundary at) {
    Run run = runAt(manifest, at.position());
    if (run == null) {
      return at.position();
    }
    // Less than a page frees nothing, and a run for each batch would fill the heap.
    if (at.position() - run.start().position() < memory.pageBytes()) {
      return run.start().position();
    }
    cache.split(run, at);
    return at.position();
  }

  public long cachedBytes(Manifest manifest, ByteRange range) {
    return cache.cachedBytes(manifest.key(), range);
  }

  /** Drops the unclaimed runs of a segment that {@code filter} picks, and its unclaimed bytes. */
  public void drop(SegmentKey segment, Predicate<Run> filter) {
    cache.evictIf(segment, filter.and(this::isUnclaimed));
    SegmentLoad load = loads.get(segment);
    if (load != null) {
      load.dropUnclaimed();
      // The load has a manifest, which an upload under the same name may have replaced.
      loads.computeIfPresent(segment, (key, left) -> left.isEmpty() ? null : left);
    }
  }

  /** Drops the unclaimed runs that a history has purged or superseded. */
  public void dropOutdated(History history) {
    for (SegmentKey segment : cache.segments()) {
      if (segment.partition().equals(history.partition())) {
        long lastOffset = history.lastOffsetOf(segment);
        cache.evictIf(segment, run -> run.start().nextOffset() > lastOffset && isUnclaimed(run));
      }
    }
  }

  /**
   * Drops what has been left lying. Streams may also have fallen idle, and so become reclaimable.
   */
  public void expire(Duration unusedFor) {
    cache.expire(this::isUnclaimed);
    indexes.expire();
    for (SegmentLoad load : loads.values()) {
      if (load.unusedNanos() > unusedFor.toNanos()) {
        load.dropUnclaimed();
      }
    }
    loads
        .values()
        .removeIf(
            load ->
                load.isEmpty()
                    && (!load.isWorthKeeping() || load.unusedNanos() > unusedFor.toNanos()));
    loosened.removeIf(SegmentLoad::isEmpty);
    overdraft.repayIfDue();
    memory.reconsider();
  }

  /**
   * Frees what no one claims, then idle streams' data and then, for demand only, other streams'.
   */
  private void reclaim(Priority priority, BooleanSupplier enough) {
    long usedBefore = memory.usedBytes();
    dropUnclaimed(enough);
    for (Claim.Yielding stream :
        enough.getAsBoolean() ? List.<Claim.Yielding>of() : List.copyOf(yielding)) {
      if (stream.isIdle() && !enough.getAsBoolean()) {
        stream.letGo();
        dropUnclaimed(enough);
      }
    }
    if (priority == Priority.DEMAND && (enough.getAsBoolean() || !waitsForOthers())) {
      takeBack(enough);
    }
    if (memory.usedBytes() < usedBefore) {
      LOG.debug("Evicted {} bytes for {}", usedBefore - memory.usedBytes(), priority);
    }
  }

  private void dropUnclaimed(BooleanSupplier enough) {
    cache.reclaim(this::isUnclaimed, enough);
    for (Iterator<SegmentLoad> all = loosened.iterator();
        all.hasNext() && !enough.getAsBoolean(); ) {
      all.next().dropUnclaimed();
      all.remove();
    }
    indexes.reclaim(false, enough);
  }

  /** Says whether the streams need more than can be kept, so that some lose their bytes anyway. */
  public void setOverfull(boolean isOverfull) {
    this.isOverfull = isOverfull;
  }

  /**
   * What is taken from a stream has to be downloaded again, while the memory of other readers'
   * downloads comes back for nothing. So the line waits for those, as long as it keeps moving. If a
   * disk has the bytes, or they would be lost anyway, a wait for the store saves no download and
   * only makes fetches late. The line then waits only for others to decode.
   */
  private boolean waitsForOthers() {
    boolean othersHaveBytes = claimed.size() > yielding.size();
    boolean isCheaper =
        source.downloader().getsInFlight() > 0
            ? !(isBackedByDisk() || isOverfull)
            : othersHaveBytes;
    if (outOfPatience || !isCheaper) {
      return false;
    }
    if (patience == null) {
      Duration wait = Collections.min(List.of(source.downloader().refillLatency(), MAX_PATIENCE));
      long grants = memory.grants();
      patience =
          source
              .loop()
              .schedule(
                  wait,
                  () -> {
                    patience = null;
                    outOfPatience = memory.grants() == grants && memory.waiting() > 0;
                    memory.reconsider();
                  });
    }
    return true;
  }

  /** Takes indexes that are only expected, and then the bytes that are needed last. */
  private void takeBack(BooleanSupplier enough) {
    indexes.reclaim(true, enough);
    while (!enough.getAsBoolean() && !yielding.isEmpty()) {
      requireNonNull(Claim.Yielding.neededLast(yielding)).giveUpLast();
      dropUnclaimed(enough);
    }
    outOfPatience = outOfPatience && memory.waiting() > 1;
  }

  private boolean isUnclaimed(Run run) {
    SegmentLoad load = loads.get(run.segment());
    return load == null || load.isUnclaimed(run.range());
  }

  /** Returns whether its chunks explain a lack of room, whatever the lengths of its batches. */
  public boolean hasLargeChunks(Manifest manifest) {
    return manifest.chunks().isTransformed()
        && manifest.chunks().chunkBytes() > capacityBytes() / 4;
  }

  /** Returns whether bytes that are dropped are likely to come back without a download. */
  public boolean isBackedByDisk() {
    return source.disk() != null && source.disk().isKeeping();
  }

  public long capacityBytes() {
    return memory.capacityBytes();
  }

  public int pageBytes() {
    return memory.pageBytes();
  }

  public long wastedBytes() {
    return counts.discardedBytes + cache.evictedUnreadBytes();
  }

  public EngineStats.Memory stats(long metadataBytes, long neededBudgetBytes) {
    long inFlightBytes = indexes.heldBytes();
    for (SegmentLoad load : loads.values()) {
      inFlightBytes +=
          load.arrivingBytes(SegmentLoad.EVERYTHING) + load.storedBytes(SegmentLoad.EVERYTHING);
    }
    return new EngineStats.Memory(
        memory.usedBytes(),
        inFlightBytes,
        cache.cachedBytes(),
        cache.unreadBytes(),
        metadataBytes,
        memory.waiting(),
        neededBudgetBytes);
  }

  /** Drops everything: at once or, if another thread is working on it, when that has ended. */
  public void close() {
    closed = true;
    memory.close();
    damages.close();
    indexes.close();
    loads.values().forEach(SegmentLoad::abandon);
    cache.segments().forEach(segment -> cache.evictIf(segment, run -> true));
  }
}
