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
    String method, URI uri, Map<String, List<String>> headers, List<ByteBuffer> body) {}
