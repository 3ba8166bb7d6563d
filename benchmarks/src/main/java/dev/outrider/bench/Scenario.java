package dev.outrider.bench;

import dev.outrider.testkit.S3Latency;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;

/** What the benchmark measures. */
enum Scenario {
  SMALL_SEGMENTS,
  LARGE_SEGMENTS,
  MANY_PARTITIONS,
  DEFAULT_SEGMENTS,
  COMPRESSED,
  WIDE,
  SLOW_STORE,
  SEEKS,
  TWO_CONSUMERS,
  CROWD,
  TLS,
  COLD_START,
  ISOLATION,
  OLD_BROKER,
  ENCRYPTED,
  SECOND_REPLAY,
  WIDE_COMPRESSED;

  /** Kafka's default for {@code segment.bytes}. */
  private static final int DEFAULT_SEGMENT_BYTES = 1 << 30;

  String label() {
    return this == OLD_BROKER ? "kafka-3.9" : name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  Workload workload(long bytes) {
    return switch (this) {
      case LARGE_SEGMENTS, COLD_START -> new Workload("large", 1, 128 << 20, bytes);
      case MANY_PARTITIONS, ISOLATION, OLD_BROKER -> new Workload("many", 16, 8 << 20, bytes);
      case ENCRYPTED -> new Workload("encrypted", 1, 128 << 20, bytes, Payload.ENCRYPTED);
      case WIDE_COMPRESSED ->
          new Workload("wide-compressed", 256, DEFAULT_SEGMENT_BYTES, bytes, Payload.JSON);
      case DEFAULT_SEGMENTS, TLS, SECOND_REPLAY -> {
        int segmentBytes = (int) Math.min(DEFAULT_SEGMENT_BYTES, bytes);
        // Goes far enough into a second segment for the crossing to be a part of the run.
        yield new Workload("default", 1, segmentBytes, Math.max(bytes, segmentBytes * 5L / 4));
      }
      case COMPRESSED -> new Workload("compressed", 8, 64 << 20, bytes, Payload.JSON);
      case WIDE -> new Workload("wide", 64, DEFAULT_SEGMENT_BYTES, bytes);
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

  /** Returns whether this is one consumer that reads a topic from its start to its end. */
  boolean isReplay() {
    return this != SEEKS && this != TWO_CONSUMERS && this != CROWD && this != ISOLATION;
  }

  boolean hasDiskCaches() {
    return this == SECOND_REPLAY || this == WIDE_COMPRESSED;
  }

  /** Returns whether a contender has anything to show here. */
  boolean includes(String contender) {
    if (contender.endsWith(Contender.DISK)) {
      return hasDiskCaches();
    }
    return switch (this) {
      case SECOND_REPLAY, WIDE_COMPRESSED -> contender.equals(Contender.OUTRIDER);
      case ENCRYPTED ->
          !contender.equals(Contender.CEILING) && !contender.equals(Contender.NO_PREFETCH);
      case TLS -> !contender.equals(Contender.CEILING) && !contender.equals(Contender.NO_PREFETCH);
      case COLD_START -> !contender.equals(Contender.NO_PREFETCH);
      case ISOLATION, OLD_BROKER ->
          List.of(Contender.KAFKA_PORT, Contender.OUTRIDER, Contender.PEER).contains(contender);
      case CROWD, TWO_CONSUMERS -> contender.equals(Contender.OUTRIDER);
      case SLOW_STORE, COMPRESSED -> !contender.equals(Contender.CEILING);
      default -> true;
    };
  }

  /**
   * Returns when to stop a run that has not finished. What a stopped run has read ahead counts as
   * downloaded and never as delivered, so the contenders that read ahead get the time to finish.
   */
  Duration limit(String contender, Duration usual) {
    if (!isReplay()) {
      return usual;
    }
    Duration toFinish = usual.multipliedBy(10);
    return switch (contender.replace(Contender.DISK, "")) {
      case Contender.KAFKA_PORT, Contender.OUTRIDER, Contender.DIRECT -> toFinish;
      // The peer would take minutes over these two, and is never more than a small segment ahead.
      case Contender.PEER ->
          this == SMALL_SEGMENTS || this == SLOW_STORE ? usual.dividedBy(2) : toFinish;
      // It has no window to grow, so its first seconds are like all the others.
      case Contender.NO_PREFETCH -> usual.dividedBy(3);
      default -> this == COLD_START ? toFinish : usual;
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
