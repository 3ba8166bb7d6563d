package dev.outrider.config;

import static dev.outrider.config.SidecarSettings.HTTP_HOST;
import static dev.outrider.config.SidecarSettings.HTTP_PORT;
import static dev.outrider.config.SidecarSettings.HTTP_SOCKET;
import static dev.outrider.config.SidecarSettings.HTTP_TOKEN_FILE;
import static dev.outrider.config.SidecarSettings.TLS_CERTIFICATE_FILE;
import static dev.outrider.config.SidecarSettings.TLS_CLIENT_CA_FILE;
import static dev.outrider.config.SidecarSettings.TLS_KEY_FILE;

import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.PrivateSockets;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where records are served, and to whom. The data port bypasses Kafka's ACLs, so it is a private
 * socket, or wants a token or a client certificate. What the sidecar's own settings leave open
 * comes from the broker's {@code sidecar.*}.
 */
public final class Access {
  private final Settings settings;
  private final @Nullable BrokerSettings broker;
  private final @Nullable URI url;
  private final @Nullable Path socket;

  /** Throws {@link SettingsException} for settings that would let anybody in, or cannot work. */
  public Access(Settings settings) {
    this.settings = settings;
    broker = settings.broker();
    url = broker == null ? null : broker.sidecarUrl();
    needs(TLS_CERTIFICATE_FILE, TLS_KEY_FILE);
    needs(TLS_KEY_FILE, TLS_CERTIFICATE_FILE);
    needs(TLS_CLIENT_CA_FILE, TLS_CERTIFICATE_FILE);
    socket = chooseSocket();
    if (socket != null && hasTls() && !hasKafkaPort()) {
      throw new SettingsException(
          "a Unix socket does not take TLS; remove the http.tls.* settings, or name another address");
    } else if (socket == null && !isGuarded()) {
      throw new SettingsException(
          "the data port bypasses Kafka's ACLs, so on TCP it needs a credential; set http.token.file, or http.tls.client.ca.file for mutual TLS, or remove http.host, http.port and http.tls.* to serve on a private socket");
    } else if (socket == null
        && !hasOwnAddress()
        && url != null
        && "https".equals(url.getScheme()) != hasTls()) {
      throw new SettingsException(
          "the broker's sidecar.url is %s, but http.tls.certificate.file is %s; correct one of them"
              .formatted(url, hasTls() ? "set" : "not set"));
    }
  }

  private @Nullable Path chooseSocket() {
    Path own = settings.find(HTTP_SOCKET);
    if (own != null || hasOwnAddress()) {
      return own;
    } else if (url != null && "unix".equals(url.getScheme())) {
      return Path.of(url.getPath());
    }
    return isGuarded() || (hasTls() && !hasKafkaPort()) ? null : PrivateSockets.usual();
  }

  private boolean hasOwnAddress() {
    return settings.isGiven(HTTP_HOST) || settings.isGiven(HTTP_PORT);
  }

  private boolean hasTls() {
    return settings.find(TLS_CERTIFICATE_FILE) != null;
  }

  /** TLS is then for that port alone, if data is served on a socket. */
  private boolean hasKafkaPort() {
    return settings.isSet(SidecarSettings.KAFKA_PORT)
        || settings.isSet(SidecarSettings.KAFKA_LISTENER);
  }

  private boolean isGuarded() {
    return token(Function.identity()) != null || settings.find(TLS_CLIENT_CA_FILE) != null;
  }

  private void needs(Setting<?> setting, Setting<?> other) {
    if (settings.find(setting) != null && settings.find(other) == null) {
      throw new SettingsException(setting.name() + " needs " + other.name() + "; set that too");
    }
  }

  /** Returns null if records are served on TCP. */
  public @Nullable Path socket() {
    return socket;
  }

  /** Returns the address for TCP. */
  public InetSocketAddress address() {
    URI named = url == null || url.getHost() == null ? null : url;
    int port = settings.get(HTTP_PORT);
    if (named != null && !settings.isGiven(HTTP_PORT)) {
      port = named.getPort() >= 0 ? named.getPort() : "https".equals(named.getScheme()) ? 443 : 80;
    }
    InetSocketAddress address =
        named == null || settings.isGiven(HTTP_HOST)
            ? new InetSocketAddress(settings.get(HTTP_HOST), port)
            : new InetSocketAddress(named.getHost(), port);
    if (address.isUnresolved()) {
      throw new SettingsException(
          "the host of the broker's sidecar.url, "
              + address.getHostString()
              + ", is unknown here; set http.host");
    }
    return address;
  }

  /** Reads the token's file, if there is one. {@code read} refuses it with a phrase. */
  public <T> @Nullable T token(Function<Path, T> read) {
    return broker == null || url == null || settings.isGiven(HTTP_TOKEN_FILE)
        ? settings.file(HTTP_TOKEN_FILE, read)
        : broker.file(BrokerSettings.TOKEN_FILE, read);
  }
}
