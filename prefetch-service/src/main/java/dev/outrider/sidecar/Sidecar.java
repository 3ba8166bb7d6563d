package dev.outrider.sidecar;

import dev.outrider.config.Setting;
import dev.outrider.config.Settings;
import dev.outrider.config.SettingsException;
import dev.outrider.download.Futures;
import dev.outrider.http.AdminRoutes;
import dev.outrider.http.DataRoutes;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running sidecar: the read path behind its data and admin ports. */
public final class Sidecar implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Sidecar.class);
  private static final Duration PROBE_INTERVAL = Duration.ofSeconds(2);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(10);

  private final ReadPath path;
  private final AdminRoutes admin;
  private final HttpServer dataServer;
  private final URI dataUrl;
  private final URI adminUrl;
  private @Nullable String lastProbeFailure;

  /**
   * Starts a sidecar, and returns once both ports listen.
   *
   * @throws SettingsException if the settings cannot work in this JVM
   * @throws StartException if a port cannot be opened
   */
  public static Sidecar start(Settings settings) {
    ReadPath path = new ReadPath(settings);
    try {
      Sidecar sidecar = new Sidecar(settings, path);
      path.loop.execute(sidecar::probe);
      return sidecar;
    } catch (RuntimeException e) {
      path.close();
      throw e;
    }
  }

  private Sidecar(Settings settings, ReadPath path) {
    this.path = path;
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    Meters.register(registry, path, settings.get(Setting.MEMORY_BUDGET));
    int maxRequests = settings.get(Setting.HTTP_REQUESTS_MAX);
    DataRoutes data =
        new DataRoutes(
            path.service,
            path.loop,
            registry,
            maxRequests,
            settings.get(Setting.HTTP_WRITE_TIMEOUT));
    HttpServerOptions options = new HttpServerOptions();
    options.getInitialSettings().setMaxConcurrentStreams(2L * maxRequests);
    dataServer =
        path.loop
            .vertx()
            .createHttpServer(options)
            .connectionHandler(DataRoutes::tune)
            .requestHandler(data::handle);
    dataUrl = listen(path.loop, dataServer, settings, Setting.HTTP_HOST, Setting.HTTP_PORT);
    admin = new AdminRoutes(path.service, registry);
    HttpServer adminServer = path.loop.vertx().createHttpServer().requestHandler(admin::handle);
    if (settings.get(Setting.ADMIN_PORT) == dataUrl.getPort()) {
      // Vert.x would not refuse this, but let the two servers take turns on the port.
      throw new SettingsException(
          "admin.port and http.port are both " + dataUrl.getPort() + "; give them different ports");
    }
    adminUrl = listen(path.loop, adminServer, settings, Setting.ADMIN_HOST, Setting.ADMIN_PORT);
  }

  private static URI listen(
      VertxLoop loop,
      HttpServer server,
      Settings settings,
      Setting<InetAddress> host,
      Setting<Integer> port) {
    String address = settings.get(host).getHostAddress();
    try {
      loop.call(
          () ->
              server.listen(settings.get(port), address).toCompletionStage().toCompletableFuture());
      return new URI("http", null, address, server.actualPort(), null, null, null);
    } catch (CompletionException | URISyntaxException e) {
      throw new StartException(
          "cannot listen on %s:%d (%s); stop what uses it, or change %s or %s"
              .formatted(
                  address,
                  settings.get(port),
                  Futures.cause(e).getMessage(),
                  port.name(),
                  host.name()),
          e);
    }
  }

  /** Lists the bucket until that works once, which shows that its settings and rights are sound. */
  private void probe() {
    Futures.then(
        // Past every key of the layout, so that the page is empty.
        path.store.list(path.layout.prefix(), path.layout.prefix() + "~", null),
        page -> admin.bucketAnswered(),
        failure -> {
          if (!Objects.equals(failure.getMessage(), lastProbeFailure)) {
            lastProbeFailure = failure.getMessage();
            LOG.warn(
                "Not ready; check the s3.* settings and AWS credentials: {}", lastProbeFailure);
          }
          path.loop.schedule(PROBE_INTERVAL, this::probe);
        });
  }

  public URI dataUrl() {
    return dataUrl;
  }

  public URI adminUrl() {
    return adminUrl;
  }

  /** Lets the requests in flight finish, and stops. */
  @Override
  public void close() {
    try (path) {
      path.loop.call(
          () -> {
            admin.stopping();
            return dataServer.shutdown(DRAIN_TIMEOUT).toCompletionStage().toCompletableFuture();
          });
    }
  }
}
