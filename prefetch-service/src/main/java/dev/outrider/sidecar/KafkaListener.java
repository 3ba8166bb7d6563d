package dev.outrider.sidecar;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.outrider.config.Access;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.format.PartitionId;
import dev.outrider.http.BearerToken;
import dev.outrider.http.FailingReads;
import dev.outrider.loop.Futures;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.port.KafkaPort;
import dev.outrider.port.StateFolder;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.SmallFiles;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetServerOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** The Kafka port on its socket, with its password, its metrics, and settings for its clients. */
public final class KafkaListener {
  private static final String TOKEN_FILE = "token";
  private static final int TOKEN_BYTES = 32;

  final KafkaPort port;
  final StateFolder state;
  private final VertxLoop loop;
  private final NetServer server;
  private final ClientFiles clientFiles;
  private final String address;

  /** Returns where the port keeps its files. */
  public static Path statePath(Settings settings) {
    Path given = settings.find(SidecarSettings.KAFKA_STATE_PATH);
    Path usual = Path.of(System.getenv().getOrDefault("XDG_STATE_HOME", ""));
    if (given == null && !usual.isAbsolute()) {
      usual =
          Path.of(
              requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")),
              ".local",
              "state");
    }
    return given != null ? given : usual.resolve("outrider");
  }

  KafkaListener(
      Settings settings,
      Access access,
      StateFolder state,
      ReadPath path,
      FailingReads failing,
      MeterRegistry registry) {
    this.state = state;
    loop = path.loop;
    List<InetSocketAddress> nodes = settings.get(SidecarSettings.KAFKA_NODES);
    Secrets secrets = new Secrets(settings, access, loop);
    String shared = access.token(SmallFiles::token);
    if (shared == null && nodes.size() > 1) {
      throw settings.invalid(
          SidecarSettings.KAFKA_NODES,
          "names several nodes, which need the same password; set http.token.file");
    }
    String password = shared != null ? shared : ownToken();
    BearerToken token = requireNonNullElseGet(secrets.token, () -> new BearerToken(password));
    port =
        new KafkaPort(
            path.engine,
            loop,
            state,
            new KafkaPort.Options(
                nodes,
                settings.get(SidecarSettings.KAFKA_TOPICS),
                token::is,
                settings.engineOptions().budget().pageBytes(),
                settings.get(EngineSettings.REFRESH_INTERVAL)),
            observer(failing, registry));
    Gauge.builder("outrider.kafka.connections", () -> port.clients().size())
        .description("Connections to the Kafka port that have logged in")
        .register(registry);

    HttpServerOptions secured = secrets.secure(new HttpServerOptions());
    NetServerOptions options =
        new NetServerOptions()
            .setSsl(secured.isSsl())
            .setKeyCertOptions(secured.getKeyCertOptions())
            .setTrustOptions(secured.getTrustOptions())
            .setClientAuth(secured.getClientAuth());
    server = loop.vertx().createNetServer(options).connectHandler(port::serve);
    InetAddress host = settings.get(SidecarSettings.KAFKA_HOST);
    listen(host.getHostAddress(), settings.get(SidecarSettings.KAFKA_PORT));
    secrets.follow(tls -> server.updateSSLOptions(new ServerSSLOptions(tls).setUseAlpn(false)));

    InetAddress reachable = host.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : host;
    address = Utils.formatAddress(reachable.getHostAddress(), server.actualPort());
    String bootstrap =
        nodes.isEmpty()
            ? address
            : nodes.stream()
                .map(node -> Utils.formatAddress(node.getHostString(), node.getPort()))
                .collect(Collectors.joining(","));
    clientFiles =
        ClientFiles.write(
            state, bootstrap, password, settings.find(SidecarSettings.TLS_CERTIFICATE_FILE));
  }

  /** It is made once, so that clients keep working after a restart. */
  private String ownToken() {
    Path file = state.pathOf(TOKEN_FILE);
    if (!Files.exists(file)) {
      byte[] random = new byte[TOKEN_BYTES];
      new SecureRandom().nextBytes(random);
      state.replace(TOKEN_FILE, HexFormat.of().formatHex(random) + "\n");
    }
    try {
      return SmallFiles.token(file);
    } catch (IllegalArgumentException e) {
      throw new SettingsException(
          file + " " + e.getMessage() + "; remove it to have a new token made");
    }
  }

  private void listen(String host, int number) {
    try {
      GatedTransport.gateNextServer(loop, port::admit);
      loop.call(() -> server.listen(number, host).toCompletionStage().toCompletableFuture());
    } catch (CompletionException e) {
      throw new StartException(
          "cannot listen on %s:%d (%s); stop what uses it, or change kafka.port or kafka.host"
              .formatted(host, number, Futures.cause(e).getMessage()),
          e);
    }
  }

  private static KafkaPort.Observer observer(FailingReads failing, MeterRegistry registry) {
    Meter.MeterProvider<Counter> answers =
        Counter.builder("outrider.kafka.requests")
            .description("Answers on the Kafka port")
            .withRegistry(registry);
    // These start at zero, because Prometheus sees no increase in a series' first sample.
    Stream.of("ok", "corrupt_message", "kafka_storage_error")
        .forEach(outcome -> answers.withTags("api", "fetch", "outcome", outcome));
    return new KafkaPort.Observer() {
      @Override
      public void answered(String api, String outcome) {
        answers.withTags("api", api, "outcome", outcome).increment();
      }

      @Override
      public void readFailed(PartitionId partition, String cause, String message) {
        failing.add(partition, cause, message);
      }
    };
  }

  /** Returns {@code HOST:PORT}, at which this machine reaches it. */
  public String address() {
    return address;
  }

  public ClientFiles clientFiles() {
    return clientFiles;
  }

  void stop() {
    loop.call(
        () -> {
          port.disconnectAll();
          return server.close().toCompletionStage().toCompletableFuture();
        });
  }
}
