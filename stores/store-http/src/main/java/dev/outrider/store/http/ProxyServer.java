package dev.outrider.store.http;

import java.net.InetSocketAddress;
import java.net.Proxy;
import org.jspecify.annotations.Nullable;

/** A proxy, which resolves the store's name itself. */
public record ProxyServer(
    Protocol protocol, String host, int port, @Nullable String user, @Nullable String password) {
  public enum Protocol {
    HTTP,
    SOCKS5
  }

  /** Returns it without its login, which the JDK takes only from its authenticator. */
  public Proxy forTheJdk() {
    return new Proxy(
        protocol == Protocol.HTTP ? Proxy.Type.HTTP : Proxy.Type.SOCKS,
        new InetSocketAddress(host, port));
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
