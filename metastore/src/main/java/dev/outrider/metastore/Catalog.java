package dev.outrider.metastore;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.download.EventLoop;
import dev.outrider.download.Futures;
import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.metastore.Metastore.Freshness;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The cached listing and history of one log, and the rules for when to list it again. */
final class Catalog {
  /** Segments per page of a listing, with room for new ones: a page has 1,000 keys. */
  private static final int PAGE_SEGMENTS = 250;

  /** Readers may force one listing in this time, after a first few. */
  private static final Duration FORCED_INTERVAL = Duration.ofSeconds(1);

  private static final int FORCED_BURST = 3;
  private static final Duration FIRST_REPAIR_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_REPAIR_PAUSE = Duration.ofSeconds(5);

  /** How long the store's "no such object" outweighs a listing that shows the object. */
  private static final Duration MISSING_FOR = Duration.ofSeconds(2);

  /** What a catalog works with. {@code onRefreshed} gets the history if it has changed. */
  record Parts(
      EventLoop loop,
      Lister lister,
      Footers footers,
      Duration refreshInterval,
      BiConsumer<Catalog, @Nullable History> onRefreshed) {}

  private final LogId log;
  private final Parts parts;
  private final Map<SegmentKey, Long> missingUntilNanos = new HashMap<>();
  private List<Listed> listing = List.of();

  /** Null until a reader by offset asks, because it takes every manifest. */
  private @Nullable History history;

  /** The start offsets that the next refresh must list. */
  private @Nullable OffsetRange dirty = OffsetRange.ALL;

  private @Nullable CompletableFuture<Catalog> running;
  private @Nullable CompletableFuture<Catalog> queued;

  /** Counts the events after which an answer from before is known to be out of date. */
  private long outdated = 1;

  private long reflected;
  private long wholeListedNanos;
  private long endListedNanos;
  private long forcedPaidUntilNanos;
  private long nextRepairNanos;
  private Duration repairPause = FIRST_REPAIR_PAUSE;

  Catalog(LogId log, Parts parts) {
    this.log = log;
    this.parts = parts;
    this.forcedPaidUntilNanos = now();
    this.nextRepairNanos = now();
  }

  LogId log() {
    return log;
  }

  List<Listed> listing() {
    return listing;
  }

  boolean rulesOut(SegmentKey segment) {
    return history != null && history.lastOffsetOf(segment) < segment.startOffset();
  }

  /** Completes when the listing is good enough to guess what follows {@code offset}. */
  CompletableFuture<Catalog> listedBeyond(long offset, int segments) {
    int begun = Sorted.countWhile(listing.size(), i -> listing.get(i).startOffset() <= offset);
    if (reflected == outdated && listing.size() - begun < segments && isOlder(endListedNanos, 1)) {
      Futures.speculate(refresh(end()));
    }
    return current();
  }

  CompletableFuture<History> history(Freshness freshness) {
    if (history == null) {
      history = History.none(log);
      outdate(OffsetRange.ALL);
    }
    return freshen(freshness).thenApply(catalog -> requireNonNull(history));
  }

  private CompletableFuture<Catalog> freshen(Freshness freshness) {
    if (reflected < outdated) {
      return current();
    }
    // A long log is listed less often, so that keeping any log fresh costs the same.
    long pages = 1L + listing.size() / PAGE_SEGMENTS;
    if (isOlder(wholeListedNanos, 2 * pages)) {
      outdate(OffsetRange.ALL);
      return current();
    }
    if (freshness == Freshness.REPAIR && takeRepair()) {
      return refresh(OffsetRange.ALL);
    }
    if (freshness == Freshness.END && takeForced(1)) {
      return refresh(end());
    }
    if (freshness == Freshness.WHOLE && takeForced(pages)) {
      return refresh(OffsetRange.ALL);
    }
    if (running == null && isOlder(wholeListedNanos, pages)) {
      Futures.speculate(refresh(OffsetRange.ALL));
    }
    return freshness == Freshness.RECENT ? completedFuture(this) : underWay();
  }

  void notice(SegmentKey segment) {
    missingUntilNanos.remove(segment);
    outdate(new OffsetRange(segment.startOffset(), segment.startOffset()));
    if (history != null) {
      // Readers may be waiting for data that this has purged or superseded.
      Futures.speculate(current());
    }
  }

  void reportMissing(SegmentKey segment) {
    if (missingUntilNanos.put(segment, now() + MISSING_FOR.toNanos()) == null) {
      // Retention deletes oldest first, so whatever is before it may be gone too.
      outdate(new OffsetRange(0, Math.max(segment.startOffset(), pageAfter(segment))));
    }
  }

  private long pageAfter(SegmentKey segment) {
    int begun =
        Sorted.countWhile(
            listing.size(), i -> listing.get(i).startOffset() <= segment.startOffset());
    int last = begun + PAGE_SEGMENTS;
    return last < listing.size() ? listing.get(last).startOffset() : Long.MAX_VALUE;
  }

  /** The last page, not only what is past the end: a new leader's extents may start earlier. */
  private OffsetRange end() {
    int first = listing.size() - PAGE_SEGMENTS;
    return first <= 0
        ? OffsetRange.ALL
        : new OffsetRange(listing.get(first).startOffset(), Long.MAX_VALUE);
  }

  private boolean takeForced(long pages) {
    long ahead = Math.max(0, forcedPaidUntilNanos - now());
    if (ahead > (FORCED_BURST - 1) * FORCED_INTERVAL.toNanos()) {
      return false;
    }
    forcedPaidUntilNanos = now() + ahead + pages * FORCED_INTERVAL.toNanos();
    return true;
  }

  private boolean takeRepair() {
    if (now() - nextRepairNanos < 0) {
      return false;
    }
    nextRepairNanos = now() + repairPause.toNanos();
    repairPause = Collections.min(List.of(repairPause.multipliedBy(2), LONGEST_REPAIR_PAUSE));
    return true;
  }

  private void outdate(OffsetRange starts) {
    dirty = starts.span(dirty);
    outdated++;
  }

  private CompletableFuture<Catalog> current() {
    if (reflected == outdated) {
      return completedFuture(this);
    }
    return dirty == null ? underWay() : refresh(dirty);
  }

  private CompletableFuture<Catalog> underWay() {
    return running == null ? completedFuture(this) : running;
  }

  /** Completes after a listing that began no earlier than this call. One runs at a time. */
  private CompletableFuture<Catalog> refresh(OffsetRange starts) {
    dirty = starts.span(dirty);
    CompletableFuture<Catalog> done = queued == null ? new CompletableFuture<>() : queued;
    queued = done;
    startQueued();
    return done;
  }

  private void startQueued() {
    CompletableFuture<Catalog> done = queued;
    if (running != null || done == null) {
      return;
    }
    OffsetRange starts = requireNonNull(dirty);
    long reflects = outdated;
    long startedNanos = now();
    missingUntilNanos.values().removeIf(until -> startedNanos - until >= 0);
    running = done;
    queued = null;
    dirty = null;
    Futures.then(
        parts.lister().relist(log, listing, starts).thenCompose(this::adopt),
        changed -> {
          reflected = reflects;
          endListedNanos = starts.last() == Long.MAX_VALUE ? startedNanos : endListedNanos;
          // Taken at the end, or a first survey of a long log would be stale as soon as it is done.
          wholeListedNanos = starts.equals(OffsetRange.ALL) ? now() : wholeListedNanos;
          running = null;
          startQueued();
          parts.onRefreshed().accept(this, changed ? history : null);
          done.complete(this);
        },
        failure -> {
          dirty = starts.span(dirty);
          running = null;
          startQueued();
          done.completeExceptionally(failure);
        });
  }

  /** Takes a new listing, and completes with whether the history has changed. */
  private CompletableFuture<Boolean> adopt(List<Listed> listed) {
    listing = listed;

    History before = history;
    if (before == null) {
      return completedFuture(false);
    }
    return new Survey(
            parts.footers(), parts.loop(), before, listed.stream().map(this::lessMissing).toList())
        .run()
        .thenApply(
            after -> {
              history = after;
              if (!after.holes().equals(before.holes())) {
                repairPause = FIRST_REPAIR_PAUSE;
                nextRepairNanos = now();
              }
              return !after.equals(before);
            });
  }

  private Listed lessMissing(Listed listed) {
    return missingUntilNanos.containsKey(listed.key())
        ? new Listed(listed.key(), Listed.NO_LOG, false, listed.hasManifest(), listed.storedBytes())
        : listed;
  }

  private boolean isOlder(long sinceNanos, long intervals) {
    return now() - sinceNanos > intervals * parts.refreshInterval().toNanos();
  }

  private long now() {
    return parts.loop().nanoTime();
  }
}
