package dev.outrider.store.azure;

import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.azure.core.util.ConfigurationBuilder;
import com.azure.core.util.ConfigurationSource;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.StoreException;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Request;
import dev.outrider.testkit.ScriptedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The links of the chain that ask Microsoft Entra ID, which is a mock here. Each test names its
 * link, so that none falls through to a managed identity. {@link OwnProcessTest} has that one.
 */
class DefaultIdentityTest {
  @TempDir Path folder;
  @AutoClose final HttpTransport transport = new HttpTransport(uri -> null);
  @AutoClose ScriptedServer entra;
  @AutoClose DefaultIdentity identity;

  @BeforeEach
  void start() throws IOException {
    entra = new ScriptedServer();
    // So short-lived that the library asks again each time.
    entra.always(
        answer(200, "{\"token_type\":\"Bearer\",\"expires_in\":60,\"access_token\":\"granted\"}"));
  }

  private void open(String link, Map<String, String> more) {
    Map<String, String> variables = new HashMap<>(more);
    variables.put("AZURE_TOKEN_CREDENTIALS", link);
    variables.put("AZURE_TENANT_ID", "tenant");
    variables.put("AZURE_CLIENT_ID", "client");
    // The library insists on TLS. Whatever it asks for goes to the mock, without.
    variables.put("AZURE_AUTHORITY_HOST", "https://" + entra.endpoint().getAuthority());
    ConfigurationSource none = path -> Map.of();
    identity =
        new DefaultIdentity(
            new ConfigurationBuilder(none, none, path -> variables).build(),
            request ->
                transport.send(
                    new Request(
                        request.method(),
                        entra.endpoint().resolve(request.uri().getRawPath()),
                        request.headers(),
                        request.body()),
                    Expected.DOCUMENT));
  }

  @Test
  void aWorkloadIdentityTradesTheLatestContentOfItsFile() throws IOException {
    Path file = Files.writeString(folder.resolve("token"), "first");
    open("WorkloadIdentityCredential", Map.of("AZURE_FEDERATED_TOKEN_FILE", file.toString()));
    assertThat(entra.received()).isEmpty();
    assertThat(identity.token().getToken()).isEqualTo("granted");
    Files.writeString(file, "second");
    assertThat(identity.token().getToken()).isEqualTo("granted");

    assertThat(entra.received())
        .map(ScriptedServer.Received::target)
        .containsExactly("/tenant/oauth2/v2.0/token", "/tenant/oauth2/v2.0/token");
    assertThat(entra.received().get(0).body())
        .asString(UTF_8)
        .contains("client_assertion=first", "storage.azure.com");
    assertThat(entra.received().get(1).body()).asString(UTF_8).contains("client_assertion=second");
  }

  @Test
  void aServicePrincipalSendsItsSecret() {
    open("EnvironmentCredential", Map.of("AZURE_CLIENT_SECRET", "hunter2"));
    assertThat(identity.token().getToken()).isEqualTo("granted");
    assertThat(entra.received().get(0).body()).asString(UTF_8).contains("client_secret=hunter2");
  }

  @Test
  void aRefusalIsToldByItsCodeAlone() {
    entra.always(
        answer(
            401, "{\"error\":\"invalid_client\",\"error_description\":\"AADSTS7000215: quoted\"}"));
    open("EnvironmentCredential", Map.of("AZURE_CLIENT_SECRET", "hunter2"));
    assertThatThrownBy(identity::token)
        .isInstanceOf(StoreException.class)
        .hasMessage("Microsoft Entra ID refused this process's identity (AADSTS7000215)")
        .hasNoCause();
  }

  @Test
  void aBrokenTokenIsKeptFromTheLibraryWhichWouldLogIt() {
    entra.always(answer(200, "{\"access_token\":\"granted\",\"expires_in\":"));
    open("EnvironmentCredential", Map.of("AZURE_CLIENT_SECRET", "hunter2"));
    assertThatThrownBy(identity::token)
        .hasMessage("no token came from the identity's endpoint: the answer is not JSON");
  }

  @Test
  void saysWhatToSetWhenThereIsNoIdentity() {
    open("WorkloadIdentityCredential", Map.of());
    assertThatThrownBy(identity::token).hasMessageStartingWith("found no Azure credentials");
    assertThatThrownBy(() -> open("nonsense", Map.of()))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("AZURE_TOKEN_CREDENTIALS");
  }

  @Test
  void aWorkloadIdentityThatFailsIsNotPassedOver() throws IOException {
    Path file = Files.writeString(folder.resolve("token"), "first");
    entra.always(answer(503, ""));
    open("", Map.of("AZURE_FEDERATED_TOKEN_FILE", file.toString()));
    assertThatThrownBy(identity::token).isInstanceOf(StoreException.class);
    assertThat(entra.received())
        .isNotEmpty()
        .allMatch(it -> it.target().equals("/tenant/oauth2/v2.0/token"));
  }
}
