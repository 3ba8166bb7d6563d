package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.testkit.Checkout;
import io.prometheus.jmx.JmxCollector;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.management.MalformedObjectNameException;

/** Prometheus's JMX exporter on this JVM, with the rules that are shipped. */
final class JmxExporter {
  static final String PREFIX = "outrider_plugin_";

  private final PrometheusRegistry registry = new PrometheusRegistry();

  JmxExporter() {
    try {
      new JmxCollector(Checkout.resolve("config/jmx-exporter.yaml").toFile()).register(registry);
    } catch (IOException | MalformedObjectNameException e) {
      throw new AssertionError(e);
    }
  }

  /** Returns the lines about the plugin that Prometheus would get, comments included. */
  List<String> page() throws IOException {
    ByteArrayOutputStream page = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(page, registry.scrape());
    return page.toString(UTF_8).lines().filter(line -> line.contains(PREFIX)).toList();
  }

  /** Returns each series, without the prefix or quotes: {@code topic_uploads_total{topic=t}}. */
  Map<String, Double> scrape() throws IOException {
    return page().stream()
        .filter(line -> line.startsWith(PREFIX))
        .map(line -> line.substring(PREFIX.length()).replace("\"", "").split(" "))
        .collect(Collectors.toMap(words -> words[0], words -> Double.valueOf(words[1])));
  }
}
