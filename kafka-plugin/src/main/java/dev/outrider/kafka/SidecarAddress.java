package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;

import dev.outrider.setup.PemFiles;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.TlsIdentity;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.SocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the sidecar is and how to be let in: the {@code sidecar.*} settings, checked. */
final class SidecarAddress {
  private static final String UNIX = "unix:";

  final SocketAddress server;
  final Duration timeout;
  private final String url;
  private final HttpClientOptions options = new HttpClientOptions();
  private final @Nullable Path tokenFile;
  private volatile @Nullable String token;

  SidecarAddress(PluginSettings settings, Vertx vertx) {
    url = requireNonNull(settings.text(PluginSettings.SIDECAR_URL));
    timeout = Duration.ofMillis(settings.number(PluginSettings.SIDECAR_TIMEOUT));
    boolean tls = url.startsWith("https:");
    if (url.startsWith(UNIX + "/")) {
      server =
          SocketAddress.domainSocketAddress(url.substring(UNIX.length()).replaceFirst("^/+", "/"));
    } else {
      URI parsed =
          requireNonNull(
              settings.url(
                  PluginSettings.SIDECAR_URL,
                  "https?://[^/@?#]+",
                  "http://127.0.0.1:9480 or unix:///run/outrider/data.sock"));
      int port = parsed.getPort() >= 0 ? parsed.getPort() : tls ? 443 : 80;
      server = SocketAddress.inetSocketAddress(port, parsed.getHost());
      options.setDefaultHost(parsed.getHost()).setDefaultPort(port);
    }
    token = settings.file(PluginSettings.TOKEN_FILE, SmallFiles::token);
    tokenFile = settings.file(PluginSettings.TOKEN_FILE, file -> file);
    for (String name :
        List.of(PluginSettings.TLS_CA, PluginSettings.TLS_CERTIFICATE, PluginSettings.TLS_KEY)) {
      if (!tls && settings.text(name) != null) {
        throw PluginSettings.invalid(
            name, "needs an https:// address in " + PluginSettings.SIDECAR_URL);
      }
    }
    if (tls) {
      secure(settings, vertx);
    }
  }

  private void secure(PluginSettings settings, Vertx vertx) {
    options.setSsl(true).setUseAlpn(true);
    String authorities = settings.file(PluginSettings.TLS_CA, PemFiles::certificates);
    if (authorities != null) {
      options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authorities)));
    }
    if (settings.text(PluginSettings.TLS_CERTIFICATE) != null
        || settings.text(PluginSettings.TLS_KEY) != null) {
      PemKeyCertOptions identity =
          new PemKeyCertOptions()
              .setCertValue(
                  Buffer.buffer(
                      settings.required(PluginSettings.TLS_CERTIFICATE, PemFiles::certificates)));
      options.setKeyCertOptions(
          settings.required(
              PluginSettings.TLS_KEY,
              file -> {
                identity.setKeyValue(Buffer.buffer(SmallFiles.text(file)));
                TlsIdentity.check(() -> identity.getKeyManagerFactory(vertx));
                return identity;
              }));
    }
  }

  HttpClientOptions options() {
    return new HttpClientOptions(options);
  }

  @Nullable String token() {
    return token;
  }

  /**
   * Lets the token change without a restart of the broker. A file that is being replaced is passed
   * over.
   */
  void rereadToken() {
    try {
      token = tokenFile == null ? null : SmallFiles.token(tokenFile);
    } catch (IllegalArgumentException e) {
      // If the old token no longer works, the sidecar's refusal is logged.
    }
  }

  @Override
  public String toString() {
    return url;
  }
}
