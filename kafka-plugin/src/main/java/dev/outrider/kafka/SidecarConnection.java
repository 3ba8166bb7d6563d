package dev.outrider.kafka;

import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientConnection;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpConnectOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/**
 * One HTTP/2 connection to the sidecar, which carries requests and pings alike. It lives for as
 * long as pongs or response bytes keep coming, however late any one answer is. It runs on its
 * client's loop.
 */
final class SidecarConnection {
  record Response(int status, MultiMap headers, List<ByteBuffer> body) {}

  /** Hears what becomes of a connection. */
  interface Listener {
    void ponged();

    /** Comes once, and last. */
    void lost(String why);
  }

  private final Future<HttpClientConnection> connection;
  private final Listener listener;
  private final IdentityHashMap<RequestOptions, CompletableFuture<Response>> unanswered =
      new IdentityHashMap<>();
  private int silentTicks;
  private boolean pinging;
  private boolean lost;

  SidecarConnection(HttpClientAgent client, HttpConnectOptions target, Listener listener) {
    this.listener = listener;
    this.connection = client.connect(target);
  }

  /** Begins to report to the listener. */
  void watch() {
    // No handler for GOAWAY, with which Vert.x leaks a buffer. The next request fails instead.
    connection.onComplete(
        open ->
            open.exceptionHandler(failure -> lose(failure.toString()))
                .closeHandler(closed -> lose("it closed the connection")),
        failure -> lose(failure.toString()));
    ping();
  }

  boolean wasRefused() {
    return connection.failed();
  }

  /**
   * Pings, or gives up after too many ticks without a sign of life. Ticks are counted rather than
   * time, so that a pause of the broker's own JVM is not blamed on the sidecar.
   */
  void tick(int maxSilentTicks) {
    if (++silentTicks >= maxSilentTicks) {
      lose("it does not answer a ping");
    } else if (!pinging) {
      ping();
    }
  }

  private void ping() {
    pinging = true;
    connection
        .compose(open -> open.ping(Buffer.buffer(new byte[8])))
        .onComplete(
            pong -> {
              pinging = false;
              silentTicks = 0;
              if (!lost) {
                listener.ponged();
              }
            },
            failure -> lose(failure.toString()));
  }

  void send(RequestOptions request, CompletableFuture<Response> answer) {
    unanswered.put(request, answer);
    connection
        .compose(open -> open.request(request))
        // Without a handler, Vert.x would also log the failure that it passes on below.
        .compose(opened -> opened.exceptionHandler(failure -> {}).send())
        .compose(this::collect)
        .andThen(ended -> unanswered.remove(request))
        .onComplete(
            answer::complete,
            failure -> {
              // A connection that is draining, or out of stream ids, still answers pings.
              if (!(failure instanceof TimeoutException)) {
                lose(failure.toString());
              }
              answer.completeExceptionally(failure);
            });
  }

  private Future<Response> collect(HttpClientResponse response) {
    List<ByteBuffer> body = new ArrayList<>();
    response.handler(
        piece -> {
          // A pong may be queued behind much of this.
          silentTicks = 0;
          // Vert.x has already copied each piece to the heap.
          body.add(((BufferInternal) piece).getByteBuf().nioBuffer());
        });
    return response
        .end()
        .map(ended -> new Response(response.statusCode(), response.headers(), body));
  }

  private void lose(String why) {
    if (!lost) {
      lost = true;
      List<CompletableFuture<Response>> waiting = List.copyOf(unanswered.values());
      listener.lost(why);
      waiting.forEach(answer -> answer.completeExceptionally(new IOException(why)));
    }
  }
}
