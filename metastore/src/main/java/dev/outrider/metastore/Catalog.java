package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Metastore.Freshness;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps one partition's history up to date, by listing the stretches that may have changed. */
final class Catalog {
  /** Stretches of a partition that one refresh lists apart. Any more are joined. */
  private static final int MAX_RANGES = 4;

  /** How long a partition that was too long to list is refused without another try. */
  private static final Duration TOO_LARGE_FOR = Duration.ofMinutes(5);

  /** How long the store's "no such object" outweighs a listing that shows the object. */
  private static final Duration MISSING_FOR = Duration.ofSeconds(2);

  /** Hears of each refresh. */
  interface Listener {
    void began(Catalog catalog);

    /** {@code changed} is the history, if it differs from the one before. */
    void ended(Catalog catalog, @Nullable History changed);
  }

  private record Refusal(TooLargeException failure, long nanos) {}

  private final EventLoop loop;
  private final Lister lister;
  private final Survey survey;
  private final RelistPace pace;
  private final Listener listener;
  private final Map<SegmentKey, Long> missingUntilNanos = new HashMap<>();
  private List<Listed> listing = List.of();
  private History history;

  /** The start offsets that the next refresh must list. */
  private List<OffsetRange> dirty = Stretches.WHOLE;

  private @Nullable Refusal refusal;
  private @Nullable CompletableFuture<History> running;
  private @Nullable CompletableFuture<History> queued;

  /** Counts the events after which an answer from before is known to be out of date. */
  private long outdated = 1;

  private long reflected;

  Catalog(
      PartitionId partition,
      EventLoop loop,
      Lister lister,
      Footers footers,
      RelistPace pace,
      Listener listener) {
    this.history = History.none(partition);
    this.loop = loop;
    this.lister = lister;
    this.survey = new Survey(footers, loop);
    this.pace = pace;
    this.listener = listener;
  }

  PartitionId partition() {
    return history.partition();
  }

  List<Listed> listing() {
    return listing;
  }

  /** Returns whether a segment is purged, or wholly superseded. */
  boolean rulesOut(SegmentKey segment) {
    return history.lastOffsetOf(segment) < segment.startOffset();
  }

  CompletableFuture<History> history(Freshness freshness) {
    if (reflected < outdated) {
      return current();
    }
    // A partition changes at its two ends. The middle of a long one is listed so seldom that it
    // costs no more than they do.
    Stretches log = new Stretches(listing);
    if (pace.isWholeOlderThan(2 * log.pages()) || pace.areEdgesOlderThan(2)) {
      outdate(pace.isWholeOlderThan(2 * log.pages()) ? Stretches.WHOLE : log.edges());
      return current();
    }
    if (freshness == Freshness.REPAIR && pace.takeRepair()) {
      return refresh(log.around(history.holes()));
    }
    if ((freshness == Freshness.END || freshness == Freshness.WHOLE) && pace.takeForced()) {
      return refresh(freshness == Freshness.END ? List.of(log.end()) : log.edges());
    }
    if (running == null && pace.areEdgesOlderThan(1)) {
      Futures.speculate(
          refresh(pace.isWholeOlderThan(log.pages()) ? Stretches.WHOLE : log.edges()));
    }
    return freshness == Freshness.RECENT ? completedFuture(history) : underWay();
  }

  void notice(SegmentKey segment) {
    missingUntilNanos.remove(segment);
    outdate(List.of(new OffsetRange(segment.startOffset(), segment.startOffset())));
    // Readers may be waiting for data that this has purged or superseded.
    Futures.speculate(current());
  }

  void reportMissing(SegmentKey segment) {
    if (missingUntilNanos.put(segment, loop.nanoTime() + MISSING_FOR.toNanos()) == null) {
      // Retention deletes oldest first, so whatever is before it may be gone too.
      outdate(List.of(new Stretches(listing).through(segment.startOffset())));
    }
  }

  private void outdate(List<OffsetRange> starts) {
    soil(starts);
    outdated++;
  }

  private void soil(List<OffsetRange> starts) {
    Stream<OffsetRange> widened = starts.stream().map(new Stretches(listing)::widened);
    dirty = OffsetRange.merged(Stream.concat(dirty.stream(), widened).toList(), MAX_RANGES);
  }

  private CompletableFuture<History> current() {
    return dirty.isEmpty() ? underWay() : refresh(dirty);
  }

  private CompletableFuture<History> underWay() {
    return running == null ? completedFuture(history) : running;
  }

  /** Completes after a listing that began no earlier than this call. One runs at a time. */
  private CompletableFuture<History> refresh(List<OffsetRange> starts) {
    if (refusal != null && loop.nanoTime() - refusal.nanos() < TOO_LARGE_FOR.toNanos()) {
      return failedFuture(refusal.failure());
    }
    soil(starts);
    CompletableFuture<History> done = queued == null ? new CompletableFuture<>() : queued;
    queued = done;
    startQueued();
    return done;
  }

  private void startQueued() {
    CompletableFuture<History> done = queued;
    if (running != null || done == null) {
      return;
    }
    List<OffsetRange> starts = dirty;
    long reflects = outdated;
    missingUntilNanos.values().removeIf(until -> loop.nanoTime() - until >= 0);
    running = done;
    queued = null;
    dirty = List.of();
    listener.began(this);
    Lister.Allowance allowance = lister.allowance();
    StartCheck check =
        new StartCheck(history, (known, front) -> look(known, List.of(front), allowance));
    Futures.then(
        look(listing, starts, allowance)
            .thenCompose(check::settle)
            .whenComplete((finding, failure) -> allowance.close()),
        finding -> {
          reflected = reflects;
          pace.listed(starts);
          ended(adopt(finding));
          done.complete(history);
        },
        failure -> {
          if (failure instanceof TooLargeException e) {
            refusal = new Refusal(e, loop.nanoTime());
          }
          soil(starts);
          ended(null);
          done.completeExceptionally(failure);
        });
  }

  private CompletableFuture<StartCheck.Finding> look(
      List<Listed> known, List<OffsetRange> starts, Lister.Allowance allowance) {
    return lister
        .relist(partition(), known, starts, allowance)
        .thenCompose(
            listed -> {
              // The listing is kept before the survey, so that its heap is counted even if that
              // fails.
              listing = listed;
              return survey
                  .next(history, listed.stream().map(this::lessMissing).toList())
                  .thenApply(after -> new StartCheck.Finding(listed, after));
            });
  }

  /** Returns the finding's history if it is a new one. */
  private @Nullable History adopt(StartCheck.Finding finding) {
    History before = history;
    listing = finding.listing();
    history = finding.history();
    survey.adopted();
    if (!history.holes().equals(before.holes())) {
      pace.holesChanged();
    }
    return history.equals(before) ? null : history;
  }

  private void ended(@Nullable History changed) {
    running = null;
    listener.ended(this, changed);
    startQueued();
  }

  private Listed lessMissing(Listed listed) {
    return missingUntilNanos.containsKey(listed.key())
        ? new Listed(listed.key(), Listed.NO_LOG, false, listed.hasManifest(), listed.storedBytes())
        : listed;
  }
}
