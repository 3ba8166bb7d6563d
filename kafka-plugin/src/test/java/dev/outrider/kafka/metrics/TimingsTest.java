package dev.outrider.kafka.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimingsTest {
  private long nanos;
  private final Timings timings = new Timings(() -> nanos);

  private void pass(long seconds) {
    nanos += Duration.ofSeconds(seconds).toNanos();
  }

  /** The JVM's clock starts anywhere, even below zero. */
  @ParameterizedTest
  @ValueSource(longs = {0, 59, -1, -61, 1_000_000})
  void theLongestCallShowsForAtLeastOneMinuteAndAtMostTwo(long startSeconds) {
    pass(startSeconds);
    timings.ended(nanos - 700);
    timings.ended(nanos - 20);
    pass(60);
    timings.ended(nanos - 3);
    assertThat(timings.recentMaxNanos()).isEqualTo(700);
    pass(60);
    assertThat(timings.recentMaxNanos()).isEqualTo(3);

    timings.ended(nanos - 50);
    pass(120);
    assertThat(timings.recentMaxNanos()).isZero();
    assertThat(timings.totalNanos()).isEqualTo(773);
  }
}
