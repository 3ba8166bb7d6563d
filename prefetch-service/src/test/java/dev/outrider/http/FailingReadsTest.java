package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.format.PartitionId;
import org.junit.jupiter.api.Test;

class FailingReadsTest {
  private long nanos;
  private final FailingReads failing = new FailingReads(() -> nanos);

  @Test
  void keepsABoundedNumberForALimitedTime() {
    for (int partition = 0; partition < 1000; partition++) {
      failing.add(new PartitionId("t", "A".repeat(22), partition), "corrupt", "");
    }
    assertThat(failing.toJson()).hasSize(200);
    nanos = FailingReads.SHOWN_FOR.toNanos() - 1;
    failing.add(new PartitionId("t", "A".repeat(22), 900), "corrupt", "");
    nanos++;
    assertThat(failing.toJson()).hasSize(1);
  }
}
