package dev.outrider.http;

import dev.outrider.memory.Lease;
import io.vertx.core.http.HttpServerRequest;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one request on either port holds. Its connection is charged until the client has ended the
 * request and the answer has left.
 */
final class OpenRequest {
  /** The objects of Vert.x, Netty and this package for a request and its answer. */
  private static final int REQUEST_BYTES = 3 << 10;

  /** The objects of one header, beside its text. */
  private static final int HEADER_BYTES = 128;

  /**
   * No route takes a body. One this long is read and dropped all the same, so that its sender gets
   * to see the refusal.
   */
  private static final int MAX_BODY_BYTES = 64 << 10;

  final Connection connection;
  private long chargedBytes;
  private long bodyBytes;
  private @Nullable Lease lease;
  private long answeredTick;
  private boolean ended;
  private boolean left;

  OpenRequest(HttpServerRequest request) {
    connection = Connection.of(request);
    connection.inputUsed();
    // The line is kept whole and in parts.
    long bytes = REQUEST_BYTES + 2L * String.valueOf(request.uri()).length();
    for (Map.Entry<String, String> header : request.headers()) {
      bytes += HEADER_BYTES + header.getKey().length() + header.getValue().length();
    }
    charge(bytes);
    request.handler(
        piece -> {
          bodyBytes += piece.length();
          if (bodyBytes > MAX_BODY_BYTES) {
            connection.refuse("its client sends a long body, which no route takes");
          }
        });
    request
        .end()
        .onComplete(
            either -> {
              ended = true;
              settle();
            });
  }

  /** Notes that an answer of so many bytes on the heap is on its way. */
  void sending(long heapBytes) {
    answeredTick = connection.sending(this);
    charge(heapBytes);
  }

  /** Notes that an answer is on its way from the budget's pages, and takes over their lease. */
  void sending(Lease bytes) {
    lease = bytes;
    sending(0);
  }

  long pinnedBytes() {
    return lease == null ? 0 : lease.length();
  }

  long answeredTick() {
    return answeredTick;
  }

  /** Notes that the socket no longer needs the answer. It may be called again. */
  void left() {
    left = true;
    connection.sent(this);
    if (lease != null) {
      lease.close();
    }
    settle();
  }

  private void settle() {
    if (ended && left) {
      charge(-chargedBytes);
    }
  }

  private void charge(long bytes) {
    chargedBytes += bytes;
    connection.charge(bytes);
  }
}
