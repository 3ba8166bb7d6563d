package dev.outrider.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Prints results, and how they compare with the targets, as Markdown tables. */
final class Tables {
  private static final String RATE = "mibPerSecond";
  private static final String AMPLIFICATION = "amplification";
  private static final String OURS = Contender.OUTRIDER;

  /** The default budget, and the 256 MiB that the JVM may take beside it. */
  private static final int MAX_RESIDENT_MIB = 512;

  private record Column(String heading, String figure, int decimals) {}

  private static final List<Column> SPEED =
      List.of(
          new Column("first record, ms", "firstRecordMillis", 0),
          new Column("fetch p50, ms", "fetchP50Millis", 1),
          new Column("fetch p99, ms", "fetchP99Millis", 0),
          new Column("downloaded per byte", AMPLIFICATION, 2));
  private static final List<Column> COST =
      List.of(
          new Column("GETs", "gets", 0),
          new Column("LISTs", "lists", 0),
          new Column("$/TiB", "dollarsPerTiB", 2),
          new Column("client CPU", "clientCpuSecondsPerGiB", 1),
          new Column("broker CPU", "brokerCpuSecondsPerGiB", 1),
          new Column("sidecar CPU", "sidecarCpuSecondsPerGiB", 1),
          new Column("broker MiB", "brokerPeakResidentMiB", 0),
          new Column("sidecar MiB", "sidecarPeakResidentMiB", 0));

  private final Results results;
  private final List<List<String>> targets =
      new ArrayList<>(List.of(List.of("what", "measured", "target", "met")));

  private Tables(Results results) {
    this.results = results;
  }

  static String of(Results results) {
    Tables tables = new Tables(results);
    return tables.figures(SPEED, true)
        + "\nCPU is in seconds per GiB delivered, and MiB is peak resident memory.\n\n"
        + tables.figures(COST, false)
        + "\n"
        + tables.targets();
  }

  private String figures(List<Column> columns, boolean withRate) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        new ArrayList<>(
            withRate
                ? List.of("scenario", "contender", "MiB/s (range)")
                : List.of("scenario", "contender")));
    columns.forEach(column -> rows.get(0).add(column.heading()));
    for (Scenario scenario : results.scenarios()) {
      for (String contender : results.contenders(scenario)) {
        List<String> row = new ArrayList<>(List.of(scenario.label(), contender));
        if (withRate) {
          Function<Double, String> rate =
              fraction -> number(results.quantile(scenario, contender, RATE, fraction), 0);
          row.add(rate.apply(0.5) + " (" + rate.apply(0.0) + "-" + rate.apply(1.0) + ")");
        }
        columns.forEach(
            column ->
                row.add(
                    number(
                        results.median(scenario, contender, column.figure()), column.decimals())));
        rows.add(row);
      }
    }
    return markdown(rows);
  }

  private String targets() {
    Scenario small = Scenario.SMALL_SEGMENTS;
    for (Scenario scenario : List.of(small, Scenario.LARGE_SEGMENTS, Scenario.MANY_PARTITIONS)) {
      target(
          scenario,
          "rate / peer's",
          versus(scenario, Contender.PEER, RATE),
          true,
          scenario == small ? 5 : 1.25);
      target(scenario, "rate / ceiling's", versus(scenario, Contender.CEILING, RATE), true, 0.6);
      target(scenario, "downloaded per byte", ours(scenario, AMPLIFICATION), false, 1.05);
    }
    target(
        Scenario.SLOW_STORE,
        "rate / small-segments'",
        ours(Scenario.SLOW_STORE, RATE) / ours(small, RATE),
        true,
        0.8);
    target(
        Scenario.SEEKS,
        "first record / peer's",
        versus(Scenario.SEEKS, Contender.PEER, "firstRecordMillis"),
        false,
        1);
    target(Scenario.SEEKS, "downloaded per byte", ours(Scenario.SEEKS, AMPLIFICATION), false, 2);
    target(
        Scenario.TWO_CONSUMERS,
        "download / one consumer's",
        2 * ours(Scenario.TWO_CONSUMERS, AMPLIFICATION) / ours(small, AMPLIFICATION),
        false,
        1.1);
    ToDoubleFunction<String> thousand =
        figure -> results.median(Scenario.CROWD, OURS + "-1000", figure);
    target(
        Scenario.CROWD,
        "rate of 1,000 / of 100",
        thousand.applyAsDouble(RATE) / results.median(Scenario.CROWD, OURS + "-100", RATE),
        true,
        0.7);
    target(
        Scenario.CROWD,
        "slowest of 1,000 / median",
        thousand.applyAsDouble("slowestToMedian"),
        true,
        0.5);
    target(
        Scenario.CROWD,
        "downloaded per byte, 1,000",
        thousand.applyAsDouble(AMPLIFICATION),
        false,
        1.2);
    double resident =
        results.scenarios().stream()
            .flatMap(
                scenario ->
                    results.contenders(scenario).stream()
                        .map(
                            contender ->
                                results.quantile(scenario, contender, "sidecarPeakResidentMiB", 1)))
            .filter(mib -> !mib.isNaN())
            .reduce(Math::max)
            .orElse(Double.NaN);
    target(null, "sidecar's peak resident MiB", resident, false, MAX_RESIDENT_MIB);
    return markdown(targets);
  }

  private double ours(Scenario scenario, String figure) {
    return results.median(scenario, OURS, figure);
  }

  private double versus(Scenario scenario, String other, String figure) {
    return ours(scenario, figure) / results.median(scenario, other, figure);
  }

  /** Leaves out a target whose figures were not measured. */
  private void target(
      @Nullable Scenario scenario, String what, double measured, boolean atLeast, double bound) {
    if (!Double.isNaN(measured)) {
      int decimals = bound > 100 ? 0 : 2;
      targets.add(
          List.of(
              (scenario == null ? "all" : scenario.label()) + ": " + what,
              number(measured, decimals),
              (atLeast ? "at least " : "at most ") + number(bound, decimals),
              (atLeast ? measured >= bound : measured <= bound) ? "yes" : "NO"));
    }
  }

  private static String number(double value, int decimals) {
    return Double.isNaN(value) ? "-" : String.format(Locale.ROOT, "%." + decimals + "f", value);
  }

  private static String markdown(List<List<String>> rows) {
    int[] widths = new int[rows.get(0).size()];
    Arrays.setAll(
        widths,
        column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow());
    List<List<String>> lines = new ArrayList<>(rows);
    lines.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
    return lines.stream()
        .map(
            row ->
                IntStream.range(0, widths.length)
                    .mapToObj(i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
                    .collect(Collectors.joining(" | ", "| ", " |\n")))
        .collect(Collectors.joining());
  }
}
