package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.e2e.Flood.Line;
import dev.outrider.e2e.Flood.Script;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Clients that send and do not read, against a sidecar with the launcher's caps on heap and direct
 * memory, which ends if it passes them. Its write timeout is too long to be what saves it.
 */
@Tag("slow")
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class FloodIT {
  private static final String FETCH = "/v1/logs/" + RunningSidecar.LOG + "/fetch?offset=";
  private static final String LEAK_DETECTION = "io.netty.leakDetection.level";
  private static final int BATCHES = 8;

  @TempDir Path folder;
  @AutoClose EmbeddedS3 s3;
  @AutoClose ForkedSidecar sidecar;
  @AutoClose Flood flood;
  private Bucket bucket;
  private SyntheticSegment segment;
  private SSLContext tls;

  @BeforeEach
  void tierMoreThanTheBudget() throws IOException {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    bucket = s3.newBucket();
    segment =
        new SyntheticSegment(RunningSidecar.LOG, 0, 0)
            .append(BATCHES, 1, 4 << 20)
            .writeTo(bucket.folder());
    flood = new Flood();
  }

  private void start(Map<String, String> more) throws Exception {
    Map<String, String> settings = bucket.sidecarSettings();
    settings.put("prefetch.memory.budget", "16MiB");
    settings.put("http.write.timeout", "1h");
    settings.putAll(more);
    if (more.containsKey("http.socket")) {
      settings.remove("http.port");
    }
    // As in production. To trace every buffer takes more memory than the request that it is for.
    String level = System.setProperty(LEAK_DETECTION, "simple");
    try {
      sidecar = new ForkedSidecar(folder, settings);
    } finally {
      System.setProperty(LEAK_DETECTION, level);
    }
  }

  private static Socket socket(URI port) throws IOException {
    Socket socket = new Socket();
    socket.setReceiveBufferSize(4096);
    socket.connect(new InetSocketAddress(port.getHost(), port.getPort()));
    return socket;
  }

  private static Line plain(URI port) throws IOException {
    Socket socket = socket(port);
    return new Line(socket.getOutputStream(), socket);
  }

  private SSLSocket secure(Socket socket, String protocol) throws IOException {
    SSLSocket secure =
        (SSLSocket)
            tls.getSocketFactory().createSocket(socket, "127.0.0.1", socket.getPort(), true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setApplicationProtocols(new String[] {protocol});
    secure.setSSLParameters(parameters);
    secure.startHandshake();
    return secure;
  }

  private Line secure(String protocol) throws IOException {
    Socket socket = socket(sidecar.dataUrl());
    return new Line(secure(socket, protocol).getOutputStream(), socket);
  }

  private SocketChannel unixSocket() throws IOException {
    return SocketChannel.open(UnixDomainSocketAddress.of(sidecar.dataUrl().getPath()));
  }

  private Line unix() throws IOException {
    SocketChannel socket = unixSocket();
    return new Line(Channels.newOutputStream(socket), socket);
  }

  /** Waits until the sidecar has taken all that it will, which shows in its CPU time. */
  private void awaitQuiet() throws Exception {
    Await.until(
        "the flood has stopped",
        () -> {
          long sentBytes = flood.sentBytes();
          long cpuMillis = cpuMillis();
          Thread.sleep(300);
          return flood.sentBytes() == sentBytes && cpuMillis() - cpuMillis < 30;
        });
    assertThat(sidecar.process().isAlive())
        .as(Files.readString(folder.resolve("sidecar.log")))
        .isTrue();
  }

  private long cpuMillis() {
    return sidecar.process().info().totalCpuDuration().map(time -> time.toMillis()).orElse(0L);
  }

  private void assertAnotherReaderIsServed() throws Exception {
    URI data = sidecar.dataUrl();
    byte[] request =
        ("GET "
                + FETCH
                + (BATCHES - 1)
                + " HTTP/1.1\r\n"
                + Token.HEADERS
                + "Connection: close\r\n\r\n")
            .getBytes(US_ASCII);
    byte[] answer;
    if (data.getScheme().equals("unix")) {
      try (SocketChannel socket = unixSocket()) {
        Channels.newOutputStream(socket).write(request);
        answer = Channels.newInputStream(socket).readAllBytes();
      }
    } else {
      try (Socket plain = new Socket(data.getHost(), data.getPort());
          Socket socket = tls == null ? plain : secure(plain, "http/1.1")) {
        socket.getOutputStream().write(request);
        answer = socket.getInputStream().readAllBytes();
      }
    }
    byte[] batch = segment.batches().get(BATCHES - 1).bytes();
    assertThat(new String(answer, 0, Math.min(300, answer.length), US_ASCII)).contains(" 200 OK");
    assertThat(
            Arrays.mismatch(
                answer, answer.length - batch.length, answer.length, batch, 0, batch.length))
        .isEqualTo(-1);
    assertThat(Http.get(sidecar.adminUrl().resolve("/healthz")).statusCode()).isEqualTo(200);
  }

  private void assertSurvives() throws Exception {
    awaitQuiet();
    assertAnotherReaderIsServed();
    flood.close();
  }

  private static Script errors(int count) {
    return Script.streams(number -> "/", count, true);
  }

  private static Script largeAnswers(int count) {
    return Script.streams(number -> FETCH + number % (BATCHES - 1), count, true);
  }

  @Test
  void unreadErrorsAndUnreadLargeAnswers() throws Exception {
    start(Map.of());
    flood.add(() -> plain(sidecar.dataUrl()), 11, errors(8000));
    assertSurvives();

    flood.add(() -> plain(sidecar.dataUrl()), 1, largeAnswers(4000));
    Await.until("they wait", () -> sidecar.metric("outrider_memory_waiters") > 0);
    assertAnotherReaderIsServed();
  }

  @Test
  void pipelinedRequestsOnAUnixSocketAndFloodsOfTheAdminPort() throws Exception {
    start(Map.of("http.socket", folder.resolve("data.sock").toString()));
    Script neverEnded = Script.streams(number -> "/healthz", 100, false).withOpenWindow();
    flood.add(() -> plain(sidecar.adminUrl()), 60, neverEnded);
    assertSurvives();
    assertThat(folder.resolve("sidecar.log")).content().contains("connection to the admin port");

    flood.add(() -> plain(sidecar.adminUrl()), 1, Script.pipelined("/metrics", 20_000));
    flood.add(() -> plain(sidecar.adminUrl()), 11, Script.streams(n -> "/metrics", 100, true));
    flood.add(this::unix, 11, Script.pipelined("/", 50_000));
    assertSurvives();
  }

  @Test
  void headersThatDoNotEnd() throws Exception {
    start(Map.of());
    flood.add(() -> plain(sidecar.dataUrl()), 800, Script.unfinished());
    assertSurvives();
  }

  @Test
  void unreadAnswersThatTlsHasCopied() throws Exception {
    KeyFiles server = KeyFiles.certificate(folder, "server");
    KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
    trusted.load(null, null);
    try (InputStream in = Files.newInputStream(server.publicPart())) {
      trusted.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    start(
        Map.of(
            "http.tls.certificate.file", server.publicPart().toString(),
            "http.tls.key.file", server.privateKey().toString()));
    flood.add(
        () -> secure("h2"), 50, Script.streams(number -> FETCH + 0, 3, true).withOpenWindow());
    assertSurvives();
  }
}
