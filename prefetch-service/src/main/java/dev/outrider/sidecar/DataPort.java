package dev.outrider.sidecar;

import dev.outrider.config.Access;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.http.Connections;
import dev.outrider.http.DataRoutes;
import dev.outrider.http.FailingReads;
import dev.outrider.http.RequestMeters;
import dev.outrider.http.ServedBucket;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.settings.EngineSettings;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data port: who may reach it, and how much they may ask at once. */
final class DataPort {
  private static final Logger LOG = LoggerFactory.getLogger(DataPort.class);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(10);

  /** A connection is closed after this much more silence than a read can take. */
  private static final Duration IDLE_MARGIN = Duration.ofMinutes(5);

  /**
   * So that a client with a connection per request is told "overloaded" before it is turned away.
   */
  private static final int SPARE_CONNECTIONS = 1024;

  /**
   * What the connections may hold outside the budget: this much for each of {@code
   * http.requests.max}, and no less than at its default. A request with usual headers takes half.
   */
  private static final long ALLOWANCE_BYTES_PER_REQUEST = 16 << 10;

  private static final long MIN_ALLOWANCE_BYTES = 64 << 20;

  private final VertxLoop loop;
  private final HttpServer server;
  private final @Nullable Path socket;
  final URI url;

  DataPort(
      Settings settings,
      Access access,
      ServedBucket bucket,
      FailingReads failing,
      ReadPath path,
      MeterRegistry registry) {
    loop = path.loop;
    int maxRequests = settings.get(SidecarSettings.HTTP_REQUESTS_MAX);
    Secrets secrets = new Secrets(settings, access, loop);
    DataRoutes routes =
        new DataRoutes(
            path.engine,
            loop,
            new RequestMeters(registry),
            secrets.token,
            bucket,
            failing,
            maxRequests);
    socket = access.socket();
    HttpServerOptions options =
        Ports.options(settings.get(EngineSettings.READ_TIMEOUT).plus(IDLE_MARGIN));
    if (socket == null) {
      secrets.secure(options);
    }
    options.getInitialSettings().setMaxConcurrentStreams(2L * maxRequests);
    server =
        loop.vertx()
            .createHttpServer(options)
            .invalidRequestHandler(routes::handleInvalid)
            .requestHandler(routes::handle);
    Connections connections =
        new Connections(
            loop,
            new Connections.Limits(
                "data",
                maxRequests + SPARE_CONNECTIONS,
                Math.max(MIN_ALLOWANCE_BYTES, maxRequests * ALLOWANCE_BYTES_PER_REQUEST),
                settings.get(SidecarSettings.HTTP_WRITE_TIMEOUT)),
            () -> path.engine.stats().memory().waiters() > 0);
    url =
        socket != null
            ? Ports.listen(loop, server, connections, socket)
            : Ports.listen(
                loop,
                server,
                connections,
                options.isSsl() ? "https" : "http",
                access.address(),
                SidecarSettings.HTTP_HOST,
                SidecarSettings.HTTP_PORT);
    secrets.follow(
        tls -> options.isSsl() ? server.updateSSLOptions(tls) : Future.succeededFuture());
  }

  /** Stops accepting, and lets the requests in flight finish. */
  void drain() {
    loop.call(() -> server.shutdown(DRAIN_TIMEOUT).toCompletionStage().toCompletableFuture());
    try {
      if (socket != null) {
        Ports.removeIfAbandoned(socket);
      }
    } catch (IOException e) {
      LOG.warn("Could not remove {}: {}", socket, e.getMessage());
    }
  }
}
