package dev.outrider.kafka.read;

import dev.outrider.kafka.PluginSettings;
import dev.outrider.kafka.read.SidecarConnection.Response;
import dev.outrider.loop.Futures;
import dev.outrider.loop.vertx.VertxLoop;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpConnectOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one connection to the sidecar, from the broker's start on and while nothing is read, and
 * knows by that whether the sidecar is away, and whether it reads the plugin's bucket. Any thread
 * may call.
 */
public final class SidecarClient implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SidecarClient.class);

  /** Room for the largest range, so that a response never waits for a window update. */
  private static final int STREAM_WINDOW_BYTES = 16 << 20;

  private static final int FRAME_BYTES = 256 << 10;
  private static final int MAX_HEADER_BYTES = 8 << 10;

  /** How often a sidecar that reads another bucket is asked whether it still does. */
  private static final Duration AGREEMENT_INTERVAL = Duration.ofSeconds(1);

  /** With the next, a frozen sidecar is given up after a second and a half. */
  private static final Duration TICK = Duration.ofMillis(250);

  private static final int MAX_SILENT_TICKS = 6;

  /** No read waits for a sidecar that is away, so a new connection to it may take longer. */
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration RECONNECT_PAUSE = Duration.ofSeconds(1);

  /**
   * A request that nobody waits for any more is left to finish, because too many resets would close
   * the connection. This is longer than a sidecar that ignores the deadline takes by default.
   */
  private static final Duration ABANDON_MARGIN = Duration.ofMinutes(1);

  private final VertxLoop loop = VertxLoop.daemon();
  private final SidecarAddress address;
  private final Agreement agreement;
  private final Duration tick;
  private Runnable onChange = () -> {};
  private @Nullable HttpClientAgent client;
  private @Nullable SidecarConnection connection;
  private boolean clientHasOldTls;

  /** Whether this connection's sidecar has told that it agrees. */
  private boolean agreed;

  private boolean asking;
  private @Nullable String distrust;
  private volatile boolean away;
  private volatile boolean closed;

  public SidecarClient(PluginSettings settings, String bucket, String prefix) {
    agreement = new Agreement(bucket, prefix);
    try {
      address = new SidecarAddress(settings, loop.vertx());
    } catch (RuntimeException e) {
      loop.close();
      throw e;
    }
    // A frozen sidecar must be found out before a request to it counts as merely late.
    Duration share = address.timeout.dividedBy(MAX_SILENT_TICKS + 2);
    tick = Duration.ofMillis(Math.max(1, Math.min(TICK.toMillis(), share.toMillis())));
  }

  /**
   * Connects, and runs {@code onChange} whenever the sidecar has gone or come back, or {@link
   * #isUsable} has changed.
   */
  void start(Runnable onChange) {
    this.onChange = onChange;
    loop.execute(this::connect);
    loop.every(tick, this::tick);
    loop.every(AGREEMENT_INTERVAL, this::askAgreement);
    address.follow(loop, () -> clientHasOldTls = true);
  }

  private void askAgreement() {
    if (!agreed && !asking && !away) {
      asking = true;
      Futures.then(
          send(HttpMethod.GET, Agreement.ROUTE, Map.of(), SidecarConnection.MAX_TEXT_BYTES),
          response -> {
            asking = false;
            heard(response);
          },
          failure -> asking = false);
    }
  }

  private void heard(Response response) {
    boolean wasBroken = agreement.isBroken();
    agreement.heard(response);
    // A sidecar that does not take the token has compared nothing.
    agreed = !agreement.isBroken() && response.status() != 401;
    if (agreement.isBroken() != wasBroken) {
      onChange.run();
    }
  }

  public boolean isAway() {
    return away;
  }

  /** Returns whether the sidecar is there, and has not refused the plugin's bucket and prefix. */
  public boolean isUsable() {
    return !away && !agreement.isBroken();
  }

  /** Returns how long a read waits for its answer. */
  Duration timeout() {
    return address.timeout;
  }

  /**
   * Sends a request. The future has the whole response, or fails once the sidecar is away, or with
   * {@link SidecarConnection.TooLongException} if a success has more than {@code maxBodyBytes}.
   */
  CompletableFuture<Response> send(
      HttpMethod method, String path, Map<String, String> headers, int maxBodyBytes) {
    long deadlineMillis = Math.max(1, address.timeout.toMillis() * 4 / 5);
    RequestOptions request =
        new RequestOptions()
            .setMethod(method)
            .setURI(path)
            .setIdleTimeout(address.timeout.plus(ABANDON_MARGIN).toMillis())
            .putHeader("Outrider-Deadline-Ms", Long.toString(deadlineMillis));
    String token = address.token();
    if (token != null) {
      request.putHeader("Authorization", "Bearer " + token);
    }
    agreement.headers.forEach(request::putHeader);
    headers.forEach(request::putHeader);
    CompletableFuture<Response> answer = new CompletableFuture<>();
    // On the loop from the first step, so that no piece of a body can come before its handler.
    loop.execute(
        () -> {
          if (connection == null || away) {
            answer.completeExceptionally(new IOException("it is away"));
          } else {
            connection.send(request, maxBodyBytes, answer);
          }
        });
    return answer;
  }

  private void tick() {
    if (connection != null) {
      connection.tick(away ? (int) CONNECT_TIMEOUT.dividedBy(tick) : MAX_SILENT_TICKS);
    }
  }

  private void connect() {
    HttpClientOptions options =
        address.options().setProtocolVersion(HttpVersion.HTTP_2).setHttp2ClearTextUpgrade(false);
    options
        .getInitialSettings()
        .setInitialWindowSize(STREAM_WINDOW_BYTES)
        .setMaxFrameSize(FRAME_BYTES)
        .setMaxHeaderListSize(MAX_HEADER_BYTES)
        .setPushEnabled(false);
    if (client != null && clientHasOldTls) {
      client.close();
      client = null;
    }
    clientHasOldTls = false;
    if (client == null) {
      client = loop.vertx().createHttpClient(options);
    }
    HttpConnectOptions target =
        new HttpConnectOptions()
            .setServer(address.server)
            .setHost(options.getDefaultHost())
            .setPort(options.getDefaultPort());
    connection = new SidecarConnection(client, target, address, this);
    agreed = false;
    connection.watch();
    askAgreement();
  }

  /** Hears that the connection has answered a ping. */
  void ponged() {
    distrust = null;
    if (away) {
      away = false;
      onChange.run();
      LOG.info("The sidecar is back");
      askAgreement();
    }
  }

  /** Hears of each response, before the request's own future completes. */
  void answered(Response response) {
    if (Agreement.isRefusal(response)) {
      heard(response);
    }
  }

  void distrusted(String why) {
    if (!why.equals(distrust)) {
      distrust = why;
      LOG.warn("Not using the sidecar at {}: {}", address, why);
    }
  }

  /** Comes once from each connection, and last. */
  void lost(String why) {
    if (closed) {
      return;
    }
    if (!away) {
      away = true;
      onChange.run();
      LOG.warn("Reading inside the broker until the sidecar at {} is back: {}", address, why);
    }
    // Only the client can close a socket whose handshake has not ended.
    if (client != null && connection != null && !connection.wasRefused()) {
      client.close();
      client = null;
    }
    connection = null;
    loop.schedule(RECONNECT_PAUSE, this::connect);
  }

  @Override
  public void close() {
    closed = true;
    loop.close();
  }
}
