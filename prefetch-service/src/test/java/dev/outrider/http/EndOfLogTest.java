package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.junit.jupiter.api.Test;

class EndOfLogTest extends SidecarFixture {
  @Test
  void cedesAtOncePastTheReconciledOffset() throws Exception {
    tier(2, 3);
    start("prefetch.read.timeout=1h", "store.request.timeout=1h");
    assertThat(fetch(0).headers().get("Outrider-Reconciled-Offset")).isEqualTo("59");

    // Neither new data nor S3 nor a timeout can end these requests.
    hold(request -> true);
    for (long offset : List.of(60L, 61L, Long.MAX_VALUE)) {
      Answer answer = fetch(offset);
      assertThat(answer.status()).isEqualTo(204);
      assertThat(answer.nextOffset()).isEqualTo(offset);
    }
  }

  @Test
  void aStreamThatReachedTheEndServesWhatIsTieredNextOnTheNotice() throws Exception {
    List<SyntheticSegment> old = tier(2, 3);
    start();
    assertThat(replay(LOG, 0, 10_000)).isEqualTo(bytesOf(old));
    for (int i = 0; i < 10; i++) {
      assertThat(fetch(60).status()).isEqualTo(204);
    }

    SyntheticSegment next = tier(segment(60).append(3, 10, 1000));
    notice(HttpMethod.PUT, next);
    assertThat(fetch(60).body()).isEqualTo(next.bytes());
  }

  @Test
  void andWithoutANotice() throws Exception {
    tier(2, 3);
    start("metastore.refresh.interval=1h");
    replay(LOG, 0, 10_000);
    SyntheticSegment next = tier(segment(60).append(3, 10, 1000));
    Await.until("the new segment is served", () -> fetch(60).status() == 200);
    assertThat(replay(LOG, 60, 10_000)).isEqualTo(next.bytes());
  }

  @Test
  void aLogWithNothingTieredCedes() throws Exception {
    start();
    assertThat(fetch(7).nextOffset()).isEqualTo(7);
    assertThat(get("/v1/logs/" + LOG).json())
        .isEqualTo(
            new JsonObject(
                "{\"startOffset\":null,\"reconciledOffset\":null,\"holes\":[],\"leaderEpochs\":[]}"));
  }

  @Test
  void cedesFromAfterOffsetsThatWereCompactedAway() throws Exception {
    tier(segment(0).append(1, 10, 10).skip(5));
    tier(segment(15).skip(10));
    start();
    Answer answer = fetch(10);
    assertThat(answer.status()).isEqualTo(204);
    assertThat(answer.nextOffset()).isEqualTo(25);
  }
}
