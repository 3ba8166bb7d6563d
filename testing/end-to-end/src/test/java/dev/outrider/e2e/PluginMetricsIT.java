package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.kafka.OutriderRemoteStorageManager;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Request;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.Test;

/** What Prometheus sees of a real plugin, through the JMX exporter and the shipped rules. */
class PluginMetricsIT extends PluginFixture {
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
  private static final Map<String, String> SMALL_PARTS =
      Map.of("storage.s3.multipart.upload.part.size", "5242880");

  private final JmxExporter exporter = new JmxExporter();

  private static Set<ObjectName> beans() throws JMException {
    return SERVER.queryNames(new ObjectName("dev.outrider:*"), null);
  }

  /** For what is counted on another thread than the caller's. */
  private void await(String series, double value) throws Exception {
    Await.until(series + " is " + value, () -> exporter.scrape().get(series) == value);
  }

  private void awaitRequests(String operation, String outcome, int count) throws Exception {
    await("store_requests_total{operation=%s,outcome=%s}".formatted(operation, outcome), count);
  }

  @Test
  void uploadsAndDeletesAreCountedInAllAndByTopic() throws Exception {
    configure(false, Map.of("compression.enabled", "true"));
    assertThat(exporter.scrape())
        .as("a counter must be there before it rises, or Prometheus misses the rise")
        .containsEntry("upload_errors_total", 0.0);
    Segment first = copy(fixture(0, 221));
    Segment second = copy(fixture(221, 435));
    double stored = (double) storedBytes();
    plugin.deleteLogSegmentData(first.metadata());

    Map<String, Double> seen = exporter.scrape();
    for (String name : new String[] {"%s", "topic_%s{topic=ledger}"}) {
      assertThat(seen)
          .containsEntry(name.formatted("uploads_total"), 2.0)
          .containsEntry(name.formatted("upload_errors_total"), 0.0)
          .containsEntry(
              name.formatted("upload_bytes_total"),
              (double) first.bytes().length + second.bytes().length)
          .containsEntry(name.formatted("upload_stored_bytes_total"), stored)
          .containsEntry(name.formatted("deletes_total"), 1.0)
          .containsEntry(name.formatted("delete_bytes_total"), (double) first.bytes().length);
      assertThat(seen.get(name.formatted("upload_seconds_total")))
          .isGreaterThan(seen.get(name.formatted("upload_max_seconds")));
      assertThat(seen.get(name.formatted("delete_seconds_total"))).isPositive();
    }
    awaitRequests("put", "ok", 6);
    awaitRequests("delete", "ok", 3);
    assertThat(exporter.scrape().get("store_request_seconds_total{operation=put}")).isPositive();
  }

  @Test
  void whatTheStoreRefusesIsAnErrorWithItsCause() throws Exception {
    configure(false, Map.of());
    Segment segment = fixture(0, 221);
    model.faults(request -> new S3Fault.Refuse(403, "AccessDenied"));
    assertThatThrownBy(() -> copy(segment)).isInstanceOf(RemoteStorageException.class);
    assertThatThrownBy(() -> plugin.deleteLogSegmentData(segment.metadata()))
        .isInstanceOf(RemoteStorageException.class);
    model.faults(request -> S3Fault.NONE);
    assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0))
        .isInstanceOf(RemoteStorageException.class);

    assertThat(exporter.scrape())
        .containsEntry("uploads_total", 0.0)
        .containsEntry("upload_bytes_total", 0.0)
        .containsEntry("upload_errors_total", 1.0)
        .containsEntry("topic_upload_errors_total{topic=ledger}", 1.0)
        .containsEntry("delete_errors_total", 1.0)
        .containsEntry("read_errors_total{kind=records,path=direct}", 1.0);
    awaitRequests("put", "refused", 1);
    awaitRequests("delete", "refused", 1);
    awaitRequests("get", "not_found", model.requests(request -> request.gets("")).size());
  }

  @Test
  void eachAttemptOfAnUploadInPartsIsARequest() throws Exception {
    configure(false, SMALL_PARTS);
    Segment segment = synthetic(6, 1 << 20);
    model.fail(1, PluginMetricsIT::begins, new S3Fault.Refuse(503, "SlowDown"));
    copy(segment);
    awaitRequests("begin_upload", "throttled", 1);
    awaitRequests("begin_upload", "ok", 1);
    awaitRequests("upload_part", "ok", 1);
    awaitRequests("complete_upload", "ok", 1);
    assertThat(exporter.scrape()).containsEntry("upload_errors_total", 0.0);

    model.faults(
        request ->
            request.method().equals("PUT")
                ? new S3Fault.Refuse(403, "AccessDenied")
                : S3Fault.NONE);
    assertThatThrownBy(() -> copy(segment)).isInstanceOf(RemoteStorageException.class);
    awaitRequests("upload_part", "refused", 1);
    awaitRequests("abort_upload", "ok", 1);
  }

  private static boolean begins(S3Request request) {
    return request.query().startsWith("uploads");
  }

  @Test
  void anUploadThatTheBrokerCallsOffCancelsItsRequestAndIsNoError() throws Exception {
    configure(false, SMALL_PARTS);
    Segment segment = synthetic(6, 1 << 20);
    Thread uploader = Thread.currentThread();
    CountDownLatch held = new CountDownLatch(1);
    model.faults(
        request -> {
          uploader.interrupt();
          return new S3Fault.Hold(held);
        });
    try {
      assertThatThrownBy(() -> copy(segment)).isInstanceOf(RemoteStorageException.class);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
      held.countDown();
    }
    assertThat(exporter.scrape())
        .containsEntry("upload_interrupts_total", 1.0)
        .containsEntry("upload_errors_total", 0.0);
    awaitRequests("begin_upload", "cancelled", 1);
  }

  @Test
  void readsAreCountedWhereTheyEnd() throws Exception {
    configure(true, Map.of());
    Segment served = copy(fixture(0, 221));
    Segment own = copy(fixture(221, 435));
    plugin.fetchIndex(served.metadata(), IndexType.TIMESTAMP).close();
    plugin.fetchLogSegment(served.metadata(), 0).readAllBytes();
    Map<String, Double> seen = exporter.scrape();
    assertThat(seen)
        .containsEntry("sidecar_answers", 1.0)
        .containsEntry("sidecar_agrees", 1.0)
        .containsEntry("reads_total{kind=index,path=sidecar}", 1.0)
        .containsEntry(
            "read_bytes_total{kind=index,path=sidecar}",
            (double) Files.size(served.data().timeIndex()))
        .containsEntry(
            "read_bytes_total{kind=records,path=sidecar}", (double) served.bytes().length)
        .containsEntry("reads_total{kind=records,path=direct}", 0.0)
        .containsEntry("store_requests_total{operation=get,outcome=ok}", 0.0);
    assertThat(seen.get("read_seconds_total{kind=records,path=sidecar}")).isPositive();

    sidecar.close();
    sidecar = null;
    await("sidecar_answers", 0);
    plugin.fetchLogSegment(own.metadata(), 0).readAllBytes();
    assertThat(exporter.scrape())
        .containsEntry("sidecar_agrees", 0.0)
        .containsEntry("read_bytes_total{kind=records,path=direct}", (double) own.bytes().length)
        .containsEntry(
            "read_bytes_total{kind=records,path=sidecar}", (double) served.bytes().length);
  }

  @Test
  void aSidecarWithAnotherPrefixAnswersButDoesNotAgree() throws Exception {
    configure(true, Map.of("key.prefix", "elsewhere/"));
    await("falling_back", 1);
    assertThat(exporter.scrape())
        .containsEntry("sidecar_answers", 1.0)
        .containsEntry("sidecar_agrees", 0.0);
  }

  @Test
  void theEngineInTheBrokerShowsItsMemoryAndItsWaste() throws Exception {
    configure(false, Map.of("prefetch.memory.budget", "32MiB"));
    Segment segment = tier(1, 1, 400).get(0).get(0);
    for (int position : new int[] {0, 1 << 20}) {
      try (InputStream fetch = plugin.fetchLogSegment(segment.metadata(), position)) {
        assertThat(fetch.readNBytes(1 << 20)).hasSize(1 << 20);
      }
    }
    Await.until("it has read ahead", () -> exporter.scrape().get("engine_unread_bytes") > 0);
    Map<String, Double> seen = exporter.scrape();
    assertThat(seen)
        .containsEntry("engine_budget_bytes", (double) (32 << 20))
        .as("no alert may miss a sidecar that was never meant")
        .containsEntry("falling_back", 0.0)
        .doesNotContainKeys("sidecar_answers", "sidecar_agrees");
    assertThat(seen.get("engine_used_bytes")).isBetween(1.0, (double) (32 << 20));

    plugin.deleteLogSegmentData(segment.metadata());
    Await.until("that is wasted", () -> exporter.scrape().get("engine_wasted_bytes_total") > 0);
    seen = exporter.scrape();
    assertThat(seen.get("engine_delivered_bytes_total"))
        .isGreaterThanOrEqualTo(2 << 20)
        .isLessThan(seen.get("engine_downloaded_bytes_total"));
  }

  @Test
  void twoPluginsCountApartAndEachTakesItsBeansAway() throws Exception {
    configure(false, Map.of());
    copy(fixture(0, 221));
    Set<ObjectName> first = beans();
    try (OutriderRemoteStorageManager second = new OutriderRemoteStorageManager()) {
      second.configure(bucket.pluginSettings());
      copy(second, fixture(221, 435));
      copy(second, fixture(435, 673));
      Map<String, Double> seen = exporter.scrape();
      assertThat(seen)
          .containsEntry("topic_uploads_total{topic=ledger}", 1.0)
          .containsEntry("topic_uploads_total{plugin=2,topic=ledger}", 2.0);
      assertThat(seen.keySet())
          .filteredOn(series -> series.contains("plugin=2"))
          .hasSize(seen.size() / 2);
    }
    assertThat(beans()).isEqualTo(first);

    configure(false, Map.of());
    assertThat(exporter.scrape()).containsEntry("uploads_total", 0.0);
    plugin.close();
    assertThat(beans()).isEmpty();
  }

  @Test
  void everyAttributeIsExportedAndInTheManual() throws Exception {
    configure(true, Map.of());
    copy(fixture(0, 221));
    String manual = Files.readString(Checkout.resolve("docs/plugin-metrics.md"));
    int attributes = 0;
    for (ObjectName bean : beans()) {
      assertThat(manual).contains("dev.outrider:type=" + bean.getKeyProperty("type"));
      for (MBeanAttributeInfo attribute : SERVER.getMBeanInfo(bean).getAttributes()) {
        assertThat(manual).contains("`" + attribute.getName() + "`");
        attributes++;
      }
    }
    assertThat(exporter.scrape()).hasSize(attributes);
  }

  @Test
  void theFirstReleasesAttributesKeepTheirTypes() throws Exception {
    configure(false, Map.of());
    ObjectName bean = new ObjectName("dev.outrider:type=Plugin");
    assertThat(SERVER.getMBeanInfo(bean).getAttributes())
        .extracting(attribute -> attribute.getType() + " " + attribute.getName())
        .contains(
            "long SidecarReads", "long DirectReads", "int FallingBack", "long EngineMemoryBytes");
    assertThat(SERVER.getAttribute(bean, "FallingBack")).isEqualTo(0);
  }
}
