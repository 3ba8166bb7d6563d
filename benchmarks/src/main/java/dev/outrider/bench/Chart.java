package dev.outrider.bench;

import java.util.Locale;

/** Draws the rates as an SVG bar chart: a bar for each median, and a line for its range. */
final class Chart {
  private static final String RATE = "mibPerSecond";
  private static final int WIDTH = 800;
  private static final int BARS_LEFT = 280;
  private static final int BARS_WIDTH = 460;
  private static final int ROW_HEIGHT = 20;

  private final StringBuilder shapes = new StringBuilder();

  private Chart() {}

  static String of(Results results) {
    double greatest = 1;
    for (Scenario scenario : results.scenarios()) {
      for (String contender : results.contenders(scenario)) {
        greatest = Math.max(greatest, results.quantile(scenario, contender, RATE, 1));
      }
    }
    return new Chart().draw(results, BARS_WIDTH / greatest);
  }

  private String draw(Results results, double scale) {
    int y = 26;
    add(
        "<text x='12' y='%d' font-weight='bold'>MiB/s from a modelled S3: median and range of the rounds</text>",
        y);
    for (Scenario scenario : results.scenarios()) {
      if (scenario == Scenario.ISOLATION) {
        // Its rate is fixed.
        continue;
      }
      y += ROW_HEIGHT / 2;
      add("<text x='12' y='%d'>%s</text>", y + ROW_HEIGHT, scenario.label());
      for (String contender : results.contenders(scenario)) {
        y += ROW_HEIGHT;
        double median = results.median(scenario, contender, RATE);
        double low = BARS_LEFT + scale * results.quantile(scenario, contender, RATE, 0);
        double high = BARS_LEFT + scale * results.quantile(scenario, contender, RATE, 1);
        add("<text x='%d' y='%d' text-anchor='end'>%s</text>", BARS_LEFT - 8, y, contender);
        add(
            "<rect x='%d' y='%d' width='%.1f' height='14' fill='%s'/>",
            BARS_LEFT, y - 12, scale * median, colour(contender));
        add("<path d='M%.1f %dH%.1f' stroke='#1f2328'/>", low, y - 5, high);
        add("<text x='%.1f' y='%d'>%.0f</text>", high + 6, y, median);
      }
    }
    return String.format(
        Locale.ROOT,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>%n"
            + "<rect width='100%%' height='100%%' fill='white'/>%n%s</svg>%n",
        WIDTH,
        y + ROW_HEIGHT,
        shapes);
  }

  private static String colour(String contender) {
    if (contender.equals(Contender.DIRECT)) {
      return "#79c0ff";
    }
    if (contender.startsWith(Contender.KAFKA_PORT)) {
      return "#0a3069";
    }
    return contender.startsWith(Contender.OUTRIDER) ? "#1f6feb" : "#afb8c1";
  }

  @SuppressWarnings("AnnotateFormatMethod") // It would take a dependency for one private method.
  private void add(String format, Object... values) {
    shapes.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
