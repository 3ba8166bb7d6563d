package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the plugin tells a slow sidecar from a dead one, all with its default timeout. */
class SlowSidecarIT extends PluginFixture {
  private double metric(String name) throws IOException {
    return Prometheus.scrape(sidecar.adminUrl(), "outrider_" + name);
  }

  private static void assertNoReadWentPastTheSidecar() throws Exception {
    assertThat(jmx("DirectReads")).isZero();
    assertThat(jmx("FallingBack")).isZero();
    assertThat(jmx("EngineMemoryBytes")).isZero();
  }

  @Test
  void fallingBackFollowsTheSidecarWhileNothingIsRead() throws Exception {
    int port = FreePorts.next();
    sidecarSettings.put("http.port", Integer.toString(port));
    configure(false, Map.of("sidecar.url", "http://127.0.0.1:" + port));
    Await.until("it is missed", () -> jmx("FallingBack") == 1);
    startSidecar();
    Await.until("it is found", () -> jmx("FallingBack") == 0);
    sidecar.close();
    sidecar = null;
    Await.until("it is missed again", () -> jmx("FallingBack") == 1);
    assertThat(jmx("DirectReads") + jmx("SidecarReads")).isZero();
  }

  @Test
  void aSlowStoreIsARetryThatKeepsItsProgressAndHoldsUpNoOtherRead() throws Exception {
    configure(true, Map.of());
    Segment slow = copy(fixture(0, 221));
    Segment other = copy(fixture(435, 673));
    String slowKey = slow.metadata().remoteLogSegmentId().id() + ".log";
    CountDownLatch release = new CountDownLatch(1);
    model.faults(request -> request.gets(slowKey) ? new S3Fault.Hold(release) : S3Fault.NONE);
    assertThatThrownBy(() -> plugin.fetchLogSegment(slow.metadata(), 0))
        .as("the sidecar itself answers, before the plugin gives up")
        .isInstanceOf(RemoteStorageException.class)
        .hasMessageContaining("answered 503");
    assertThat(plugin.fetchLogSegment(other.metadata(), 0)).hasBinaryContent(other.bytes());
    release.countDown();
    assertThat(plugin.fetchLogSegment(slow.metadata(), 0)).hasBinaryContent(slow.bytes());
    assertThat(model.repeatedGets(request -> request.gets(slowKey))).isEmpty();
    assertNoReadWentPastTheSidecar();
  }

  @Test
  void throttlingIsARetry() throws Exception {
    configure(true, Map.of());
    Segment segment = copy(fixture(435, 673));
    model.faults(request -> new S3Fault.Refuse(503, "SlowDown"));
    assertThatThrownBy(() -> plugin.fetchIndex(segment.metadata(), IndexType.TRANSACTION))
        .isExactlyInstanceOf(RemoteStorageException.class)
        .hasMessageContaining("throttled");
    model.faults(request -> S3Fault.NONE);
    assertReadsBack(plugin, segment);
    assertNoReadWentPastTheSidecar();
  }

  @Test
  @Tag("slow")
  void tricklingGetsAreHedgedAndSendNoReadPastTheSidecar() throws Exception {
    sidecarSettings.put("prefetch.chunk.max", "256KiB");
    configure(true, Map.of());
    List<List<Segment>> logs = tier(2, 2, 800);
    AtomicInteger gets = new AtomicInteger();
    model.faults(
        request ->
            request.gets(".log") && gets.incrementAndGet() % 33 == 0
                ? new S3Fault.Trickle()
                : S3Fault.NONE);
    Replayer.replay(plugin, logs);
    assertThat(gets).hasValueGreaterThan(5 * 33);
    assertThat(metric("s3_hedges_total")).isPositive();
    assertNoReadWentPastTheSidecar();
  }

  /** A slow machine only lowers the rate, so the bound cannot fail by chance. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @Tag("slow")
  void theBandwidthLimitHoldsForNinePartitions(boolean withSidecar) throws Exception {
    Map<String, String> limit = Map.of("prefetch.bandwidth.max", "512KiB");
    sidecarSettings.putAll(limit);
    configure(withSidecar, withSidecar ? Map.of() : limit);
    List<List<Segment>> logs = tier(9, 1, 100);
    long startNanos = System.nanoTime();
    Replayer.replay(plugin, logs);
    double allowedBytes = (System.nanoTime() - startNanos) / 1e9 * (512 << 10);
    assertThat(model.bytesSent() / allowedBytes).isLessThan(1.2);
    assertThat((double) model.bytesSent() / storedBytes()).isLessThan(1.15);
    assertThat(jmx(withSidecar ? "DirectReads" : "SidecarReads")).isZero();
  }

  @Test
  void aSegmentThatTheSidecarIsDeniedIsReadInTheBrokerWithoutAskingEachTime() throws Exception {
    try (S3Model denying = new S3Model(s3)) {
      denying.faults(request -> new S3Fault.Refuse(403, "AccessDenied"));
      sidecarSettings = bucket.behind(denying).sidecarSettings();
      configure(true, Map.of());
      Segment segment = copy(synthetic(100, 100_000));
      assertThat(plugin.fetchLogSegment(segment.metadata(), 0).readAllBytes())
          .isEqualTo(segment.bytes());
      assertThat(jmx("FallingBack")).isOne();
      assertThat(metric("requests_total{outcome=\"store_unavailable\",route=\"range\"}"))
          .isPositive()
          .isLessThan(jmx("DirectReads") / 2.0);
    }
  }

  @Test
  @Tag("slow")
  void aSidecarThatHasLostItsOwnWayToS3IsPassedInTheEnd() throws Exception {
    try (S3Model cutOff = new S3Model(s3)) {
      cutOff.faults(request -> new S3Fault.Hold(new CountDownLatch(1)));
      sidecarSettings = bucket.behind(cutOff).sidecarSettings();
      configure(true, Map.of());
      assertThat(Replayer.replay(plugin, tier(1, 1, 300))).isGreaterThan(4_800_000);
      assertThat(jmx("FallingBack")).isOne();
    }
  }

  @Test
  @Tag("slow")
  void aFrozenSidecarFailsNoReadAndTheEngineGivesAllBackAfterTheThaw() throws Exception {
    try (ForkedSidecar forked = new ForkedSidecar(folder, sidecarSettings)) {
      configure(false, Map.of("sidecar.url", forked.dataUrl().toString()));
      Segment segment = copy(fixture(435, 673));
      assertReadsBack(plugin, segment);
      Segment cold = copy(fixture(673, 899));
      Set<Thread> before = engineThreads();
      try (AutoCloseable frozen = forked.freeze()) {
        assertThat(plugin.fetchLogSegment(cold.metadata(), 0)).hasBinaryContent(cold.bytes());
        assertThat(jmx("FallingBack")).isOne();
        assertThat(jmx("EngineMemoryBytes")).isPositive();
      }
      // The engine's loop. The store's threads stay, for uploads.
      List<Thread> loops =
          engineThreads().stream()
              .filter(thread -> !before.contains(thread) && thread.getName().contains("eventloop"))
              .toList();
      assertThat(loops).isNotEmpty();
      Await.until(
          "the engine has stopped",
          () -> jmx("EngineMemoryBytes") == 0 && loops.stream().noneMatch(Thread::isAlive));
      long directReads = jmx("DirectReads");
      assertReadsBack(plugin, cold);
      assertThat(jmx("DirectReads")).isEqualTo(directReads);
    }
    // A second engine starts, on a store that the first must not have closed.
    assertReadsBack(plugin, copy(fixture(0, 221)));
  }
}
