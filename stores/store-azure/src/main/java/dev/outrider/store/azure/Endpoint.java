package dev.outrider.store.azure;

import dev.outrider.setup.Values;
import java.net.URI;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An account's blob service.
 *
 * @param url what comes before the container's name, without a slash at its end
 * @param sas the token that the URL was given with
 */
record Endpoint(URI url, Login.@Nullable Sas sas) {
  static final String PUBLIC_CLOUD = "core.windows.net";

  static Endpoint of(String scheme, String accountName, String suffix) {
    return parse(scheme + "://" + accountName + ".blob." + suffix);
  }

  /**
   * Reads the path as Microsoft's library does. After a port, as an emulator has, it begins with
   * the account's name. Otherwise it names a container, which another setting overrides.
   */
  static Endpoint parse(String text) {
    String[] halves = text.split("\\?", 2);
    try {
      URI given = Values.url(halves[0]);
      String path = given.getPort() < 0 ? "" : given.getRawPath().replaceFirst("(.)/.*", "$1");
      return new Endpoint(
          URI.create(
              given.getScheme().toLowerCase(Locale.ROOT) + "://" + given.getRawAuthority() + path),
          halves.length == 1 || halves[1].isEmpty() ? null : Login.Sas.parse(halves[1]));
    } catch (IllegalArgumentException e) {
      // Without the cause, which may quote the URL.
      throw new IllegalArgumentException(
          "a URL such as https://ACCOUNT.blob.core.windows.net, with no query but a SAS token");
    }
  }

  /** Returns whether nobody on the network can read what is sent to it. */
  boolean isConfidential() {
    return url.getScheme().equals("https")
        || url.getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]");
  }
}
