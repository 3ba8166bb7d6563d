package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.download.StoreException;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Footer;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import dev.outrider.metastore.Extent.Condition;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Turns a listing into a history. Keys show neither end offsets nor epochs, and a newer leader's
 * extent can lie anywhere among an older one's, so every manifest has to be read once.
 */
final class Survey {
  /** Leaves most of the footers' GETs to readers and lookahead. */
  private static final int CONCURRENT_GETS = 24;

  /** A long log's manifests are not cached, or they would push everything else out. */
  private static final int MANIFESTS_KEPT = 256;

  private final Footers footers;
  private final EventLoop loop;
  private final History before;
  private final List<Listed> listing;
  private final Extent[] extents;
  private final ArrayDeque<Integer> unread = new ArrayDeque<>();

  Survey(Footers footers, EventLoop loop, History before, List<Listed> listing) {
    this.footers = footers;
    this.loop = loop;
    this.before = before;
    this.listing = listing;
    this.extents = new Extent[listing.size()];
  }

  /** Returns the next history, which is the same object as before if nothing has changed. */
  CompletableFuture<History> run() {
    Map<SegmentKey, Extent> known = new HashMap<>();
    before.extents().forEach(extent -> known.put(extent.key(), extent));
    for (int i = 0; i < extents.length; i++) {
      Listed listed = listing.get(i);
      Extent old = known.get(listed.key());
      if (!listed.hasManifest()) {
        extents[i] = Extent.undescribed(listed, Condition.UNFINISHED);
      } else if (old != null && old.isDescribed()) {
        extents[i] =
            Extent.described(listed, old.endOffset(), old.leaderEpochs(), old.segmentBytes());
      } else if (old != null && old.condition() == Condition.UNSUPPORTED) {
        extents[i] = old;
      } else {
        unread.add(i);
      }
    }
    CompletableFuture<?>[] readers = new CompletableFuture<?>[CONCURRENT_GETS];
    for (int i = 0; i < readers.length; i++) {
      CompletableFuture<Boolean> done = new CompletableFuture<>();
      readers[i] = done;
      readNext(done);
    }
    return CompletableFuture.allOf(readers).thenCompose(read -> conclude());
  }

  private void readNext(CompletableFuture<Boolean> done) {
    Integer index = unread.poll();
    if (index == null) {
      done.complete(true);
      return;
    }
    Futures.then(
        describe(listing.get(index)),
        extent -> {
          extents[index] = extent;
          if (unread.size() > MANIFESTS_KEPT) {
            footers.forget(extent.key());
          }
          loop.execute(() -> readNext(done));
        },
        failure -> {
          unread.clear();
          done.completeExceptionally(failure);
        });
  }

  private CompletableFuture<Extent> describe(Listed listed) {
    return footers
        .manifest(listed.key(), Priority.DEMAND)
        .thenApply(
            manifest ->
                Extent.described(
                    listed,
                    manifest.info().endOffset(),
                    manifest.info().leaderEpochs(),
                    manifest.segmentBytes()))
        .exceptionally(
            failure -> Extent.undescribed(listed, conditionAfter(Futures.cause(failure))));
  }

  private static Condition conditionAfter(Throwable failure) {
    if (failure instanceof UnsupportedSegmentException) {
      return Condition.UNSUPPORTED;
    }
    if (failure instanceof CorruptException
        || (failure instanceof StoreException e && e.kind() == StoreException.Kind.WRONG_SIZE)) {
      return Condition.DAMAGED;
    }
    if (StoreException.isNotFound(failure)) {
      return Condition.UNFINISHED;
    }
    throw new CompletionException(failure);
  }

  private CompletableFuture<History> conclude() {
    List<Extent> all = List.of(extents);
    if (all.equals(before.extents())) {
      return completedFuture(before);
    }
    return newestLineage(all)
        .thenCompose(lineage -> loop.offload(() -> before.next(all, lineage)))
        .thenCompose(this::confirmed);
  }

  /**
   * The start offset never falls again, so a listing alone may not raise it: a stale one lacks
   * extents that exist. The store is asked for the last that it would pass over.
   */
  private CompletableFuture<History> confirmed(History after) {
    long startOffset = after.startOffset().orElse(0);
    List<Location.Held> timeline = before.timeline();
    int passed =
        Sorted.countWhile(timeline.size(), i -> timeline.get(i).firstOffset() < startOffset);
    Extent last = passed == 0 ? null : timeline.get(passed - 1).extent();
    if (last == null
        || listing.stream()
            .anyMatch(listed -> listed.hasManifest() && listed.key().equals(last.key()))) {
      return completedFuture(after);
    }
    footers.forget(last.key());
    return footers
        .manifest(last.key(), Priority.DEMAND)
        .handle(
            (manifest, failure) -> {
              if (failure == null) {
                throw new StoreException(
                    StoreException.Kind.UNAVAILABLE,
                    "the store's listing is stale: it lacks " + last.key());
              } else if (!StoreException.isNotFound(failure)) {
                throw new CompletionException(Futures.cause(failure));
              }
              return after;
            });
  }

  private CompletableFuture<Lineage> newestLineage(List<Extent> all) {
    Extent tip = all.stream().filter(Extent::isDescribed).max(Lineage.NEWEST_LAST).orElse(null);
    if (tip == null || tip.lastEpoch() <= before.leaderEpochs().latestEpoch()) {
      return completedFuture(before.lineage());
    }
    if (all.stream()
        .filter(Extent::isDescribed)
        .allMatch(extent -> isAllIn(extent, tip.lastEpoch()))) {
      // One leader wrote it all, so there is no other history to tell it from.
      return completedFuture(Lineage.endingIn(tip, LeaderEpochs.EMPTY));
    }
    return footers
        .manifest(tip.key(), Priority.DEMAND)
        .thenCompose(manifest -> footers.footer(manifest, Priority.DEMAND))
        .thenApply(Footer::leaderEpochs)
        .exceptionallyCompose(
            failure ->
                StoreException.isNotFound(failure)
                    ? completedFuture(LeaderEpochs.EMPTY)
                    : failedFuture(failure))
        .thenApply(file -> Lineage.endingIn(tip, file));
  }

  private static boolean isAllIn(Extent extent, int epoch) {
    return extent.leaderEpochs().epochAt(extent.startOffset()) == epoch
        && extent.lastEpoch() == epoch;
  }
}
