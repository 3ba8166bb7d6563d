package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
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
      pacer.drained(mibPerSecond * MIB / 10, nanos, LATENCY);
    }
  }

  @Test
  void theWindowCoversTwiceTheRefillLatencyWithinItsBounds() {
    read(100, 1);
    assertThat(pacer.windowBytes()).isEqualTo(20 * MIB);
    read(1000, 1);
    assertThat(pacer.windowBytes()).isEqualTo(64 * MIB);
    read(1, 30);
    assertThat(pacer.windowBytes()).isEqualTo(MIB);
  }

  @Test
  void stallsDoubleItOncePerRoundTrip() {
    pacer.stalled(0, LATENCY);
    pacer.stalled(LATENCY.toNanos() / 2 - 1, LATENCY);
    assertThat(pacer.windowBytes()).isEqualTo(2 * MIB);
    pacer.stalled(LATENCY.toNanos() / 2, LATENCY);
    assertThat(pacer.windowBytes()).isEqualTo(4 * MIB);
  }

  @Test
  void aShareTooSmallForUsefulChunksGivesNoWindow() {
    assertThat(List.of(MIB / 4, MIB / 2, 9 * MIB))
        .map(pacer::windowWithin)
        .containsExactly(0L, MIB / 2, MIB);
  }

  @Test
  void aChunkIsAQuarterOfTheWindowWithinItsBounds() {
    assertThat(List.of(MIB / 8, MIB / 2, 4 * MIB, 64 * MIB))
        .map(pacer::chunkBytes)
        .containsExactly(MIB / 16, MIB / 4, MIB, 8 * MIB);
  }
}
