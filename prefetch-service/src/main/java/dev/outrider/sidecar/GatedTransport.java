package dev.outrider.sidecar;

import static java.util.Objects.requireNonNull;

import dev.outrider.loop.vertx.VertxLoop;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.vertx.core.impl.transports.NioTransport;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.net.TcpConfig;
import io.vertx.core.transport.Transport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Vert.x's usual sockets, with each shown to its port's gate when it is accepted. Vert.x itself
 * tells of a connection only after the TLS handshake and the first request, which a client need
 * never finish.
 */
final class GatedTransport extends NioTransport implements Transport {
  private volatile @Nullable Predicate<Channel> next;

  /**
   * Gives the next server that listens on this loop its gate, which takes a socket or closes it.
   */
  static void gateNextServer(VertxLoop loop, Predicate<Channel> gate) {
    ((GatedTransport) ((VertxInternal) loop.vertx()).transport()).next = gate;
  }

  @Override
  public void configure(TcpConfig config, boolean domainSocket, ServerBootstrap server) {
    super.configure(config, domainSocket, server);
    Predicate<Channel> gate = requireNonNull(next, "a server without limits");
    next = null;
    ChannelHandler vertx = server.config().childHandler();
    server.childHandler(
        new ChannelInitializer<>() {
          @Override
          protected void initChannel(Channel channel) {
            if (gate.test(channel)) {
              channel.pipeline().addLast(vertx);
            }
          }
        });
  }

  @Override
  public String name() {
    return Transport.NIO.name();
  }

  @Override
  public boolean available() {
    return true;
  }

  @Override
  public @Nullable Throwable unavailabilityCause() {
    return null;
  }

  @Override
  public NioTransport implementation() {
    return this;
  }
}
