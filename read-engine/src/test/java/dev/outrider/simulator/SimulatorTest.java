package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SimulatorTest {
  @Test
  @Timeout(value = 4, unit = TimeUnit.HOURS)
  void everySeedKeepsEveryPromise() {
    Simulation.runSeeds(OffsetFollower::new);
  }

  /** A thousand readers with room for one: the line for memory is longer than their deadline. */
  @Test
  @Tag("slow")
  void aCrowdThatOutwaitsItsDeadlineStillAdvances() {
    assertThatCode(() -> Simulation.run(10_000)).doesNotThrowAnyException();
  }

  /** Readers without streams share one page, and each read walks from the segment's start. */
  @ParameterizedTest
  @ValueSource(longs = {83_004_772, 83_005_488})
  void aLongWalkBringsTheBatchThatTheReadCuts(long seed) {
    assertThatCode(() -> Simulation.run(seed)).doesNotThrowAnyException();
  }

  @Test
  void aSeedReplaysExactly() {
    List<Long> traces = LongStream.range(1, 20).map(Simulation::run).boxed().toList();
    assertThat(LongStream.range(1, 20).map(Simulation::run))
        .doesNotHaveDuplicates()
        .isEqualTo(traces);
  }
}
