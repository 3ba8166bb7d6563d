package dev.outrider.sidecar;

import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.http.AdminRoutes;
import dev.outrider.http.AdminTurns;
import dev.outrider.http.Connections;
import dev.outrider.loop.vertx.VertxLoop;
import io.vertx.core.http.HttpServer;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;

/** The admin port. Anyone may reach it, so its limits are low. */
final class AdminPort {
  /** Past this the oldest is closed, so that idle ones cannot keep a liveness probe out. */
  private static final int MAX_CONNECTIONS = 256;

  /** Room for {@code /streams} with ten times the default number of streams. */
  private static final long ALLOWANCE_BYTES = 16 << 20;

  /** Longer than any usual interval between scrapes. */
  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(5);

  private AdminPort() {}

  static URI listen(Settings settings, VertxLoop loop, AdminRoutes routes) {
    HttpServer server =
        loop.vertx()
            .createHttpServer(Ports.options(IDLE_TIMEOUT))
            .requestHandler(new AdminTurns(loop, routes)::handle);
    Connections.Limits limits =
        new Connections.Limits(
            "admin",
            MAX_CONNECTIONS,
            ALLOWANCE_BYTES,
            settings.get(SidecarSettings.HTTP_WRITE_TIMEOUT));
    return Ports.listen(
        loop,
        server,
        new Connections(loop, limits, () -> false),
        "http",
        new InetSocketAddress(
            settings.get(SidecarSettings.ADMIN_HOST), settings.get(SidecarSettings.ADMIN_PORT)),
        SidecarSettings.ADMIN_HOST,
        SidecarSettings.ADMIN_PORT);
  }
}
