package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;

/** Reads a sidecar's {@code /metrics}. */
public final class Prometheus {
  private Prometheus() {}

  /** Returns the value of a series, spelled as on the page, with any labels. */
  public static double scrape(URI adminUrl, String series) throws IOException {
    try (InputStream page = adminUrl.resolve("/metrics").toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.startsWith(series + " "))
          .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
          .findFirst()
          .orElseThrow(() -> new IOException("there is no metric " + series));
    }
  }
}
