package dev.outrider.metastore;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.format.CorruptException;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Segment.Condition;
import dev.outrider.store.StoreException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Turns the listings of one partition into its histories. Keys show neither end offsets nor epochs,
 * and a newer leader's segment can lie anywhere among an older one's, so every manifest has to be
 * read once.
 */
final class Survey {
  /** Leaves most of the footers' GETs to readers and lookahead. */
  private static final int CONCURRENT_GETS = 24;

  /** A long partition's manifests are not cached, or they would push everything else out. */
  private static final int MANIFESTS_KEPT = 256;

  private final Footers footers;
  private final EventLoop loop;

  /** What has been read since the last history was adopted, which a second try need not read. */
  private Map<SegmentKey, Segment> kept = Map.of();

  /** The manifests that one try has yet to read. */
  private static final class Backlog {
    final ArrayDeque<Listed> unread = new ArrayDeque<>();
    long successes;
  }

  Survey(Footers footers, EventLoop loop) {
    this.footers = footers;
    this.loop = loop;
  }

  /** Returns the next history, which is the same object as before if nothing has changed. */
  CompletableFuture<History> next(History before, List<Listed> listing) {
    Map<SegmentKey, Segment> known = new HashMap<>(kept);
    before.segments().forEach(segment -> known.putIfAbsent(segment.key(), segment));
    known.values().removeIf(old -> !old.isDescribed() && old.condition() != Condition.UNSUPPORTED);
    kept = known;
    Backlog queue = new Backlog();
    listing.stream()
        .filter(listed -> listed.hasManifest() && !known.containsKey(listed.key()))
        .forEach(queue.unread::add);
    CompletableFuture<?>[] readers = new CompletableFuture<?>[CONCURRENT_GETS];
    for (int i = 0; i < readers.length; i++) {
      CompletableFuture<Boolean> done = new CompletableFuture<>();
      readers[i] = done;
      readNext(queue, done);
    }
    return CompletableFuture.allOf(readers).thenCompose(read -> conclude(before, listing));
  }

  /** Says that a history now has all that was read. */
  void adopted() {
    kept = Map.of();
  }

  private Segment segmentOf(Listed listed) {
    Segment read = kept.get(listed.key());
    if (read == null || !listed.hasManifest()) {
      return Segment.undescribed(listed, Condition.UNFINISHED, null);
    }
    return read.isDescribed()
        ? Segment.described(
            listed, read.endOffset(), read.leaderEpochs(), read.segmentBytes(), read.keyId())
        : Segment.undescribed(listed, read.condition(), read.keyId());
  }

  private void readNext(Backlog queue, CompletableFuture<Boolean> done) {
    Listed listed = queue.unread.poll();
    if (listed == null) {
      done.complete(true);
      return;
    }
    long successesBefore = queue.successes;
    Futures.then(
        describe(listed),
        segment -> {
          kept.put(segment.key(), segment);
          queue.successes++;
          if (queue.unread.size() > MANIFESTS_KEPT) {
            footers.forget(segment.key());
          }
          loop.execute(() -> readNext(queue, done));
        },
        failure -> {
          // Among thousands of manifests, one is bound to run out of retries on a throttling store.
          if (queue.successes > successesBefore) {
            queue.unread.add(listed);
            loop.execute(() -> readNext(queue, done));
          } else {
            queue.unread.clear();
            done.completeExceptionally(failure);
          }
        });
  }

  private CompletableFuture<Segment> describe(Listed listed) {
    return footers
        .described(listed.key())
        .thenApply(
            manifest ->
                Segment.described(
                    listed,
                    manifest.info().endOffset(),
                    manifest.info().leaderEpochs(),
                    manifest.segmentBytes(),
                    shared(manifest.keyId())))
        .exceptionally(
            failure ->
                Segment.undescribed(
                    listed,
                    conditionAfter(Futures.cause(failure)),
                    Futures.cause(failure) instanceof UnsupportedSegmentException e
                        ? shared(e.keyId())
                        : null));
  }

  /** So that a long partition holds one copy of each key's id. */
  private static @Nullable String shared(@Nullable String keyId) {
    return keyId == null ? null : keyId.intern();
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

  private CompletableFuture<History> conclude(History before, List<Listed> listing) {
    List<Segment> all = listing.stream().map(this::segmentOf).toList();
    if (all.equals(before.segments())) {
      return completedFuture(before);
    }
    Segment tip = all.stream().filter(Segment::isDescribed).max(Lineage.NEWEST_LAST).orElse(null);
    return newestLineage(before, all, tip)
        .thenCompose(
            lineage ->
                lineage.isPresent()
                    ? loop.offload(() -> before.next(all, lineage.get()))
                        .thenCompose(after -> confirmed(before, after, listing))
                    : concludeWithout(requireNonNull(tip), before, listing));
  }

  /**
   * The newest segment has been deleted since it was listed, and with it the word on which of the
   * older ones its leader kept. To guess that could pass replaced records off as its history.
   */
  private CompletableFuture<History> concludeWithout(
      Segment gone, History before, List<Listed> listing) {
    kept.remove(gone.key());
    footers.forget(gone.key());
    return conclude(before, listing);
  }

  /**
   * The start offset never falls again, so a listing alone may not raise it: a stale one lacks
   * segments that exist. The store is asked for the last that it would pass over.
   */
  private CompletableFuture<History> confirmed(
      History before, History after, List<Listed> listing) {
    long startOffset = after.startOffset().orElse(0);
    List<Location.Held> timeline = before.timeline();
    int passed =
        Sorted.countWhile(timeline.size(), i -> timeline.get(i).firstOffset() < startOffset);
    Segment last = passed == 0 ? null : timeline.get(passed - 1).segment();
    if (last == null
        || listing.stream()
            .anyMatch(listed -> listed.hasManifest() && listed.key().equals(last.key()))) {
      return completedFuture(after);
    }
    footers.forget(last.key());
    return footers
        .manifest(last.key())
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

  /**
   * Returns the lineage that ends in the tip; empty if that was listed whole, and has gone since.
   */
  private CompletableFuture<Optional<Lineage>> newestLineage(
      History before, List<Segment> all, @Nullable Segment tip) {
    int latestEpoch = before.leaderEpochs().latestEpoch();
    if (tip == null
        || tip.lastEpoch() < latestEpoch
        || (tip.lastEpoch() == latestEpoch && before.lineage().isIndexed())) {
      return completedFuture(Optional.of(before.lineage()));
    }
    // An older leader's segment can show late, as when its manifest could not be read at first.
    Lineage known = tip.lastEpoch() == latestEpoch ? before.lineage() : Lineage.endingIn(tip);
    Optional<Lineage> alone = Optional.of(known);
    if (all.stream()
        .filter(Segment::isDescribed)
        .allMatch(segment -> isAllIn(segment, tip.lastEpoch()))) {
      // One leader wrote it all, so there is no other history to tell it from.
      return completedFuture(alone);
    }
    return footers
        .manifest(tip.key())
        .thenCompose(footers::leaderEpochs)
        .thenApply(file -> Optional.of(known.withIndex(file)))
        .exceptionallyCompose(
            failure ->
                StoreException.isNotFound(failure)
                    ? completedFuture(
                        tip.condition() == Condition.COMPLETE ? Optional.empty() : alone)
                    : failedFuture(failure));
  }

  private static boolean isAllIn(Segment segment, int epoch) {
    return segment.leaderEpochs().epochAt(segment.startOffset()) == epoch
        && segment.lastEpoch() == epoch;
  }
}
