package dev.outrider.kafka.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.buffers.Cursor;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientConnection;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpConnectOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP/2 connection to the sidecar, which carries requests and pings alike. It lives for as
 * long as pongs or response bytes keep coming, however late any one answer is. It runs on its
 * client's loop.
 *
 * <p>Answers are collected on the broker's heap, and whatever listens at the sidecar's address may
 * send them, so each has a limit, and so have all together.
 */
final class SidecarConnection {
  /** Of any answer that is not records or an index. */
  static final int MAX_TEXT_BYTES = 64 << 10;

  /**
   * Of the answers that are still arriving. Readers that ask ahead have at most 64 MiB on the way,
   * and each of the broker's threads one range or three indexes more.
   */
  private static final long MAX_ARRIVING_BYTES =
      Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 4);

  /** As many as a sidecar takes by default. */
  private static final int MAX_UNANSWERED = 4096;

  record Response(int status, MultiMap headers, List<ByteBuffer> body) {
    /** Returns the body of an error. */
    String text() {
      return new String(new Cursor(body).read(Integer.MAX_VALUE), UTF_8).strip();
    }

    /** Returns a field of an error's JSON; null if it has none, or the body is no JSON object. */
    @Nullable Object field(String name) {
      try {
        return Json.decodeValue(text()) instanceof JsonObject error ? error.getValue(name) : null;
      } catch (DecodeException notTheSidecars) {
        return null;
      }
    }
  }

  /** Says that an answer was longer than its request allows. The connection goes on. */
  static final class TooLongException extends IOException {
    TooLongException(int status, int maxBytes) {
      super("answered " + status + " with more than " + maxBytes + " bytes");
    }
  }

  private final Future<HttpClientConnection> connection;
  private final SidecarClient owner;
  private final Set<CompletableFuture<Response>> unanswered = new HashSet<>();
  private final Map<Long, Body> arriving = new HashMap<>();
  private long arrivingBytes;
  private int silentTicks;
  private boolean pinging;
  private boolean lost;

  SidecarConnection(
      HttpClientAgent client,
      HttpConnectOptions target,
      SidecarAddress address,
      SidecarClient owner) {
    this.owner = owner;
    this.connection =
        client
            .connect(target)
            .compose(
                open -> {
                  DataFrames.divert(open, this::received);
                  // Until it is trusted, only the outcome tells of its failures.
                  open.exceptionHandler(failure -> {});
                  return address.vouchFor(open).onFailure(failure -> open.close()).map(open);
                });
  }

  /** Begins to report to its owner. */
  void watch() {
    // No handler for GOAWAY, with which Vert.x leaks a buffer. The next request fails instead.

    connection.onComplete(
        open ->
            open.exceptionHandler(failure -> lose(failure.toString()))
                .closeHandler(closed -> lose("it closed the connection")),
        failure -> {
          if (failure instanceof SidecarAddress.Distrusted) {
            owner.distrusted(String.valueOf(failure.getMessage()));
          }
          lose(failure.toString());
        });
    ping();
  }

  private void received(long streamId, ByteBuf bytes) {
    // A pong may be queued behind much of this.
    silentTicks = 0;
    Body body = arriving.get(streamId);
    if (body != null && !lost) {
      body.add(bytes);
    }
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
                owner.ponged();
              }
            },
            failure -> lose(failure.toString()));
  }

  @SuppressWarnings("CollectionUndefinedEquality") // A future is equal only to itself.
  void send(RequestOptions request, int maxBodyBytes, CompletableFuture<Response> answer) {
    unanswered.add(answer);
    if (unanswered.size() > MAX_UNANSWERED) {
      lose("it has left " + MAX_UNANSWERED + " requests unanswered");
      return;
    }
    connection
        .compose(open -> open.request(request))
        // Without a handler, Vert.x would also log the failure that it passes on below.
        .compose(opened -> opened.exceptionHandler(failure -> {}).send())
        .compose(response -> new Body(response, maxBodyBytes).collect())
        .andThen(ended -> unanswered.remove(answer))
        .onComplete(
            response -> {
              owner.answered(response);
              answer.complete(response);
            },
            failure -> {
              // A connection that is draining, or out of stream ids, still answers pings.
              if (!(failure instanceof TimeoutException || failure instanceof TooLongException)) {
                lose(failure.toString());
              }
              answer.completeExceptionally(failure);
            });
  }

  /** An answer that is arriving. */
  private final class Body {
    private final HttpClientResponse response;
    private final int maxBytes;
    private final Promise<Response> whole = Promise.promise();
    private final List<ByteBuffer> pieces = new ArrayList<>();
    private long bytes;
    private long heldBytes;
    private long declaredBytes;

    Body(HttpClientResponse response, int maxSuccessBytes) {
      this.response = response;
      this.maxBytes = response.statusCode() < 300 ? maxSuccessBytes : MAX_TEXT_BYTES;
    }

    Future<Response> collect() {
      long streamId = response.request().streamId();
      arriving.put(streamId, this);
      response
          .end()
          .onComplete(
              ended ->
                  whole.tryComplete(
                      new Response(
                          response.statusCode(),
                          response.headers(),
                          pieces.stream().map(ByteBuffer::flip).toList())),
              whole::tryFail);
      String declared = String.valueOf(response.getHeader("Content-Length"));
      declaredBytes = declared.matches("\\d{1,18}") ? Long.parseLong(declared) : 0;
      if (declaredBytes > maxBytes) {
        refuse();
      }
      return whole
          .future()
          .andThen(
              either -> {
                arriving.remove(streamId);
                arrivingBytes -= heldBytes;
              });
    }

    void add(ByteBuf frame) {
      if (whole.future().isComplete()) {
        return;
      }
      if (bytes + frame.readableBytes() > maxBytes) {
        refuse();
        return;
      }
      while (frame.isReadable()) {
        if (bytes == heldBytes) {
          ByteBuffer block =
              Blocks.take((declaredBytes > bytes ? declaredBytes : maxBytes) - bytes);
          pieces.add(block);
          heldBytes += block.capacity();
          arrivingBytes += block.capacity();
        }
        ByteBuffer last = pieces.get(pieces.size() - 1);
        int count = Math.min(last.remaining(), frame.readableBytes());
        frame.readBytes(last.array(), last.arrayOffset() + last.position(), count);
        last.position(last.position() + count);
        bytes += count;
      }
      if (arrivingBytes > MAX_ARRIVING_BYTES) {
        lose("it has sent " + (MAX_ARRIVING_BYTES >> 20) + " MiB of answers that have not ended");
      }
    }

    private void refuse() {
      pieces.clear();
      whole.tryFail(new TooLongException(response.statusCode(), maxBytes));
      response.request().cancel();
    }
  }

  private void lose(String why) {
    if (!lost) {
      lost = true;
      List<CompletableFuture<Response>> waiting = List.copyOf(unanswered);
      owner.lost(why);
      waiting.forEach(answer -> answer.completeExceptionally(new IOException(why)));
    }
  }
}
