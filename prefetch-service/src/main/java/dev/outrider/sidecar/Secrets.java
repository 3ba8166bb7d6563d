package dev.outrider.sidecar;

import static java.util.Objects.requireNonNull;

import dev.outrider.config.Access;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.http.BearerToken;
import dev.outrider.loop.Futures;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.setup.FileWatch;
import dev.outrider.setup.PemFiles;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.TlsIdentity;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A port's token and TLS files, which are read again when they change. */
final class Secrets {
  private static final Logger LOG = LoggerFactory.getLogger(Secrets.class);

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
        watch(
            settings,
            List.of(
                SidecarSettings.TLS_CERTIFICATE_FILE,
                SidecarSettings.TLS_KEY_FILE,
                SidecarSettings.TLS_CLIENT_CA_FILE));
    String first = access.token(SmallFiles::token);
    token = first == null ? null : new BearerToken(first);
  }

  private static FileWatch watch(Settings settings, List<Setting<Path>> files) {
    return new FileWatch(files.stream().map(settings::find).filter(Objects::nonNull).toList());
  }

  /** Turns on TLS as the files now have it, if there is a certificate. */
  HttpServerOptions secure(HttpServerOptions options) {
    String certificates =
        settings.file(SidecarSettings.TLS_CERTIFICATE_FILE, TlsIdentity::certificates);
    if (certificates == null) {
      return options;
    }
    PemKeyCertOptions identity = new PemKeyCertOptions().setCertValue(Buffer.buffer(certificates));
    options
        .setSsl(true)
        .setUseAlpn(true)
        .setKeyCertOptions(
            settings.file(
                SidecarSettings.TLS_KEY_FILE,
                file -> {
                  identity.setKeyValue(Buffer.buffer(PemFiles.text(file)));
                  TlsIdentity.check(() -> identity.getKeyManagerFactory(loop.vertx()));
                  return identity;
                }));
    String authorities =
        settings.file(SidecarSettings.TLS_CLIENT_CA_FILE, TlsIdentity::certificates);
    if (authorities != null) {
      options
          .setClientAuth(ClientAuth.REQUIRED)
          .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authorities)));
    }
    return options;
  }

  /** Follows the files until the loop closes. The server must be listening. */
  void follow(Function<ServerSSLOptions, Future<?>> useTls) {
    BearerToken current = token;
    if (current != null) {
      follow(
          tokenFile,
          "token",
          () ->
              loop.offload(() -> requireNonNull(access.token(SmallFiles::token)))
                  .thenAccept(current::replace));
    }
    if (settings.find(SidecarSettings.TLS_CERTIFICATE_FILE) != null) {
      follow(
          tlsFiles,
          "TLS files",
          () ->
              loop.offload(() -> secure(new HttpServerOptions()).getSslOptions())
                  .thenCompose(tls -> useTls.apply(tls).toCompletionStage()));
    }
  }

  /** The next look waits for this one, so that a disk that hangs takes one worker and no more. */
  private void follow(FileWatch files, String what, Supplier<CompletableFuture<?>> reload) {
    Runnable again = () -> follow(files, what, reload);
    loop.schedule(
        FileWatch.INTERVAL,
        () ->
            Futures.then(
                loop.offload(files::poll)
                    .thenCompose(
                        changed ->
                            changed
                                ? reload.get().thenRun(() -> LOG.info("Using the new " + what))
                                : CompletableFuture.completedFuture(null)),
                done -> again.run(),
                failure -> {
                  // The log limits repeats by format, so each kind of file has its own.
                  LOG.warn("Keeping the old " + what + ": {}", failure.getMessage());
                  again.run();
                }));
  }
}
