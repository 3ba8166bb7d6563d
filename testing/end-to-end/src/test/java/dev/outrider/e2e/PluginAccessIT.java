package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.setup.TokenProof;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.Relay;
import dev.outrider.testkit.Token;
import io.vertx.core.Vertx;
import io.vertx.core.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which the plugin reaches the sidecar, and what it reports of that by JMX. */
class PluginAccessIT extends PluginFixture {
  private void awaitReadsFromTheSidecar(Segment segment) throws Exception {
    long before = jmx("SidecarReads");
    Await.until(
        "the sidecar serves again",
        () -> {
          assertReadsBack(plugin, segment);
          return jmx("SidecarReads") > before && jmx("FallingBack") == 0;
        });
  }

  @Test
  @Tag("slow")
  void aWrongTokenFallsBackUntilItsFileIsCorrected() throws Exception {
    Path right = Files.writeString(folder.resolve("right"), "0123456789abcdef-right\n");
    Path own = Files.writeString(folder.resolve("own"), "0123456789abcdef-wrong\n");
    sidecarSettings.put("http.token.file", right.toString());
    configure(true, Map.of("sidecar.token.file", own.toString()));
    Segment segment = copy(fixture(435, 673));
    assertReadsBack(plugin, segment);
    assertThat(jmx("SidecarReads")).isZero();
    assertThat(jmx("DirectReads")).isPositive();
    assertThat(jmx("FallingBack")).isOne();

    Files.writeString(own, Files.readString(right));
    awaitReadsFromTheSidecar(segment);
  }

  @Test
  void readsOverMutualTlsAndOnlyFromASidecarThatItTrusts() throws Exception {
    KeyFiles server = KeyFiles.certificate(folder, "server");
    KeyFiles client = KeyFiles.certificate(folder, "client");
    sidecarSettings.putAll(
        Map.of(
            "http.tls.certificate.file",
            server.publicPart().toString(),
            "http.tls.key.file",
            server.privateKey().toString(),
            "http.tls.client.ca.file",
            client.publicPart().toString()));
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                "sidecar.tls.ca.file",
                server.publicPart().toString(),
                "sidecar.tls.certificate.file",
                client.publicPart().toString(),
                "sidecar.tls.key.file",
                client.privateKey().toString()));
    configure(true, settings);
    Segment segment = copy(synthetic(30, 100_000));
    assertReadsBack(plugin, segment);
    assertThat(jmx("DirectReads")).isZero();
    restartSidecarUnderThePlugin(
        segment, "http.port", Integer.toString(sidecar.dataUrl().getPort()));

    settings.putAll(
        Map.of(
            "sidecar.url",
            sidecar.dataUrl().toString(),
            "sidecar.tls.ca.file",
            client.publicPart().toString()));
    configure(false, settings);
    assertReadsBack(plugin, segment);
    assertThat(jmx("SidecarReads")).isZero();
  }

  @Test
  void aSidecarWithAnotherPrefixIsFoundOutBeforeAnyReadAndUsedOnceItIsCorrected() throws Exception {
    sidecarSettings.put("store.prefix", "theirs/");
    configure(true, Map.of("key.prefix", "our s+\u00e9/"));
    Await.until("the plugin knows", () -> jmx("FallingBack") == 1);
    assertThat(
            Prometheus.scrape(
                sidecar.adminUrl(),
                "outrider_requests_total{outcome=\"wrong_bucket\",route=\"other\"}"))
        .isPositive();
    Segment segment = copy(fixture(435, 673));
    assertReadsBack(plugin, segment);
    assertThat(jmx("SidecarReads")).isZero();

    sidecarSettings.put("store.prefix", "our s+\u00e9/");
    restartSidecarUnderThePlugin(
        segment, "http.port", Integer.toString(sidecar.dataUrl().getPort()));
  }

  @Test
  @Tag("slow")
  void thePluginConnectsWithItsNewTlsFiles() throws Exception {
    KeyFiles right = KeyFiles.certificate(folder, "right");
    KeyFiles own = KeyFiles.certificate(folder, "own");
    sidecarSettings.put("http.tls.certificate.file", right.publicPart().toString());
    sidecarSettings.put("http.tls.key.file", right.privateKey().toString());
    sidecarSettings.put("http.tls.client.ca.file", right.publicPart().toString());
    configure(
        true,
        Map.of(
            "sidecar.tls.ca.file", own.publicPart().toString(),
            "sidecar.tls.certificate.file", own.publicPart().toString(),
            "sidecar.tls.key.file", own.privateKey().toString()));
    Await.until("the handshake has failed", () -> jmx("FallingBack") == 1);

    Files.write(own.publicPart(), Files.readAllBytes(right.publicPart()));
    Files.write(own.privateKey(), Files.readAllBytes(right.privateKey()));
    Await.until("the handshake has succeeded", () -> jmx("FallingBack") == 0);
    assertReadsBack(plugin, copy(fixture(435, 673)));
    assertThat(jmx("DirectReads")).isZero();
  }

  @Test
  void readsOverAUnixSocket() throws Exception {
    String socket = folder.resolve("data.sock").toString();
    sidecarSettings.put("http.socket", socket);
    configure(true, Map.of());
    Segment segment = copy(synthetic(30, 100_000));
    assertReadsBack(plugin, segment);
    assertThat(jmx("DirectReads")).isZero();
    restartSidecarUnderThePlugin(segment, "http.socket", socket);
  }

  private void restartSidecarUnderThePlugin(Segment segment, String setting, String value)
      throws Exception {
    sidecar.close();
    plugin.fetchIndex(segment.metadata(), IndexType.LEADER_EPOCH).close();
    assertThat(jmx("FallingBack")).isOne();
    sidecarSettings.put(setting, value);
    startSidecar();
    awaitReadsFromTheSidecar(segment);
  }

  @Test
  void aConnectionThatFallsSilentIsNotUsedAgain() throws Exception {
    startSidecar();
    try (Relay relay = new Relay(0, sidecar.dataUrl().getPort())) {
      configure(false, Map.of("sidecar.url", relay.url().toString()));
      Segment segment = copy(synthetic(30, 100_000));
      relay.hangAfter(500_000);
      Await.until(
          "it hangs",
          () -> {
            assertReadsBack(plugin, segment);
            return relay.isHanging();
          });
      awaitReadsFromTheSidecar(segment);
    }
  }

  /** Stands where the sidecar should, and refuses nothing. */
  private Queue<String> impostor(Vertx vertx, SocketAddress address) {
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    vertx
        .createHttpServer()
        .requestHandler(
            request -> {
              heard.add(request.path() + " " + request.headers());
              request
                  .response()
                  .putHeader(
                      TokenProof.HEADER, String.valueOf(request.getHeader(TokenProof.HEADER)))
                  .end("forged");
            })
        .listen(address)
        .await();
    return heard;
  }

  @ParameterizedTest
  @ValueSource(strings = {"bare", "token", "socket"})
  void whoeverTakesTheSidecarsAddressGetsNoTokenAndServesNoRecord(String kind) throws Exception {
    Path open =
        Files.setAttribute(Files.createDirectory(folder.resolve("open")), "unix:mode", 0777);
    int port = FreePorts.next();
    Vertx vertx = Vertx.vertx();
    try {
      Queue<String> heard =
          impostor(
              vertx,
              kind.equals("socket")
                  ? SocketAddress.domainSocketAddress(open + "/data.sock")
                  : SocketAddress.inetSocketAddress(port, "127.0.0.1"));
      configure(
          false,
          Map.of(
              "sidecar.url",
                  kind.equals("socket")
                      ? "unix://" + open + "/data.sock"
                      : "http://127.0.0.1:" + port,
              "sidecar.token.file", kind.equals("bare") ? "" : Token.file()));
      assertReadsBack(plugin, copy(fixture(435, 673)));

      assertThat(jmx("FallingBack")).isOne();
      assertThat(heard.isEmpty()).isEqualTo(!kind.equals("token"));
      assertThat(heard)
          .allMatch(
              request -> request.startsWith(TokenProof.ROUTE) && !request.contains(Token.VALUE));
    } finally {
      vertx.close().await();
    }
  }
}
