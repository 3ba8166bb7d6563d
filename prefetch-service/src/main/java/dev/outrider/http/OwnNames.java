package dev.outrider.http;

import io.netty.util.NetUtil;
import io.vertx.core.http.HttpServerRequest;
import java.net.InetAddress;
import java.util.Locale;

/**
 * The names by which a port on loopback may be asked for. A web page can have its own name resolve
 * to loopback, and then read that port through the operator's browser.
 */
public record OwnNames(InetAddress listening) {
  boolean include(HttpServerRequest request) {
    if (!listening.isLoopbackAddress()) {
      return true;
    } else if (request.authority() == null) {
      return request.getHeader("Host") == null;
    }
    String host = request.authority().host().toLowerCase(Locale.ROOT);
    InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
    // The address prints as the name that it was given, if any, and a slash.
    return literal != null
        ? literal.isLoopbackAddress()
        : host.matches("(.+\\.)?localhost\\.?")
            || listening.toString().toLowerCase(Locale.ROOT).startsWith(host + "/");
  }
}
