package dev.outrider.kafka.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.engine.RangeRequest;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.CustomFields;
import dev.outrider.format.IndexKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.PluginSettings;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.kafka.metrics.PluginStats;
import dev.outrider.setup.TokenProof;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Token;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.impl.HttpServerConnection;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The plugin's side of the hop, against a server that answers as each test tells it to. */
class SidecarSourceTest {
  private static final BucketLayout LAYOUT = new BucketLayout("a b+c/\u00e9%");
  private static final String OWN = "read by the plugin";
  private static final String SERVED = "served";

  private record Asked(String path, String bucket, String prefix) {}

  private final Vertx vertx = Vertx.vertx();
  private final Queue<Asked> asked = new ConcurrentLinkedQueue<>();
  private final PluginStats stats = new PluginStats();
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();
  private final PrintStream standardError = System.err;
  private volatile Handler<HttpServerRequest> sidecar = SidecarSourceTest::serve;
  private SidecarClient client;
  private SegmentReads source;

  private static final class Fallback implements Transport {
    @Override
    public Transport.Asked<Range> range(StoredSegment segment, RangeRequest request) {
      return new Answer<>(
          () ->
              new Range(new BuffersStream(List.of(ByteBuffer.wrap(OWN.getBytes(UTF_8)))), 1 << 20),
          () -> {});
    }

    @Override
    public Transport.Asked<Optional<InputStream>> index(StoredSegment segment, IndexKind kind) {
      return new Answer<>(
          () -> Optional.of(new ByteArrayInputStream(OWN.getBytes(UTF_8))), () -> {});
    }

    @Override
    public void notice(StoredSegment segment, boolean exists) {}
  }

  @BeforeEach
  void captureLog() {
    System.setErr(new PrintStream(log, true, UTF_8));
  }

  @AfterEach
  void stop() {
    client.close();
    vertx.close().await();
    System.setErr(standardError);
  }

  private void start(Map<String, String> more) throws Exception {
    Map<String, String> settings = new HashMap<>(more);
    settings.putIfAbsent("sidecar.token.file", Token.file());
    String token = Files.readString(Path.of(settings.get("sidecar.token.file"))).strip();
    HttpServerOptions options = new HttpServerOptions();
    options.getInitialSettings().setMaxConcurrentStreams(10_000);
    int port =
        vertx
            .createHttpServer(options)
            .requestHandler(
                request -> {
                  if (request.path().equals(TokenProof.ROUTE)) {
                    request
                        .response()
                        .putHeader(
                            TokenProof.HEADER,
                            new TokenProof(token).answer(request.getHeader(TokenProof.HEADER)))
                        .end();
                    return;
                  }
                  asked.add(
                      new Asked(
                          request.path(),
                          request.getHeader("Outrider-Bucket"),
                          request.getHeader("Outrider-Prefix")));
                  sidecar.handle(request);
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    settings.put("storage.s3.bucket.name", "mine");
    settings.put("sidecar.url", "http://127.0.0.1:" + port);
    settings.put("sidecar.timeout.ms", "30000");
    client = new SidecarClient(new PluginSettings(settings), "mine", LAYOUT.prefix());
    source =
        new SegmentReads(
            new SidecarSource(client, new Fallback(), LAYOUT, stats),
            SidecarSource.RECENT_BYTES,
            stats.reads,
            System::nanoTime);
    Await.until("it has asked about the bucket", () -> !asked.isEmpty());
  }

  private static void serve(HttpServerRequest request) {
    if (!request.path().startsWith("/v1/logs/")) {
      request.response().end("{}");
    } else if (request.path().endsWith("/log")) {
      request.response().setStatusCode(206).putHeader("Content-Range", "bytes 0-5/6").end(SERVED);
    } else {
      request.response().end(SERVED);
    }
  }

  @Test
  void theSidecarMaySendManyRangesWithoutWaitingForAWindowUpdate() throws Exception {
    AtomicInteger window = new AtomicInteger();
    sidecar =
        request -> {
          Http2Connection connection =
              ((HttpServerConnection) request.connection())
                  .channelHandlerContext()
                  .pipeline()
                  .get(Http2ConnectionHandler.class)
                  .connection();
          window.set(
              connection.remote().flowController().windowSize(connection.connectionStream()));
          serve(request);
        };
    start(Map.of());

    client.send(HttpMethod.GET, "/v1/logs/any", Map.of(), 100).get();

    assertThat(window.get()).isGreaterThanOrEqualTo((int) SidecarSource.RECENT_BYTES);
  }

  private static void refuse(HttpServerRequest request) {
    request
        .response()
        .setStatusCode(409)
        .end(JsonObject.of("error", "wrong_bucket", "bucket", "other", "prefix", "").encode());
  }

  /** Writes until the client stops it, or until a client that has no limit is sure to be found. */
  private static void pour(HttpServerResponse response, int pieceBytes, long leftBytes) {
    if (leftBytes > 0) {
      response
          .write(Buffer.buffer(new byte[pieceBytes]))
          .onSuccess(written -> pour(response, pieceBytes, leftBytes - pieceBytes));
    }
  }

  private static StoredSegment segment(long startOffset) {
    String id = "A".repeat(22);
    return StoredSegment.of(
        new SegmentKey(new PartitionId("t", id, 0), startOffset, id), LAYOUT, CustomFields.NONE);
  }

  private String range(long startOffset) throws IOException {
    StoredSegment segment = segment(startOffset);
    Fetch fetch = new Fetches(System::nanoTime).begin(segment.key(), 1 << 20, 0);
    return new String(source.read(segment, fetch.ask(1, 1 << 20)).bytes().readAllBytes(), UTF_8);
  }

  private String index(long startOffset) throws IOException {
    return new String(
        source.index(segment(startOffset), IndexKind.LEADER_EPOCH).orElseThrow().readAllBytes(),
        UTF_8);
  }

  private Stream<String> warnings() {
    return log.toString(UTF_8).lines().filter(line -> line.contains("WARN dev.outrider"));
  }

  @Test
  void aFetchThatIsOutOfTurnIsNotReadPastTheSidecar() throws Exception {
    start(Map.of());
    sidecar =
        request -> request.response().setStatusCode(429).end("{ \"error\" : \"out_of_turn\" }");

    assertThatThrownBy(() -> range(0)).isInstanceOf(NotYetException.class);
    assertThat(stats.isFallingBack()).isFalse();
  }

  @Test
  void everyRequestNamesTheBucketAndPrefix() throws Exception {
    start(Map.of());
    assertThat(range(0)).isEqualTo(SERVED);
    assertThat(index(0)).isEqualTo(SERVED);
    source.notice(segment(0), true);
    source.notice(segment(0), false);
    assertThat(asked)
        .hasSize(5)
        .allMatch(request -> "mine".equals(request.bucket()))
        .allMatch(request -> "a%20b%2Bc%2F%C3%A9%25".equals(request.prefix()));
    assertThat(stats.isFallingBack()).isFalse();
  }

  @Test
  void aRefusedPluginSaysSoOnceReadsByItselfAndComesBack() throws Exception {
    start(Map.of());
    assertThat(range(0)).isEqualTo(SERVED);
    sidecar = SidecarSourceTest::refuse;
    asked.clear();
    for (int i = 1; i < 20; i++) {
      assertThat(range(i)).isEqualTo(OWN);
      assertThat(index(i)).isEqualTo(OWN);
      source.notice(segment(i), true);
    }
    assertThat(asked).filteredOn(request -> request.path().startsWith("/v1/logs/")).hasSize(1);
    assertThat(stats.isFallingBack()).isTrue();
    Await.until("it has asked again", () -> asked.size() > 1);

    sidecar = SidecarSourceTest::serve;
    Await.until("it is back", () -> !stats.isFallingBack());
    assertThat(range(1)).isEqualTo(SERVED);
    assertThat(warnings())
        .singleElement()
        .asString()
        .contains("bucket \"mine\" and prefix \"a b+c/", "bucket \"other\" and prefix \"\"");
  }

  @ParameterizedTest
  @CsvSource({"range, 206", "range, 503", "index, 200", "index, 404"})
  void anAnswerThatDoesNotEndIsARefusalOfItsSegmentAlone(String read, int status) throws Exception {
    start(Map.of());
    assertThat(range(0)).isEqualTo(SERVED);
    sidecar = request -> pour(request.response().setStatusCode(status), 256 << 10, 64 << 20);
    assertThat(read.equals("range") ? range(1) : index(1)).isEqualTo(OWN);
    assertThat(warnings()).singleElement().asString().contains(status + " with more than");
    sidecar = SidecarSourceTest::serve;
    assertThat(range(2)).isEqualTo(SERVED);
  }

  @Test
  void anIndexThatIsDeclaredTooLargeIsNotWaitedFor() throws Exception {
    start(Map.of());
    assertThat(range(0)).isEqualTo(SERVED);
    sidecar = request -> request.response().putHeader("Content-Length", "2000000000").write("x");
    assertThat(index(1)).isEqualTo(OWN);
  }

  private CompletableFuture<?> send(int maxBodyBytes) {
    return client.send(HttpMethod.GET, "/v1/logs/", Map.of(), maxBodyBytes);
  }

  @Test
  @Tag("slow")
  void answersThatAreEachWithinTheirLimitAreBoundedTogether() throws Exception {
    start(Map.of());
    assertThat(range(0)).isEqualTo(SERVED);
    sidecar = request -> pour(request.response(), 256 << 10, 15 << 20);
    List<CompletableFuture<?>> answers =
        Stream.<CompletableFuture<?>>generate(() -> send(16 << 20)).limit(20).toList();
    assertThat(answers.get(0))
        .failsWithin(60, TimeUnit.SECONDS)
        .withThrowableThat()
        .withMessageContaining("of answers that have not ended");
  }

  @Test
  @Tag("slow")
  void requestsThatAreNeverAnsweredAreBounded() throws Exception {
    start(Map.of());
    assertThat(range(0)).isEqualTo(SERVED);
    sidecar = request -> {};
    List<CompletableFuture<?>> answers =
        Stream.<CompletableFuture<?>>generate(() -> send(1)).limit(4097).toList();
    assertThat(answers.get(0))
        .failsWithin(60, TimeUnit.SECONDS)
        .withThrowableThat()
        .withMessageContaining("4096 requests unanswered");
  }

  @Test
  void aTokenThatIsCutShortLeavesTheOldOneWithOneWarning(@TempDir Path folder) throws Exception {
    Path file = Files.writeString(folder.resolve("token"), "0123456789abcdef-first");
    sidecar = request -> request.response().end(request.getHeader("Authorization"));
    start(Map.of("sidecar.token.file", file.toString()));
    Files.writeString(file, "01234");
    Await.until("it has warned", () -> warnings().findAny().isPresent());
    assertThat(index(0)).isEqualTo("Bearer 0123456789abcdef-first");
    assertThat(warnings()).singleElement().asString().contains("Keeping the old token");
  }
}
