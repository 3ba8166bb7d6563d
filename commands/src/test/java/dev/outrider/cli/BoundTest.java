package dev.outrider.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class BoundTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-03-01T12:00:00Z",
        "2026-03-01t12:00z",
        "2026-03-01T14:00:00+02:00",
        "2026-03-01T17:30:00+0530",
        "2026-03-01T07:00-05",
        "2026-03-01 14:00:00 +0200",
        "2026-03-01 12:00:00,000 UTC"
      })
  void takesAZoneInEachUsualSpelling(String text) {
    long noon = Instant.parse("2026-03-01T12:00:00Z").toEpochMilli();
    assertThat(new Bound.Parser().convert(text)).isEqualTo(new Bound.Time(noon, noon));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "-1",
        "1700000000.5",
        "99999999999999999999",
        "12:00",
        "2026-02-30",
        "2026-02-30T12:00Z",
        "2026-03-01T12:00 CET",
        "2026-03-01T12:00+19:00",
        "+999999999-01-01"
      })
  void refusesAnythingElseWithExamples(String text) {
    assertThatThrownBy(() -> new Bound.Parser().convert(text))
        .isInstanceOf(CommandLine.TypeConversionException.class)
        .hasMessageContaining("such as 2026-03-01T12:00:00Z");
  }
}
