package dev.outrider.store.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.loop.Futures;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.proxy.ProxyHandler;
import io.netty.handler.proxy.Socks5ProxyHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.resolver.NoopAddressResolverGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One scheme, host and port: how to connect to it, and how to word a request for it. */
final class Origin {
  /** After this the next address is tried, well within a request's deadline. */
  private static final int CONNECT_TIMEOUT_MILLIS = 2000;

  /** Few, large reads. A plain connection gives its buffer back as soon as that is copied. */
  private static final int MAX_READ_BYTES = 256 << 10;

  /** A TLS connection keeps its buffer while a record is incomplete, and there can be hundreds. */
  private static final int MAX_TLS_READ_BYTES = 64 << 10;

  private static final int MAX_HEADER_BYTES = 32 << 10;

  private final String host;
  private final int port;
  private final @Nullable SslContext tls;
  private final @Nullable ProxyServer proxy;
  private final Renewed<List<InetAddress>> addresses;
  private final Bootstrap bootstrap;
  private final Routes routes = new Routes();

  /** {@code addresses} are the proxy's if there is one. */
  Origin(
      URI uri,
      @Nullable SslContext tls,
      @Nullable ProxyServer proxy,
      Renewed<List<InetAddress>> addresses,
      EventLoopGroup sockets) {
    this.host = hostOf(uri);
    this.port = Request.portOf(uri);
    this.tls = tls;
    this.proxy = proxy;
    this.addresses = addresses;
    int maxReadBytes = tls == null ? MAX_READ_BYTES : MAX_TLS_READ_BYTES;
    this.bootstrap =
        new Bootstrap()
            .group(sockets)
            .channel(NioSocketChannel.class)
            .resolver(NoopAddressResolverGroup.INSTANCE)
            // The default allocator often takes a new, zeroed buffer for a read of this size.
            .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
            .option(
                ChannelOption.RECVBUF_ALLOCATOR,
                new AdaptiveRecvByteBufAllocator(16 << 10, 64 << 10, maxReadBytes));
  }

  /** Returns the host without the brackets that an IPv6 address has in a URL. */
  static String hostOf(URI uri) {
    return requireNonNull(uri.getHost(), "no host").replaceAll("[\\[\\]]", "");
  }

  void send(Exchange exchange) {
    Futures.then(
        addresses.get(), found -> send(exchange, found, new HashSet<>(), null), exchange::fail);
  }

  private void send(
      Exchange exchange,
      List<InetAddress> found,
      Set<InetAddress> tried,
      @Nullable Throwable lastFailure) {
    Routes.Route route = exchange.reply.isDone() ? null : routes.take(exchange, found, tried);
    if (route == null) {
      exchange.fail(requireNonNullElse(lastFailure, new IOException("the host has no address")));
      return;
    }
    Futures.then(exchange.reply, reply -> {}, failure -> route.ended(exchange, true));
    HttpRequest message = message(exchange.request);
    Connection idle = route.takeIdle();
    if (idle != null) {
      idle.carry(
          exchange,
          message,
          () -> {
            route.ended(exchange, false);
            send(exchange);
          });
      return;
    }
    ChannelFuture connecting = connect(route);
    connecting.addListener(
        done -> {
          Connection opened = connecting.channel().pipeline().get(Connection.class);
          if (done.isSuccess() && opened != null) {
            opened.carry(exchange, message, () -> exchange.fail(closedAtOnce()));
          } else {
            route.couldNotConnect(exchange);
            tried.add(route.address);
            send(exchange, found, tried, requireNonNullElse(done.cause(), closedAtOnce()));
          }
        });
  }

  private static IOException closedAtOnce() {
    return new IOException("the endpoint closed the connection at once");
  }

  /** An HTTP proxy passes plain requests on by itself. All else needs a tunnel. */
  private boolean tunnels() {
    return proxy != null && (tls != null || proxy.type() == Proxy.Type.SOCKS);
  }

  private ChannelFuture connect(Routes.Route route) {
    InetSocketAddress next =
        new InetSocketAddress(route.address, proxy == null ? port : proxy.port());
    ChannelInitializer<Channel> pipeline =
        new ChannelInitializer<>() {
          @Override
          protected void initChannel(Channel channel) {
            if (tunnels()) {
              channel.pipeline().addLast(tunnel(requireNonNull(proxy), next));
            }
            if (tls != null) {
              channel.pipeline().addLast(tls.newHandler(channel.alloc(), host, port));
            }
            HttpDecoderConfig limits =
                new HttpDecoderConfig()
                    .setMaxHeaderSize(MAX_HEADER_BYTES)
                    .setMaxChunkSize(MAX_READ_BYTES);
            channel
                .pipeline()
                .addLast(new HttpClientCodec(limits, false, false), new Connection(channel, route));
          }
        };
    return bootstrap
        .clone()
        .handler(pipeline)
        .connect(tunnels() ? InetSocketAddress.createUnresolved(host, port) : next);
  }

  private static ProxyHandler tunnel(ProxyServer proxy, InetSocketAddress address) {
    if (proxy.type() == Proxy.Type.SOCKS) {
      return new Socks5ProxyHandler(address, proxy.user(), proxy.password());
    }
    return proxy.user() == null
        ? new HttpProxyHandler(address)
        : new HttpProxyHandler(address, proxy.user(), requireNonNullElse(proxy.password(), ""));
  }

  private HttpRequest message(Request request) {
    URI uri = request.uri();
    boolean relayed = proxy != null && !tunnels();
    String target =
        (relayed ? "http://" + uri.getRawAuthority() : "")
            + (uri.getRawPath().isEmpty() ? "/" : uri.getRawPath())
            + (uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery());
    HttpMethod method = HttpMethod.valueOf(request.method());
    HttpRequest message = new DefaultHttpRequest(HttpVersion.HTTP_1_1, method, target);
    HttpHeaders headers = message.headers();
    headers.set(HttpHeaderNames.HOST, uri.getRawAuthority());
    request.headers().forEach(headers::set);
    long length = request.body().stream().mapToLong(ByteBuffer::remaining).sum();
    if (length > 0 || method.equals(HttpMethod.PUT) || method.equals(HttpMethod.POST)) {
      headers.set(HttpHeaderNames.CONTENT_LENGTH, length);
    }
    if (relayed && proxy != null && proxy.user() != null) {
      String login = proxy.user() + ":" + requireNonNullElse(proxy.password(), "");
      headers.set(
          HttpHeaderNames.PROXY_AUTHORIZATION,
          "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    }
    return message;
  }
}
