package dev.outrider.bench;

import static dev.outrider.bench.Markdown.number;

import java.util.ArrayList;
import java.util.List;

/** Prints results, and how they compare with the targets, as Markdown tables. */
final class Tables {
  private static final String RATE = "mibPerSecond";
  private static final String AMPLIFICATION = "amplification";

  private record Column(String heading, String figure, int decimals) {}

  private static final List<Column> SPEED =
      List.of(
          new Column("first record, ms", "firstRecordMillis", 0),
          new Column("fetch p50, ms", "fetchP50Millis", 1),
          new Column("fetch p99, ms", "fetchP99Millis", 0),
          new Column("downloaded per byte", AMPLIFICATION, 2),
          new Column("topic read", "fractionRead", 2));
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

  private Tables(Results results) {
    this.results = results;
  }

  static String of(Results results) {
    Tables tables = new Tables(results);
    return tables.figures(SPEED, true)
        + "\nA replay that read less than 1.00 of its topic was stopped. What it had read ahead counts as downloaded."
        + "\nCPU is in seconds per GiB delivered, and MiB is peak resident memory.\n\n"
        + tables.figures(COST, false)
        + "\n"
        + Targets.of(results);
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
          row.add(Markdown.medianAndRange(results.rounds(scenario, contender, RATE), 0));
        }
        columns.forEach(
            column ->
                row.add(
                    number(
                        results.median(scenario, contender, column.figure()), column.decimals())));
        rows.add(row);
      }
    }
    return Markdown.table(rows);
  }
}
