package dev.outrider.store.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.api.client.json.GenericJson;
import com.google.api.services.storage.StorageScopes;
import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.GoogleCredentials;
import dev.outrider.setup.ReloadedFile;
import dev.outrider.setup.SmallFiles;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.Proxies;
import dev.outrider.store.http.ProxyServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the credentials that the settings name. */
final class GcsCredentials {
  private GcsCredentials() {}

  /** Returns their source, which may block, or null if none are to be sent. Uses no network. */
  static @Nullable Supplier<GoogleCredentials> of(StoreSettings settings) {
    settings.atMostOne(
        GcsBackend.CREDENTIALS_JSON, GcsBackend.CREDENTIALS_FILE, GcsBackend.CREDENTIALS_DEFAULT);
    String json = settings.find(GcsBackend.CREDENTIALS_JSON);
    if (json != null) {
      try {
        GoogleCredentials fixed = parse(json);
        return () -> fixed;
      } catch (IllegalArgumentException e) {
        throw settings.invalid(GcsBackend.CREDENTIALS_JSON, String.valueOf(e.getMessage()));
      }
    }
    ReloadedFile<GoogleCredentials> file =
        settings.file(
            GcsBackend.CREDENTIALS_FILE,
            path -> new ReloadedFile<>(path, changed -> parse(SmallFiles.text(changed))));
    if (file != null) {
      return file::get;
    }
    return Boolean.FALSE.equals(settings.find(GcsBackend.CREDENTIALS_DEFAULT))
        ? null
        : new DefaultChain();
  }

  private static GoogleCredentials parse(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    GenericJson json = Json.parse(bytes, GenericJson.class);
    if (json == null) {
      throw new IllegalArgumentException("is not a JSON object");
    }
    if (!json.containsKey("type")
        && json.get("access_token") instanceof String token
        && token.matches("[!-~]+")) {
      return GoogleCredentials.create(AccessToken.newBuilder().setTokenValue(token).build());
    }
    try {
      return prepared(
          GoogleCredentials.fromStream(new ByteArrayInputStream(bytes), GcsCredentials::transport));
    } catch (IOException | RuntimeException e) {
      throw new IllegalArgumentException(
          "holds neither Google credentials, such as a service account's whole key, nor an access_token");
    }
  }

  /** For tokens. Only the metadata server has plain HTTP, and is left to the JVM's properties. */
  private static NetHttpTransport transport() {
    return new NetHttpTransport.Builder()
        .setConnectionFactory(
            url -> {
              if (!url.getProtocol().equals("https")) {
                return (HttpURLConnection) url.openConnection();
              }
              ProxyServer proxy = Proxies.ofThisProcess(URI.create(url.toString()));
              return (HttpURLConnection)
                  url.openConnection(proxy == null ? Proxy.NO_PROXY : proxy.forTheJdk());
            })
        .build();
  }

  private static GoogleCredentials prepared(GoogleCredentials found) {
    // To impersonate an account takes this scope. What the token may do is up to IAM.
    GoogleCredentials scoped =
        found.createScopedRequired() ? found.createScoped(StorageScopes.CLOUD_PLATFORM) : found;
    return scoped.createWithCustomRetryStrategy(false);
  }

  /** Looks only when first asked, because the chain ends at a metadata server. */
  private static final class DefaultChain implements Supplier<GoogleCredentials> {
    private @Nullable GoogleCredentials found;

    @Override
    public synchronized GoogleCredentials get() {
      try {
        if (found == null) {
          found = prepared(GoogleCredentials.getApplicationDefault(GcsCredentials::transport));
        }
        return found;
      } catch (IOException | RuntimeException e) {
        throw new StoreException(
                StoreException.Kind.UNAVAILABLE,
                "found no Google credentials; set GOOGLE_APPLICATION_CREDENTIALS to a readable key file,"
                    + " or give this process a service account")
            .blamingCredentials(true);
      }
    }
  }
}
