package dev.outrider.http;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.impl.HttpServerConnection;
import io.vertx.core.internal.buffer.BufferInternal;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request on the data port, until its answer has left or cannot leave. */
final class Exchange {
  final HttpServerRequest request;
  private final EventLoop loop;
  private final RequestMeters meters;
  private final long arrivedNanos;
  private final Duration writeTimeout;
  private final Runnable onDone;
  RequestMeters.Route route = RequestMeters.Route.OTHER;
  private @Nullable Lease lease;
  private Cancellable deadline = Cancellable.NOTHING;
  private boolean done;

  Exchange(
      HttpServerRequest request,
      EventLoop loop,
      RequestMeters meters,
      Duration writeTimeout,
      Runnable onDone) {
    this.meters = meters;
    this.arrivedNanos = loop.nanoTime();
    this.request = request;
    this.loop = loop;
    this.writeTimeout = writeTimeout;
    this.onDone = onDone;
  }

  Exchange header(String name, Object value) {
    request.response().putHeader(name, value.toString());
    return this;
  }

  void sendNoContent(String outcome) {
    request.response().setStatusCode(204);
    write(outcome, List.of(Buffer.buffer()));
  }

  void send(JsonObject json) {
    header("Content-Type", "application/json")
        .write("ok", List.of(json.toBuffer().appendString("\n")));
  }

  void send(ApiError error) {
    write(error.error(), List.of(error.prepare(request.response())));
  }

  /** Sends the bytes, and closes the lease once the socket no longer needs them. */
  void send(int status, Lease bytes) {
    lease = bytes;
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

  private void write(String outcome, List<Buffer> body) {
    meters.answered(route, outcome, loop.nanoTime() - arrivedNanos);
    deadline = loop.schedule(writeTimeout, this::abort);
    writeNext(body.iterator());
  }

  private void writeNext(Iterator<Buffer> body) {
    if (done || request.response().closed() || request.response().ended()) {
      finish();
      return;
    }
    Buffer next = body.next();
    if (body.hasNext()) {
      request
          .response()
          .write(next)
          .onComplete(written -> loop.execute(() -> writeNext(body)), failure -> finish());
    } else {
      request.response().end(next).onComplete(written -> finish());
    }
  }

  /**
   * Closes the socket under Vert.x, whose own close waits for the very write that is stuck. To
   * reset only the stream would leave frames queued that point into memory about to be reused.
   */
  private void abort() {
    channel(request.connection()).pipeline().firstContext().close().addListener(closed -> finish());
  }

  static Channel channel(HttpConnection connection) {
    return ((HttpServerConnection) connection).channelHandlerContext().channel();
  }

  private void finish() {
    if (!done) {
      done = true;
      deadline.cancel();
      if (lease != null) {
        lease.close();
      }
      onDone.run();
    }
  }
}
