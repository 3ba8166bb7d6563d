package dev.outrider.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Lays out numbers and tables so that they read well on a terminal and as Markdown. */
final class Markdown {
  private Markdown() {}

  static String number(double value, int decimals) {
    return Double.isNaN(value) ? "-" : String.format(Locale.ROOT, "%." + decimals + "f", value);
  }

  /** Leaves the range out where there is a single value. */
  static String medianAndRange(Samples samples, int decimals) {
    String median = number(samples.quantile(0.5), decimals);
    return samples.quantile(0) < samples.quantile(1)
        ? "%s (%s-%s)"
            .formatted(
                median,
                number(samples.quantile(0), decimals),
                number(samples.quantile(1), decimals))
        : median;
  }

  /** The first row holds the headings. */
  static String table(List<List<String>> rows) {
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
