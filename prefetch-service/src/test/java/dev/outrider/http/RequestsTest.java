package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RequestsTest extends SidecarFixture {
  @Test
  void everyBadRequestGetsAJsonErrorThatNamesWhatIsWrong() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    start();
    String log = "/v1/logs/" + LOG;
    Map<String, String> named = new LinkedHashMap<>();
    for (String query :
        List.of(
            "",
            "?offset=",
            "?offset=-1",
            "?offset=x",
            "?offset=99999999999999999999",
            "?offset=1&offset=2")) {
      named.put(log + "/fetch" + query, "offset");
    }
    for (String parameter :
        List.of(
            "maxBytes=0", "maxBytes=1MiB", "onGap=maybe", "ongap=skip", "lastFetchedEpoch=-2")) {
      named.put(log + "/fetch?offset=0&" + parameter, parameter.split("=")[0]);
    }
    named.put(log + "/fetch?offset=%zz", "query");
    named.put("/v1/logs/topic/0", "log");
    named.put("/v1/logs/..%2F" + LOG, "log");
    named.put(log + "/segments/0-x/log", "segment");
    named.put(route(segment) + "/indexes/other", "index");
    named.forEach(
        (path, name) ->
            assertThat(get(path).assertError(400, "bad_request").getString("message"))
                .as(path)
                .startsWith(name + ":"));

    for (String range :
        Arrays.asList(
            null,
            "bytes=5-4",
            "bytes=-5",
            "bytes=0-1,3-4",
            "lines=0-1",
            "bytes=999999-",
            "bytes=9999999999999999999-")) {
      assertThat(range(route(segment), range).assertError(400, "bad_request").getString("message"))
          .startsWith("Range:");
    }
    get("/metrics").assertError(404, "no_such_route");
    admin(log + "/fetch?offset=0").assertError(404, "no_such_route");
    send(sidecar.dataUrl(), HttpMethod.POST, log, null)
        .join()
        .assertError(405, "method_not_allowed");
  }

  @Test
  void servesOnlyTheSegmentThatIsNamed() throws Exception {
    SyntheticSegment old = tier(segment(0).append(3, 10, 100));
    SyntheticSegment newer = tier(segment(0).epoch(1, 0).append(3, 10, 100));
    SyntheticSegment absent = segment(0);
    start();
    assertThat(fetch(0).body()).isEqualTo(newer.bytes());
    assertThat(range(route(old), "bytes=0-").body()).isEqualTo(old.bytes());
    range(route(absent), "bytes=0-").assertError(404, "no_such_segment");
    get(route(absent) + "/indexes/transaction").assertError(404, "no_such_segment");
  }

  @Test
  void aNoticeIsOnlyAHint() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    start();
    fetch(0);
    notice(HttpMethod.DELETE, segment);
    notice(HttpMethod.DELETE, segment);
    notice(HttpMethod.PUT, segment(30));
    assertThat(replay(LOG, 0, 1 << 20)).isEqualTo(segment.bytes());

    segment.deleteFrom(bucket.folder());
    notice(HttpMethod.DELETE, segment);
    range(route(segment), "bytes=0-").assertError(404, "no_such_segment");
  }

  @Test
  void speaksHttp11Too() throws Exception {
    SyntheticSegment segment = tier(1, 30).get(0);
    start();
    connectWith(new HttpClientOptions().setProtocolVersion(HttpVersion.HTTP_1_1));
    assertThat(fetch(0).body()).isEqualTo(segment.bytes());
  }

  @Test
  void isNotReadyUntilTheBucketHasAnswered() throws Exception {
    hold(request -> true);
    sidecar =
        Sidecar.start(Settings.load(new Sources(null, null, Map.of(), bucket.sidecarSettings())));
    assertThat(admin("/readyz").status()).isEqualTo(503);
    release.countDown();
    Await.until("it is ready", () -> admin("/readyz").status() == 200);
  }

  @Test
  void readinessSaysWhatIsWrongWithTheBucket() throws Exception {
    sidecar =
        Sidecar.start(
            Settings.load(
                new Sources(
                    null,
                    null,
                    Map.of(),
                    new Bucket("absent", bucket.folder(), bucket.endpoint()).sidecarSettings())));
    Await.until(
        "it says so",
        () -> new String(admin("/readyz").body(), UTF_8).contains("the bucket does not exist"));
    assertThat(admin("/readyz").status()).isEqualTo(503);
  }

  @Test
  void stoppingLetsRequestsInFlightFinish() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    start();
    hold(request -> request.gets(".log"));
    CompletableFuture<Answer> inFlight = fetchLater(0, "");
    Await.until("it is waiting", () -> wasRequested(segment, ".log"));
    CompletableFuture<Void> stopped = CompletableFuture.runAsync(sidecar::close);
    Await.until("it is stopping", () -> admin("/readyz").status() == 503);
    release.countDown();
    assertThat(inFlight.join().body()).isEqualTo(segment.bytes());
    stopped.join();
    sidecar = null;
  }
}
