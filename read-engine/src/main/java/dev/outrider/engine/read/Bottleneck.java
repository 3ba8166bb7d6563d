package dev.outrider.engine.read;

import dev.outrider.download.RetryingStore;
import dev.outrider.engine.Limit;
import dev.outrider.engine.ahead.Agenda;
import dev.outrider.engine.pages.Counts;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;

/**
 * Finds the {@link Limit} of the moment. One cause brings on the signs of the others: downloads
 * that the cap or a slow store holds up also fill the memory. So the signs are tried in the order
 * of cause and effect.
 *
 * <p>One waiting read is enough, however many streams do not wait. A consumer of many partitions
 * stands still while it waits for any one of them.
 */
public final class Bottleneck {
  /** A replay counts as going on for this long after its last read. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  /** Several times what a ranged GET takes on a healthy store, and all that a broker waits. */
  private static final Duration OVERDUE = Duration.ofMillis(500);

  private Bottleneck() {}

  /** Returns nothing if nothing is replaying. */
  public static Optional<Limit> find(
      Collection<Reader<?>> waiting, Agenda agenda, RetryingStore store, Counts counts) {
    if (!waiting.isEmpty()) {
      if (store.isHeldBack()) {
        return Optional.of(Limit.CAP);
      }
      if (store.isMostlyOlderThan(OVERDUE)) {
        return Optional.of(Limit.STORE);
      }
      if (waiting.stream().anyMatch(Reader::isInLine)) {
        return Optional.of(Limit.BUDGET);
      }
      // Without a request under way, the reads wait only for their bytes to be decoded and checked.
      if (store.isBusy()) {
        return Optional.of(agenda.lacksRoom() ? Limit.BUDGET : Limit.STORE);
      }
    }
    return counts.deliveredWithin(LINGER) ? Optional.of(Limit.CONSUMERS) : Optional.empty();
  }
}
