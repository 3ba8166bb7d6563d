package dev.outrider.bench;

import dev.outrider.testkit.S3Latency;
import java.util.Arrays;
import java.util.Locale;
import picocli.CommandLine;

/** What the benchmark measures. */
enum Scenario {
  SMALL_SEGMENTS,
  LARGE_SEGMENTS,
  MANY_PARTITIONS,
  SLOW_STORE,
  SEEKS,
  TWO_CONSUMERS,
  CROWD;

  String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  Workload workload(long bytes) {
    return switch (this) {
      case LARGE_SEGMENTS -> new Workload("large", 1, 128 << 20, bytes);
      case MANY_PARTITIONS -> new Workload("many", 16, 8 << 20, bytes);
      default -> new Workload("small", 1, 8 << 20, bytes);
    };
  }

  S3Latency latency() {
    S3Latency typical = S3Latency.TYPICAL;
    return this == SLOW_STORE
        ? new S3Latency(
            typical.median().multipliedBy(4),
            typical.p99().multipliedBy(4),
            typical.bytesPerSecond())
        : typical;
  }

  /** Returns whether a contender has anything to show here. */
  boolean includes(String contender) {
    return switch (this) {
      case CROWD, TWO_CONSUMERS -> contender.equals(Contender.OUTRIDER);
      case SLOW_STORE -> !contender.equals(Contender.CEILING);
      default -> true;
    };
  }

  /** Reads {@code --scenario}. */
  static final class Parser implements CommandLine.ITypeConverter<Scenario> {
    @Override
    public Scenario convert(String text) {
      return Arrays.stream(values())
          .filter(scenario -> scenario.label().equals(text))
          .findFirst()
          .orElseThrow(
              () ->
                  new CommandLine.TypeConversionException(
                      "expected one of " + Arrays.stream(values()).map(Scenario::label).toList()));
    }
  }
}
