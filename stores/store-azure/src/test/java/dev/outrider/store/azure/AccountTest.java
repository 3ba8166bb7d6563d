package dev.outrider.store.azure;

import static dev.outrider.store.azure.Azure.KEY;
import static dev.outrider.store.azure.Azure.SAS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.Backend;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.ProxyServer;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No store is opened here, so the addresses are only compared. */
class AccountTest {
  private static Account of(String settings) {
    return Account.of(
        Azure.settings(
            ("azure." + settings.replace(" ", " azure."))
                .replace("KEY", KEY)
                .replace("SAS", SAS)
                .split(" ")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          account.name=acme                                        | https://acme.blob.core.windows.net | identity
          account.name=acme account.key=KEY                        | https://acme.blob.core.windows.net | key
          account.name=acme account.key=KEY sas.token=SAS          | https://acme.blob.core.windows.net | key
          account.name=acme sas.token=?SAS                         | https://acme.blob.core.windows.net | sas
          sas.token=SAS endpoint.url=https://a.example/            | https://a.example                  | sas
          sas.token=SAS endpoint.url=https://a.example/?sig=other  | https://a.example                  | sas
          endpoint.url=https://a.example/tiered?SAS                | https://a.example                  | sas
          account.name=acme endpoint.url=HTTPS://a.example         | https://a.example                  | identity
          account.name=acme account.key=KEY endpoint.url=http://a.example:10000/acme/tiered | http://a.example:10000/acme | key
          connection.string=DefaultEndpointsProtocol=https;AccountName=acme;AccountKey=KEY;EndpointSuffix=cloud.example | https://acme.blob.cloud.example | key
          connection.string=AccountName=acme;AccountKey=KEY;       | https://acme.blob.core.windows.net | key
          connection.string=AccountName=acme;AccountKey=KEY;BlobEndpoint=http://127.0.0.1:1/acme;QueueEndpoint=http://q | http://127.0.0.1:1/acme | key
          connection.string=BlobEndpoint=https://a.example/;SharedAccessSignature=SAS | https://a.example | sas
          connection.string=BlobEndpoint=https://a.example         | https://a.example                  | anonymous
          """)
  void findsTheServiceAndTheLogin(String settings, String url, String login) {
    Login expected =
        switch (login) {
          case "key" -> new Login.Key("acme", KEY);
          case "sas" -> new Login.Sas(SAS);
          case "identity" -> new Login.Identity();
          default -> new Login.Anonymous();
        };
    assertThat(of(settings)).isEqualTo(new Account(URI.create(url), expected));
    assertThat(of(settings).toString()).doesNotContain("hunter2", KEY);
  }

  @Test
  void knowsTheEmulatorsShorthand() {
    Account account = of("connection.string=UseDevelopmentStorage=true");
    assertThat(account.url()).hasToString("http://127.0.0.1:10000/devstoreaccount1");
    assertThat(account.login()).isInstanceOf(Login.Key.class);
  }

  @Test
  void keepsAPlusInASignatureFromBecomingASpace() {
    assertThat(Login.Sas.parse("se=2030-01-01T00:00:00Z&sig=a+b/c=").query())
        .isEqualTo("se=2030-01-01T00:00:00Z&sig=a%2Bb/c=");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          container.name=tiered                                            | account.name is not set
          container.name=tiered/logs                                       | only the container's name
          account.name=acme.blob.core.windows.net                          | only the storage account's name
          sas.token=SAS                                                    | account.name is not set
          endpoint.url=https://a.example                                   | account.name is not set
          account.key=KEY sas.token=SAS endpoint.url=https://a.example     | account.name is not set
          account.name=acme endpoint.url=http://a.example                  | must begin with https://
          account.name=acme account.key=hunter2!                           | an access key in Base64
          account.name=acme sas.token=https://a.example/?SAS               | without the URL before it
          account.name=acme sas.token=sig=hunter2%                         | a SAS token such as
          account.name=acme endpoint.url=a.example/?SAS                    | a URL such as
          account.name=acme endpoint.url=https://a.example/?code=hunter2   | a URL such as
          account.name=acme upload.block.size=102399                       | from 102400
          connection.string=hunter2                                        | NAME=VALUE
          connection.string=AccountKey=KEY                                 | with an AccountName
          connection.string=AccountName=a;AccountKey=KEY;SharedAccessSignature=SAS | not both
          connection.string=BlobEndpoint=https://a^b/?SAS                  | a URL such as
          connection.string=AccountName=a account.name=a                   | account.name exclude each other
          connection.string=AccountName=a account.key=KEY                  | account.key exclude each other
          connection.string=AccountName=a sas.token=SAS                    | sas.token exclude each other
          connection.string=AccountName=a endpoint.url=https://a.example   | endpoint.url exclude each other
          """)
  void refusesWhatCannotWorkWithoutShowingASecret(String settings, String fix) {
    assertThatThrownBy(() -> of(settings))
        .isInstanceOf(SettingsException.class)
        .hasNoCause()
        .message()
        .contains(fix)
        .doesNotContain("hunter2", KEY);
  }

  @Test
  void theProxyIsForTheStoreAndNotForTokens() {
    URI store = URI.create("https://store.example");
    Function<URI, ProxyServer> proxies =
        AzureStore.proxies(Azure.settings("proxy.host=socks.example", "proxy.port=1080"), store);
    assertThat(proxies.apply(store.resolve("/tiered/a")))
        .isEqualTo(new ProxyServer(Proxy.Type.SOCKS, "socks.example", 1080, null, null));
    assertThat(proxies.apply(URI.create("http://identity.example/token"))).isNull();
    assertThat(proxies.apply(URI.create("https://localhost/token"))).isNull();
  }

  @Test
  void settingsAreCheckedWithoutTheLibrary() throws Exception {
    ClassLoader withoutLibrary =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.matches("(com\\.azure|reactor|dev\\.outrider\\.store\\.azure)\\..*")) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };
    URL classes = AzureBackend.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, withoutLibrary)) {
      Backend backend =
          loader
              .loadClass(AzureBackend.class.getName())
              .asSubclass(Backend.class)
              .getConstructor()
              .newInstance();
      StoreSettings settings = new StoreSettings(backend, Setting::brokerName);
      for (Setting<?> setting : backend.settings()) {
        switch (String.valueOf(setting.sidecarName())) {
          case "azure.container" -> settings.give(setting, "a", "tiered", "the test");
          case "azure.connection.string" ->
              settings.give(
                  setting, "b", "AccountName=acme;SharedAccessSignature=" + SAS, "the test");
          default -> {}
        }
      }
      settings.check();
      assertThat(settings.get(backend.partBytes())).isEqualTo(25 << 20);
    }
  }
}
