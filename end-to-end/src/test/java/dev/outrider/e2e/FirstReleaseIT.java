package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The wire between either part and the other part of the first release. That plugin sends no
 * deadline and reads from S3 after any 503. That sidecar ignores a deadline, and gives no reason
 * with a 503.
 */
class FirstReleaseIT extends PluginFixture {
  private final Vertx vertx = Vertx.vertx();
  private final HttpClientAgent forwarder = vertx.createHttpClient();
  private final Queue<String> deadlines = new ConcurrentLinkedQueue<>();
  private final AtomicInteger connections = new AtomicInteger();

  @AfterEach
  void stopVertx() {
    vertx.close().await();
  }

  /** Puts the sidecar behind a front that takes away what has been added to its API since. */
  private void configureWithThatSidecar() throws Exception {
    startSidecar();
    int port =
        vertx
            .createHttpServer()
            .connectionHandler(connection -> connections.incrementAndGet())
            .requestHandler(this::forward)
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    configure(false, Map.of("sidecar.url", "http://127.0.0.1:" + port));
  }

  private void forward(HttpServerRequest request) {
    deadlines.add(String.valueOf(request.getHeader("Outrider-Deadline-Ms")));
    String uri = request.uri().startsWith("/v1/logs/") ? request.uri() : "/unknown";
    forwarder
        .request(request.method(), sidecar.dataUrl().getPort(), "127.0.0.1", uri)
        .compose(
            onward ->
                request.getHeader("Range") == null
                    ? onward.send()
                    : onward.putHeader("Range", request.getHeader("Range")).send())
        .compose(
            response -> {
              request.response().setStatusCode(response.statusCode());
              if (response.getHeader("Content-Range") != null) {
                request.response().putHeader("Content-Range", response.getHeader("Content-Range"));
              }
              return response
                  .body()
                  .map(body -> response.statusCode() == 503 ? withoutReason(body) : body);
            })
        .onSuccess(body -> request.response().end(body));
  }

  private static Buffer withoutReason(Buffer body) {
    JsonObject error = body.toJsonObject();
    error.remove("reason");
    return error.toBuffer();
  }

  @Test
  void thePluginReadsThroughThatSidecarAndKeepsItsConnectionWhenItIsLate() throws Exception {
    configureWithThatSidecar();
    assertReadsBack(plugin, copy(fixture(435, 673)));
    assertThat(deadlines).containsOnly("4000");

    Segment slow = copy(fixture(0, 221));
    CountDownLatch release = new CountDownLatch(1);
    model.resetCounts();
    model.faults(request -> request.gets(".log") ? new S3Fault.Hold(release) : S3Fault.NONE);
    assertThatThrownBy(() -> plugin.fetchLogSegment(slow.metadata(), 0))
        .isInstanceOf(RemoteStorageException.class)
        .hasMessageContaining("no answer within 5000 ms");
    release.countDown();
    assertThat(plugin.fetchLogSegment(slow.metadata(), 0)).hasBinaryContent(slow.bytes());
    assertThat(model.repeatedGets(request -> request.gets(".log"))).isEmpty();
    assertThat(jmx("DirectReads")).isZero();
    assertThat(connections).hasValue(1);
  }

  @Test
  void aFailureOfThatSidecarsStoreIsStillReadPast() throws Exception {
    try (S3Model denying = new S3Model(s3)) {
      denying.faults(request -> new S3Fault.Refuse(403, "AccessDenied"));
      sidecarSettings = bucket.behind(denying).sidecarSettings();
      configureWithThatSidecar();
      assertReadsBack(plugin, copy(fixture(435, 673)));
      assertThat(jmx("FallingBack")).isOne();
    }
  }

  @Test
  void theSidecarAnswersThatPluginAsItExpectsAndHoldsItToNoOtherReadersDeadline() throws Exception {
    startSidecar();
    SyntheticSegment segment =
        new SyntheticSegment(RunningSidecar.LOG, 0, 0).append(3, 1, 5000).writeTo(bucket.folder());
    URI route =
        sidecar.dataUrl().resolve("/v1/logs/" + RunningSidecar.LOG + "/segments/" + segment.name());
    URI log = URI.create(route + "/log");
    assertThat(Http.send("PUT", route).statusCode()).isEqualTo(204);
    HttpResponse<byte[]> index = Http.get(URI.create(route + "/indexes/offset"));
    assertThat(index.body()).isEqualTo(segment.offsetIndex());
    assertThat(index.headers().firstValueAsLong("Content-Length")).hasValue(index.body().length);
    HttpResponse<byte[]> none = Http.get(URI.create(route + "/indexes/transaction"));
    assertThat(none.statusCode()).isEqualTo(404);
    assertThat(new String(none.body(), UTF_8)).containsPattern("\"error\" *: *\"no_such_index\"");

    CountDownLatch release = new CountDownLatch(1);
    model.faults(request -> request.gets(".log") ? new S3Fault.Hold(release) : S3Fault.NONE);
    Future<HttpResponse<byte[]>> patient =
        vertx.executeBlocking(() -> Http.get(log, "Range", "bytes=7-99"));
    Await.until("it waits", () -> !model.requests(request -> request.gets(".log")).isEmpty());
    HttpResponse<byte[]> hurried =
        Http.get(log, "Range", "bytes=7-99", "Outrider-Deadline-Ms", "50");
    assertThat(hurried.statusCode()).isEqualTo(503);
    assertThat(new JsonObject(Buffer.buffer(hurried.body())).getString("reason")).isEqualTo("slow");
    assertThat(patient.isComplete()).isFalse();
    release.countDown();
    assertThat(patient.await().statusCode()).isEqualTo(206);
    assertThat(patient.await().headers().firstValue("Content-Range"))
        .hasValue("bytes 7-99/" + segment.bytes().length);
    assertThat(patient.await().body()).isEqualTo(Arrays.copyOfRange(segment.bytes(), 7, 100));
    assertThat(Http.send("DELETE", route).statusCode()).isEqualTo(204);
  }
}
