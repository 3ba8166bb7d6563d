package dev.outrider.settings;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.format.ChunkIndex;
import dev.outrider.format.KeyRing;
import dev.outrider.format.SegmentCipher;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.PemFiles;
import dev.outrider.setup.PrivateSockets;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Slips;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.StoreSettings;
import java.math.BigInteger;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.security.interfaces.RSAPrivateKey;
import java.security.interfaces.RSAPublicKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The plugin's settings in a broker, checked. The plugin gets them from Kafka and the sidecar from
 * the broker's file, and both read them here. {@code docs/configuration.md} explains them.
 */
public class BrokerSettings extends GivenSettings {
  /** What Kafka takes off each name, unless the broker's settings choose something else. */
  public static final String PREFIX = "rsm.config.";

  private static final Map<String, Setting<?>> BY_NAME = new HashMap<>();

  public static final Setting<String> SIDECAR_URL = textual("sidecar.url");
  public static final Setting<Duration> SIDECAR_TIMEOUT =
      define("sidecar.timeout.ms", "5000", BrokerSettings::milliseconds);
  public static final Setting<Path> TOKEN_FILE = add(fileName("sidecar.token.file"));
  public static final Setting<Path> TLS_CA = add(fileName("sidecar.tls.ca.file"));
  public static final Setting<Path> TLS_CERTIFICATE = add(fileName("sidecar.tls.certificate.file"));
  public static final Setting<Path> TLS_KEY = add(fileName("sidecar.tls.key.file"));
  public static final Setting<String> KEY_PREFIX = define("key.prefix", "", text -> text);
  public static final Setting<Integer> CHUNK_SIZE =
      define("chunk.size", "4194304", Values.whole(1, Integer.MAX_VALUE));
  public static final Setting<Boolean> COMPRESSION =
      define("compression.enabled", "false", Values::bool);
  public static final Setting<Boolean> HEURISTIC =
      define("compression.heuristic.enabled", "false", Values::bool);
  public static final Setting<Boolean> ENCRYPTION =
      define("encryption.enabled", "false", Values::bool);
  public static final Setting<String> KEY_PAIR_ID =
      define("encryption.key.pair.id", "", text -> text);
  public static final Setting<List<String>> KEY_PAIRS =
      define("encryption.key.pairs", "", Values::words);
  public static final Setting<Integer> UPLOAD_RATE =
      define("upload.rate.limit.bytes.per.second", null, Values.whole(1 << 20, Integer.MAX_VALUE));
  public static final Setting<List<String>> CUSTOM_FIELDS =
      define("custom.metadata.fields.include", "", BrokerSettings::customFields);
  public static final Setting<String> BACKEND = textual("storage.backend.class");
  public static final Setting<Duration> CALL_TIMEOUT =
      define("storage.s3.api.call.timeout", null, BrokerSettings::milliseconds);
  public static final Setting<Duration> ATTEMPT_TIMEOUT =
      define("storage.s3.api.call.attempt.timeout", null, BrokerSettings::milliseconds);

  private static final Setting<String> AIVENS_CACHE =
      define("fetch.chunk.cache.class", "", text -> text);
  private static final Setting<String> AIVENS_CACHE_PATH = textual("fetch.chunk.cache.path");
  private static final Setting<String> AIVENS_CACHE_SIZE = textual("fetch.chunk.cache.size");

  public static final String SIZE_FIELD = "REMOTE_SIZE";
  public static final String PREFIX_FIELD = "OBJECT_PREFIX";
  public static final String KEY_FIELD = "OBJECT_KEY";

  /** The store of settings that choose none. */
  public static final String DEFAULT_STORE = "s3";

  /** The names of all settings, apart from the stores' and the engine's. */
  public static final Set<String> NAMES = Set.copyOf(BY_NAME.keySet());

  /** The engine's settings that apply in a broker. The others are for reads by offset. */
  static final List<String> PREFETCH =
      EngineSettings.byName().keySet().stream()
          .filter(name -> name.startsWith("prefetch."))
          .toList();

  static final List<Backend> BACKENDS = Backend.all();

  private final String prefix;

  private final Map<String, String> texts = new TreeMap<>();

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
    super(setting -> prefix + setting.brokerName(), refusal);
    this.prefix = prefix;
    written.forEach((name, text) -> texts.put(name, text.trim()));
    for (Map.Entry<String, String> entry : texts.entrySet()) {
      give(
          Setting.brokerOnly(entry.getKey(), null, text -> text),
          prefix + entry.getKey(),
          entry.getValue(),
          source);
    }
    BY_NAME.values().forEach(this::find);
    try {
      GivenSettings engine = new GivenSettings();
      prefetch().forEach((name, text) -> engine.give(name, text, source));
      EngineSettings.check(engine);
      Backend backend = backend();
      names = new BrokerNames(backend, texts);
      ignored = new ArrayList<>(names.ignored());
      if (!hasAivensDiskCache()) {
        Stream.of(AIVENS_CACHE, AIVENS_CACHE_PATH, AIVENS_CACHE_SIZE)
            .map(Setting::name)
            .filter(texts::containsKey)
            .forEach(ignored::add);
        Collections.sort(ignored);
      }
      store = new StoreSettings(backend, setting -> prefix + setting.brokerName());
    } catch (SettingsException e) {
      throw refusal.apply(prefix + e.getMessage());
    }
    for (Setting<?> setting : store.backend().settings()) {
      String text = written.get(setting.brokerName());
      if (text != null) {
        store.give(setting, prefix + setting.brokerName(), text, source);
      }
    }
    checkTransformations();
  }

  private Backend backend() {
    String named = find(BACKEND);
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
    if (get(HEURISTIC) && !get(COMPRESSION)) {
      throw invalid(HEURISTIC, "needs " + prefix + COMPRESSION + "=true");
    }
    if ((get(COMPRESSION) || get(ENCRYPTION)) && get(CHUNK_SIZE) > ChunkIndex.MAX_CHUNK_BYTES) {
      throw invalid(
          CHUNK_SIZE,
          "can be at most " + ChunkIndex.MAX_CHUNK_BYTES + " with compression or encryption");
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
    return get(KEY_PREFIX);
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
        keys.put(id, requiredFile(keyFile(id, "private"), PemFiles::rsaPrivateKey));
      } catch (RuntimeException e) {
        if (get(ENCRYPTION)) {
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
    if (!get(ENCRYPTION)) {
      return null;
    }
    String id = get(KEY_PAIR_ID);
    if (!get(KEY_PAIRS).contains(id) || id.contains(":")) {
      throw invalid(KEY_PAIR_ID, "must be one of the ids in " + KEY_PAIRS + ", and have no colon");
    }
    return requiredFile(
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

  /** Returns the setting for the "public" or "private" key of a pair. */
  public static Setting<Path> keyFile(String id, String half) {
    return fileName(KEY_PAIRS + "." + id + "." + half + ".key.file");
  }

  /**
   * Returns the {@code prefetch.*} settings that are set, as they were written, or that Aiven's
   * stand for.
   */
  public final Map<String, String> prefetch() {
    Map<String, String> prefetch = new HashMap<>(texts);
    prefetch.keySet().retainAll(PREFETCH);
    if (hasAivensDiskCache()) {
      prefetch.putIfAbsent(EngineSettings.DISK_PATH.name(), get(AIVENS_CACHE_PATH));
      // There, -1 is no limit.
      if (isSet(AIVENS_CACHE_SIZE) && !get(AIVENS_CACHE_SIZE).equals("-1")) {
        prefetch.putIfAbsent(EngineSettings.DISK_BUDGET.name(), get(AIVENS_CACHE_SIZE));
      }
    }
    return prefetch;
  }

  /** One of less than our least budget is no reason to keep a broker from starting. */
  private boolean hasAivensDiskCache() {
    String size = requireNonNullElse(find(AIVENS_CACHE_SIZE), "-1");
    return get(AIVENS_CACHE).matches("(?i).*\\.Disk(Based)?ChunkCache")
        && isSet(AIVENS_CACHE_PATH)
        && (size.equals("-1") || (size.matches("\\d{1,15}") && Long.parseLong(size) >= 1 << 20));
  }

  private URI webUrl(String text) {
    try {
      URI url = new URI(text.replaceFirst("/+$", ""));
      if (url.getHost() != null
          && url.getPort() <= 65535
          && url.toString().matches("https?://[^/@?#]+")) {
        return url;
      }
    } catch (URISyntaxException e) {
      // Refused below, like any other text that is not such a URL.
    }
    throw invalid(
        SIDECAR_URL, "must be a URL such as unix:///run/outrider/data.sock or https://HOST:9480");
  }

  /** Returns the sidecar's socket or address; null if the plugin runs alone. */
  public final @Nullable URI sidecarUrl() {
    String text = find(SIDECAR_URL);
    if (text == null) {
      return null;
    }
    URI url =
        text.startsWith("unix:/")
            ? Values.socketUrl(text.replaceFirst("^unix:/+", "/"))
            : webUrl(text);
    for (Setting<Path> tls : List.of(TLS_CA, TLS_CERTIFICATE, TLS_KEY)) {
      if (!"https".equals(url.getScheme()) && isSet(tls)) {
        throw invalid(tls, "needs an https:// address in " + SIDECAR_URL);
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

  private static <T> Setting<T> add(Setting<T> setting) {
    BY_NAME.put(setting.name(), setting);
    return setting;
  }

  /** A secret may have been pasted in place of its path. */
  private static Setting<Path> fileName(String name) {
    return Setting.brokerOnly(name, null, Values::path).asSecret();
  }

  private static <T> Setting<T> define(
      String name, @Nullable String defaultValue, Function<String, T> parser) {
    return add(Setting.brokerOnly(name, defaultValue, parser));
  }

  private static Setting<String> textual(String name) {
    return define(name, null, text -> text);
  }

  private static List<String> customFields(String text) {
    List<String> known = List.of(SIZE_FIELD, PREFIX_FIELD, KEY_FIELD);
    Values.require(known.containsAll(Values.words(text)), "some of " + known);
    return Values.words(text);
  }

  /**
   * Aiven's plugin takes any long, which people use to say "never". 24 days say that too, and can
   * be added to a clock.
   */
  private static Duration milliseconds(String text) {
    Values.require(text.matches("\\+?0*[1-9]\\d{0,18}"), "a number of milliseconds, at least 1");
    return Duration.ofMillis(
        new BigInteger(text).min(BigInteger.valueOf(Integer.MAX_VALUE)).intValue());
  }
}
