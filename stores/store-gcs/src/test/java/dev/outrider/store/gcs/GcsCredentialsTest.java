package dev.outrider.store.gcs;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.outrider.setup.SettingsException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.ScriptedServer.Received;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GcsCredentialsTest extends GcsFixture {
  private static final String PATH = "storage.gcs.credentials.path";
  private static final String DEFAULT = "storage.gcs.credentials.default";

  @TempDir static Path folder;
  static String privateKey;
  @AutoClose ScriptedServer issuer;

  @BeforeAll
  static void makeKey() throws Exception {
    privateKey = Files.readString(KeyFiles.rsa(folder, "account").privateKey());
  }

  @BeforeEach
  void startIssuer() throws IOException {
    issuer = new ScriptedServer();
    issuer.script(request -> issue("issued-" + issuer.received().size(), 3600));
  }

  private String serviceAccount() {
    return """
        {"type":"service_account","client_id":"1","client_email":"kafka@example.com",
         "private_key_id":"1","private_key":"%s","token_uri":"%s/token"}"""
        .formatted(privateKey.replace("\n", "\\n"), issuer.endpoint());
  }

  private String authorization() {
    store.readAll("key", 1).join();
    return last().headers().get("Authorization");
  }

  @Test
  void aServiceAccountGetsOneTokenAndOnlyWhenItIsNeeded() {
    open(Map.of(JSON, serviceAccount()));
    assertThat(issuer.received()).isEmpty();
    assertThat(authorization()).isEqualTo("Bearer issued-1");
    assertThat(authorization()).isEqualTo("Bearer issued-1");
    assertThat(issuer.received()).hasSize(1);
    String claims =
        formOf(issuer.received().get(0)).replaceFirst(".*assertion=", "").split("\\.")[1];
    assertThat(Base64.getUrlDecoder().decode(claims))
        .asString(UTF_8)
        .contains("kafka@example.com", "auth/cloud-platform");
  }

  @Test
  void aUsersCredentialsBringTheirQuotaProject() {
    open(
        Map.of(
            JSON,
            """
            {"type":"authorized_user","client_id":"1","client_secret":"s","refresh_token":"again",
             "quota_project_id":"payer","token_uri":"%s/token"}"""
                .formatted(issuer.endpoint())));
    assertThat(authorization()).isEqualTo("Bearer issued-1");
    assertThat(last().headers()).containsEntry("x-goog-user-project", "payer");
    assertThat(formOf(issuer.received().get(0))).contains("refresh_token=again");
  }

  @Test
  void theFileIsReadAgainWhenItChanges() throws Exception {
    Path file = Files.writeString(folder.resolve("changing.json"), token("first"));
    open(Map.of(PATH, file.toString()));
    assertThat(authorization()).isEqualTo("Bearer first");
    Files.writeString(file, serviceAccount());
    Await.until("the key is used", () -> authorization().equals("Bearer issued-1"));
  }

  @Test
  void falseMeansNoCredentials() {
    open(Map.of(DEFAULT, "false"));
    assertThat(authorization()).isNull();
    server.always(error(401, "required", ""));
    assertThat(failsAs(Kind.REFUSED, store.readAll("key", 1))).contains("none are set");
  }

  @Test
  void aTokenThatTheStoreRejectsIsReplacedBeforeItsTime() throws Exception {
    open(Map.of(JSON, serviceAccount()));
    server.script(
        request -> answer(request.headers().containsValue("Bearer issued-1") ? 401 : 200, ""));
    failsAs(Kind.UNAVAILABLE, store.readAll("key", 1));
    Await.until(
        "a read succeeds", () -> store.readAll("key", 1).handle((ok, e) -> e == null).join());
    assertThat(issuer.received()).hasSize(2);
  }

  @Test
  void aRenewalThatHangsHoldsUpNoRead() throws Exception {
    // Valid, but so close to its end that the library wants the next.
    issuer.always(issue("old", 150));
    open(Map.of(JSON, serviceAccount()));
    assertThat(authorization()).isEqualTo("Bearer old");
    CountDownLatch hanging = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    issuer.always(
        out -> {
          hanging.countDown();
          release.await();
          issue("new", 3600).write(out);
        });
    Await.until(
        "a renewal hangs", () -> authorization().equals("Bearer old") && hanging.getCount() == 0);
    assertThat(authorization()).isEqualTo("Bearer old");
    release.countDown();
    Await.until("its token is used", () -> authorization().equals("Bearer new"));
  }

  @ParameterizedTest
  @CsvSource({
    "400, invalid_grant hunter2, REFUSED, invalid_grant",
    "403, hunter2, REFUSED, 403",
    "503, hunter2, UNAVAILABLE, 503",
    "200, hunter2, UNAVAILABLE, could not get a token"
  })
  void aFailureToGetATokenIsSortedAndNotRetried(int status, String text, Kind kind, String words) {
    issuer.always(answer(status, "{\"error\":\"" + text + "\"}"));
    open(Map.of(JSON, serviceAccount()));
    CompletableFuture<byte[]> request = store.readAll("key", 1);
    assertThat(failsAs(kind, request)).contains(words).doesNotContain("hunter2");
    assertThat(catchThrowable(request::join).getCause()).hasNoCause();
    assertThat(issuer.received()).hasSize(1);
    assertThat(server.received()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "credentials.json|hunter2|is not a JSON object",
        "credentials.json|{\"type\":\"hunter2\"}|neither Google credentials",
        "credentials.json|{\"access_token\":\"hunter2\\n\"}|neither Google credentials",
        "credentials.json|{\"type\":\"service_account\",\"private_key\":\"hunter2\"}|whole key",
        "credentials.path|hunter2|does not exist",
        "credentials.path|{\"access_token\":\"hunter2\"}|not the JSON itself",
        "resumable.upload.chunk.size|1000000|a multiple of 262144",
        "bucket.name|gs://bucket|without gs://",
      })
  void aWrongSettingIsRefusedByNameAndNoSecretIsShown(String name, String value, String words) {
    assertThatThrownBy(() -> open(Map.of("storage.gcs." + name, value)))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll("storage.gcs." + name, words)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  @Test
  void twoKindsOfCredentialsAreRefused() {
    assertThatThrownBy(() -> open(Map.of(JSON, token("t"), DEFAULT, "true")))
        .hasMessageContainingAll(JSON, DEFAULT, "exclude each other");
  }

  @Test
  void theJvmsProxyCarriesRequestsAndTokens() throws IOException {
    ProxySelector before = ProxySelector.getDefault();
    try (ScriptedServer proxy = new ScriptedServer()) {
      proxy.script(it -> it.method().equals("POST") ? issue("proxied", 3600) : answer(200, ""));
      ProxySelector.setDefault(
          ProxySelector.of(
              new InetSocketAddress(InetAddress.getLoopbackAddress(), proxy.endpoint().getPort())));
      open(Map.of(JSON, serviceAccount()));
      store.readAll("key", 1).join();
      assertThat(proxy.received())
          .map(Received::target)
          .containsExactly(
              issuer.endpoint() + "/token",
              server.endpoint() + "/download/storage/v1/b/bucket/o/key?alt=media");
    } finally {
      ProxySelector.setDefault(before);
    }
  }
}
