package dev.outrider.bench;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScenarioTest {
  @ParameterizedTest
  @CsvSource({"1, 1", "8, 8", "1024, 1024", "4096, 1024"})
  void defaultSegmentsCrossesABoundaryAtEverySize(long mib, int segmentMib) {
    Workload workload = Scenario.DEFAULT_SEGMENTS.workload(mib << 20);
    assertThat(workload.segmentBytes()).isEqualTo(segmentMib << 20);
    assertThat(workload.recordsPerPartition() * Payload.RECORD_BYTES)
        .isGreaterThan(workload.segmentBytes());
  }
}
