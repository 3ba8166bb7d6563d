package dev.outrider.kafka;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpConnectOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** One shared HTTP/2 connection to the sidecar, with blocking requests that have a deadline. */
final class SidecarClient implements AutoCloseable {
  /** Room for the largest range, so that a response never waits for a window update. */
  private static final int STREAM_WINDOW_BYTES = 16 << 20;

  private static final int CONNECTION_WINDOW_BYTES = 256 << 20;
  private static final int FRAME_BYTES = 256 << 10;
  private static final Duration TOKEN_INTERVAL = Duration.ofSeconds(5);

  record Response(int status, MultiMap headers, List<ByteBuffer> body) {}

  private final Vertx vertx =
      Vertx.vertx(
          new VertxOptions()
              .setEventLoopPoolSize(1)
              .setUseDaemonThread(true)
              .setFileSystemOptions(
                  new FileSystemOptions()
                      .setClassPathResolvingEnabled(false)
                      .setFileCachingEnabled(false)));
  private final Context context = vertx.getOrCreateContext();
  private final SidecarAddress address;
  private final Duration timeout;
  private volatile HttpClientAgent client;

  SidecarClient(PluginSettings settings) {
    try {
      address = new SidecarAddress(settings, vertx);
    } catch (RuntimeException e) {
      vertx.close();
      throw e;
    }
    timeout = address.timeout;
    client = newClient(vertx, address);
    every(TOKEN_INTERVAL, address::rereadToken);
  }

  private static HttpClientAgent newClient(Vertx vertx, SidecarAddress address) {
    HttpClientOptions options =
        address
            .options()
            .setProtocolVersion(HttpVersion.HTTP_2)
            .setHttp2ClearTextUpgrade(false)
            .setHttp2ConnectionWindowSize(CONNECTION_WINDOW_BYTES)
            .setConnectTimeout((int) address.timeout.toMillis());
    options
        .getInitialSettings()
        .setInitialWindowSize(STREAM_WINDOW_BYTES)
        .setMaxFrameSize(FRAME_BYTES);
    return vertx.createHttpClient(options);
  }

  /**
   * Gives the connection up. One whose other end has vanished would otherwise be used again for
   * minutes.
   */
  void disconnect() {
    HttpClientAgent old = client;
    client = newClient(vertx, address);
    old.close();
  }

  /** Sends a request. The future has the whole response. */
  CompletableFuture<Response> send(HttpMethod method, String path, Map<String, String> headers) {
    RequestOptions options =
        new RequestOptions()
            .setServer(address.server)
            .setMethod(method)
            .setURI(path)
            .setTimeout(timeout.toMillis());
    String token = address.token();
    if (token != null) {
      options.putHeader("Authorization", "Bearer " + token);
    }
    headers.forEach(options::putHeader);
    return onLoop(
        () ->
            client
                .request(options)
                .compose(HttpClientRequest::send)
                .compose(SidecarClient::collect));
  }

  /**
   * Waits for a response.
   *
   * @throws InterruptedIOException if this thread was interrupted. The request is left to finish,
   *     because too many resets would close the connection for every thread.
   */
  Response await(CompletableFuture<Response> answer) throws IOException {
    try {
      return answer.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the sidecar");
    } catch (TimeoutException e) {
      throw new IOException(address + " did not answer within " + timeout.toMillis() + " ms", e);
    } catch (ExecutionException e) {
      throw new IOException(address + ": " + e.getCause(), e);
    }
  }

  private static Future<Response> collect(HttpClientResponse response) {
    List<ByteBuffer> body = new ArrayList<>();
    // Vert.x has already copied each piece to the heap.
    response.handler(piece -> body.add(((BufferInternal) piece).getByteBuf().nioBuffer()));
    return response
        .end()
        .map(ended -> new Response(response.statusCode(), response.headers(), body));
  }

  /** Completes with whether the sidecar answers a ping on a new connection in time. */
  CompletableFuture<Boolean> ping() {
    HttpClientOptions defaults = address.options();
    HttpConnectOptions target =
        new HttpConnectOptions()
            .setServer(address.server)
            .setHost(defaults.getDefaultHost())
            .setPort(defaults.getDefaultPort());
    long millis = timeout.toMillis();
    return onLoop(
            () ->
                client
                    .connect(target)
                    .compose(
                        connection ->
                            connection
                                .ping(Buffer.buffer(new byte[8]))
                                .timeout(millis, TimeUnit.MILLISECONDS)
                                .eventually(connection::close))
                    .timeout(millis, TimeUnit.MILLISECONDS))
        .handle((pong, failure) -> failure == null);
  }

  /**
   * Runs on the loop from the first step, so that no piece of a body can come before its handler.
   */
  private <T> CompletableFuture<T> onLoop(Supplier<Future<T>> work) {
    return CompletableFuture.supplyAsync(work, task -> context.runOnContext(turn -> task.run()))
        .thenCompose(Future::toCompletionStage);
  }

  /** Runs a short task at an interval until this client is closed. */
  void every(Duration interval, Runnable task) {
    vertx.setPeriodic(interval.toMillis(), timer -> task.run());
  }

  @Override
  public void close() {
    vertx
        .close()
        .toCompletionStage()
        .toCompletableFuture()
        .handle((closed, failure) -> true)
        .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
