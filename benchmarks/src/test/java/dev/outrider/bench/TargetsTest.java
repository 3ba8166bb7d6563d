package dev.outrider.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class TargetsTest {
  @Test
  void aRatioIsTheMedianOfTheRoundsRatiosAndNotTheRatioOfMedians() {
    Results results = new Results();
    double[][] rounds = {{100, 400}, {150, 200}, {90, 100}};
    for (double[] round : rounds) {
      results.add(Scenario.LARGE_SEGMENTS, Contender.OUTRIDER, Map.of("mibPerSecond", round[0]));
      results.add(Scenario.LARGE_SEGMENTS, Contender.CEILING, Map.of("mibPerSecond", round[1]));
    }

    assertThat(Targets.of(results))
        .containsPattern("rate / ceiling's +\\| 0.75 \\(0.25-0.90\\) +\\| at least 0.70 \\| yes")
        .doesNotContain("peer");
  }
}
