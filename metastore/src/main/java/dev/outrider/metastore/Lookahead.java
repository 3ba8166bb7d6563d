package dev.outrider.metastore;

import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;

/** Guesses, from a listing, which segments a sequential reader will enter next. */
final class Lookahead {
  /** Bounds the GETs that one guess can start, however small the segments are. */
  private static final int MAX_SEGMENTS = 64;

  /** Keys do not show where a segment ends, so a few that start earlier are looked at too. */
  private static final int EARLIER_CANDIDATES = 3;

  /** The segments whose manifests to load, and whether they go as far as was asked. */
  private record Candidates(List<SegmentKey> keys, boolean suffice) {}

  private final Footers footers;
  private final Listings listings;
  private final Histories histories;

  Lookahead(Footers footers, Listings listings, Histories histories) {
    this.footers = footers;
    this.listings = listings;
    this.histories = histories;
  }

  CompletableFuture<Metastore.Guesses> after(
      Manifest after, Metastore.Reach reach, BooleanSupplier wanted) {
    Catalog catalog = reach.byOffset() ? histories.find(after.key().partition()) : null;
    if (catalog != null) {
      return load(
          after, candidates(after, catalog.listing(), reach, catalog::rulesOut).keys(), wanted);
    }
    Function<List<Listed>, Candidates> choose =
        listing -> candidates(after, listing, reach, segment -> false);
    long count = reach.segments() + reach.bytes() / (after.segmentBytes() + 1L);
    return listings
        .after(
            after.key(),
            (int) Math.min(count, MAX_SEGMENTS),
            listing -> choose.apply(listing).suffice())
        .thenCompose(listing -> load(after, choose.apply(listing).keys(), wanted));
  }

  /**
   * Answers as soon as one more manifest is in, so that the slowest does not hold up the nearest.
   */
  private CompletableFuture<Metastore.Guesses> load(
      Manifest after, List<SegmentKey> candidates, BooleanSupplier wanted) {
    List<CompletableFuture<Optional<Manifest>>> loads =
        candidates.stream().map(segment -> tryLoad(segment, wanted)).toList();
    // All that could hold the next offset are needed to choose between them.
    long next = after.info().endOffset() + 1;
    int rivals = Sorted.countWhile(loads.size(), i -> candidates.get(i).startOffset() <= next);
    int awaited = Math.min(loads.size(), Math.max(rivals, loadedInARow(loads).size() + 1));
    return CompletableFuture.allOf(loads.subList(0, awaited).toArray(CompletableFuture<?>[]::new))
        .thenApply(
            loaded -> {
              List<Optional<Manifest>> known = loadedInARow(loads);
              List<Manifest> chain =
                  chain(after, known.stream().flatMap(Optional::stream).toList());
              // A load that failed ends the asking, or it would be tried again without a pause.
              return new Metastore.Guesses(
                  chain,
                  known.size() == loads.size() || known.contains(Optional.<Manifest>empty()));
            });
  }

  private static <T> List<T> loadedInARow(List<CompletableFuture<T>> loads) {
    return loads.stream()
        .takeWhile(CompletableFuture::isDone)
        .map(CompletableFuture::join)
        .toList();
  }

  private CompletableFuture<Optional<Manifest>> tryLoad(
      SegmentKey segment, BooleanSupplier wanted) {
    return footers
        .guess(segment, wanted)
        .handle((manifest, failure) -> Optional.ofNullable(manifest));
  }

  private static Candidates candidates(
      Manifest after, List<Listed> listing, Metastore.Reach reach, Predicate<SegmentKey> ruledOut) {
    long next = after.info().endOffset() + 1;
    int later = Sorted.countWhile(listing.size(), i -> listing.get(i).startOffset() < next);
    boolean adjoins = later < listing.size() && listing.get(later).startOffset() == next;
    boolean atEnd =
        later == listing.size() && later > 0 && listing.get(later - 1).key().equals(after.key());
    int first = adjoins || atEnd ? later : Math.max(0, later - EARLIER_CANDIDATES);
    List<SegmentKey> candidates = new ArrayList<>();
    int segments = 0;
    long bytes = 0;
    for (int i = first; i < listing.size(); i++) {
      Listed listed = listing.get(i);
      if (listed.hasManifest() && listed.hasIndexes() && !ruledOut.test(listed.key())) {
        candidates.add(listed.key());
        if (i >= later) {
          segments++;
          bytes += listed.storedBytes();
        }
      }
      if (segments == MAX_SEGMENTS || (segments >= reach.segments() && bytes >= reach.bytes())) {
        return new Candidates(candidates, true);
      }
    }
    return new Candidates(candidates, false);
  }

  private static List<Manifest> chain(Manifest after, List<Manifest> candidates) {
    List<Manifest> chain = new ArrayList<>();
    Optional<Manifest> next = successor(after, candidates);
    while (next.isPresent()) {
      chain.add(next.get());
      next = successor(next.get(), candidates);
    }
    return chain;
  }

  /** The newest leader's segment that holds the next offset, or else the first after a hole. */
  private static Optional<Manifest> successor(Manifest after, List<Manifest> candidates) {
    long next = after.info().endOffset() + 1;
    return candidates.stream()
        .filter(candidate -> candidate.info().endOffset() >= next)
        .min(
            Comparator.<Manifest>comparingLong(m -> Math.max(next, m.info().startOffset()))
                .thenComparingInt(m -> -m.info().leaderEpochs().latestEpoch())
                .thenComparingLong(m -> -m.info().endOffset()));
  }
}
