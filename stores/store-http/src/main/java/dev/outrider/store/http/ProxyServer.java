package dev.outrider.store.http;

import org.jspecify.annotations.Nullable;

/** A proxy, which resolves the store's name itself. */
public record ProxyServer(
    Protocol protocol, String host, int port, @Nullable String user, @Nullable String password) {
  public enum Protocol {
    HTTP,
    SOCKS5
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
