package dev.outrider.check;

import dev.outrider.config.Access;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.PemFiles;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.TlsIdentity;
import dev.outrider.setup.Values;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;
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
    HttpClientOptions options = new HttpClientOptions().setSsl("https".equals(url.getScheme()));
    String authorities = broker.file(BrokerSettings.TLS_CA, TlsIdentity::certificates);
    if (authorities != null) {
      options.setTrustOptions(trusting(authorities));
    }
    if (broker.isSet(BrokerSettings.TLS_CERTIFICATE) || broker.isSet(BrokerSettings.TLS_KEY)) {
      String chain = broker.requiredFile(BrokerSettings.TLS_CERTIFICATE, TlsIdentity::certificates);
      options.setKeyCertOptions(
          broker.requiredFile(BrokerSettings.TLS_KEY, file -> identity(chain, file, vertx)));
    }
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
    String chain = settings.file(SidecarSettings.TLS_CERTIFICATE_FILE, TlsIdentity::certificates);
    if (chain != null) {
      // The certificate itself is trusted, and it need not name the address that is listened on.
      options
          .setSsl(true)
          .setVerifyHost(false)
          .setTrustOptions(trusting(chain))
          .setKeyCertOptions(
              settings.file(SidecarSettings.TLS_KEY_FILE, file -> identity(chain, file, vertx)));
    }
    int port = access.address().getPort();
    String url =
        (chain == null ? "http://" : "https://") + reachableAt(access.address().getAddress(), port);
    return port == 0 ? null : new SidecarTarget(URI.create(url), token, options);
  }

  /** Returns the {@code HOST:PORT} at which this machine reaches a port of its own. */
  static String reachableAt(InetAddress listening, int port) {
    InetAddress host = listening.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : listening;
    return Utils.formatAddress(host.getHostAddress(), port);
  }

  private static PemTrustOptions trusting(String certificates) {
    return new PemTrustOptions().addCertValue(Buffer.buffer(certificates));
  }

  private static PemKeyCertOptions identity(String chain, Path key, Vertx vertx) {
    PemKeyCertOptions identity =
        new PemKeyCertOptions()
            .setCertValue(Buffer.buffer(chain))
            .setKeyValue(Buffer.buffer(PemFiles.text(key)));
    TlsIdentity.check(() -> identity.getKeyManagerFactory(vertx));
    return identity;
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
