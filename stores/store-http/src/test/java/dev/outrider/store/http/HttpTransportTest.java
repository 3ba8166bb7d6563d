package dev.outrider.store.http;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.testkit.ScriptedServer.answer;
import static dev.outrider.testkit.ScriptedServer.chunked;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.ScriptedServer.Received;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpTransportTest {
  @AutoClose final ScriptedServer server = new ScriptedServer();
  @AutoClose HttpTransport transport = new HttpTransport(uri -> null);
  URI endpoint = server.endpoint();

  HttpTransportTest() throws IOException {}

  private CompletableFuture<Reply> get(Expected expected) {
    return transport.send(
        new Request("GET", endpoint.resolve("/a%20b?c=d"), Map.of(), List.of()), expected);
  }

  private static Expected range(int from, byte[] into) {
    return new Expected.Range(from, new RangeSink(List.of(ByteBuffer.wrap(into)), 0, into.length));
  }

  /** Each answers a request for four bytes. */
  @ParameterizedTest
  @CsvSource({
    "3, bytes 4-7/10, 4567, UNAVAILABLE",
    "3, bytes 3-7/10, 34567, UNAVAILABLE",
    "3, bytes 3-5/10, 345, UNAVAILABLE",
    "3, bytes 3-6/10, 345, UNAVAILABLE",
    "3, bytes 3-6/10, 34567, UNAVAILABLE",
    "3, bytes 3-5/6, 345, WRONG_SIZE",
    "3, items 3-6/10, 3456, UNAVAILABLE",
    "3, , 0123, UNAVAILABLE",
    "0, , 0123456789, UNAVAILABLE"
  })
  void refusesAnyOtherRangeWithItsLengthOrWithout(int from, String range, String body, Kind kind) {
    String header = range == null ? "Server: any" : "Content-Range: " + range;
    for (var wrong : List.of(answer(206, body, header), chunked(206, body, header))) {
      server.always(wrong);
      failsAs(kind, get(range(from, new byte[4])));
    }
  }

  @Test
  void aBodyThatEndsWithTheConnectionMustFillTheRange() {
    byte[] into = new byte[4];
    String head = "HTTP/1.1 206 Partial\r\nContent-Range: bytes 3-6/*\r\n\r\n";
    server.always(closingAfter(head + "3456"));
    get(range(3, into)).join();
    assertThat(into).asString(UTF_8).isEqualTo("3456");
    server.always(closingAfter(head + "345"));
    failsAs(Kind.UNAVAILABLE, get(range(3, into)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "SSH-2.0 hunter2\r\n",
        "HTTP/1.1 200 OK\r\nContent-Le",
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"
      })
  void anAnswerThatIsCutShortIsNoAnswer(String bytes) {
    server.always(closingAfter(bytes));
    assertThat(failsAs(Kind.UNAVAILABLE, get(new Expected.WholeObject(100))))
        .doesNotContain("hunter2");
  }

  private static ScriptedServer.Answer closingAfter(String bytes) {
    return out -> {
      out.write(bytes.getBytes(UTF_8));
      out.close();
    };
  }

  @Test
  void headersThatNeverEndAreCutOff() {
    server.always(
        out -> {
          out.write("HTTP/1.1 200 OK\r\n".getBytes(UTF_8));
          while (true) {
            out.write("More: headers\r\n".repeat(100).getBytes(UTF_8));
          }
        });
    failsAs(Kind.UNAVAILABLE, get(Expected.DOCUMENT));
  }

  @Test
  void aConnectionServesAgainUnlessItsAnswerWasAServersError() {
    for (int status : new int[] {200, 404, 500, 200}) {
      server.always(answer(status, "body"));
      Reply reply = get(Expected.DOCUMENT).join();
      assertThat(reply.status()).isEqualTo(status);
      assertThat(reply.body()).asString(UTF_8).isEqualTo("body");
    }
    assertThat(server.received()).map(Received::connection).containsExactly(1, 1, 1, 2);
    assertThat(server.received()).map(Received::target).containsOnly("/a%20b?c=d");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Expect", "Other"})
  void sendsABodyOfManyBuffers(String header) {
    byte[] body = new byte[3 << 20];
    new Random(1).nextBytes(body);
    List<ByteBuffer> buffers =
        IntStream.range(0, 3 << 10).mapToObj(i -> ByteBuffer.wrap(body, i << 10, 1 << 10)).toList();
    Request put = new Request("PUT", endpoint, Map.of(header, List.of("100-continue")), buffers);
    transport.send(put, Expected.DOCUMENT).join();
    assertThat(server.received().get(0).body()).isEqualTo(body);
  }

  @Test
  void cancellingClosesTheConnection() throws Exception {
    CountDownLatch closed = new CountDownLatch(1);
    server.always(
        out -> {
          try {
            out.write("HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n".getBytes(UTF_8));
            while (!closed.await(5, TimeUnit.MILLISECONDS)) {
              out.write('x');
            }
          } finally {
            closed.countDown();
          }
        });
    CompletableFuture<Reply> reply = get(Expected.DOCUMENT);
    Await.until("it is asked", () -> !server.received().isEmpty());
    reply.cancel(false);
    Await.until("the server is hung up on", () -> closed.getCount() == 0);
  }

  private void resolveTo(String... addresses) throws IOException {
    List<InetAddress> found = new ArrayList<>();
    for (String address : addresses) {
      found.add(InetAddress.getAllByName(address)[0]);
    }
    transport.close();
    transport =
        new HttpTransport(
            uri -> null, host -> found.toArray(InetAddress[]::new), SslContextBuilder.forClient());
    endpoint = URI.create("http://store.invalid:" + server.endpoint().getPort());
  }

  private ScriptedServer secondAddress() throws IOException {
    resolveTo("127.0.0.1", "127.0.0.2");
    return new ScriptedServer(
        new ServerSocket(endpoint.getPort(), 50, InetAddress.getAllByName("127.0.0.2")[0]));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anAddressThatRefusesIsPassedOverWithinOneAttempt() throws IOException {
    resolveTo("127.0.0.3", "127.0.0.2", "127.0.0.1");
    for (int i = 0; i < 3; i++) {
      assertThat(get(Expected.DOCUMENT).join().status()).isEqualTo(200);
    }
    assertThat(server.received().get(0).headers()).containsEntry("Host", endpoint.getAuthority());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aRetryGoesToAnotherAddress() throws IOException {
    try (ScriptedServer second = secondAddress()) {
      server.always(answer(500, ""));
      assertThat(get(Expected.DOCUMENT).join().status()).isEqualTo(500);
      assertThat(get(Expected.DOCUMENT).join().status()).isEqualTo(200);
      assertThat(second.received()).hasSize(1);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aHedgeGoesToAnotherAddressEvenIfThatIsBusier() throws Exception {
    try (ScriptedServer second = secondAddress()) {
      server.always(out -> {});
      second.always(out -> {});
      for (int i = 1; i <= 20; i++) {
        int before = server.received().size();
        int sent = 2 * i;
        var unusedFirst = get(range(10 * i, new byte[8]));
        var unusedHedge = get(range(10 * i + 4, new byte[4]));
        Await.until(
            "both arrive", () -> server.received().size() + second.received().size() == sent);
        assertThat(server.received()).hasSize(before + 1);
      }
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void requestsThatWaitAreSpreadOverTheAddresses() throws Exception {
    try (ScriptedServer second = secondAddress()) {
      server.always(out -> {});
      second.always(out -> {});
      for (int i = 0; i < 8; i++) {
        var unused = get(Expected.DOCUMENT);
      }
      Await.until("all arrive", () -> server.received().size() + second.received().size() == 8);
      assertThat(server.received()).isNotEmpty();
      assertThat(second.received()).isNotEmpty();
    }
  }

  @Test
  void anHttpProxyGetsPlainRequestsWholeAndATunnelForTls() {
    transport.close();
    transport =
        new HttpTransport(
            uri ->
                new ProxyServer(
                    Proxy.Type.HTTP, "127.0.0.1", server.endpoint().getPort(), "u", "p"));
    endpoint = URI.create("http://store.invalid");
    get(Expected.DOCUMENT).join();
    endpoint = URI.create("https://store.invalid");
    server.always(answer(403, ""));
    assertThat(failsAs(Kind.UNAVAILABLE, get(Expected.DOCUMENT))).contains("the proxy", "403");
    assertThat(server.received())
        .map(it -> it.method() + " " + it.target() + " " + it.headers().get("Proxy-Authorization"))
        .containsExactly(
            "GET http://store.invalid/a%20b?c=d Basic dTpw",
            "CONNECT store.invalid:443 Basic dTpw");
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "OPENSSL"})
  void tlsChecksTheCertificateAndItsName(SslProvider provider, @TempDir Path folder)
      throws Exception {
    assumeTrue(provider == SslProvider.JDK || OpenSsl.isAvailable(), "BoringSSL is for Linux");
    transport.close();
    transport =
        new HttpTransport(
            uri -> null,
            InetAddress::getAllByName,
            SslContextBuilder.forClient().sslProvider(provider));
    KeyFiles files = KeyFiles.certificate(folder, "store");
    try (ScriptedServer secure = new ScriptedServer(files.listenWithTls())) {
      String large = "x".repeat(1 << 20);
      secure.always(answer(200, large));
      endpoint = URI.create("https://127.0.0.1:" + secure.endpoint().getPort());
      assertThat(failsAs(Kind.UNAVAILABLE, get(Expected.DOCUMENT))).contains("TLS");

      transport.close();
      transport =
          new HttpTransport(
              uri -> null,
              host -> new InetAddress[] {InetAddress.getLoopbackAddress()},
              SslContextBuilder.forClient()
                  .sslProvider(provider)
                  .trustManager(files.publicPart().toFile()));
      byte[] into = new byte[1 << 20];
      get(range(0, into)).join();
      assertThat(into).isEqualTo(large.getBytes(UTF_8));

      endpoint = URI.create("https://store.invalid:" + endpoint.getPort());
      assertThat(failsAs(Kind.UNAVAILABLE, get(Expected.DOCUMENT))).contains("TLS");
      assertThat(secure.received()).hasSize(1);
    }
  }
}
