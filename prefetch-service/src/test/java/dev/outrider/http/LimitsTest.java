package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import io.vertx.core.http.HttpMethod;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest extends SidecarFixture {
  private Socket connect() throws IOException {
    return new Socket(sidecar.dataUrl().getHost(), sidecar.dataUrl().getPort());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GET /%s HTTP/1.1\r\nHost: x",
        "GET / HTTP/1.1\r\n" + Token.HEADERS + "X: %s",
        "PUT / HTTP/1.1\r\n" + Token.HEADERS + "Content-Length: 9999999999"
      })
  void aRequestThatIsTooLargeIsRefusedBeforeItEnds(String head) throws Exception {
    start();
    try (Socket socket = connect()) {
      socket
          .getOutputStream()
          .write((head.replace("%s", "x".repeat(9000)) + "\r\n\r\n").getBytes(UTF_8));
      BufferedReader answer =
          new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      assertThat(answer.readLine()).contains(" 400 ");
      assertThat(answer.lines().filter(line -> line.startsWith("{")).findFirst().orElseThrow())
          .contains("bad_request", "at most 8192 bytes");
    }
  }

  @Test
  void aConnectionTooManyIsClosedAndItsPlaceComesBack() throws Exception {
    start("http.requests.max=1");
    List<Socket> sockets = new ArrayList<>();
    try {
      for (int i = 0; i <= 1025; i++) {
        Socket socket = connect();
        sockets.add(socket);
        socket
            .getOutputStream()
            .write(("GET / HTTP/1.1\r\n" + Token.HEADERS + "\r\n").getBytes(UTF_8));
        assertThat(isAnswered(socket)).as("connection %d", i).isEqualTo(i < 1025);
      }
    } finally {
      for (Socket socket : sockets) {
        socket.close();
      }
    }
    Await.until(
        "there is room again",
        () -> fetchLater(0, "").handle((answer, failure) -> answer != null).join());
  }

  @ParameterizedTest
  @CsvSource({"false, 1025", "true, 256"})
  void connectionsThatAskNothingCountAndMakeWayForOnesThatDo(boolean admin, int limit)
      throws Exception {
    start("http.requests.max=1");
    URI port = admin ? sidecar.adminUrl() : sidecar.dataUrl();
    List<Socket> sockets = new ArrayList<>();
    try {
      for (int i = 0; i <= limit; i++) {
        sockets.add(new Socket(port.getHost(), port.getPort()));
      }
      sockets.get(0).setSoTimeout(30_000);
      assertThat(sockets.get(0).getInputStream().read()).isEqualTo(-1);
      sockets
          .get(limit)
          .getOutputStream()
          .write(("GET / HTTP/1.1\r\n" + Token.HEADERS + "\r\n").getBytes(UTF_8));
      assertThat(isAnswered(sockets.get(limit))).isTrue();
    } finally {
      for (Socket socket : sockets) {
        socket.close();
      }
    }
  }

  @Test
  void anUnreadAnswerEndsAtTheWriteTimeoutThoughNobodyNeedsItsMemory() throws Exception {
    tier(segment(0).append(1, 1, 12 << 20));
    start("http.write.timeout=200ms");
    try (Warnings warnings = new Warnings();
        Socket stuck = new Socket()) {
      stuck.setReceiveBufferSize(4096);
      stuck.connect(
          new InetSocketAddress(sidecar.dataUrl().getHost(), sidecar.dataUrl().getPort()));
      stuck
          .getOutputStream()
          .write(
              ("GET /v1/logs/" + LOG + "/fetch?offset=0 HTTP/1.1\r\n" + Token.HEADERS + "\r\n")
                  .getBytes(UTF_8));
      Await.until("it is closed", () -> warnings.lines().toString().contains("http.write.timeout"));
      assertThat(stuck.getInputStream().readAllBytes().length).isLessThan(12 << 20);
    }
  }

  @Test
  void aBodyThatDoesNotEndCostsItsConnection() throws Exception {
    start();
    byte[] chunk = ("1000\r\n" + "x".repeat(4096) + "\r\n").getBytes(UTF_8);
    for (URI port : List.of(sidecar.dataUrl(), sidecar.adminUrl())) {
      try (Socket socket = new Socket(port.getHost(), port.getPort())) {
        OutputStream out = socket.getOutputStream();
        out.write(
            ("PUT / HTTP/1.1\r\n" + Token.HEADERS + "Transfer-Encoding: chunked\r\n\r\n")
                .getBytes(UTF_8));
        assertThatIOException()
            .isThrownBy(
                () -> {
                  for (int i = 0; i < 16_000; i++) {
                    out.write(chunk);
                  }
                });
      }
    }
  }

  @Test
  void aConnectionThatReadsItsAnswersIsChargedNothingForThem() throws Exception {
    start();
    // Together these would be charged more than the admin port's allowance.
    byte[] request =
        ("GET /healthz HTTP/1.1\r\n" + Token.HEADERS + "X: y\r\n".repeat(1000) + "\r\n")
            .getBytes(UTF_8);
    try (Socket socket = new Socket(sidecar.adminUrl().getHost(), sidecar.adminUrl().getPort())) {
      BufferedReader answers =
          new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      for (int i = 0; i < 150; i++) {
        socket.getOutputStream().write(request);
        assertThat(answers.lines().anyMatch("ok"::equals)).isTrue();
      }
    }
  }

  private static boolean isAnswered(Socket socket) {
    try {
      return socket.getInputStream().read() == 'H';
    } catch (IOException reset) {
      return false;
    }
  }

  @Test
  void aReaderPastTheStreamLimitGetsItsBytesOnDemand() throws Exception {
    List<SyntheticSegment> segments = tier(5, 30);
    start("prefetch.streams.max=1");
    hold(request -> request.gets(segments.get(0).key(".log")) && request.from() > 0);
    fetch(0, "&maxBytes=1");
    // A blocked reader keeps its stream from falling idle.
    String rest = "bytes=" + model.requests(request -> request.gets(".log")).get(0).to() + "-";
    read(route(segments.get(0)), 0, 55_000, segments.get(0).bytes().length, 10_000);
    CompletableFuture<Answer> blocked =
        send(sidecar.dataUrl(), HttpMethod.GET, route(segments.get(0)) + "/log", rest);
    Await.until("it is blocked", () -> metric("reads_total{result=\"miss\"}") == 2);

    assertThat(fetch(1200).body()).isEqualTo(segments.get(4).bytes());
    assertThat(metric("streams_refused_total")).isEqualTo(1);
    assertThat(metric("streams")).isEqualTo(1);
    release.countDown();
    assertThat(blocked.join().status()).isEqualTo(206);
  }

  @Test
  void aLogTooManyIsRefusedByOffsetAndStillServedToTheBroker() throws Exception {
    SyntheticSegment segment = tier(1, 30).get(0);
    start("metastore.logs.max=1");
    assertThat(get("/v1/logs/other-" + LOG).status()).isEqualTo(200);
    assertThat(fetch(0).assertError(503, "overloaded").getString("message"))
        .contains("metastore.logs.max");
    assertThat(readToEnd(route(segment), 0, segment.bytes().length, 50_000))
        .isEqualTo(segment.bytes());
  }

  @Test
  void anIndexMayTakeAllThePagesAndOneThatIsLargerIsRefusedWithoutADownload() throws Exception {
    SyntheticSegment segment = tier(segment(0).append(9000, 1, 4100));
    start("prefetch.memory.budget=1MiB");
    assertThat(get(route(segment) + "/indexes/offset").body()).isEqualTo(segment.offsetIndex());

    Path manifest = bucket.folder().resolve(segment.key(".rsm-manifest"));
    Files.writeString(
        manifest,
        Files.readString(manifest)
            .replace("\"size\":" + segment.offsetIndex().length, "\"size\":1000000"));
    start("prefetch.memory.budget=1MiB");

    assertThat(
            get(route(segment) + "/indexes/offset")
                .assertError(507, "too_large")
                .getString("message"))
        .contains("offset index", "prefetch.memory.budget");
    assertThat(wasRequested(segment, ".indexes")).isFalse();
  }
}
