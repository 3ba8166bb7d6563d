package dev.outrider.bench;

import static dev.outrider.bench.Contender.CEILING;
import static dev.outrider.bench.Contender.DIRECT;
import static dev.outrider.bench.Contender.DISK;
import static dev.outrider.bench.Contender.KAFKA_PORT;
import static dev.outrider.bench.Contender.OUTRIDER;
import static dev.outrider.bench.Contender.PEER;
import static dev.outrider.bench.Markdown.number;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Compares results with what Outrider aims at. Each ratio is taken within a round, and judged by
 * its median. A target that was not measured is left out.
 */
final class Targets {
  private static final String RATE = "mibPerSecond";
  private static final String AMPLIFICATION = "amplification";

  /** The default budget, and the 256 MiB that the JVM may take beside it. */
  private static final int MAX_RESIDENT_MIB = 512;

  private final Results results;
  private final List<List<String>> rows =
      new ArrayList<>(List.of(List.of("what", "median (range)", "target", "met")));

  private Targets(Results results) {
    this.results = results;
  }

  /** Returns a Markdown table. */
  static String of(Results results) {
    Targets targets = new Targets(results);
    results.scenarios().forEach(targets::addKafkaPort);
    results.scenarios().forEach(targets::add);
    targets.addResident("all", results.scenarios());
    targets.addSidecarShare();
    return Markdown.table(targets.rows);
  }

  private void addKafkaPort(Scenario scenario) {
    String of = scenario.label() + ", " + KAFKA_PORT;
    Function<String, Samples> overPeer =
        figure ->
            results
                .rounds(scenario, KAFKA_PORT, figure)
                .over(results.rounds(scenario, PEER, figure));
    switch (scenario) {
      case DEFAULT_SEGMENTS, LARGE_SEGMENTS, MANY_PARTITIONS, TLS ->
          atLeast(of, "rate / peer's", overPeer.apply(RATE), 2);
      case WIDE, COMPRESSED -> atLeast(of, "rate / peer's", overPeer.apply(RATE), 1.5);
      case OLD_BROKER -> atLeast(of, "rate / peer's", overPeer.apply(RATE), 3);
      case ISOLATION -> {
        atMost(
            of, "added to a producer's p99 / peer's", overPeer.apply("produceP99AddedMillis"), 0.5);
        atMost(of, "added to a tail's p99 / peer's", overPeer.apply("tailP99AddedMillis"), 0.5);
      }
      default -> {}
    }
    if (scenario == Scenario.DEFAULT_SEGMENTS || scenario == Scenario.MANY_PARTITIONS) {
      atLeast(
          of, "rate / ceiling's", rate(scenario, KAFKA_PORT).over(rate(scenario, CEILING)), 0.85);
    }
    // There the broker's CPU goes to its own start.
    if (scenario.isReplay() && scenario != Scenario.COLD_START) {
      atMost(of, "broker's CPU / peer's", overPeer.apply("brokerCpuSecondsPerGiB"), 0.15);
      atMost(of, "downloaded per byte", results.rounds(scenario, KAFKA_PORT, AMPLIFICATION), 1.1);
    }
  }

  private void add(Scenario scenario) {
    String of = scenario.label();
    Scenario small = Scenario.SMALL_SEGMENTS;
    Samples amplification = ours(scenario, AMPLIFICATION);
    if (scenario.isReplay() && !scenario.hasDiskCaches()) {
      double lead = scenario == small ? 6 : scenario == Scenario.COMPRESSED ? 1.5 : 2;
      atLeast(of, "rate / peer's", versus(scenario, PEER, RATE), lead);
      atLeast(
          of, "direct's rate / outrider's", rate(scenario, DIRECT).over(ours(scenario, RATE)), 1);
      atMost(of, "downloaded per byte", amplification, 1.1);
    }
    switch (scenario) {
      case SMALL_SEGMENTS, LARGE_SEGMENTS, MANY_PARTITIONS, DEFAULT_SEGMENTS -> {
        atLeast(of, "rate / ceiling's", versus(scenario, CEILING, RATE), 0.7);
        atLeast(
            of,
            "direct's rate / ceiling's",
            rate(scenario, DIRECT).over(rate(scenario, CEILING)),
            0.75);
      }
      case COMPRESSED, WIDE -> addResident(of, List.of(scenario));
      case TLS, ISOLATION, OLD_BROKER, ENCRYPTED -> {}
      case SECOND_REPLAY, WIDE_COMPRESSED -> {
        for (String name : List.of(KAFKA_PORT + DISK, OUTRIDER + DISK)) {
          atLeast(
              of + ", " + name,
              "rate / peer's",
              rate(scenario, name).over(rate(scenario, PEER + DISK)),
              1.2);
          atMost(
              of + ", " + name,
              "downloaded per byte",
              results.rounds(scenario, name, AMPLIFICATION),
              scenario == Scenario.SECOND_REPLAY ? 0.02 : 1.15);
        }
        atLeast(
            of,
            "first replay's rate / that without a disk",
            rate(scenario, OUTRIDER + DISK + Trials.FIRST)
                .over(rate(scenario, OUTRIDER + Trials.FIRST)),
            0.85);
      }
      case COLD_START -> {
        atLeast(of, "rate / warm", versus(scenario, OUTRIDER + Trials.WARM, RATE), 0.6);
        atLeast(
            of,
            "direct's rate / warm",
            rate(scenario, DIRECT).over(rate(scenario, DIRECT + Trials.WARM)),
            0.6);
      }
      case SLOW_STORE ->
          atLeast(of, "rate / small-segments'", ours(scenario, RATE).over(ours(small, RATE)), 0.8);
      case SEEKS -> {
        atMost(of, "first record / peer's", versus(scenario, PEER, "firstRecordMillis"), 0.5);
        atMost(of, "downloaded per byte", amplification, 2);
      }
      case TWO_CONSUMERS ->
          atMost(
              of,
              "download / one consumer's",
              amplification.times(2).over(ours(small, AMPLIFICATION)),
              1.1);
      case CROWD -> {
        atLeast(of, "rate of 1,000 / of 100", crowd(1000, RATE).over(crowd(100, RATE)), 0.7);
        atLeast(of, "slowest of 1,000 / median", crowd(1000, "slowestToMedian"), 0.5);
        atMost(of, "downloaded per byte, 1,000", crowd(1000, AMPLIFICATION), 1.2);
      }
    }
  }

  private void addResident(String of, Collection<Scenario> scenarios) {
    double peakMib =
        scenarios.stream()
            .flatMap(
                scenario ->
                    results.contenders(scenario).stream()
                        .map(
                            contender ->
                                results.quantile(scenario, contender, "sidecarPeakResidentMiB", 1)))
            .filter(mib -> !mib.isNaN())
            .reduce(Math::max)
            .orElse(Double.NaN);
    atMost(of, "sidecar's peak resident MiB", Samples.of(peakMib), MAX_RESIDENT_MIB);
  }

  /** The sidecar delivers whole batches, so a replay that never went past it has more than 1. */
  private void addSidecarShare() {
    double least =
        results.scenarios().stream()
            .flatMap(
                scenario ->
                    Stream.of(KAFKA_PORT, OUTRIDER)
                        .map(
                            name -> results.quantile(scenario, name, "sidecarDeliveredPerByte", 0)))
            .filter(share -> !share.isNaN())
            .reduce(Math::min)
            .orElse(Double.NaN);
    atLeast("all", "delivered by the sidecar per byte", Samples.of(least), 1);
  }

  private Samples ours(Scenario scenario, String figure) {
    return results.rounds(scenario, OUTRIDER, figure);
  }

  private Samples rate(Scenario scenario, String contender) {
    return results.rounds(scenario, contender, RATE);
  }

  private Samples versus(Scenario scenario, String other, String figure) {
    return ours(scenario, figure).over(results.rounds(scenario, other, figure));
  }

  private Samples crowd(int streams, String figure) {
    return results.rounds(Scenario.CROWD, OUTRIDER + "-" + streams, figure);
  }

  private void atLeast(String of, String what, Samples measured, double bound) {
    addRow(of + ": " + what, measured, "at least ", bound, measured.quantile(0.5) >= bound);
  }

  private void atMost(String of, String what, Samples measured, double bound) {
    addRow(of + ": " + what, measured, "at most ", bound, measured.quantile(0.5) <= bound);
  }

  private void addRow(String what, Samples measured, String relation, double bound, boolean met) {
    if (!Double.isNaN(measured.quantile(0.5))) {
      int decimals = bound > 100 ? 0 : 2;
      rows.add(
          List.of(
              what,
              Markdown.medianAndRange(measured, decimals),
              relation + number(bound, decimals),
              met ? "yes" : "NO"));
    }
  }
}
