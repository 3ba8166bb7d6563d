package dev.outrider.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.StoreException.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RetriesTest {
  private final StoreException busy = new StoreException(Kind.THROTTLED, "busy");

  private final Random random = new Random(1);

  /** Returns the pauses of a request whose every attempt fails at once. */
  private List<Duration> pauses(StoreException failure, Patience patience) {
    List<Duration> pauses = new ArrayList<>();
    while (true) {
      Duration pause =
          Retries.pauseAfter(failure, pauses.size() + 1, sum(pauses), patience, random);
      if (pause == null) {
        return pauses;
      }
      pauses.add(pause);
    }
  }

  private static Duration sum(List<Duration> pauses) {
    return pauses.stream().reduce(Duration.ZERO, Duration::plus);
  }

  @Test
  void goesOnUntilTheCallersDeadlineWithPausesThatDiffer() {
    List<Duration> pauses = pauses(busy, Patience.of(Duration.ofMinutes(5)));
    assertThat(sum(pauses)).isBetween(Duration.ofSeconds(296), Duration.ofSeconds(300));
    assertThat(pauses).doesNotHaveDuplicates().hasSizeLessThan(150);
  }

  @Test
  void neverComesBackSoonerThanTheStoreAsked() {
    assertThat(pauses(busy.withRetryAfter("20"), Patience.of(Duration.ofMinutes(1))))
        .hasSize(2)
        .allMatch(pause -> pause.toSeconds() == 20);
    assertThat(pauses(busy.withRetryAfter("3600"), Patience.of(Duration.ofMinutes(1)))).isEmpty();
  }

  @Test
  void anImpatientCallerGetsFiveAttemptsAndARefusalOne() {
    assertThat(pauses(busy, Patience.NONE)).hasSize(4);
    assertThat(pauses(new StoreException(Kind.REFUSED, "no"), Patience.of(Duration.ofDays(1))))
        .isEmpty();
  }
}
