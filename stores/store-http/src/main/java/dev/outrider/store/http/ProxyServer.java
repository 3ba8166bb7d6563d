package dev.outrider.store.http;

import java.net.InetSocketAddress;
import java.net.Proxy;
import org.jspecify.annotations.Nullable;

/** An HTTP or SOCKS5 proxy, which resolves the store's name itself. */
public record ProxyServer(
    Proxy.Type type, String host, int port, @Nullable String user, @Nullable String password) {
  /** Returns it without its login, which the JDK takes only from its authenticator. */
  public Proxy forTheJdk() {
    return new Proxy(type, new InetSocketAddress(host, port));
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
