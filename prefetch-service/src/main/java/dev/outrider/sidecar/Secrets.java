package dev.outrider.sidecar;

import static java.util.Objects.requireNonNull;

import dev.outrider.config.Access;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.http.BearerToken;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.setup.FileWatch;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.TlsIdentity;
import io.vertx.core.Future;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A port's token and TLS files, which are read again when they change. */
final class Secrets {
  private final Settings settings;
  private final Access access;
  private final VertxLoop loop;
  private final FileWatch tokenFile;
  private final FileWatch tlsFiles;
  final @Nullable BearerToken token;

  Secrets(Settings settings, Access access, VertxLoop loop) {
    this.access = access;
    this.settings = settings;
    this.loop = loop;
    tokenFile = new FileWatch(Stream.ofNullable(access.<Path>token(file -> file)).toList());
    tlsFiles =
        FileWatch.of(
            settings,
            List.of(
                SidecarSettings.TLS_CERTIFICATE_FILE,
                SidecarSettings.TLS_KEY_FILE,
                SidecarSettings.TLS_CLIENT_CA_FILE));
    String first = access.token(SmallFiles::token);
    token = first == null ? null : new BearerToken(first);
  }

  /** Turns on TLS as the files now have it, if there is a certificate. */
  HttpServerOptions secure(HttpServerOptions options) {
    PemKeyCertOptions identity =
        TlsIdentity.of(
            settings,
            SidecarSettings.TLS_CERTIFICATE_FILE,
            SidecarSettings.TLS_KEY_FILE,
            loop.vertx());
    PemTrustOptions clients = TlsIdentity.trust(settings, SidecarSettings.TLS_CLIENT_CA_FILE);
    return identity == null
        ? options
        : options
            .setSsl(true)
            .setUseAlpn(true)
            .setKeyCertOptions(identity)
            .setTrustOptions(clients)
            .setClientAuth(clients == null ? ClientAuth.NONE : ClientAuth.REQUIRED);
  }

  /** Follows the files until the loop closes. The server must be listening. */
  void follow(Function<ServerSSLOptions, Future<?>> useTls) {
    tokenFile.follow(
        loop,
        "token",
        () ->
            loop.offload(() -> requireNonNull(access.token(SmallFiles::token)))
                .thenAccept(requireNonNull(token)::replace));
    tlsFiles.follow(
        loop,
        "TLS files",
        () ->
            loop.offload(() -> secure(new HttpServerOptions()).getSslOptions())
                .thenCompose(tls -> useTls.apply(tls).toCompletionStage()));
  }
}
