package dev.outrider.sidecar;

import dev.outrider.http.Connections;
import dev.outrider.http.DataRoutes;
import dev.outrider.loop.Futures;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.setup.PrivateSockets;
import dev.outrider.setup.Setting;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletionException;

/** Opens the sidecar's ports, or says in one line why it cannot. */
final class Ports {
  private Ports() {}

  /** Returns the limits on one request, which are the same on every port. */
  static HttpServerOptions options(Duration idleTimeout) {
    HttpServerOptions options =
        new HttpServerOptions()
            .setMaxInitialLineLength(DataRoutes.MAX_REQUEST_BYTES)
            .setMaxHeaderSize(DataRoutes.MAX_REQUEST_BYTES)
            .setIdleTimeout((int) idleTimeout.toSeconds());
    options.getInitialSettings().setMaxHeaderListSize(DataRoutes.MAX_REQUEST_BYTES);
    return options;
  }

  static URI listen(
      VertxLoop loop,
      HttpServer server,
      Connections connections,
      String scheme,
      InetSocketAddress at,
      Setting<InetAddress> host,
      Setting<Integer> port) {
    String address = at.getAddress().getHostAddress();
    try {
      listen(loop, server, connections, SocketAddress.inetSocketAddress(at.getPort(), address));
      return new URI(scheme, null, address, server.actualPort(), null, null, null);
    } catch (CompletionException | URISyntaxException e) {
      throw new StartException(
          "cannot listen on %s:%d (%s); stop what uses it, or change %s or %s"
              .formatted(
                  address, at.getPort(), Futures.cause(e).getMessage(), port.name(), host.name()),
          e);
    }
  }

  /** Listens on a Unix socket that no stranger can reach. */
  static URI listen(VertxLoop loop, HttpServer server, Connections connections, Path socket) {
    try {
      PrivateSockets.prepare(socket);
      removeIfAbandoned(socket);
      listen(loop, server, connections, SocketAddress.domainSocketAddress(socket.toString()));
      PrivateSockets.restrict(socket);
      return new URI("unix", "", socket.toString(), null, null);
    } catch (CompletionException | IOException | URISyntaxException e) {
      throw new StartException(
          "cannot listen on %s (%s); stop what uses it, or name a socket in a folder of this user's own, in http.socket or the broker's sidecar.url"
              .formatted(
                  socket,
                  e instanceof FileSystemException ? e.toString() : Futures.cause(e).getMessage()),
          e);
    }
  }

  /** A sidecar that was killed leaves its socket's file behind. Nothing else is ever removed. */
  static void removeIfAbandoned(Path socket) throws IOException {
    int socketType = 0xC000;
    int typeMask = 0xF000;
    if (Files.exists(socket)
        && ((Integer) Files.getAttribute(socket, "unix:mode") & typeMask) == socketType) {
      try {
        SocketChannel.open(UnixDomainSocketAddress.of(socket)).close();
      } catch (ConnectException nobodyListens) {
        Files.delete(socket);
      }
    }
  }

  private static void listen(
      VertxLoop loop, HttpServer server, Connections connections, SocketAddress address) {
    GatedTransport.gateNextServer(loop, connections::accept);
    loop.call(() -> server.listen(address).toCompletionStage().toCompletableFuture());
  }
}
