package dev.outrider.kafka.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class DetoursTest {
  private static final SegmentKey SEGMENT =
      new SegmentKey(new PartitionId("t", "A".repeat(22), 0), 0, "B".repeat(22));

  private long nanos;
  private final Detours detours = new Detours(() -> nanos, Duration.ofSeconds(5));

  private void pass(int seconds) {
    nanos += Duration.ofSeconds(seconds).toNanos();
  }

  private void beLateFor(int seconds) {
    for (int i = 0; i < seconds; i++) {
      assertThat(detours.late()).isFalse();
      pass(1);
    }
  }

  @Test
  void aRefusedSegmentIsAskedForAgainAfterTenSeconds() {
    detours.begin(SEGMENT);
    pass(9);
    assertThat(detours.covers(SEGMENT)).isTrue();
    pass(1);
    assertThat(detours.covers(SEGMENT)).isFalse();
  }

  @Test
  void halfAMinuteOfNothingButLatenessIsStuckAndStaysSoAcrossADetour() {
    beLateFor(30);
    assertThat(detours.late()).isTrue();
    pass(15);
    assertThat(detours.late()).isTrue();
  }

  @Test
  void progressOrAQuietSpellStartsTheCountAgain() {
    beLateFor(29);
    detours.progressed();
    beLateFor(29);
    pass(60);
    beLateFor(29);
  }
}
