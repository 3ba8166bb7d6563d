package dev.outrider.check;

import dev.outrider.config.Access;
import dev.outrider.config.KafkaAddresses;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.TlsIdentity;
import dev.outrider.setup.Values;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientOptions;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a sidecar should be, and how to be let in. Its factories throw {@link SettingsException}
 * for a file that cannot be used.
 */
record SidecarTarget(URI url, @Nullable String token, HttpClientOptions options) {
  /** As the plugin would ask. Returns null if it runs alone. */
  static @Nullable SidecarTarget of(BrokerSettings broker, Vertx vertx) {
    URI url = broker.sidecarUrl();
    if (url == null) {
      return null;
    }
    HttpClientOptions options =
        new HttpClientOptions()
            .setSsl("https".equals(url.getScheme()))
            .setTrustOptions(TlsIdentity.trust(broker, BrokerSettings.TLS_CA))
            .setKeyCertOptions(
                TlsIdentity.of(
                    broker, BrokerSettings.TLS_CERTIFICATE, BrokerSettings.TLS_KEY, vertx));
    return new SidecarTarget(
        url, broker.file(BrokerSettings.TOKEN_FILE, SmallFiles::token), options);
  }

  /** Where a sidecar with these settings listens. Returns null if it chooses a free port. */
  static @Nullable SidecarTarget of(Settings settings, Vertx vertx) {
    Access access = new Access(settings);
    String token = access.token(SmallFiles::token);
    HttpClientOptions options = new HttpClientOptions();
    Path socket = access.socket();
    if (socket != null) {
      return new SidecarTarget(Values.socketUrl(socket.toString()), token, options);
    }
    Setting<Path> chain = SidecarSettings.TLS_CERTIFICATE_FILE;
    if (settings.isSet(chain)) {
      // The certificate itself is trusted, and it need not name the address that is listened on.
      options
          .setSsl(true)
          .setVerifyHost(false)
          .setTrustOptions(TlsIdentity.trust(settings, chain))
          .setKeyCertOptions(TlsIdentity.of(settings, chain, SidecarSettings.TLS_KEY_FILE, vertx));
    }
    int port = access.address().getPort();
    String url =
        (options.isSsl() ? "https://" : "http://")
            + KafkaAddresses.reachableAt(access.address().getAddress(), port);
    return port == 0 ? null : new SidecarTarget(URI.create(url), token, options);
  }

  boolean isSocket() {
    return "unix".equals(url.getScheme());
  }

  /** Leaves out the token. */
  @Override
  public String toString() {
    return url.toString();
  }
}
