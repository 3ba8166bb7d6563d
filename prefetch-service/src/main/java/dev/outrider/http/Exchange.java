package dev.outrider.http;

import dev.outrider.download.Cancellable;
import dev.outrider.download.EventLoop;
import dev.outrider.memory.Lease;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.impl.HttpServerConnection;
import io.vertx.core.internal.buffer.BufferInternal;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request on the data port, until its answer has left or cannot leave. */
final class Exchange {
  final HttpServerRequest request;
  private final EventLoop loop;
  private final Duration writeTimeout;
  private final Runnable onDone;
  private @Nullable Lease lease;
  private Cancellable deadline = Cancellable.NOTHING;
  private boolean done;

  Exchange(HttpServerRequest request, EventLoop loop, Duration writeTimeout, Runnable onDone) {
    this.request = request;
    this.loop = loop;
    this.writeTimeout = writeTimeout;
    this.onDone = onDone;
  }

  Exchange header(String name, Object value) {
    request.response().putHeader(name, value.toString());
    return this;
  }

  void sendNoContent() {
    request.response().setStatusCode(204);
    write(Buffer.buffer());
  }

  void send(JsonObject json) {
    header("Content-Type", "application/json").write(json.toBuffer().appendString("\n"));
  }

  void send(ApiError error) {
    write(error.prepare(request.response()));
  }

  /** Sends the bytes, and closes the lease once the socket no longer needs them. */
  void send(int status, Lease bytes) {
    lease = bytes;
    send(status, bytes.views());
  }

  void send(int status, List<ByteBuffer> bytes) {
    Buffer body =
        BufferInternal.buffer(
            Unpooled.wrappedBuffer(bytes.size(), bytes.toArray(ByteBuffer[]::new)));
    request.response().setStatusCode(status);
    header("Content-Type", "application/octet-stream")
        .header("Content-Length", body.length())
        .write(body);
  }

  private void write(Buffer body) {
    if (request.response().closed() || request.response().ended()) {
      finish();
      return;
    }
    deadline = loop.schedule(writeTimeout, this::abort);
    request.response().end(body).onComplete(written -> finish());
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
