package dev.outrider.store.http;

import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * A request, ready to be sent. The transport adds {@code Host} and {@code Content-Length}.
 *
 * @param body must not change while the request is under way
 */
public record Request(
    String method, URI uri, Map<String, List<String>> headers, List<ByteBuffer> body) {
  /** Returns the port that a request for this URL goes to. */
  public static int portOf(URI uri) {
    return uri.getPort() >= 0
        ? uri.getPort()
        : "https".equalsIgnoreCase(uri.getScheme()) ? 443 : 80;
  }
}
