package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PacerTest {
  private static final long MIB = 1 << 20;
  private static final Duration LATENCY = Duration.ofMillis(100);
  private final Pacer pacer =
      new Pacer(
          new PrefetchOptions(
              true, MIB, 64 * MIB, 256 << 10, 8 << 20, 4, 10, Duration.ZERO, Duration.ZERO),
          0);
  private long nanos;

  private void read(long mibPerSecond, int seconds) {
    for (int i = 0; i < seconds * 10; i++) {
      nanos += LATENCY.toNanos();
      pacer.drained(mibPerSecond * MIB / 10);
      pacer.sample(nanos, LATENCY);
    }
  }

  @Test
  void theWindowCoversTwiceTheRefillLatencyWithinItsBounds() {
    read(100, 1);
    assertThat(pacer.neededBytes()).isEqualTo(20 * MIB);
    assertThat(pacer.windowBytes())
        .as("with half of the largest chunk to spare")
        .isEqualTo(24 * MIB);
    read(1000, 1);
    assertThat(pacer.windowBytes()).isEqualTo(64 * MIB);
    read(1, 30);
    assertThat(pacer.windowBytes()).isEqualTo(MIB);
  }

  @Test
  void stallsDoubleItOncePerRoundTrip() {
    pacer.stalled(0, LATENCY);
    pacer.stalled(LATENCY.toNanos() / 2 - 1, LATENCY);
    assertThat(pacer.neededBytes()).isEqualTo(2 * MIB);
    assertThat(pacer.windowBytes()).as("with as much again to spare").isEqualTo(4 * MIB);
    pacer.stalled(LATENCY.toNanos() / 2, LATENCY);
    assertThat(pacer.neededBytes()).isEqualTo(4 * MIB);
  }

  @Test
  void aStallOfAReaderThatIsSlowByItselfNeedsNoMoreThanItsOwnPaceDoes() {
    pacer.returned(MIB, Duration.ofSeconds(10).toNanos());
    pacer.stalled(0, LATENCY);

    assertThat(pacer.neededBytes()).isEqualTo(MIB / 50);
  }
}
