package dev.outrider.sidecar;

import static java.util.Objects.requireNonNull;

import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.http.BearerToken;
import dev.outrider.http.DataRoutes;
import dev.outrider.http.RequestMeters;
import dev.outrider.loop.Futures;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.PemFiles;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.TlsIdentity;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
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
  private static final Duration TOKEN_INTERVAL = Duration.ofSeconds(5);

  /** A connection is closed after this much more silence than a read can take. */
  private static final Duration IDLE_MARGIN = Duration.ofMinutes(5);

  /**
   * So that a client with a connection per request is told "overloaded" before it is turned away.
   */
  private static final int SPARE_CONNECTIONS = 1024;

  private final VertxLoop loop;
  private final HttpServer server;
  private final int maxConnections;
  private final @Nullable Path socket;
  final URI url;
  private int connections;

  DataPort(Settings settings, ReadPath path, MeterRegistry registry) {
    loop = path.loop;
    int maxRequests = settings.get(SidecarSettings.HTTP_REQUESTS_MAX);
    maxConnections = maxRequests + SPARE_CONNECTIONS;
    DataRoutes routes =
        new DataRoutes(
            path.engine,
            loop,
            new RequestMeters(registry),
            token(settings),
            maxRequests,
            settings.get(SidecarSettings.HTTP_WRITE_TIMEOUT));
    HttpServerOptions options =
        new HttpServerOptions()
            .setMaxInitialLineLength(DataRoutes.MAX_REQUEST_BYTES)
            .setMaxHeaderSize(DataRoutes.MAX_REQUEST_BYTES)
            .setIdleTimeout(
                (int) settings.get(EngineSettings.READ_TIMEOUT).plus(IDLE_MARGIN).toSeconds());
    options
        .getInitialSettings()
        .setMaxConcurrentStreams(2L * maxRequests)
        .setMaxHeaderListSize(DataRoutes.MAX_REQUEST_BYTES);
    secure(options, settings);
    server =
        loop.vertx()
            .createHttpServer(options)
            .connectionHandler(this::connected)
            .invalidRequestHandler(routes::handleInvalid)
            .requestHandler(routes::handle);
    socket = settings.find(SidecarSettings.HTTP_SOCKET);
    url =
        socket != null
            ? Ports.listen(loop, server, socket)
            : Ports.listen(
                loop,
                server,
                options.isSsl() ? "https" : "http",
                settings,
                SidecarSettings.HTTP_HOST,
                SidecarSettings.HTTP_PORT);
  }

  private @Nullable BearerToken token(Settings settings) {
    String first = settings.read(SidecarSettings.HTTP_TOKEN_FILE, SmallFiles::token);
    if (first == null) {
      return null;
    }
    BearerToken token = new BearerToken(first);
    loop.vertx()
        .setPeriodic(
            TOKEN_INTERVAL.toMillis(),
            timer ->
                Futures.then(
                    loop.offload(
                        () ->
                            requireNonNull(
                                settings.read(SidecarSettings.HTTP_TOKEN_FILE, SmallFiles::token))),
                    token::replace,
                    failure -> LOG.warn("Keeping the old token: {}", failure.getMessage())));
    return token;
  }

  private void secure(HttpServerOptions options, Settings settings) {
    String certificates =
        settings.read(SidecarSettings.TLS_CERTIFICATE_FILE, PemFiles::certificates);
    if (certificates == null) {
      return;
    }
    PemKeyCertOptions identity = new PemKeyCertOptions().setCertValue(Buffer.buffer(certificates));
    options
        .setSsl(true)
        .setUseAlpn(true)
        .setKeyCertOptions(
            settings.read(
                SidecarSettings.TLS_KEY_FILE,
                file -> {
                  identity.setKeyValue(Buffer.buffer(SmallFiles.text(file)));
                  TlsIdentity.check(() -> identity.getKeyManagerFactory(loop.vertx()));
                  return identity;
                }));
    String authorities = settings.read(SidecarSettings.TLS_CLIENT_CA_FILE, PemFiles::certificates);
    if (authorities != null) {
      options
          .setClientAuth(ClientAuth.REQUIRED)
          .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authorities)));
    }
  }

  private void connected(HttpConnection connection) {
    if (connections >= maxConnections) {
      LOG.warn("Closed a new connection, because {} are open (http.requests.max)", connections);
      connection.close();
      return;
    }
    connections++;
    DataRoutes.tune(connection, () -> connections--);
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
