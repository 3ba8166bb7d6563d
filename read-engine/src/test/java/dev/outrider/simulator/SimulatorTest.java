package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SimulatorTest {
  /** Runs {@code -Dseeds=FIRST-LAST}, one seed, or 10,000 {@code new} ones. */
  @Test
  @Timeout(value = 4, unit = TimeUnit.HOURS)
  void everySeedKeepsEveryPromise() {
    String range = System.getProperty("simulator.seeds", "1-300");
    if (range.equals("new")) {
      long first = Instant.now().getEpochSecond() * 10_000;
      range = first + "-" + (first + 9999);
      System.out.println("Seeds " + range);
    }
    String[] seeds = range.split("-");
    List<AssertionError> failures =
        LongStream.rangeClosed(Long.parseLong(seeds[0]), Long.parseLong(seeds[seeds.length - 1]))
            .parallel()
            .mapToObj(seed -> (AssertionError) catchThrowable(() -> Simulation.run(seed)))
            .filter(Objects::nonNull)
            .toList();
    if (!failures.isEmpty()) {
      List<String> lines =
          failures.stream()
              .limit(20)
              .map(failure -> failure.getMessage().replaceAll("\\s+", " "))
              .toList();
      throw new AssertionError(
          failures.size() + " seeds failed:\n" + String.join("\n", lines), failures.get(0));
    }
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
