package dev.outrider.store.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.store.StoreException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URLDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The proxy that the JVM's properties or the environment name for a URL, by one rule for every
 * store. A property goes before a variable, and those for HTTP also serve HTTPS if it has none.
 */
public final class Proxies {
  private static final Pattern URL =
      Pattern.compile(
          "(?i)(?:(?<scheme>https?|socks5h?)://)?(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
              + "(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d{1,5}))?/?");

  private final Map<String, String> environment;

  Proxies(Map<String, String> environment) {
    this.environment = environment;
  }

  /**
   * Returns null for a direct connection.
   *
   * @throws StoreException if the variable that applies is malformed
   */
  public static @Nullable ProxyServer ofThisProcess(URI uri) {
    return new Proxies(System.getenv()).find(uri);
  }

  @Nullable ProxyServer find(URI uri) {
    String exempt = variable("no_proxy") + "," + System.getProperty("http.nonProxyHosts", "");
    if (new Exemptions(exempt).cover(uri)) {
      return null;
    }
    return Stream.of(uri.getScheme().toLowerCase(Locale.ROOT), "http")
        .flatMap(scheme -> Stream.ofNullable(find(scheme, uri)))
        .findFirst()
        .orElse(null);
  }

  private @Nullable ProxyServer find(String scheme, URI uri) {
    ProxyServer ofJvm = ofJvm(URI.create(scheme + "://" + uri.getRawAuthority()));
    return ofJvm != null ? ofJvm : ofVariable(scheme + "_proxy");
  }

  private static @Nullable ProxyServer ofJvm(URI uri) {
    ProxySelector selector = ProxySelector.getDefault();
    List<Proxy> choices = selector == null ? List.of() : selector.select(uri);
    if (choices.isEmpty() || !(choices.get(0).address() instanceof InetSocketAddress address)) {
      return null;
    }
    boolean socks = choices.get(0).type() == Proxy.Type.SOCKS;
    String login = socks ? "java.net.socks." : uri.getScheme() + ".proxy";
    return new ProxyServer(
        socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP,
        address.getHostString(),
        address.getPort(),
        System.getProperty(login + (socks ? "username" : "User")),
        System.getProperty(login + (socks ? "password" : "Password")));
  }

  private @Nullable ProxyServer ofVariable(String name) {
    if (variable(name).isEmpty()) {
      return null;
    }
    Matcher url = URL.matcher(variable(name));
    if (!url.matches()) {
      // The value is left out, because it may have a password.
      throw new StoreException(
          StoreException.Kind.REFUSED,
          name.toUpperCase(Locale.ROOT) + " is not a URL such as http://proxy.example.com:3128");
    }
    boolean socks = String.valueOf(url.group("scheme")).matches("(?i)socks.*");
    int usualPort = socks ? 1080 : 80;
    return new ProxyServer(
        socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP,
        url.group("host").replaceAll("[\\[\\]]", ""),
        url.group("port") == null ? usualPort : Integer.parseInt(url.group("port")),
        decoded(url.group("user")),
        decoded(url.group("password")));
  }

  private static @Nullable String decoded(@Nullable String text) {
    // The decoder is for forms, in which a plus is a space.
    return text == null ? null : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }

  /** Lower case goes first, as in curl. */
  private String variable(String name) {
    String lower = environment.getOrDefault(name, "").strip();
    return lower.isEmpty()
        ? environment.getOrDefault(name.toUpperCase(Locale.ROOT), "").strip()
        : lower;
  }
}
