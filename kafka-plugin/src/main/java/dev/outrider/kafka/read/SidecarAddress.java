package dev.outrider.kafka.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.kafka.PluginSettings;
import dev.outrider.loop.EventLoop;
import dev.outrider.setup.FileWatch;
import dev.outrider.setup.PrivateSockets;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.TlsIdentity;
import dev.outrider.setup.TokenProof;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientConnection;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the sidecar is and how to be let in: the {@code sidecar.*} settings, checked. */
final class SidecarAddress {
  private static final List<Setting<Path>> TLS_FILES =
      List.of(PluginSettings.TLS_CA, PluginSettings.TLS_CERTIFICATE, PluginSettings.TLS_KEY);

  final SocketAddress server;
  final Duration timeout;
  private final String url;
  private final PluginSettings settings;
  private final Vertx vertx;
  private final HttpClientOptions plain = new HttpClientOptions();
  private final FileWatch tokenFile;
  private final FileWatch tlsFiles;
  private volatile HttpClientOptions options;
  private volatile @Nullable String token;

  SidecarAddress(PluginSettings settings, Vertx vertx) {
    this.settings = settings;
    this.vertx = vertx;
    url = settings.get(PluginSettings.SIDECAR_URL);
    timeout = settings.get(PluginSettings.SIDECAR_TIMEOUT);
    URI parsed = requireNonNull(settings.sidecarUrl());
    boolean tls = "https".equals(parsed.getScheme());
    if ("unix".equals(parsed.getScheme())) {
      server = SocketAddress.domainSocketAddress(parsed.getPath());
    } else {
      int port = parsed.getPort() >= 0 ? parsed.getPort() : tls ? 443 : 80;
      server = SocketAddress.inetSocketAddress(port, parsed.getHost());
      plain.setDefaultHost(parsed.getHost()).setDefaultPort(port);
    }
    tokenFile = FileWatch.of(settings, List.of(PluginSettings.TOKEN_FILE));
    tlsFiles = FileWatch.of(settings, TLS_FILES);
    token = settings.file(PluginSettings.TOKEN_FILE, SmallFiles::token);
    options = tls ? secure() : plain;
  }

  private HttpClientOptions secure() {
    return new HttpClientOptions(plain)
        .setSsl(true)
        .setUseAlpn(true)
        .setTrustOptions(TlsIdentity.trust(settings, PluginSettings.TLS_CA))
        .setKeyCertOptions(
            TlsIdentity.of(
                settings, PluginSettings.TLS_CERTIFICATE, PluginSettings.TLS_KEY, vertx));
  }

  /**
   * Succeeds if what has answered is the sidecar, and not a stranger who has taken its address. It
   * fails with {@link Distrusted} before anything has been said that a stranger must not hear.
   */
  Future<Void> vouchFor(HttpClientConnection connection) {
    if (server.isDomainSocket()) {
      return vertx
          .<Void>executeBlocking(
              () -> {
                PrivateSockets.check(Path.of(server.path()));
                return null;
              },
              false)
          .recover(
              failure ->
                  Future.failedFuture(
                      new Distrusted(
                          "anybody could be listening there, because " + failure.getMessage())));
    } else if (options.isSsl()) {
      return Future.succeededFuture();
    }
    TokenProof proof = new TokenProof(requireNonNull(token));
    String challenge = proof.challenge();
    return connection
        .request(
            new RequestOptions().setURI(TokenProof.ROUTE).putHeader(TokenProof.HEADER, challenge))
        .compose(request -> request.exceptionHandler(failure -> {}).send())
        .compose(
            response -> {
              response.exceptionHandler(failure -> {});
              return proof.accepts(challenge, response.getHeader(TokenProof.HEADER))
                  ? Future.succeededFuture()
                  : Future.failedFuture(
                      new Distrusted(
                          "what listens there does not have the token of sidecar.token.file, or is no sidecar of this version"));
            });
  }

  /** Says why what listens at the address is not used. */
  static final class Distrusted extends IOException {
    Distrusted(String why) {
      super(why);
    }
  }

  HttpClientOptions options() {
    return new HttpClientOptions(options);
  }

  @Nullable String token() {
    return token;
  }

  /** Reads the token and the TLS files again whenever they change, until the loop closes. */
  void follow(EventLoop loop, Runnable onNewTls) {
    tokenFile.follow(
        loop,
        "token for the sidecar",
        () ->
            loop.offload(
                () -> token = settings.requiredFile(PluginSettings.TOKEN_FILE, SmallFiles::token)));
    tlsFiles.follow(
        loop,
        "TLS files for the sidecar",
        () -> loop.offload(() -> options = secure()).thenRun(onNewTls));
  }

  @Override
  public String toString() {
    return url;
  }
}
