package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A real broker with the JMX exporter's agent, set up as docs/plugin-metrics.md says. Unlike in
 * {@link PluginMetricsIT}, the plugin has a class loader of its own, and the broker calls it.
 */
@Tag("slow")
class BrokerMetricsIT {
  @TempDir Path folder;
  URI exporter;

  @BeforeEach
  void chooseTheExportersPort() throws IOException {
    exporter = URI.create("http://127.0.0.1:" + FreePorts.next());
  }

  private List<String> jvmOptions() {
    List<String> options = new ArrayList<>(Consumers.QUICK_JVM);
    options.add(
        "-javaagent:%s=%s:%s"
            .formatted(
                Checkout.resolve("testing/end-to-end/target/jmx_prometheus_javaagent.jar"),
                exporter.getAuthority(),
                Checkout.resolve("config/jmx-exporter.yaml")));
    return options;
  }

  private double metric(String series) throws IOException {
    return Prometheus.scrape(exporter, JmxExporter.PREFIX + series);
  }

  @Test
  void refusedUploadsShowAsErrorsAndThoseAfterThemAsUploads() throws Exception {
    try (EmbeddedS3 s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
        S3Model model = new S3Model(s3);
        ForkedBroker broker = new ForkedBroker(folder.resolve("kafka"), jvmOptions())) {
      broker.configurePlugin(s3.newBucket().behind(model).pluginSettings());
      model.faults(request -> new S3Fault.Refuse(403, "AccessDenied"));
      broker.start();
      try (KafkaClients kafka = new KafkaClients(broker.bootstrapServers())) {
        Numbered topic = Numbered.create(kafka, "app.orders-v2", 1, 2000, 1000).produce();
        String label = "{topic=\"app.orders-v2\"}";
        Await.until("an upload has failed", () -> metric("upload_errors_total") > 0);
        assertThat(metric("uploads_total")).isZero();
        Await.until(
            "its cause is counted",
            () -> metric("store_requests_total{operation=\"put\",outcome=\"refused\"}") > 0);

        model.faults(request -> S3Fault.NONE);
        topic.awaitOnlyRemote().checkAll();
        assertThat(metric("topic_upload_errors_total" + label)).isPositive();
        assertThat(metric("topic_upload_bytes_total" + label)).isGreaterThan(2_000_000);
        assertThat(metric("read_bytes_total{kind=\"records\",path=\"direct\"}"))
            .isGreaterThan(2_000_000);
        assertThat(metric("falling_back")).isZero();
      }
    }
  }
}
