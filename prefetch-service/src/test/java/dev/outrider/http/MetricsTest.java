package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.SyntheticSegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class MetricsTest extends SidecarFixture {
  @Test
  void aReadIsClassifiedAtLookUpAndItsOutcomeAtTheEnd() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    int size = segment.bytes().length;
    start();
    hold(request -> request.gets(".log"));
    CompletableFuture<Answer> waiting = fetchLater(0, "");
    Await.until("it is waiting", () -> wasRequested(segment, ".log"));
    assertThat(metric("reads_total{result=\"miss\"}")).isEqualTo(1);
    assertThat(metric("requests_total{outcome=\"ok\",route=\"fetch\"}")).isZero();
    assertThat(memory("in_flight")).isEqualTo(size);

    release.countDown();
    waiting.join();
    fetch(0);
    fetch(30);
    assertThat(metric("reads_total{result=\"miss\"}")).isEqualTo(1);
    assertThat(metric("reads_total{result=\"hit\"}")).isEqualTo(1);
    assertThat(metric("requests_total{outcome=\"ok\",route=\"fetch\"}")).isEqualTo(2);
    assertThat(metric("requests_total{outcome=\"cede\",route=\"fetch\"}")).isEqualTo(1);
    assertThat(metric("read_wait_seconds_count{route=\"fetch\"}")).isEqualTo(3);
    assertThat(metric("s3_request_duration_seconds_count{operation=\"get\"}"))
        .isGreaterThanOrEqualTo(2);
    assertThat(memory("consumed")).isEqualTo(size);
    assertThat(memory("in_flight", "ready")).isZero();
    assertThat(memory("consumed", "other", "metadata", "free"))
        .isEqualTo(metric("memory_budget_bytes"));
    assertThat(new String(admin("/metrics").body(), UTF_8).lines())
        .as("only the metrics by topic name one")
        .filteredOn(line -> line.contains("topic-a"))
        .hasSize(2)
        .allMatch(line -> line.startsWith("outrider_topic_"));
  }

  @Test
  void infoNamesTheVersionAndWhereItReads() throws Exception {
    start("store.prefix=a \"b\"/");
    assertThat(admin("/metrics").body())
        .asString(UTF_8)
        .containsPattern(
            "(?m)^\\Qoutrider_info{bucket=\""
                + bucket.name()
                + "\",prefix=\"a \\\"b\\\"/\",store=\"s3\",version=\"\\E\\d+\\.\\d+[^\"]*\"} 1");
  }

  @Test
  void aStreamShowsWhatItHasConsumedHasReadyAndAwaits() throws Exception {
    List<SyntheticSegment> segments = tier(3, 3);
    int size = segments.get(0).bytes().length;
    start();
    hold(request -> request.gets(segments.get(2).key(".log")));
    fetch(0, "&maxBytes=1");
    fetch(10);
    Await.until(
        "the next is ready",
        () ->
            memory("ready") == segments.get(1).bytes().length
                && wasRequested(segments.get(2), ".log"));
    assertThat(streams().getJsonObject(0).getMap())
        .containsEntry("consumedBytes", size)
        .containsEntry("readyBytes", segments.get(1).bytes().length)
        .containsEntry("inFlightBytes", segments.get(2).bytes().length);
  }
}
