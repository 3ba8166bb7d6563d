package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PurgeTest extends SidecarFixture {
  private void purge(SyntheticSegment segment) throws IOException {
    segment.deleteFrom(bucket.folder());
    notice(HttpMethod.DELETE, segment);
  }

  private long startOffset() {
    return get("/v1/logs/" + LOG).json().getLong("startOffset");
  }

  @Test
  void anExactReplayIsToldAndASkippingOneLearnsExactlyWhatItLost() throws Exception {
    List<SyntheticSegment> segments = tier(3, 3);
    start();
    replay(LOG, 0, 1 << 20);
    purge(segments.get(0));

    assertThat(fetch(29).assertError(410, "purged").getLong("startOffset")).isEqualTo(30);
    Answer skipped = fetch(12, "&onGap=skip");
    assertThat(skipped.headers().get("Outrider-Gap")).isEqualTo("12-29");
    assertThat(skipped.body()).isEqualTo(segments.get(1).bytes());
    assertThat(fetch(30, "&onGap=skip").headers().contains("Outrider-Gap")).isFalse();
  }

  @Test
  void skippingReportsTheLossEvenWhenNothingIsLeft() throws Exception {
    SyntheticSegment only = tier(1, 3).get(0);
    start();
    fetch(0);
    purge(only);
    Answer answer = fetch(10, "&onGap=skip");
    assertThat(answer.status()).isEqualTo(204);
    assertThat(answer.headers().get("Outrider-Gap")).isEqualTo("10-29");
    assertThat(answer.nextOffset()).isEqualTo(30);
  }

  @Test
  void waitingReadersAreReleasedAsSoonAsTheFloorPassesThem() throws Exception {
    List<SyntheticSegment> segments = tier(2, 3);
    start("prefetch.read.timeout=1h", "store.request.timeout=1h");
    hold(request -> request.gets(segments.get(0).key(".log")));
    CompletableFuture<Answer> exact = fetchLater(0, "");
    CompletableFuture<Answer> skipping = fetchLater(0, "&onGap=skip");
    Await.until("they are waiting", () -> wasRequested(segments.get(0), ".log"));

    purge(segments.get(0));
    exact.join().assertError(410, "purged");
    assertThat(skipping.join().body()).isEqualTo(segments.get(1).bytes());
  }

  @Test
  void aPurgeWithoutANoticeIsFoundByTheReadThatMeetsIt() throws Exception {
    List<SyntheticSegment> segments = tier(3, 3);
    start("metastore.refresh.interval=1h");
    assertThat(startOffset()).isZero();
    segments.get(0).deleteFrom(bucket.folder());
    segments.get(1).deleteFrom(bucket.folder());
    assertThat(fetch(0).assertError(410, "purged").getLong("startOffset")).isEqualTo(60);
  }

  @Test
  void aRestartFindsTheFloorAndAListingThatShowsOldSegmentsDoesNotLowerIt() throws Exception {
    List<SyntheticSegment> segments = tier(2, 3);
    start();
    purge(segments.get(0));
    start();
    assertThat(startOffset()).isEqualTo(30);

    notice(HttpMethod.PUT, tier(segments.get(0)));
    assertThat(startOffset()).isEqualTo(30);
    fetch(0).assertError(410, "purged");
  }

  @Test
  void eachReaderOfASharedStreamIsCheckedAtItsOwnPosition() throws Exception {
    List<SyntheticSegment> segments = tier(3, 3);
    start();
    for (long offset = 0; offset <= 30; offset += 10) {
      fetch(offset, "&maxBytes=1");
      fetch(offset, "&maxBytes=1");
    }
    assertThat(metric("streams")).isEqualTo(1);
    purge(segments.get(0));
    assertThat(fetch(40).status()).isEqualTo(200);
    fetch(20).assertError(410, "purged");
    assertThat(fetch(50).status()).isEqualTo(200);
  }

  @Test
  void aDroppedConnectionResumesAtItsOffset() throws Exception {
    List<SyntheticSegment> segments = tier(2, 3);
    start();
    hold(request -> request.gets(".log"));
    try (Socket dropped = new Socket(sidecar.dataUrl().getHost(), sidecar.dataUrl().getPort())) {
      dropped
          .getOutputStream()
          .write(
              ("GET /v1/logs/" + LOG + "/fetch?offset=30 HTTP/1.1\r\n" + Token.HEADERS + "\r\n")
                  .getBytes(UTF_8));
      Await.until("it is waiting", () -> wasRequested(segments.get(1), ".log"));
    }
    release.countDown();
    assertThat(fetch(30).body()).isEqualTo(segments.get(1).bytes());
    assertThat(model.requests(request -> request.gets(".log"))).hasSize(1);
  }
}
