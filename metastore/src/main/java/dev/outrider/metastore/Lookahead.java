package dev.outrider.metastore;

import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Guesses, from a listing, which extents a sequential reader will enter next. */
final class Lookahead {
  /** Bounds the GETs that one guess can start, however small the extents are. */
  static final int MAX_EXTENTS = 64;

  /** Keys do not show where a segment ends, so a few that start earlier are looked at too. */
  private static final int EARLIER_CANDIDATES = 3;

  private final Footers footers;

  Lookahead(Footers footers) {
    this.footers = footers;
  }

  /**
   * Answers as soon as one more manifest is in, so that the slowest does not hold up the nearest.
   */
  CompletableFuture<Metastore.Guesses> after(
      Manifest after, Catalog catalog, int minExtents, long minBytes) {
    List<SegmentKey> candidates = candidates(after, catalog, minExtents, minBytes);
    List<CompletableFuture<Optional<Manifest>>> loads =
        candidates.stream().map(this::tryLoad).toList();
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
              loadFooters(chain);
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

  private CompletableFuture<Optional<Manifest>> tryLoad(SegmentKey segment) {
    return footers
        .manifest(segment, Priority.PREFETCH)
        .handle((manifest, failure) -> Optional.ofNullable(manifest));
  }

  private static List<SegmentKey> candidates(
      Manifest after, Catalog catalog, int minExtents, long minBytes) {
    List<Listed> listing = catalog.listing();
    long next = after.info().endOffset() + 1;
    int later = Sorted.countWhile(listing.size(), i -> listing.get(i).startOffset() < next);
    boolean adjoins = later < listing.size() && listing.get(later).startOffset() == next;
    boolean atEnd =
        later == listing.size() && later > 0 && listing.get(later - 1).key().equals(after.key());
    int first = adjoins || atEnd ? later : Math.max(0, later - EARLIER_CANDIDATES);
    List<SegmentKey> candidates = new ArrayList<>();
    int extents = 0;
    long bytes = 0;
    for (int i = first;
        i < listing.size() && extents < MAX_EXTENTS && (extents < minExtents || bytes < minBytes);
        i++) {
      Listed listed = listing.get(i);
      if (listed.hasManifest() && listed.hasIndexes() && !catalog.rulesOut(listed.key())) {
        candidates.add(listed.key());
        if (i >= later) {
          extents++;
          bytes += listed.storedBytes();
        }
      }
    }
    return candidates;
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

  /** The newest leader's extent that holds the next offset, or else the first after a hole. */
  private static Optional<Manifest> successor(Manifest after, List<Manifest> candidates) {
    long next = after.info().endOffset() + 1;
    return candidates.stream()
        .filter(candidate -> candidate.info().endOffset() >= next)
        .min(
            Comparator.<Manifest>comparingLong(m -> Math.max(next, m.info().startOffset()))
                .thenComparingInt(m -> -m.info().leaderEpochs().latestEpoch())
                .thenComparingLong(m -> -m.info().endOffset()));
  }

  /** Large indexes are loaded less far ahead, so that they do not push each other out. */
  private void loadFooters(List<Manifest> chain) {
    long allowance = footers.maxFooterBytes() / 2;
    for (Manifest manifest : chain) {
      allowance -= manifest.indexesBytes();
      if (allowance >= 0) {
        Futures.speculate(footers.footer(manifest, Priority.PREFETCH));
      }
    }
  }
}
