package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/**
 * Keeps a listing that has overlooked segments from raising the start offset past them. A reader
 * that is told "purged" gives records up, and the start offset never falls again.
 *
 * <p>A listing is no snapshot. Its pages are read one after another, a refresh keeps the parts that
 * it did not list, and some stores answer from an old state. After an election, the new leader's
 * first segments can thus be absent while its later ones show.
 */
final class StartCheck {
  /** One more listing settles a race between pages. The others are for stores that lag. */
  private static final int SECOND_LOOKS = 3;

  /** A listing, and the history that it gives. */
  record Finding(List<Listed> listing, History history) {}

  private final History before;
  private final BiFunction<List<Listed>, OffsetRange, CompletableFuture<Finding>> lookAgain;

  /** {@code lookAgain} lists a range of start offsets anew, and surveys the result. */
  StartCheck(
      History before, BiFunction<List<Listed>, OffsetRange, CompletableFuture<Finding>> lookAgain) {
    this.before = before;
    this.lookAgain = lookAgain;
  }

  /** Returns the finding if its start offset is beyond doubt, or else the lowest of several. */
  CompletableFuture<Finding> settle(Finding first) {
    return settle(first, SECOND_LOOKS);
  }

  private CompletableFuture<Finding> settle(Finding lowest, int looksLeft) {
    if (looksLeft == 0 || !isDoubtful(lowest)) {
      return completedFuture(lowest);
    }
    return lookAgain
        .apply(lowest.listing(), new OffsetRange(0, start(lowest)))
        .thenCompose(next -> settle(start(next) <= start(lowest) ? next : lowest, looksLeft - 1));
  }

  private boolean isDoubtful(Finding finding) {
    long start = start(finding);
    if (start <= before.startOffset().orElse(0)) {
      return false;
    }
    if (before.startOffset().isEmpty() && before.segments().isEmpty()) {
      // The usual first sight of a partition after retention: nothing at all lies before its start.
      return finding.listing().get(0).startOffset() < start;
    }
    // The usual step of retention passes only offsets whose segments were seen, and seen to go.
    return finding.history().leaderEpochs().latestEpoch() != before.leaderEpochs().latestEpoch()
        || start - 1 > before.reconciledOffset().orElse(-1)
        || before.holes().stream().anyMatch(hole -> hole.first() < start);
  }

  private static long start(Finding finding) {
    return finding.history().startOffset().orElse(0);
  }
}
