package dev.outrider.store.http;

import dev.outrider.store.StoreException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Carries a back end's requests. It opens as many connections as there are requests at once. */
public final class HttpTransport implements AutoCloseable {
  /** Finds a host's addresses, and may block. */
  interface Resolver {
    InetAddress[] resolve(String host) throws UnknownHostException;
  }

  private final Function<URI, @Nullable ProxyServer> proxies;
  private final Resolver resolver;
  private final SslContextBuilder trust;
  private final Map<String, Origin> origins = new ConcurrentHashMap<>();
  private final ExecutorService blocking = Executors.newCachedThreadPool(threads("lookup"));
  private final ExecutorService preparing = Executors.newSingleThreadExecutor(threads("requests"));
  private final EventLoopGroup sockets =
      new MultiThreadIoEventLoopGroup(
          Math.max(1, Math.min(4, Runtime.getRuntime().availableProcessors() / 2)),
          threads("sockets"),
          NioIoHandler.newFactory());

  /** Trusts what the JVM trusts. {@code proxies} is asked once for each host. */
  public HttpTransport(Function<URI, @Nullable ProxyServer> proxies) {
    this(proxies, InetAddress::getAllByName, SslContextBuilder.forClient());
  }

  HttpTransport(
      Function<URI, @Nullable ProxyServer> proxies, Resolver resolver, SslContextBuilder trust) {
    this.proxies = proxies;
    this.resolver = resolver;
    this.trust = trust.endpointIdentificationAlgorithm("HTTPS");
  }

  /**
   * Makes daemon threads. In a broker, libraries look for their parts in the thread's class loader.
   */
  public static ThreadFactory threads(String job) {
    return task -> {
      Thread thread = new FastThreadLocalThread(task, "outrider-store-" + job);
      thread.setContextClassLoader(HttpTransport.class.getClassLoader());
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Makes one attempt, with no deadline; cancel it to close its connection. An answer of any status
   * is a reply. It fails with {@link StoreException} if there is none, or if a successful one is
   * not as expected. That message does not say what the request was for.
   */
  public CompletableFuture<Reply> send(Request request, Expected expected) {
    Exchange exchange = new Exchange(request, expected);
    try {
      URI uri = request.uri();
      origins
          .computeIfAbsent(uri.getScheme() + "://" + uri.getRawAuthority(), key -> origin(uri))
          .send(exchange);
    } catch (RuntimeException e) {
      exchange.fail(e);
    }
    return exchange.reply;
  }

  private Origin origin(URI uri) {
    ProxyServer proxy = proxies.apply(uri);
    String next = proxy == null ? Origin.hostOf(uri) : proxy.host();
    return new Origin(
        uri,
        "https".equalsIgnoreCase(uri.getScheme()) ? tls() : null,
        proxy,
        renewed(() -> List.of(resolver.resolve(next)), addresses -> true),
        sockets);
  }

  private synchronized SslContext tls() {
    try {
      return trust.build();
    } catch (SSLException e) {
      throw new StoreException(StoreException.Kind.REFUSED, "cannot load the JVM's trust store", e);
    }
  }

  /** Returns a value that is renewed on this transport's threads. */
  public <T> Renewed<T> renewed(Callable<T> source, Predicate<T> valid) {
    return new Renewed<>(source, valid, blocking);
  }

  /**
   * Returns the one thread on which to build and sign reads, which would otherwise hold up the
   * engine's loop. Nothing may wait on it.
   */
  public Executor preparing() {
    return preparing;
  }

  @Override
  public void close() {
    // Requests that are still in line then fail, rather than wait for their deadlines.
    preparing.shutdown();
    blocking.shutdownNow();
    sockets.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
