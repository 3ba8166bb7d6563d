package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrefetchTest extends SidecarFixture {
  private static final String ONE_BATCH = "&maxBytes=1";

  private long window() {
    return streams().getJsonObject(0).getLong("windowBytes");
  }

  @Test
  void theWindowGrowsWhenTheReaderOutrunsTheStore() throws Exception {
    tier(8, 100);
    start("prefetch.window.min=64KiB", "prefetch.chunk.min=16KiB");
    // So late that a reader on a busy machine outruns it too.
    model.latency(S3Latency.fixed(Duration.ofMillis(300)));
    long offset = fetch(0, ONE_BATCH).nextOffset();
    assertThat(window()).as("after one read").isZero();

    long largest = 0;
    while (offset < 8000 && largest < 1 << 20) {
      offset = fetch(offset, "&maxBytes=100000").nextOffset();
      largest = Math.max(largest, window());
    }
    assertThat(largest).isGreaterThanOrEqualTo(1 << 20);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theNextSegmentsFootersAndDataAreRequestedBeforeTheReaderArrives(boolean byOffset)
      throws Exception {
    List<SyntheticSegment> segments = tier(12, 10);
    start("prefetch.window.min=512KiB", "prefetch.window.max=512KiB", "prefetch.chunk.min=32KiB");
    for (int read = 0; read < 2; read++) {
      if (byOffset) {
        fetch(read * 10L, ONE_BATCH);
      } else {
        range(route(segments.get(0)), "bytes=" + read * 10_000 + "-" + (read * 10_000 + 9999));
      }
    }
    for (SyntheticSegment next : segments.subList(1, 5)) {
      for (String suffix :
          byOffset
              ? List.of(".rsm-manifest", ".log")
              : List.of(".rsm-manifest", ".indexes", ".log")) {
        Await.until(next.key(suffix) + " is requested", () -> wasRequested(next, suffix));
      }
    }
    assertThat(wasRequested(segments.get(6), ".log")).as("beyond the window").isFalse();
    assertThat(wasRequested(segments.get(1), ".indexes"))
        .as("only a broker needs it")
        .isEqualTo(!byOffset);

    Await.until(
        "it has landed", () -> memory("ready", "consumed") >= 4 * segments.get(1).bytes().length);
    assertThat(metric("streams")).isEqualTo(1);
  }

  @Test
  void aReplayIsOneStreamAndDownloadsEachByteOnce() throws Exception {
    List<SyntheticSegment> segments = tier(10, 60);
    start("prefetch.memory.budget=4MiB", "prefetch.hedge.enabled=false");
    byte[] expected = bytesOf(segments);
    assertThat(replay(LOG, 0, 100_000)).isEqualTo(expected);
    assertThat(metric("streams_opened_total")).isEqualTo(1);
    assertThat(metric("delivered_bytes_total")).isEqualTo(expected.length);
    assertThat(
            model.requests(request -> request.gets(".log")).stream()
                .mapToLong(request -> request.to() - request.from() + 1)
                .sum())
        .isEqualTo(expected.length);
  }

  @Test
  void aBrokersStepBackIsStillSequentialAndStillInMemory() throws Exception {
    SyntheticSegment segment = tier(1, 200).get(0);
    byte[] bytes = segment.bytes();
    start("prefetch.hedge.enabled=false");
    for (int batch = 0; batch < 190; batch += 8) {
      int from = segment.batches().get(batch).position();
      byte[] read = read(route(segment), from, from + 90_000, bytes.length, 100_000);
      assertThat(read).isEqualTo(Arrays.copyOfRange(bytes, from, from + read.length));
    }
    assertThat(metric("streams_opened_total")).isEqualTo(1);
    assertThat(model.bytesSent()).isLessThan(bytes.length + 10_000L);
  }

  @Test
  void evictedDataIsFetchedAgainAndTheBudgetHolds() throws Exception {
    List<SyntheticSegment> segments = tier(8, 50);
    start("prefetch.memory.budget=1MiB");
    assertThat(replay(LOG, 0, 100_000)).isEqualTo(bytesOf(segments));
    assertThat(metric("memory_budget_bytes") - memory("free")).isBetween(1.0, (double) (1 << 20));

    model.resetCounts();
    assertThat(replay(LOG, 0, 100_000)).isEqualTo(bytesOf(segments));
    assertThat(wasRequested(segments.get(0), ".log")).isTrue();
  }

  @Test
  void lookaheadComesToRestWhenItsFootersDoNotFitTheBudget() throws Exception {
    tier(150, 1);
    start(
        "prefetch.memory.budget=1MiB",
        "prefetch.chunk.min=16KiB",
        "prefetch.stream.idle.timeout=3s");
    String first = "/v1/logs/" + LOG + "/segments/" + new SyntheticSegment(LOG, 0, 0).name();
    range(first, "bytes=0-99");
    range(first, "bytes=100-199");
    Await.until("the stream has ended", () -> streams().isEmpty());
    assertThat(model.requests(request -> request.gets(".rsm-manifest"))).hasSizeBetween(5, 300);
  }

  @Test
  void bothKindsOfReaderShareOneCache() throws Exception {
    SyntheticSegment segment = tier(1, 50).get(0);
    start();
    replay(LOG, 0, 1 << 20);
    model.resetCounts();
    assertThat(readToEnd(route(segment), 0, segment.bytes().length, 99_999))
        .isEqualTo(segment.bytes());
    assertThat(model.bytesSent()).isZero();
  }

  @Test
  void aRunIsServedWhileLaterRangesAreStillOnTheirWay() throws Exception {
    SyntheticSegment segment = tier(1, 100).get(0);
    start("prefetch.chunk.max=64KiB");
    hold(request -> request.gets(".log") && request.from() > 300_000);
    for (SyntheticSegment.Batch batch : segment.batches().subList(0, 28)) {
      assertThat(fetch(batch.baseOffset(), ONE_BATCH).body()).isEqualTo(batch.bytes());
    }
  }

  @Test
  void aLoneSeekOrAnIndexReadStartsNoPrefetch() throws Exception {
    List<SyntheticSegment> segments = tier(3, 300);
    start();
    for (SyntheticSegment segment : segments) {
      assertThat(get(route(segment) + "/indexes/offset").status()).isEqualTo(200);
    }
    assertThat(fetch(4000, "&maxBytes=200000").status()).isEqualTo(200);
    assertThat(metric("downloads")).isZero();
    assertThat(model.bytesSent()).isLessThan(220_000);
  }

  @Test
  void rangesInARowThatAreMarkedAsOneLoneFetchStartNoPrefetch() throws Exception {
    SyntheticSegment segment = tier(1, 300).get(0);
    start();
    HttpClient http = HttpClient.newHttpClient();
    Function<String, HttpRequest.Builder> request =
        readAhead ->
            HttpRequest.newBuilder(sidecar.dataUrl().resolve(route(segment) + "/log"))
                .header("Authorization", Token.AUTHORIZATION)
                .header("Outrider-Read-Ahead", readAhead);

    for (int from = 0; from < 150_000; from += 50_000) {
      String range = "bytes=" + from + "-" + (from + 49_999);
      assertThat(
              http.send(
                      request.apply("off").header("Range", range).build(),
                      BodyHandlers.discarding())
                  .statusCode())
          .isEqualTo(206);
    }

    assertThat(window()).isZero();
    assertThat(model.bytesSent()).isLessThan(300_000);
    assertThat(
            http.send(
                    request.apply("maybe").header("Range", "bytes=0-").build(),
                    BodyHandlers.ofString())
                .body())
        .contains("Outrider-Read-Ahead: expected on or off");
  }

  @Test
  void namedFetchesThatDoNotFitTogetherTakeTurnsAndTheLastInLineIsToldSo() throws Exception {
    SyntheticSegment segment = tier(1, 400).get(0);
    start("prefetch.memory.budget=4MiB");
    HttpClient http = HttpClient.newHttpClient();
    BiFunction<String, Integer, CompletableFuture<HttpResponse<String>>> read =
        (fetch, from) ->
            http.sendAsync(
                HttpRequest.newBuilder(sidecar.dataUrl().resolve(route(segment) + "/log"))
                    .version(HttpClient.Version.HTTP_1_1)
                    .header("Authorization", Token.AUTHORIZATION)
                    .header("Outrider-Fetch", fetch)
                    .header("Range", "bytes=" + from + "-" + (from + 99))
                    .build(),
                BodyHandlers.ofString());
    for (String malformed : List.of("7", "7 101-200", "7 100-99")) {
      assertThat(read.apply(malformed, 100).get().body()).contains("bad_request", "Outrider-Fetch");
    }
    for (int reader = 0; reader < 8; reader++) {
      assertThat(read.apply(reader + " 0-99", 0).get().statusCode()).isEqualTo(206);
    }

    hold(request -> request.gets(".log"));
    List<CompletableFuture<HttpResponse<String>>> answers =
        IntStream.range(0, 8)
            .mapToObj(reader -> read.apply(reader + " 1000000-3999999", 1_000_000))
            .toList();
    Await.until("two are refused", () -> answers.stream().filter(Future::isDone).count() == 2);
    release.countDown();

    assertThat(answers.stream().map(CompletableFuture::join))
        .filteredOn(answer -> answer.statusCode() != 206)
        .hasSize(2)
        .allMatch(answer -> answer.statusCode() == 429 && answer.body().contains("out_of_turn"));
  }

  @Test
  void withPrefetchOffOnlyWhatIsAskedForIsDownloaded() throws Exception {
    List<SyntheticSegment> segments = tier(2, 50);
    start("prefetch.enabled=false");
    for (long offset = 0; offset < 500; ) {
      offset = fetch(offset, "&maxBytes=100000").nextOffset();
    }
    assertThat(metric("downloads")).isZero();
    assertThat(wasRequested(segments.get(1), ".log")).isFalse();
  }

  @Test
  void readersOfTheSameDataShareOneDownload() throws Exception {
    SyntheticSegment segment = tier(1, 10).get(0);
    start();
    hold(request -> request.gets(".log"));
    List<CompletableFuture<Answer>> readers =
        Stream.generate(() -> fetchLater(0, "")).limit(10).toList();
    Await.until("the download has begun", () -> wasRequested(segment, ".log"));
    release.countDown();
    assertThat(readers)
        .allSatisfy(reader -> assertThat(reader.join().body()).isEqualTo(segment.bytes()));
    assertThat(model.requests(request -> request.gets(".log"))).hasSize(1);
  }

  @Test
  void aDownloadOutlivesTheRequestThatTimedOutOnIt() throws Exception {
    SyntheticSegment segment = tier(1, 10).get(0);
    start("prefetch.read.timeout=300ms", "store.request.timeout=1h");
    hold(request -> request.gets(".log"));
    do {
      fetch(0).assertError(503, "store_unavailable");
    } while (!wasRequested(segment, ".log"));
    release.countDown();
    Await.until("it has landed", () -> metric("downloads") == 0);
    Await.until("it is served", () -> Arrays.equals(fetch(0).body(), segment.bytes()));
    assertThat(model.requests(request -> request.gets(".log"))).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aStreamThatIsIdleOrLeftByASeekEndsAndItsDownloadsAreCancelled(boolean seek)
      throws Exception {
    List<SyntheticSegment> segments = tier(6, 100);
    start("prefetch.stream.idle.timeout=" + (seek ? "1h" : "2s"), "store.request.timeout=1h");
    hold(request -> request.gets(segments.get(1).key(".log")));
    fetch(fetch(0, ONE_BATCH).nextOffset(), ONE_BATCH);
    Await.until(
        "the next segment is being downloaded", () -> wasRequested(segments.get(1), ".log"));
    if (seek) {
      fetch(5500, ONE_BATCH);
    }
    Await.until("the stream has ended", () -> streams().size() == (seek ? 1 : 0));
    assertThat(metric("downloads")).isZero();
  }
}
