package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.SyntheticSegment;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class TopicMetricsTest extends SidecarFixture {
  private static final int MAX_TOPICS = 200;

  private static String log(String topic, int partition) {
    return topic + "-" + "A".repeat(22) + "/" + partition;
  }

  private SyntheticSegment tier(String log, int batches) throws Exception {
    return tier(new SyntheticSegment(log, 0, 0).append(batches, 10, 100));
  }

  private Answer read(String log) {
    return range(
        "/v1/logs/" + log + "/segments/" + new SyntheticSegment(log, 0, 0).name(), "bytes=0-");
  }

  /** Returns the bytes by topic, once it has checked them against the total of the same scrape. */
  private Map<String, Double> byTopic(String kind) {
    String page = new String(admin("/metrics").body(), UTF_8);
    Map<String, Double> topics =
        Pattern.compile("outrider_topic_" + kind + "_bytes_total\\{topic=\"(.*)\"} (.*)")
            .matcher(page)
            .results()
            .collect(toMap(line -> line.group(1), line -> Double.valueOf(line.group(2))));
    double sum = topics.values().stream().mapToDouble(bytes -> bytes).sum();
    assertThat(page.lines()).contains("outrider_" + kind + "_bytes_total " + sum);
    return topics;
  }

  @Test
  void eachTopicHasTheBytesOfAllItsPartitions() throws Exception {
    int orders =
        tier(log("orders", 0), 3).bytes().length + tier(log("orders", 1), 5).bytes().length;
    int other = tier(log("other", 0), 2).bytes().length;
    start("prefetch.hedge.enabled=false");
    read(log("orders", 0));
    read(log("orders", 1));
    double downloaded = metric("downloaded_bytes_total");
    read(log("other", 0));
    read(log("other", 0));

    assertThat(byTopic("delivered"))
        .isEqualTo(Map.of("orders", 1.0 * orders, "other", 2.0 * other, "(other)", 0.0));
    assertThat(byTopic("downloaded"))
        .isEqualTo(
            Map.of("orders", downloaded, "other", model.bytesSent() - downloaded, "(other)", 0.0));
  }

  @Test
  void theSumsHoldWhileBodiesAreCutAndAskedForAgain() throws Exception {
    SyntheticSegment segment = tier(log("orders", 0), 100);
    start();
    model.fail(3, request -> request.gets(".log"), new S3Fault.CutBody());
    var answer = CompletableFuture.supplyAsync(() -> read(log("orders", 0)));
    Await.until("it is served", () -> byTopic("downloaded").size() == 2 && answer.isDone());

    assertThat(answer.join().body()).isEqualTo(segment.bytes());
    assertThat(metric("s3_retries_total")).isGreaterThanOrEqualTo(3);
    assertThat(byTopic("downloaded").get("orders")).isGreaterThan(segment.bytes().length);
  }

  @Test
  void topicsPastTheBoundShareOneLabelAndThoseThatDoNotExistTakeNone() throws Exception {
    int size = 0;
    for (int i = 0; i < MAX_TOPICS + 2; i++) {
      size = tier(log("t" + i, 0), 1).bytes().length;
    }
    start();
    read(log("absent", 0)).assertError(404, "no_such_segment");
    assertThat(get("/v1/logs/" + log("absent", 0) + "/fetch?offset=0").status()).isEqualTo(204);
    assertThat(byTopic("downloaded")).containsOnlyKeys("(other)");

    for (int i = 0; i < MAX_TOPICS + 2; i++) {
      read(log("t" + i, 0));
    }
    read(log("t0", 0));
    Map<String, Double> delivered = byTopic("delivered");
    assertThat(delivered)
        .hasSize(MAX_TOPICS + 1)
        .containsEntry("t0", 2.0 * size)
        .containsEntry("t" + (MAX_TOPICS - 1), 1.0 * size)
        .containsEntry("(other)", 2.0 * size);
    assertThat(byTopic("downloaded")).containsOnlyKeys(delivered.keySet());
  }
}
