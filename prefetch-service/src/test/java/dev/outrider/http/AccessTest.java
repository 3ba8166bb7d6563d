package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.setup.SettingsException;
import dev.outrider.setup.TokenProof;
import dev.outrider.sidecar.StartException;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AccessTest extends SidecarFixture {
  private static final String TOKEN = "0123456789abcdef-first";
  private static final String FETCH = "/v1/logs/" + LOG + "/fetch?offset=0";

  @TempDir static Path keys;
  static KeyFiles server;
  static KeyFiles client;
  static KeyFiles stranger;
  @TempDir Path folder;

  @BeforeAll
  static void makeCertificates() throws Exception {
    server = KeyFiles.certificate(keys, "server");
    client = KeyFiles.certificate(keys, "client");
    stranger = KeyFiles.certificate(keys, "stranger");
  }

  private static HttpClientOptions tls(KeyFiles identity) {
    HttpClientOptions options =
        new HttpClientOptions()
            .setSsl(true)
            .setUseAlpn(true)
            .setTrustOptions(new PemTrustOptions().addCertPath(server.publicPart().toString()));
    return identity == null
        ? options
        : options.setKeyCertOptions(
            new PemKeyCertOptions()
                .setCertPath(identity.publicPart().toString())
                .setKeyPath(identity.privateKey().toString()));
  }

  @Test
  void everyRouteNeedsTheTokenAndNoPageShowsIt() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    Path file = Files.writeString(folder.resolve("token"), "\uFEFF" + TOKEN + "\r\n");
    start("http.token.file=" + file);
    for (String wrong :
        Arrays.asList(
            null,
            "Bearer ",
            "Bearer " + TOKEN + "x",
            "Bearer " + TOKEN.substring(1),
            "Basic " + TOKEN,
            TOKEN)) {
      authorization = wrong;
      for (String path :
          List.of(
              FETCH,
              "/v1/bucket",
              "/v1/logs/" + LOG,
              route(segment) + "/indexes/offset",
              route(segment),
              "/other")) {
        assertThat(get(path).assertError(401, "unauthorized").encode()).doesNotContain(TOKEN);
      }
    }
    assertThat(model.requests(request -> true)).isEmpty();

    authorization = "bearer " + TOKEN;
    assertThat(fetch(0).body()).isEqualTo(segment.bytes());
    for (String page : List.of("/", "/metrics", "/streams", "/readyz")) {
      assertThat(admin(page).body()).asString(UTF_8).doesNotContain(TOKEN, EmbeddedS3.KEY);
    }

    Files.writeString(file, "0123456789abcdef-second");
    Await.until("the old token has stopped working", () -> fetch(0).status() == 401);
    authorization = "Bearer 0123456789abcdef-second";
    assertThat(fetch(0).status()).isEqualTo(200);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
  void mutualTlsLetsInOnlyTheAuthoritysCertificates(HttpVersion version) throws Exception {
    SyntheticSegment segment = tier(1, 90).get(0);
    start(
        "http.tls.certificate.file=" + server.publicPart(),
        "http.tls.key.file=" + server.privateKey(),
        "http.tls.client.ca.file=" + client.publicPart());
    assertThatThrownBy(() -> fetch(0)).as("without TLS").isInstanceOf(CompletionException.class);
    for (KeyFiles identity : Arrays.asList(null, stranger)) {
      connectWith(tls(identity).setProtocolVersion(version));
      assertThatThrownBy(() -> fetch(0)).isInstanceOf(CompletionException.class);
    }
    assertThat(model.requests(request -> true)).isEmpty();
    connectWith(tls(client).setProtocolVersion(version));
    assertThat(replay(LOG, 0, 1 << 20)).isEqualTo(segment.bytes());
  }

  /** Replaces the files all at once, as Kubernetes does: by a link to a new folder. */
  private void mount(KeyFiles certificate, KeyFiles key, KeyFiles authority) throws IOException {
    Path version = Files.createTempDirectory(folder, "version");
    Files.copy(certificate.publicPart(), version.resolve("tls.crt"));
    Files.copy(key.privateKey(), version.resolve("tls.key"));
    Files.copy(authority.publicPart(), version.resolve("ca.crt"));
    Files.move(
        Files.createSymbolicLink(folder.resolve("next"), version),
        folder.resolve("data"),
        StandardCopyOption.ATOMIC_MOVE);
  }

  private boolean admits(KeyFiles identity, KeyFiles trusted) {
    connectWith(
        tls(identity)
            .setTrustOptions(new PemTrustOptions().addCertPath(trusted.publicPart().toString()))
            .setProtocolVersion(HttpVersion.HTTP_2));
    return fetchLater(0, "").handle((answer, failure) -> answer != null).join();
  }

  @Test
  void newTlsFilesAreTakenUpAndAMismatchedPairIsNot() throws Exception {
    mount(server, server, client);
    start(
        "http.tls.certificate.file=" + folder.resolve("data/tls.crt"),
        "http.tls.key.file=" + folder.resolve("data/tls.key"),
        "http.tls.client.ca.file=" + folder.resolve("data/ca.crt"));
    try (Warnings warnings = new Warnings()) {
      mount(stranger, server, client);
      Await.until("it has warned", () -> !warnings.lines().isEmpty());
      assertThat(admits(client, server)).isTrue();

      mount(stranger, stranger, server);
      Await.until("it has the new certificate and authority", () -> admits(server, stranger));
      assertThat(admits(client, stranger)).isFalse();
      assertThat(admits(null, stranger)).isFalse();
      assertThat(warnings.lines())
          .singleElement()
          .asString()
          .contains("Keeping the old TLS files", "http.tls.key.file");
    }
  }

  @Test
  void authoritiesWhoseLastIsCutShortAreRefusedByName() throws Exception {
    String whole = Files.readString(client.publicPart());
    Path file = Files.writeString(folder.resolve("ca"), whole + whole.substring(0, 100));
    assertThatThrownBy(
            () ->
                start(
                    "http.tls.certificate.file=" + server.publicPart(),
                    "http.tls.key.file=" + server.privateKey(),
                    "http.tls.client.ca.file=" + file))
        .hasMessageContainingAll("http.tls.client.ca.file", "cut short");
  }

  @Test
  void unusableSecretsStopStartUpWithoutBeingShown() throws Exception {
    Path weak = Files.writeString(folder.resolve("token"), "hunter2");
    assertThatThrownBy(() -> start("http.token.file=" + weak))
        .isInstanceOf(SettingsException.class)
        .message()
        .contains("http.token.file", "16 to")
        .doesNotContain("hunter2");
    assertThatThrownBy(() -> start("http.token.file=" + TOKEN))
        .message()
        .contains("does not exist")
        .doesNotContain(TOKEN);
    assertThatThrownBy(
            () ->
                start(
                    "http.tls.certificate.file=" + server.publicPart(),
                    "http.tls.key.file=" + client.privateKey()))
        .hasMessageContaining("http.tls.key.file names a file that is not the certificate's");
    assertThatThrownBy(
            () ->
                start(
                    "http.tls.certificate.file=" + server.privateKey(),
                    "http.tls.key.file=" + server.privateKey()))
        .hasMessageContaining("BEGIN CERTIFICATE");
  }

  @Test
  void aUnixSocketReplacesOneThatWasAbandonedButNothingElse() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    Path file = Files.writeString(folder.resolve("file"), "keep");
    assertThatThrownBy(() -> start("http.socket=" + file)).isInstanceOf(StartException.class);
    assertThat(file).hasContent("keep");

    Path socket = folder.resolve("data.sock");
    try (ServerSocketChannel other =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket))) {
      assertThatThrownBy(() -> start("http.socket=" + socket)).isInstanceOf(StartException.class);
    }
    assertThat(socket).exists();
    start("http.socket=" + socket);
    assertThat(fetch(0).body()).isEqualTo(segment.bytes());
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)))
        .isEqualTo("rw-rw----");
  }

  @Test
  void noRequestReachesAKeyOutsideThePrefix() throws Exception {
    SyntheticSegment outside = tier(1, 3).get(0);
    start("store.prefix=mine/");
    String tail = LOG + "/segments/" + outside.name() + "/log";
    for (String escape :
        List.of(
            "",
            "../",
            "..%2F",
            "%2e%2e/",
            "%2e%2e%2f",
            "/",
            "..%5C",
            "%00",
            "..-" + "A".repeat(22) + "/0/../../../")) {
      assertThat(
              send(sidecar.dataUrl(), HttpMethod.GET, "/v1/logs/" + escape + tail, "bytes=0-")
                  .join()
                  .status())
          .as(escape)
          .isIn(400, 404);
      assertThat(get("/v1/logs/" + escape + LOG + "/fetch?offset=0").status())
          .as(escape)
          .isIn(204, 400, 404);
    }
    assertThat(model.requests(request -> true))
        .isNotEmpty()
        .allMatch(
            request ->
                request.bucket().equals(bucket.name())
                    && (request.isList()
                        ? request.query().contains("prefix=mine/" + LOG)
                        : request.key().startsWith("mine/" + LOG)));
  }

  @ParameterizedTest
  @CsvSource({
    "403, InvalidAccessKeyId, does not know the access key",
    "403, SignatureDoesNotMatch, secret key does not belong",
    "403, AccessDenied, lack the right",
    "301, PermanentRedirect, region is wrong",
    "400, AuthorizationHeaderMalformed, region is wrong",
    "404, NoSuchBucket, bucket does not exist"
  })
  void wrongCredentialsRegionOrBucketAreNamedInPlainWords(int status, String code, String words)
      throws Exception {
    start();
    model.faults(request -> new S3Fault.Refuse(status, code));
    assertThat(fetch(0).assertError(503, "store_unavailable").getString("message"))
        .contains(words, code);
  }

  @ParameterizedTest
  @CsvSource({
    "localhost:9, 200",
    "127.0.0.1, 200",
    "[::1]:9481, 200",
    "LOCALHOST, 200",
    "evil.example, 403",
    "127.0.0.1.evil.example:9481, 403",
    "localhost.evil.example, 403",
    "10.0.0.1, 403",
    "'a b', 403"
  })
  void theAdminPortOnLoopbackRefusesAForeignHost(String host, int status) throws Exception {
    start();
    try (Socket socket = new Socket(sidecar.adminUrl().getHost(), sidecar.adminUrl().getPort())) {
      socket
          .getOutputStream()
          .write(("GET /streams HTTP/1.1\r\nHost: " + host + "\r\n\r\n").getBytes(UTF_8));
      assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8)).endsWith(" " + status);
    }
  }

  @Test
  void provesItsTokenOnlyToWhoeverHasItAndLetsNobodyInByThat() throws Exception {
    start();
    authorization = null;
    TokenProof proof = new TokenProof(Token.VALUE);
    String challenge = proof.challenge();
    headers = Map.of(TokenProof.HEADER, challenge);
    String answer = get(TokenProof.ROUTE).headers().get(TokenProof.HEADER);
    assertThat(proof.accepts(challenge, answer)).isTrue();
    assertThat(proof.accepts(proof.challenge(), answer)).isFalse();
    fetch(0).assertError(401, "unauthorized");

    headers = Map.of(TokenProof.HEADER, new TokenProof(TOKEN).challenge());
    assertThat(get(TokenProof.ROUTE).headers().get(TokenProof.HEADER)).isNull();
  }
}
