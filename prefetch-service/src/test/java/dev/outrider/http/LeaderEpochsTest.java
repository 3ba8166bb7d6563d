package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LeaderEpochsTest extends SidecarFixture {
  /** A leader of epoch 2 that had the old history only up to offset 39, and has tiered to 49. */
  private SyntheticSegment tierUncleanLeader() throws IOException {
    return tier(segment(30).epoch(2, 40).append(2, 10, 1000));
  }

  private void assertDiverged(Answer answer, long epoch, long endOffset) {
    JsonObject error = answer.assertError(409, "diverged");
    assertThat(List.of("epoch", "endOffset")).map(error::getLong).containsExactly(epoch, endOffset);
  }

  @Test
  void aShorterNewHistoryLowersTheReconciledOffsetAndDropsTheOldOnesData() throws Exception {
    List<SyntheticSegment> old = tier(4, 3);
    start();
    replay(LOG, 0, 1 << 20);
    SyntheticSegment survivor = tierUncleanLeader();
    notice(HttpMethod.PUT, survivor);

    JsonObject log = get("/v1/logs/" + LOG).json();
    assertThat(log.getLong("reconciledOffset")).isEqualTo(49);
    assertThat(log.getJsonArray("leaderEpochs"))
        .containsExactly(
            JsonObject.of("epoch", 0, "startOffset", 0),
            JsonObject.of("epoch", 2, "startOffset", 40));
    assertThat(memory("ready", "consumed")).isEqualTo(bytesOf(old.subList(0, 2)).length);
    assertThat(streams()).isEmpty();
    assertThat(replay(LOG, 0, 1 << 20)).isEqualTo(bytesOf(List.of(old.get(0), survivor)));
    assertThat(fetch(90).status()).isEqualTo(204);
    assertThat(wasRequested(survivor, ".log")).isTrue();
  }

  @Test
  void aSidecarThatGetsNoNoticeFindsTheNewHistoryByItself() throws Exception {
    tier(4, 3);
    start("metastore.refresh.interval=200ms");
    assertThat(fetch(90).status()).isEqualTo(200);
    tierUncleanLeader();
    Await.until("the old history is gone", () -> fetch(90).status() == 204);
  }

  @Test
  void aCallerFromTheOldHistoryIsToldWhereToTruncate() throws Exception {
    tier(4, 3);
    tierUncleanLeader();
    start();
    assertDiverged(fetch(90, "&lastFetchedEpoch=0"), 0, 40);
    assertDiverged(fetch(41, "&lastFetchedEpoch=0"), 0, 40);
    assertDiverged(fetch(20, "&lastFetchedEpoch=1"), 0, 40);
    assertThat(fetch(40, "&lastFetchedEpoch=0").nextOffset()).isEqualTo(50);
    assertThat(fetch(50, "&lastFetchedEpoch=2").status()).isEqualTo(204);
  }

  @Test
  void aCallerThatKnowsANewerLeaderThanTheBucketIsSentToTheHotTier() throws Exception {
    tier(4, 3);
    start();
    Answer answer = fetch(50, "&lastFetchedEpoch=2");
    assertThat(answer.status()).isEqualTo(204);
    assertThat(answer.nextOffset()).isEqualTo(50);
  }

  @Test
  void aReaderWaitingOnTheOldHistoryIsGivenTheNewOne() throws Exception {
    List<SyntheticSegment> old = tier(2, 3);
    start("prefetch.read.timeout=1h", "store.request.timeout=1h");
    hold(request -> request.gets(old.get(1).key(".log")));
    CompletableFuture<Answer> waiting = fetchLater(40, "");
    Await.until("it is waiting", () -> wasRequested(old.get(1), ".log"));
    SyntheticSegment survivor = tierUncleanLeader();
    notice(HttpMethod.PUT, survivor);
    assertThat(waiting.join().body()).isEqualTo(survivor.batches().get(1).bytes());
  }

  @Test
  void aStreamRecoversFromAWrongGuessAndCountsTheWaste() throws Exception {
    SyntheticSegment first = tier(1, 3).get(0);
    SyntheticSegment named = tier(segment(30).append(3, 10, 1000));
    SyntheticSegment guessed = tier(segment(30).epoch(1, 30).append(3, 10, 1000));
    SyntheticSegment last = tier(segment(60).append(3, 10, 1000));
    start();
    readToEnd(route(first), 0, first.bytes().length, 11_000);
    Await.until(
        "the guesses have landed",
        () -> memory("ready", "consumed") == bytesOf(List.of(first, guessed, last)).length);

    for (SyntheticSegment segment : List.of(named, last)) {
      assertThat(readToEnd(route(segment), 0, segment.bytes().length, 11_000))
          .isEqualTo(segment.bytes());
    }
    assertThat(metric("lookahead_wrong_guesses_total")).isEqualTo(1);
    assertThat(metric("wasted_bytes_total")).isEqualTo(guessed.bytes().length);
    assertThat(metric("streams_opened_total")).isEqualTo(1);
  }
}
