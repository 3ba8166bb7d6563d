package dev.outrider.metastore;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Metastore.Freshness;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cached listing and history of one log, and the rules for when to list it again. */
final class Catalog {
  /** Segments per page of a listing, with room for new ones: a page has 1,000 keys. */
  private static final int PAGE_SEGMENTS = 250;

  /** Stretches of a log that one refresh lists apart. Any more are joined. */
  private static final int MAX_RANGES = 4;

  /** How long a log that was too long to list is refused without another try. */
  private static final Duration TOO_LARGE_FOR = Duration.ofMinutes(5);

  /** Readers may force one listing in this time, after a first few. */
  private static final Duration FORCED_INTERVAL = Duration.ofSeconds(1);

  private static final int FORCED_BURST = 3;
  private static final Duration FIRST_REPAIR_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_REPAIR_PAUSE = Duration.ofSeconds(5);

  /** How long the store's "no such object" outweighs a listing that shows the object. */
  private static final Duration MISSING_FOR = Duration.ofSeconds(2);

  private static final List<OffsetRange> WHOLE = List.of(OffsetRange.ALL);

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
  private List<OffsetRange> dirty = WHOLE;

  private @Nullable TooLargeException tooLarge;
  private long tooLargeNanos;

  private @Nullable CompletableFuture<Catalog> running;
  private @Nullable CompletableFuture<Catalog> queued;

  /** Counts the events after which an answer from before is known to be out of date. */
  private long outdated = 1;

  private long reflected;
  private long wholeListedNanos;
  private long edgesListedNanos;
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
    if (reflected == outdated
        && listing.size() - begunBy(offset) < segments
        && isOlder(endListedNanos, 1)) {
      Futures.speculate(refresh(List.of(end())));
    }
    return current();
  }

  CompletableFuture<History> history(Freshness freshness) {
    if (history == null) {
      history = History.none(log);
      outdate(WHOLE);
    }
    return freshen(freshness).thenApply(catalog -> requireNonNull(history));
  }

  private CompletableFuture<Catalog> freshen(Freshness freshness) {
    if (reflected < outdated) {
      return current();
    }
    // Logs change at their edges. The rest of a long one is listed so seldom that it costs no more.
    long pages = 1L + listing.size() / PAGE_SEGMENTS;
    if (isOlder(wholeListedNanos, 2 * pages) || isOlder(edgesListedNanos, 2)) {
      outdate(isOlder(wholeListedNanos, 2 * pages) ? WHOLE : edges());
      return current();
    }
    if (freshness == Freshness.REPAIR && takeRepair()) {
      return refresh(aroundHoles());
    }
    if ((freshness == Freshness.END || freshness == Freshness.WHOLE) && takeForced()) {
      return refresh(freshness == Freshness.END ? List.of(end()) : edges());
    }
    if (running == null && isOlder(edgesListedNanos, 1)) {
      Futures.speculate(refresh(isOlder(wholeListedNanos, pages) ? WHOLE : edges()));
    }
    return freshness == Freshness.RECENT ? completedFuture(this) : underWay();
  }

  void notice(SegmentKey segment) {
    missingUntilNanos.remove(segment);
    outdate(List.of(new OffsetRange(segment.startOffset(), segment.startOffset())));
    if (history != null) {
      // Readers may be waiting for data that this has purged or superseded.
      Futures.speculate(current());
    }
  }

  void reportMissing(SegmentKey segment) {
    if (missingUntilNanos.put(segment, now() + MISSING_FOR.toNanos()) == null) {
      // Retention deletes oldest first, so whatever is before it may be gone too.
      outdate(List.of(new OffsetRange(0, pageAfter(segment.startOffset()))));
    }
  }

  private long pageAfter(long offset) {
    int last = begunBy(offset) + PAGE_SEGMENTS;
    return last < listing.size() ? listing.get(last).startOffset() : Long.MAX_VALUE;
  }

  private long pageBefore(long offset) {
    int first = begunBy(offset) - PAGE_SEGMENTS;
    return first > 0 ? listing.get(first).startOffset() : 0;
  }

  private int begunBy(long offset) {
    return Sorted.countWhile(listing.size(), i -> listing.get(i).startOffset() <= offset);
  }

  /** The last page, not only what is past the end: a new leader's extents may start earlier. */
  private OffsetRange end() {
    return new OffsetRange(pageBefore(Long.MAX_VALUE), Long.MAX_VALUE);
  }

  private List<OffsetRange> edges() {
    return List.of(new OffsetRange(0, pageAfter(-1)), end());
  }

  /**
   * A hole can be filled by an extent that starts in it or a little before, or be reached by
   * retention.
   */
  private List<OffsetRange> aroundHoles() {
    Stream<OffsetRange> holes =
        requireNonNull(history).holes().stream()
            .map(hole -> new OffsetRange(pageBefore(hole.first()), hole.last()));
    return Stream.concat(edges().stream(), holes.limit(PAGE_SEGMENTS)).toList();
  }

  private boolean takeForced() {
    long ahead = Math.max(0, forcedPaidUntilNanos - now());
    if (ahead > (FORCED_BURST - 1) * FORCED_INTERVAL.toNanos()) {
      return false;
    }
    forcedPaidUntilNanos = now() + ahead + FORCED_INTERVAL.toNanos();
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

  private void outdate(List<OffsetRange> starts) {
    soil(starts);
    outdated++;
  }

  private void soil(List<OffsetRange> starts) {
    // The start offset is taken from the first segments, so none may be overlooked before them.
    Stream<OffsetRange> widened =
        starts.stream()
            .map(
                range -> range.first() <= pageAfter(-1) ? new OffsetRange(0, range.last()) : range);
    dirty = OffsetRange.merged(Stream.concat(dirty.stream(), widened).toList(), MAX_RANGES);
  }

  private CompletableFuture<Catalog> current() {
    if (reflected == outdated) {
      return completedFuture(this);
    }
    return dirty.isEmpty() ? underWay() : refresh(dirty);
  }

  private CompletableFuture<Catalog> underWay() {
    return running == null ? completedFuture(this) : running;
  }

  /** Completes after a listing that began no earlier than this call. One runs at a time. */
  private CompletableFuture<Catalog> refresh(List<OffsetRange> starts) {
    if (tooLarge != null && now() - tooLargeNanos < TOO_LARGE_FOR.toNanos()) {
      return failedFuture(tooLarge);
    }
    soil(starts);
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
    List<OffsetRange> starts = dirty;
    long reflects = outdated;
    long startedNanos = now();
    missingUntilNanos.values().removeIf(until -> startedNanos - until >= 0);
    running = done;
    queued = null;
    dirty = List.of();
    Lister.Allowance allowance = parts.lister().allowance();
    Futures.then(
        parts
            .lister()
            .relist(log, listing, starts, allowance)
            .thenCompose(listed -> adopt(listed, allowance)),
        changed -> {
          allowance.close();
          reflected = reflects;
          listed(starts, startedNanos);
          running = null;
          startQueued();
          parts.onRefreshed().accept(this, changed ? history : null);
          done.complete(this);
        },
        failure -> {
          allowance.close();
          if (failure instanceof TooLargeException e) {
            tooLarge = e;
            tooLargeNanos = now();
          }
          soil(starts);
          running = null;
          startQueued();
          done.completeExceptionally(failure);
        });
  }

  private void listed(List<OffsetRange> starts, long startedNanos) {
    if (starts.get(starts.size() - 1).last() == Long.MAX_VALUE) {
      endListedNanos = startedNanos;
      // Taken at the end, or a first survey of a long log would be stale as soon as it is done.
      edgesListedNanos = starts.get(0).first() == 0 ? now() : edgesListedNanos;
      wholeListedNanos = starts.equals(WHOLE) ? now() : wholeListedNanos;
    }
  }

  /** Takes a new listing, and completes with whether the history has changed. */
  private CompletableFuture<Boolean> adopt(List<Listed> listed, Lister.Allowance allowance) {
    listing = listed;

    History before = history;
    if (before == null) {
      return completedFuture(false);
    }
    StartCheck check =
        new StartCheck(
            before,
            (known, starts) ->
                parts
                    .lister()
                    .relist(log, known, List.of(starts), allowance)
                    .thenCompose(again -> survey(before, again)));
    return survey(before, listed)
        .thenCompose(check::settle)
        .thenApply(
            finding -> {
              History after = finding.history();
              listing = finding.listing();
              history = after;
              if (!after.holes().equals(before.holes())) {
                repairPause = FIRST_REPAIR_PAUSE;
                nextRepairNanos = now();
              }
              return !after.equals(before);
            });
  }

  private CompletableFuture<StartCheck.Finding> survey(History before, List<Listed> listed) {
    return new Survey(
            parts.footers(), parts.loop(), before, listed.stream().map(this::lessMissing).toList())
        .run()
        .thenApply(after -> new StartCheck.Finding(listed, after));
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
