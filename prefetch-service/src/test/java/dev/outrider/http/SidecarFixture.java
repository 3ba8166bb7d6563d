package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.S3Request;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.json.JsonArray;
import io.vertx.core.net.SocketAddress;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** For each test, a bucket behind the model, and a real sidecar on it that is asked over HTTP/2. */
abstract class SidecarFixture {
  static final String LOG = "topic-a-" + "-".repeat(21) + "A/0";
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  static Vertx vertx;

  S3Model model;
  Bucket bucket;
  Sidecar sidecar;
  final CountDownLatch release = new CountDownLatch(1);
  String authorization = Token.AUTHORIZATION;
  Map<String, String> headers = Map.of();
  private HttpClientAgent adminClient;
  private HttpClientAgent client;
  private int serial;

  @BeforeAll
  static void startS3() {
    s3 = new EmbeddedS3(root);
    vertx = Vertx.vertx();
    LeakReports.listen();
  }

  @AfterAll
  static void stopVertx() throws Exception {
    vertx.close().await();
    LeakReports.assertNone();
  }

  @BeforeEach
  void createBucket() throws IOException {
    model = new S3Model(s3);
    bucket = s3.newBucket().behind(model);
    adminClient = vertx.createHttpClient();
    client =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setHttp2ClearTextUpgrade(false));
  }

  /** Changes how the data port is asked. */
  void connectWith(HttpClientOptions options) {
    client.close().await();
    client = vertx.createHttpClient(options);
  }

  @AfterEach
  void stop() throws IOException {
    release.countDown();
    client.close().await();
    adminClient.close().await();
    if (sidecar != null) {
      sidecar.close();
    }
    model.close();
  }

  /**
   * Starts or restarts the sidecar with {@code KEY=VALUE} settings, and waits until it is ready.
   */
  void start(String... settings) throws Exception {
    if (sidecar != null) {
      sidecar.close();
    }
    Map<String, String> all = bucket.sidecarSettings();
    Arrays.stream(settings)
        .map(setting -> setting.split("=", 2))
        .forEach(pair -> all.put(pair[0], pair[1]));
    sidecar = Sidecar.start(Settings.load(new Sources(null, null, Map.of(), all)));
    Await.until("the sidecar is ready", () -> admin("/readyz").status() == 200);
    model.resetCounts();
  }

  SyntheticSegment segment(long startOffset) {
    return new SyntheticSegment(LOG, startOffset, serial++);
  }

  SyntheticSegment tier(SyntheticSegment segment) throws IOException {
    return segment.writeTo(bucket.folder());
  }

  /**
   * Tiers segments from offset 0, each of {@code batches} batches of ten records of 1,000 bytes.
   */
  List<SyntheticSegment> tier(int segments, int batches) throws IOException {
    List<SyntheticSegment> tiered = new ArrayList<>();
    for (long i = 0; i < segments; i++) {
      tiered.add(tier(segment(i * batches * 10).append(batches, 10, 1000)));
    }
    return tiered;
  }

  static byte[] bytesOf(List<SyntheticSegment> segments) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    segments.forEach(segment -> all.writeBytes(segment.bytes()));
    return all.toByteArray();
  }

  /** Holds the matching S3 requests until {@link #release} opens. */
  void hold(Predicate<S3Request> match) {
    model.faults(request -> match.test(request) ? new S3Fault.Hold(release) : S3Fault.NONE);
  }

  CompletableFuture<Answer> send(URI base, HttpMethod method, String path, String range) {
    RequestOptions options = new RequestOptions().setMethod(method).setURI(path);
    if (base.getScheme().equals("unix")) {
      options.setServer(SocketAddress.domainSocketAddress(base.getPath()));
    } else {
      options.setHost(base.getHost()).setPort(base.getPort());
    }
    if (authorization != null) {
      options.putHeader("Authorization", authorization);
    }
    headers.forEach(options::putHeader);
    if (range != null) {
      options.putHeader("Range", range);
    }
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    vertx.runOnContext(
        turn ->
            (base.equals(sidecar.adminUrl()) ? adminClient : client)
                .request(options)
                .compose(HttpClientRequest::send)
                .compose(
                    response ->
                        response
                            .body()
                            .map(
                                body ->
                                    new Answer(
                                        response.statusCode(),
                                        response.headers(),
                                        body.getBytes())))
                .onComplete(answer::complete, answer::completeExceptionally));
    return answer;
  }

  Answer get(String path) {
    return send(sidecar.dataUrl(), HttpMethod.GET, path, null).join();
  }

  Answer admin(String path) {
    return send(sidecar.adminUrl(), HttpMethod.GET, path, null).join();
  }

  CompletableFuture<Answer> fetchLater(long offset, String parameters) {
    return send(
        sidecar.dataUrl(),
        HttpMethod.GET,
        "/v1/logs/" + LOG + "/fetch?offset=" + offset + parameters,
        null);
  }

  Answer fetch(long offset, String parameters) {
    return fetchLater(offset, parameters).join();
  }

  Answer fetch(long offset) {
    return fetch(offset, "");
  }

  /** Fetches until the sidecar cedes, and returns all the batches. */
  byte[] replay(String log, long from, int maxBytes) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (long offset = from; ; ) {
      Answer answer = get("/v1/logs/" + log + "/fetch?offset=" + offset + "&maxBytes=" + maxBytes);
      if (answer.status() == 204) {
        return all.toByteArray();
      }
      assertThat(answer.status()).as(() -> new String(answer.body(), UTF_8)).isEqualTo(200);
      all.writeBytes(answer.body());
      offset = answer.nextOffset();
    }
  }

  static String route(SyntheticSegment segment) {
    return "/v1/logs/" + LOG + "/segments/" + segment.name();
  }

  Answer range(String segmentRoute, String range) {
    return send(sidecar.dataUrl(), HttpMethod.GET, segmentRoute + "/log", range).join();
  }

  byte[] readToEnd(String segmentRoute, int from, int size, int step) {
    return read(segmentRoute, from, size, size, step);
  }

  /**
   * Reads a segment of {@code size} bytes at least up to {@code to}, checking each answer's range.
   */
  byte[] read(String segmentRoute, int from, int to, int size, int step) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (int at = from; at < to; at = from + all.size()) {
      Answer answer = range(segmentRoute, "bytes=" + at + "-" + (at + step - 1));
      assertThat(answer.status()).isEqualTo(206);
      assertThat(answer.body().length).isBetween(1, step);
      assertThat(answer.headers().get("Content-Range"))
          .isEqualTo("bytes " + at + "-" + (at + answer.body().length - 1) + "/" + size);
      all.writeBytes(answer.body());
    }
    return all.toByteArray();
  }

  void notice(HttpMethod method, SyntheticSegment segment) {
    assertThat(send(sidecar.dataUrl(), method, route(segment), null).join().status())
        .isEqualTo(204);
  }

  double metric(String series) throws IOException {
    return Prometheus.scrape(sidecar.adminUrl(), "outrider_" + series);
  }

  double memory(String... states) throws IOException {
    double bytes = 0;
    for (String state : states) {
      bytes += metric("memory_bytes{state=\"" + state + "\"}");
    }
    return bytes;
  }

  JsonArray streams() {
    return new JsonArray(Buffer.buffer(admin("/streams").body()));
  }

  boolean wasRequested(SyntheticSegment segment, String suffix) {
    return !model.requests(request -> request.gets(segment.key(suffix))).isEmpty();
  }
}
