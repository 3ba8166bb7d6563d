package dev.outrider.settings;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.format.KeyRing;
import dev.outrider.format.PieceIndex;
import dev.outrider.format.SegmentCipher;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.PemFiles;
import dev.outrider.setup.PrivateSockets;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Slips;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.StoreSetting;
import dev.outrider.store.StoreSettings;
import java.math.BigInteger;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.interfaces.RSAPrivateKey;
import java.security.interfaces.RSAPublicKey;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The plugin's settings in a broker, checked. The plugin gets them from Kafka and the sidecar from
 * the broker's file, and both read them here. {@code docs/configuration.md} explains them.
 */
public class BrokerSettings {
  /** What Kafka takes off each name, unless the broker's settings choose something else. */
  public static final String PREFIX = "rsm.config.";

  public static final String SIDECAR_URL = "sidecar.url";
  public static final String SIDECAR_TIMEOUT = "sidecar.timeout.ms";
  public static final String TOKEN_FILE = "sidecar.token.file";
  public static final String TLS_CA = "sidecar.tls.ca.file";
  public static final String TLS_CERTIFICATE = "sidecar.tls.certificate.file";
  public static final String TLS_KEY = "sidecar.tls.key.file";
  public static final String KEY_PREFIX = "key.prefix";
  public static final String CHUNK_SIZE = "chunk.size";
  public static final String COMPRESSION = "compression.enabled";
  public static final String HEURISTIC = "compression.heuristic.enabled";
  public static final String ENCRYPTION = "encryption.enabled";
  public static final String KEY_PAIR_ID = "encryption.key.pair.id";
  public static final String KEY_PAIRS = "encryption.key.pairs";
  public static final String UPLOAD_RATE = "upload.rate.limit.bytes.per.second";
  public static final String CUSTOM_FIELDS = "custom.metadata.fields.include";
  public static final String BACKEND = "storage.backend.class";
  public static final String CALL_TIMEOUT = "storage.s3.api.call.timeout";
  public static final String ATTEMPT_TIMEOUT = "storage.s3.api.call.attempt.timeout";

  public static final String SIZE_FIELD = "REMOTE_SIZE";
  public static final String PREFIX_FIELD = "OBJECT_PREFIX";
  public static final String KEY_FIELD = "OBJECT_KEY";

  /** The store of settings that choose none. */
  public static final String DEFAULT_STORE = "s3";

  /** How each setting is read, apart from the stores' and the engine's. */
  public static final Map<String, Setting<?>> DEFINITION =
      Stream.<Setting<?>>of(
              textual(SIDECAR_URL),
              define(SIDECAR_TIMEOUT, "5000", BrokerSettings::milliseconds),
              textual(TOKEN_FILE),
              textual(TLS_CA),
              textual(TLS_CERTIFICATE),
              textual(TLS_KEY),
              textual(KEY_PREFIX),
              define(CHUNK_SIZE, "4194304", Values.whole(1, Integer.MAX_VALUE)),
              define(COMPRESSION, "false", Values::bool),
              define(HEURISTIC, "false", Values::bool),
              define(ENCRYPTION, "false", Values::bool),
              textual(KEY_PAIR_ID),
              define(KEY_PAIRS, "", BrokerSettings::words),
              define(UPLOAD_RATE, null, Values.whole(1 << 20, Integer.MAX_VALUE)),
              define(CUSTOM_FIELDS, "", BrokerSettings::customFields),
              textual(BACKEND),
              define(CALL_TIMEOUT, null, BrokerSettings::milliseconds),
              define(ATTEMPT_TIMEOUT, null, BrokerSettings::milliseconds))
          .collect(Collectors.toUnmodifiableMap(Setting::name, setting -> setting));

  /** The engine's settings that apply in a broker. The others are for reads by offset. */
  static final List<String> PREFETCH =
      EngineSettings.byName().keySet().stream()
          .filter(name -> name.startsWith("prefetch."))
          .toList();

  static final List<Backend> BACKENDS = Backend.all();

  private final String prefix;
  private final Function<String, ? extends RuntimeException> refusal;
  private final Map<String, String> texts = new TreeMap<>();
  private final Map<String, Object> values = new HashMap<>();
  private final StoreSettings store;
  private final BrokerNames names;
  private final List<String> ignored;

  /**
   * Checks the names, and all values but the store's. It reads no file.
   *
   * @param written by name, without {@code prefix}
   * @param refusal makes what is thrown, here and later, from a line that names the setting and the
   *     fix
   */
  public BrokerSettings(
      Map<String, String> written,
      String prefix,
      String source,
      Function<String, ? extends RuntimeException> refusal) {
    this.prefix = prefix;
    this.refusal = refusal;
    written.forEach((name, text) -> texts.put(name, text.trim()));
    try {
      parse(written, source);
      Backend backend = backend();
      names = new BrokerNames(backend, texts);
      ignored = names.ignored();
      store = new StoreSettings(backend, setting -> prefix + setting.brokerName());
    } catch (SettingsException e) {
      throw refusal.apply(prefix + e.getMessage());
    }
    for (StoreSetting<?> setting : store.backend().settings()) {
      String text = written.get(setting.brokerName());
      if (text != null) {
        store.give(setting, prefix + setting.brokerName(), text, source);
      }
    }
    checkTransformations();
  }

  private void parse(Map<String, String> written, String source) {
    GivenSettings given = new GivenSettings(Set.of());
    written.forEach((name, text) -> given.give(name, text, source));
    for (Setting<?> setting : DEFINITION.values()) {
      Object value = given.find(setting);
      if (value != null) {
        values.put(setting.name(), value);
      }
    }
    GivenSettings engine = new GivenSettings(Set.of());
    prefetch().forEach((name, text) -> engine.give(name, text, source));
    EngineSettings.check(engine);
  }

  private Backend backend() {
    String named = text(BACKEND);
    return BACKENDS.stream()
        .filter(
            backend ->
                named == null
                    ? backend.type().equals(DEFAULT_STORE)
                    : backend.brokerClassName().equalsIgnoreCase(named))
        .findFirst()
        .orElseThrow(
            () ->
                new SettingsException(
                    BACKEND
                        + " must be one of "
                        + BACKENDS.stream().map(Backend::brokerClassName).toList()));
  }

  private void checkTransformations() {
    if (flag(HEURISTIC) && !flag(COMPRESSION)) {
      throw refuse(HEURISTIC, "needs " + prefix + COMPRESSION + "=true");
    }
    if ((flag(COMPRESSION) || flag(ENCRYPTION))
        && number(CHUNK_SIZE) > PieceIndex.MAX_PIECE_BYTES) {
      throw refuse(
          CHUNK_SIZE,
          "can be at most " + PieceIndex.MAX_PIECE_BYTES + " with compression or encryption");
    }
  }

  /** Returns whether a setting of this name can have an effect. */
  public static boolean isKnown(String name) {
    return BrokerNames.isKnown(name);
  }

  public final StoreSettings store() {
    return store;
  }

  public final String keyPrefix() {
    return requireNonNullElse(text(KEY_PREFIX), "");
  }

  /**
   * Returns the prefix under which Outrider 0.1 put this broker's segments, if that is another: it
   * dropped the quotes around a value.
   */
  public final @Nullable String unquotedPrefix() {
    String unquoted = keyPrefix().replaceFirst("^(?:\"(.*)\"|'(.*)'|\u201C(.*)\u201D)$", "$1$2$3");
    return unquoted.equals(keyPrefix()) ? null : unquoted;
  }

  /** Returns a sentence for each setting in use whose value cannot be what was meant, by name. */
  public final Map<String, String> slips() {
    Map<String, String> slips = new TreeMap<>();
    texts.forEach(
        (name, text) -> {
          if (names.isInUse(name)) {
            Slips.in(text).ifPresent(phrase -> slips.put(name, prefix + name + " " + phrase));
          }
        });
    return slips;
  }

  /** Returns a warning that names the settings without effect, if there are any. */
  public final Optional<String> ignored() {
    return ignored.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "These settings have no meaning for Outrider and are ignored: "
                + ignored.stream().map(name -> prefix + name).toList());
  }

  /**
   * Reads the private keys of some pairs. With encryption off, one that cannot be read is only
   * worth a warning: no segment may need it any more.
   */
  public final Map<String, RSAPrivateKey> privateKeys(List<String> ids, Consumer<String> warn) {
    Map<String, RSAPrivateKey> keys = new HashMap<>();
    for (String id : ids) {
      try {
        keys.put(id, required(keyFile(id, "private"), PemFiles::rsaPrivateKey));
      } catch (RuntimeException e) {
        if (flag(ENCRYPTION)) {
          throw e;
        }
        warn.accept("Segments encrypted with this key cannot be read: " + e.getMessage());
      }
    }
    return keys;
  }

  /**
   * Returns the key for new segments, or null if they are not encrypted. The wrong one would write
   * segments that nobody can read.
   */
  public final @Nullable RSAPublicKey activeKey(KeyRing privateKeys) {
    if (!flag(ENCRYPTION)) {
      return null;
    }
    String id = requireNonNullElse(text(KEY_PAIR_ID), "");
    if (!list(KEY_PAIRS).contains(id) || id.contains(":")) {
      throw refuse(KEY_PAIR_ID, "must be one of the ids in " + KEY_PAIRS + ", and have no colon");
    }
    return required(
        keyFile(id, "public"),
        file -> {
          RSAPublicKey key = PemFiles.rsaPublicKey(file);
          Values.require(
              KeyRing.fingerprint(key).equals(privateKeys.fingerprints().get(id)),
              "does not belong to the private key of the same id (" + file + ")");
          var unused = SegmentCipher.create(id, key);
          return key;
        });
  }

  /** Returns the name of the setting for the "public" or "private" key of a pair. */
  public static String keyFile(String id, String half) {
    return KEY_PAIRS + "." + id + "." + half + ".key.file";
  }

  /** Returns the {@code prefetch.*} settings that are set, as they were written. */
  public final Map<String, String> prefetch() {
    Map<String, String> prefetch = new HashMap<>(texts);
    prefetch.keySet().retainAll(PREFETCH);
    return prefetch;
  }

  /** Returns null if the setting is unset or empty. */
  public final @Nullable String text(String name) {
    String text = texts.get(name);
    return text == null || text.isEmpty() ? null : text;
  }

  /** Reads the file that a setting names, if it is set. {@code read} refuses one with a phrase. */
  public final <T> @Nullable T file(String name, Function<Path, T> read) {
    return text(name) == null ? null : required(name, read);
  }

  public final <T> T required(String name, Function<Path, T> read) {
    String path = text(name);
    if (path == null) {
      throw refuse(name, "is not set; set it to the file's path");
    }
    // The value is left out, in case it is the secret itself rather than a path.
    try {
      return read.apply(Path.of(path));
    } catch (InvalidPathException e) {
      throw refuse(name, "is not a path");
    } catch (IllegalArgumentException e) {
      throw refuse(name, "names a file that " + e.getMessage());
    }
  }

  public final List<String> list(String name) {
    return ((List<?>) requireNonNull(values.get(name))).stream().map(String::valueOf).toList();
  }

  public final boolean isSet(String name) {
    return values.containsKey(name) || text(name) != null;
  }

  public final boolean flag(String name) {
    return Boolean.TRUE.equals(values.get(name));
  }

  public final int number(String name) {
    return (Integer) requireNonNull(values.get(name), name);
  }

  public final Duration millis(String name, Duration ifUnset) {
    return isSet(name) ? Duration.ofMillis(number(name)) : ifUnset;
  }

  /** Returns a URL that matches {@code pattern}; null if it is unset. */
  public final @Nullable URI url(String name, String pattern, String example) {
    String text = text(name);
    if (text == null) {
      return null;
    }
    try {
      URI url = new URI(text.replaceFirst("/+$", ""));
      if (url.getHost() != null && url.getPort() <= 65535 && url.toString().matches(pattern)) {
        return url;
      }
    } catch (URISyntaxException e) {
      // Refused below, like any other text that is not such a URL.
    }
    throw refuse(name, "must be a URL such as " + example);
  }

  /** Returns the sidecar's socket or address; null if the plugin runs alone. */
  public final @Nullable URI sidecarUrl() {
    String text = text(SIDECAR_URL);
    URI url =
        text != null && text.startsWith("unix:/")
            ? Values.socketUrl(text.replaceFirst("^unix:/+", "/"))
            : url(
                SIDECAR_URL,
                "https?://[^/@?#]+",
                "unix:///run/outrider/data.sock or https://HOST:9480");
    for (String name : List.of(TLS_CA, TLS_CERTIFICATE, TLS_KEY)) {
      if (url != null && !"https".equals(url.getScheme()) && text(name) != null) {
        throw refuse(name, "needs an https:// address in " + SIDECAR_URL);
      }
    }
    return url;
  }

  /** Returns why the sidecar is not used, and what to change, if its address is open to anyone. */
  public final Optional<String> bareSidecar() {
    URI url = sidecarUrl();
    return url == null
            || "unix".equals(url.getScheme())
            || isSet(TOKEN_FILE)
            || isSet(TLS_CERTIFICATE)
        ? Optional.empty()
        : Optional.of(
            "%s=%s has no token or client certificate, so any local user could read records there, or serve some. Change that line to %s=%s, or set %s"
                .formatted(
                    prefix + SIDECAR_URL,
                    url,
                    prefix + SIDECAR_URL,
                    Values.socketUrl(PrivateSockets.usual().toString()),
                    prefix + TOKEN_FILE));
  }

  private RuntimeException refuse(String name, String problem) {
    return refusal.apply(prefix + name + " " + problem + Slips.hint(texts.getOrDefault(name, "")));
  }

  private static <T> Setting<T> define(
      String name, @Nullable String defaultValue, Function<String, T> parser) {
    return new Setting<>(name, defaultValue, parser, "");
  }

  private static Setting<String> textual(String name) {
    return define(name, null, text -> text);
  }

  private static List<String> words(String text) {
    return Stream.of(text.split(",")).map(String::strip).filter(word -> !word.isEmpty()).toList();
  }

  private static List<String> customFields(String text) {
    List<String> known = List.of(SIZE_FIELD, PREFIX_FIELD, KEY_FIELD);
    Values.require(known.containsAll(words(text)), "some of " + known);
    return words(text);
  }

  /**
   * Aiven's plugin takes any long, which people use to say "never". 24 days say that too, and can
   * be added to a clock.
   */
  private static int milliseconds(String text) {
    Values.require(text.matches("\\+?0*[1-9]\\d{0,18}"), "a number of milliseconds, at least 1");
    return new BigInteger(text).min(BigInteger.valueOf(Integer.MAX_VALUE)).intValue();
  }
}
