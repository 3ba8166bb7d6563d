package dev.outrider.store.http;

import static dev.outrider.setup.Values.require;

import dev.outrider.setup.Setting;
import dev.outrider.setup.Values;
import dev.outrider.store.StoreSettings;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a SOCKS5 proxy, which have the same form for each back end that takes one. */
public final class ProxySettings {
  private final Setting<String> host;
  private final Setting<Integer> port;
  private final Setting<String> user;
  private final Setting<String> password;

  /** The sidecar's names begin with {@code sidecarPrefix}, such as "gcs". */
  public ProxySettings(String sidecarPrefix) {
    host = setting(sidecarPrefix, "host", ProxySettings::host, "The host of a SOCKS5 proxy.");
    port = setting(sidecarPrefix, "port", Values.whole(1, 65535), "That proxy's port.");
    user =
        setting(sidecarPrefix, "username", text -> text, "The user name for that proxy.")
            .asSecret();
    password =
        setting(sidecarPrefix, "password", text -> text, "The password for that proxy.").asSecret();
  }

  private static <T> Setting<T> setting(
      String sidecarPrefix, String name, Function<String, T> parser, String description) {
    return Setting.of(
        sidecarPrefix + ".proxy." + name, "storage.proxy." + name, null, parser, description);
  }

  private static String host(String text) {
    require(
        text.matches("[\\w.-]+|\\[?[\\p{XDigit}.]*(:[\\p{XDigit}.]*){2,7}]?"),
        "a host name or address, without a scheme or port");
    return text.replaceAll("[\\[\\]]", "");
  }

  /** Returns a back end's own settings, followed by these. */
  public List<Setting<?>> after(Setting<?>... own) {
    return Stream.concat(Stream.of(own), Stream.of(host, port, user, password)).toList();
  }

  /**
   * Returns the proxy for each URL: the one that is set, or else that of {@link Proxies}.
   *
   * @throws dev.outrider.setup.SettingsException if the settings are incomplete
   */
  public Function<URI, @Nullable ProxyServer> proxies(StoreSettings settings) {
    settings.requireTogether(host, port);
    settings.requireTogether(user, password);
    if (settings.find(host) == null) {
      if (settings.find(user) != null) {
        throw settings.invalid(user, "needs " + settings.nameOf(host));
      }
      return Proxies::ofThisProcess;
    }
    ProxyServer proxy =
        new ProxyServer(
            Proxy.Type.SOCKS,
            settings.get(host),
            settings.get(port),
            settings.find(user),
            settings.find(password));
    return uri -> proxy;
  }
}
