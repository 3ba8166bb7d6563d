package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Request;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FaultsTest extends SidecarFixture {
  private static boolean isData(S3Request request) {
    return request.gets(".log");
  }

  private void overwrite(SyntheticSegment segment, String suffix, UnaryOperator<byte[]> damage)
      throws IOException {
    Path file = bucket.folder().resolve(segment.key(suffix));
    Files.write(file, damage.apply(Files.readAllBytes(file)));
  }

  static Stream<S3Fault> passingFaults() {
    return Stream.of(
        new S3Fault.CutBody(),
        new S3Fault.WholeObject(),
        new S3Fault.Refuse(503, "SlowDown"),
        new S3Fault.Refuse(500, "InternalError"),
        new S3Fault.FlipByte(500));
  }

  @ParameterizedTest
  @MethodSource("passingFaults")
  void aPassingFaultIsInvisible(S3Fault fault) throws Exception {
    List<SyntheticSegment> segments = tier(2, 30);
    start();
    model.fail(1, FaultsTest::isData, fault);
    assertThat(replay(LOG, 0, 50_000)).isEqualTo(bytesOf(segments));
    assertThat(metric("s3_retries_total") + metric("wasted_bytes_total")).isPositive();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 7, 9, 11, 12, 16, 18, 30, 5000})
  void aDamagedBatchIsCorruptForBothReadersAndThoseBeforeItAreServed(int at) throws Exception {
    SyntheticSegment segment = tier(1, 6).get(0);
    int position = segment.batches().get(3).position();
    overwrite(
        segment,
        ".log",
        bytes -> {
          bytes[position + at] ^= 4;
          return bytes;
        });
    start();
    assertThat(fetch(0).body()).isEqualTo(Arrays.copyOf(segment.bytes(), position));
    assertThat(fetch(30).assertError(502, "corrupt").getString("message"))
        .contains(segment.key(".log"), "position " + position);
    range(route(segment), "bytes=" + (position + 1) + "-").assertError(502, "corrupt");

    tier(segment);
    assertThat(replay(LOG, 0, 1 << 20)).as("once it is mended").isEqualTo(segment.bytes());
  }

  @Test
  void aTruncatedObjectNeverLooksLikeTheEndOfTheData() throws Exception {
    SyntheticSegment first = tier(2, 6).get(0);
    overwrite(first, ".log", bytes -> Arrays.copyOf(bytes, first.batches().get(3).position()));
    start();
    assertThat(fetch(0).body()).isEqualTo(first.batches().get(0).bytes());
    fetch(30).assertError(502, "corrupt");
  }

  @Test
  void damagedFootersAreCorrupt() throws Exception {
    List<SyntheticSegment> segments = tier(3, 6);
    overwrite(segments.get(1), ".indexes", bytes -> Arrays.copyOf(bytes, 9));
    overwrite(segments.get(2), ".rsm-manifest", bytes -> Arrays.copyOf(bytes, 99));
    start();
    assertThat(fetch(0).body()).isEqualTo(segments.get(0).bytes());
    get(route(segments.get(1)) + "/indexes/offset").assertError(502, "corrupt");
    assertThat(fetch(100, "&maxBytes=1").body())
        .isEqualTo(segments.get(1).batches().get(4).bytes());
    assertThat(fetch(125).assertError(502, "corrupt").getString("message"))
        .contains(segments.get(2).key(".rsm-manifest"));
    get(route(segments.get(2)) + "/indexes/transaction").assertError(502, "corrupt");
  }

  @Test
  void aSegmentWhoseKeyIsMissingIsRefusedByName() throws Exception {
    start();
    overwrite(
        tier(1, 1).get(0),
        ".rsm-manifest",
        bytes ->
            new JsonObject(Buffer.buffer(bytes))
                .put("encryption", JsonObject.of("aad", "", "dataKey", "k1:"))
                .toBuffer()
                .getBytes());
    assertThat(fetch(0).assertError(501, "unsupported").getString("message"))
        .contains("encrypted", "\"k1\"");
  }

  @Test
  void anOutageIsReportedAndDoesNotFailTheHealthCheck() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    start();
    model.faults(request -> new S3Fault.Refuse(403, "AccessDenied"));
    fetch(0).assertError(503, "store_unavailable");
    get(route(segment) + "/indexes/transaction").assertError(503, "store_unavailable");
    assertThat(admin("/healthz").status()).isEqualTo(200);
    model.faults(request -> S3Fault.NONE);
    assertThat(fetch(0).body()).isEqualTo(segment.bytes());
  }

  @Test
  void aBatchLargerThanARangeIsWholeAndOneLargerThanTheBudgetIsRefused() throws Exception {
    SyntheticSegment segment =
        tier(segment(0).append(2, 1, 100).append(2, 1, 1_700_000).append(1, 1, 2_200_000));
    start("prefetch.memory.budget=2MiB", "prefetch.chunk.max=128KiB");
    for (SyntheticSegment.Batch batch : segment.batches().subList(0, 4)) {
      assertThat(fetch(batch.baseOffset(), "&maxBytes=1").body()).isEqualTo(batch.bytes());
    }
    assertThat(fetch(4).assertError(507, "too_large").getString("message"))
        .contains("prefetch.memory.budget");
    assertThat(model.requests(FaultsTest::isData))
        .allMatch(request -> request.to() - request.from() < 128 << 10);
  }

  @Test
  void refusesRequestsBeyondTheLimit() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    start("http.requests.max=1");
    hold(FaultsTest::isData);
    CompletableFuture<Answer> first = fetchLater(0, "");
    Await.until("the first is waiting", () -> wasRequested(segment, ".log"));
    fetch(0).assertError(503, "overloaded");
    release.countDown();
    assertThat(first.join().status()).isEqualTo(200);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
  void anAnswerToAClientThatHasGoneReturnsItsMemory(HttpVersion version) throws Exception {
    SyntheticSegment abandoned = tier(segment(0).append(1, 1, 1_500_000));
    SyntheticSegment other = tier(segment(1).append(1, 1, 1_500_000));
    start("prefetch.memory.budget=2MiB", "http.write.timeout=1h", "prefetch.enabled=false");
    hold(FaultsTest::isData);
    HttpClientAgent leaving =
        vertx.createHttpClient(
            new HttpClientOptions().setProtocolVersion(version).setHttp2ClearTextUpgrade(false));
    HttpClientRequest request =
        leaving
            .request(
                HttpMethod.GET,
                sidecar.dataUrl().getPort(),
                sidecar.dataUrl().getHost(),
                "/v1/logs/" + LOG + "/fetch?offset=0")
            .await();
    request.putHeader("Authorization", Token.AUTHORIZATION).end().await();
    Await.until("it is waiting", () -> wasRequested(abandoned, ".log"));
    leaving.close().await();
    release.countDown();
    Await.until("it has been answered", () -> metric("delivered_bytes_total") > 0);

    assertThat(fetch(1).body()).as("which needs the same memory").isEqualTo(other.bytes());
  }

  @ParameterizedTest
  @ValueSource(strings = {"2s", "1h"})
  void aClientThatStopsReadingLosesItsConnectionAndItsMemory(String timeout) throws Exception {
    SyntheticSegment large = tier(segment(0).append(1, 1, 12 << 20));
    SyntheticSegment other = tier(segment(1).append(1, 1, 12 << 20));
    start(
        "prefetch.memory.budget=16MiB", "http.write.timeout=" + timeout, "prefetch.enabled=false");
    try (Socket stuck = new Socket()) {
      stuck.setReceiveBufferSize(4096);
      stuck.connect(
          new InetSocketAddress(sidecar.dataUrl().getHost(), sidecar.dataUrl().getPort()));
      stuck
          .getOutputStream()
          .write(
              ("GET /v1/logs/" + LOG + "/fetch?offset=0 HTTP/1.1\r\n" + Token.HEADERS + "\r\n")
                  .getBytes(UTF_8));
      Await.until("the answer is being written", () -> metric("delivered_bytes_total") > 0);

      assertThat(fetch(1).body()).isEqualTo(other.bytes());
      assertThat(stuck.getInputStream().readAllBytes().length).isLessThan(large.bytes().length);
    }
  }

  @Test
  void aReadThatTimesOutNamesItsOwnDeadlineAndWhatTheStoreSaid() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    start();
    assertThat(get(route(segment) + "/indexes/offset").status()).isEqualTo(200);
    model.faults(request -> new S3Fault.Refuse(503, "SlowDown"));
    headers = Map.of("Outrider-Deadline-Ms", "1500");

    JsonObject error = range(route(segment), "bytes=0-").assertError(503, "store_unavailable");
    assertThat(error.getString("reason")).isEqualTo("throttled");
    assertThat(error.getString("message"))
        .contains("1500 ms", "sidecar.timeout.ms", "SlowDown")
        .doesNotContain("prefetch.read.timeout");
  }

  @Test
  void failingReadsAreLoggedCountedAndListedByPartitionAndCause() throws Exception {
    List<SyntheticSegment> segments = tier(2, 3);
    start();
    assertThat(metric("requests_total{outcome=\"no_such_segment\",route=\"range\"}")).isZero();
    overwrite(segments.get(0), ".log", bytes -> new byte[bytes.length]);
    Files.delete(bucket.folder().resolve(segments.get(1).key(".log")));
    try (Warnings warnings = new Warnings()) {
      for (int i : new int[] {0, 1, 1}) {
        range(route(segments.get(i)), "bytes=0-");
      }
      assertThat(warnings.lines().toString()).contains(segments.get(1).key(".log"));
    }
    get(route(segments.get(0)) + "/indexes/transaction").assertError(404, "no_such_index");

    assertThat(new JsonArray(Buffer.buffer(admin("/failures").body())))
        .map(JsonObject.class::cast)
        .map(
            row -> row.getString("log") + " " + row.getString("error") + " " + row.getLong("count"))
        .containsExactly(LOG + " corrupt 1", LOG + " no_such_segment 2");
  }
}
