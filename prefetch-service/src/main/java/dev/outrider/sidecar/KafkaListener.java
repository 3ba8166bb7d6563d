package dev.outrider.sidecar;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.outrider.config.Access;
import dev.outrider.config.KafkaAddresses;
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
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetServerOptions;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.ServerSSLOptions;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The Kafka port on its socket, with its metrics and, without a broker, its password. */
public final class KafkaListener {
  private static final String TOKEN_FILE = "token";
  private static final int TOKEN_BYTES = 32;
  private static final int CONNECT_MILLIS = 10_000;

  final KafkaPort port;
  final @Nullable StateFolder state;
  private final VertxLoop loop;
  private final NetServer server;
  private final @Nullable ClientFiles clientFiles;
  private final KafkaAddresses addresses;
  private final String address;

  /** Returns where the port keeps its files. */
  public static Path statePath(Settings settings) {
    Path given = settings.find(SidecarSettings.KAFKA_STATE_PATH);
    if (given != null) {
      return given;
    }
    Path stateHome = Path.of(System.getenv().getOrDefault("XDG_STATE_HOME", ""));
    String home = requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home"));
    return stateHome.isAbsolute()
        ? stateHome.resolve("outrider")
        : Path.of(home, ".local", "state", "outrider");
  }

  /** {@code state} is null for a relay, which keeps none. */
  KafkaListener(
      Settings settings,
      Access access,
      KafkaAddresses addresses,
      @Nullable StateFolder state,
      ReadPath path,
      FailingReads failing,
      MeterRegistry registry) {
    this.state = state;
    this.addresses = addresses;
    loop = path.loop;
    List<InetSocketAddress> nodes = settings.get(SidecarSettings.KAFKA_NODES);
    Secrets secrets = new Secrets(settings, access, loop);
    long pageBytes = settings.engineOptions().budget().pageBytes();
    KafkaPort.Observer observer = observer(failing, registry);
    String password = state == null ? "" : passwordOf(settings, access, state);
    if (state == null) {
      port =
          KafkaPort.relay(
              path.engine,
              loop,
              pageBytes,
              connector(loop, requireNonNull(addresses.broker())),
              observer);
    } else {
      BearerToken token = requireNonNullElseGet(secrets.token, () -> new BearerToken(password));
      KafkaPort.Options options =
          new KafkaPort.Options(
              nodes,
              settings.get(SidecarSettings.KAFKA_TOPICS),
              token::is,
              pageBytes,
              settings.get(EngineSettings.REFRESH_INTERVAL));
      port = KafkaPort.overBucket(path.engine, loop, state, options, observer);
    }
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
    listen(addresses.own().getAddress().getHostAddress(), addresses.own().getPort());
    secrets.follow(tls -> server.updateSSLOptions(new ServerSSLOptions(tls).setUseAlpn(false)));

    address = KafkaAddresses.reachableAt(addresses.own().getAddress(), server.actualPort());
    String bootstrap =
        nodes.isEmpty()
            ? address
            : nodes.stream().map(KafkaAddresses::text).collect(Collectors.joining(","));
    clientFiles =
        state == null
            ? null
            : ClientFiles.write(
                state, bootstrap, password, settings.find(SidecarSettings.TLS_CERTIFICATE_FILE));
  }

  private static Supplier<CompletableFuture<NetSocket>> connector(
      VertxLoop loop, InetSocketAddress broker) {
    NetClient client =
        loop.vertx().createNetClient(new NetClientOptions().setConnectTimeout(CONNECT_MILLIS));
    return () ->
        client
            .connect(broker.getPort(), broker.getHostString())
            .toCompletionStage()
            .toCompletableFuture();
  }

  private static String passwordOf(Settings settings, Access access, StateFolder state) {
    String shared = access.token(SmallFiles::token);
    if (shared == null && settings.get(SidecarSettings.KAFKA_NODES).size() > 1) {
      throw settings.invalid(
          SidecarSettings.KAFKA_NODES,
          "names several nodes, which need the same password; set http.token.file");
    }
    return shared != null ? shared : ownToken(state);
  }

  /** It is made once, so that clients keep working after a restart. */
  private static String ownToken(StateFolder state) {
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
    Meter.MeterProvider<Counter> forwarded =
        Counter.builder("outrider.kafka.forwarded")
            .description(
                "Times that the Kafka port has left a partition's tiered offsets to the broker")
            .withRegistry(registry);
    KafkaPort.DOUBTS.forEach(doubt -> forwarded.withTag("reason", doubt));
    return new KafkaPort.Observer() {
      @Override
      public void forwarded(String doubt) {
        forwarded.withTag("reason", doubt).increment();
      }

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

  public KafkaAddresses addresses() {
    return addresses;
  }

  /** Returns null for a relay, whose clients log in as they do at the broker. */
  public @Nullable ClientFiles clientFiles() {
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
