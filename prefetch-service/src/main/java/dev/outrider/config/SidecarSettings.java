package dev.outrider.config;

import dev.outrider.settings.BrokerSettings;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The settings that the sidecar has beside the {@link EngineSettings}. */
public final class SidecarSettings {
  private static final Map<String, Setting<?>> BY_NAME =
      new LinkedHashMap<>(EngineSettings.byName());

  static final List<Backend> BACKENDS = Backend.all();

  static final Setting<String> STORE_TYPE =
      define(
          "store.type",
          BrokerSettings.DEFAULT_STORE,
          Values.oneOf(BACKENDS.stream().map(Backend::type).toArray(String[]::new)),
          "The kind of store: s3, gcs, azure or filesystem.");
  static final Setting<String> STORE_PREFIX =
      define(
          "store.prefix",
          "",
          text -> text,
          "What every object's key begins with: the plugin's key.prefix. No slash is added.");
  public static final Setting<Duration> REQUEST_TIMEOUT =
      define(
          "store.request.timeout",
          "10s",
          Values::duration,
          "How long one attempt at a request to the store may take. A ranged GET that is tried"
              + " again resumes where it stopped.");
  public static final Setting<Duration> RETRY_TIMEOUT =
      define(
          "store.retry.timeout",
          "3m",
          Values::duration,
          "How long a command tries a request again while the store throttles it or fails. For"
              + " the commands, it takes the place of prefetch.read.timeout.");
  public static final Setting<InetAddress> HTTP_HOST =
      define(
          "http.host",
          "127.0.0.1",
          SidecarValues::host,
          "The data port's address on TCP, which needs a token or mutual TLS, on loopback too.");
  public static final Setting<Integer> HTTP_PORT =
      define(
          "http.port",
          "9480",
          Values.whole(0, 65535),
          "The data port's number. With 0, a free one is chosen and printed.");
  public static final Setting<Path> HTTP_SOCKET =
      define(
          "http.socket",
          null,
          Values::path,
          "Serve data on this Unix socket instead of http.host and http.port. Its folder is made if need be.");
  public static final Setting<Path> HTTP_TOKEN_FILE =
      define(
          "http.token.file",
          null,
          Values::path,
          "A file with the bearer token that every data request must present.");
  public static final Setting<Path> TLS_CERTIFICATE_FILE =
      define(
          "http.tls.certificate.file",
          null,
          Values::path,
          "A PEM certificate chain. It turns on TLS for the data port.");
  public static final Setting<Path> TLS_KEY_FILE =
      define(
          "http.tls.key.file",
          null,
          Values::path,
          "That certificate's RSA or EC key, as PEM without a password.");
  public static final Setting<Path> TLS_CLIENT_CA_FILE =
      define(
          "http.tls.client.ca.file",
          null,
          Values::path,
          "A PEM file of certificate authorities. Clients must present a certificate that"
              + " one of them signed.");
  public static final Setting<Integer> HTTP_REQUESTS_MAX =
      define(
          "http.requests.max",
          "4096",
          Values.whole(1, 1_000_000),
          "The most reads that may be under way at once. A further read gets 503"
              + " overloaded. The data port's limit on open connections is this number plus 1,024.");
  public static final Setting<Duration> HTTP_WRITE_TIMEOUT =
      define(
          "http.write.timeout",
          "10s",
          Values::duration,
          "How long a client may take to receive an answer before its connection is closed.");
  public static final Setting<Integer> KAFKA_PORT =
      define(
          "kafka.port",
          null,
          Values.whole(0, 65535),
          "Serve Kafka's own protocol on this port, such as 9482. With 0, a free one is chosen and printed.");
  public static final Setting<InetAddress> KAFKA_HOST =
      define("kafka.host", "127.0.0.1", SidecarValues::host, "The Kafka port's address.");
  public static final Setting<List<InetSocketAddress>> KAFKA_NODES =
      define(
          "kafka.nodes",
          "",
          SidecarValues::addresses,
          "Where clients reach each process of one cluster, as HOST:PORT,HOST:PORT. Give all the same list. Without it, a client is sent to the address that it has used.");
  public static final Setting<Predicate<String>> KAFKA_TOPICS =
      define(
          "kafka.topics",
          "*",
          SidecarValues::topics,
          "The topics that the Kafka port shows, separated by commas. A * stands for any characters.");
  public static final Setting<Path> KAFKA_STATE_PATH =
      define(
          "kafka.state.path",
          null,
          Values::path,
          "The folder for committed offsets and for the clients' settings. By default it is outrider in the user's state folder.");
  public static final Setting<InetSocketAddress> KAFKA_BROKER =
      define(
          "kafka.broker",
          null,
          SidecarValues::address,
          "Relay this listener of a broker, as HOST:PORT, and answer its fetches of tiered offsets. The broker must advertise the Kafka port for it.");
  public static final Setting<String> KAFKA_LISTENER =
      define(
          "kafka.listener",
          null,
          text -> text.toUpperCase(Locale.ROOT),
          "With --broker-config, the name of the listener to relay. It stands for kafka.broker, kafka.host and kafka.port.");
  public static final Setting<InetAddress> ADMIN_HOST =
      define(
          "admin.host",
          "127.0.0.1",
          SidecarValues::host,
          "The admin port's address. That port shows topic names but no records, and has no"
              + " authentication.");
  public static final Setting<Integer> ADMIN_PORT =
      define("admin.port", "9481", Values.whole(0, 65535), "The admin port's number.");
  static final Setting<Map<String, PrivateKey>> ENCRYPTION_KEYS =
      add(
          Setting.of(
                  "encryption.private.keys",
                  "",
                  SidecarValues::privateKeys,
                  "The private key of each of the plugin's encryption.key.pairs, as ID=FILE,ID=FILE.")
              // A key may have been pasted in place of its path.
              .asSecret());
  public static final Setting<String> LOG_FORMAT =
      define(
          "log.format",
          "text",
          Values.oneOf("text", "json"),
          "text, or json for one object per line. The log goes to standard error.");
  public static final Setting<String> LOG_LEVEL =
      define(
          "log.level",
          "info",
          Values.oneOf("error", "warn", "info", "debug"),
          "error, warn, info or debug. With debug, each eviction is logged, which can be many lines a second.");

  private SidecarSettings() {}

  private static <T> Setting<T> define(
      String name, @Nullable String defaultValue, Function<String, T> parser, String description) {
    return add(Setting.of(name, defaultValue, parser, description));
  }

  private static <T> Setting<T> add(Setting<T> setting) {
    BY_NAME.put(setting.name(), setting);
    return setting;
  }

  /** Returns these and the engine's. */
  static Map<String, Setting<?>> byName() {
    return Collections.unmodifiableMap(BY_NAME);
  }
}
