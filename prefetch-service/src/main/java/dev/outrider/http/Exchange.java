package dev.outrider.http;

import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import io.netty.buffer.Unpooled;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.internal.buffer.BufferInternal;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request on the data port, until its answer has left or cannot leave. */
final class Exchange {
  final HttpServerRequest request;
  private final EventLoop loop;
  private final RequestMeters meters;
  private final long arrivedNanos;
  private final OpenRequest open;
  RequestMeters.Route route = RequestMeters.Route.OTHER;
  @Nullable PartitionId partition;

  Exchange(HttpServerRequest request, EventLoop loop, RequestMeters meters) {
    this.meters = meters;
    this.arrivedNanos = loop.nanoTime();
    this.request = request;
    this.loop = loop;
    this.open = new OpenRequest(request);
  }

  Connection connection() {
    return open.connection;
  }

  Exchange header(String name, Object value) {
    request.response().putHeader(name, value.toString());
    return this;
  }

  void sendNoContent(String outcome) {
    request.response().setStatusCode(204);
    write(outcome, Buffer.buffer());
  }

  void send(JsonObject json) {
    header("Content-Type", "application/json").write("ok", json.toBuffer().appendString("\n"));
  }

  void send(ApiError error) {
    write(error.error(), error.prepare(request.response()));
  }

  /** Sends the bytes, and closes the lease once the socket no longer needs them. */
  void send(int status, Lease bytes) {
    open.sending(bytes);
    List<ByteBuffer> views = bytes.views();
    // TLS copies all that is written, outside the budget, and only HTTP/2 holds back what the
    // socket cannot take.
    boolean pageByPage =
        request.isSSL() && request.version() != HttpVersion.HTTP_2 && views.size() > 1;
    request.response().setStatusCode(status);
    header("Content-Type", "application/octet-stream")
        .header("Content-Length", bytes.length())
        .write(
            "ok",
            pageByPage
                ? views.stream().map(Exchange::wrap).toList()
                : List.of(wrap(views.toArray(ByteBuffer[]::new))));
  }

  private static Buffer wrap(ByteBuffer... views) {
    return BufferInternal.buffer(Unpooled.wrappedBuffer(views.length, views));
  }

  private void write(String outcome, Buffer text) {
    open.sending(text.length());
    write(outcome, List.of(text));
  }

  private void write(String outcome, List<Buffer> body) {
    meters.answered(route, outcome, loop.nanoTime() - arrivedNanos);
    writeNext(body.iterator());
  }

  private void writeNext(Iterator<Buffer> body) {
    if (!connection().isOpen() || request.response().closed() || request.response().ended()) {
      open.left();
      return;
    }
    Buffer next = body.next();
    if (body.hasNext()) {
      request
          .response()
          .write(next)
          .onComplete(written -> loop.execute(() -> writeNext(body)), failure -> open.left());
    } else {
      request.response().end(next).onComplete(written -> open.left());
    }
  }
}
