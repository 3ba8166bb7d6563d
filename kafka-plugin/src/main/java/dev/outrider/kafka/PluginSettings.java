package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.PieceIndex;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.Quotes;
import dev.outrider.setup.Spelling;
import dev.outrider.store.Backend;
import dev.outrider.store.StoreSetting;
import dev.outrider.store.StoreSettings;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The broker's {@code rsm.config.*} settings, checked. {@code docs/configuration.md} explains them.
 */
final class PluginSettings {
  static final String SIDECAR_URL = "sidecar.url";
  static final String SIDECAR_TIMEOUT = "sidecar.timeout.ms";
  static final String TOKEN_FILE = "sidecar.token.file";
  static final String TLS_CA = "sidecar.tls.ca.file";
  static final String TLS_CERTIFICATE = "sidecar.tls.certificate.file";
  static final String TLS_KEY = "sidecar.tls.key.file";
  static final String KEY_PREFIX = "key.prefix";
  static final String CHUNK_SIZE = "chunk.size";
  static final String COMPRESSION = "compression.enabled";
  static final String HEURISTIC = "compression.heuristic.enabled";
  static final String ENCRYPTION = "encryption.enabled";
  static final String KEY_PAIR_ID = "encryption.key.pair.id";
  static final String KEY_PAIRS = "encryption.key.pairs";
  static final String UPLOAD_RATE = "upload.rate.limit.bytes.per.second";
  static final String CUSTOM_FIELDS = "custom.metadata.fields.include";
  static final String CALL_TIMEOUT = "storage.s3.api.call.timeout";
  static final String ATTEMPT_TIMEOUT = "storage.s3.api.call.attempt.timeout";

  static final String PREFIX = "rsm.config.";

  private static final Logger LOG = LoggerFactory.getLogger(PluginSettings.class);

  /** The engine's settings that apply here. The others are for reads by offset. */
  static final List<String> PREFETCH =
      EngineSettings.byName().keySet().stream()
          .filter(name -> name.startsWith("prefetch."))
          .toList();

  private static final String BACKEND = "storage.backend.class";
  private static final List<Backend> BACKENDS = Backend.all();

  static final ConfigDef DEFINITION =
      define(
          key(SIDECAR_URL, ConfigDef.Type.STRING, null),
          atLeast(SIDECAR_TIMEOUT, 5000, 1),
          key(TOKEN_FILE, ConfigDef.Type.STRING, null),
          key(TLS_CA, ConfigDef.Type.STRING, null),
          key(TLS_CERTIFICATE, ConfigDef.Type.STRING, null),
          key(TLS_KEY, ConfigDef.Type.STRING, null),
          key(KEY_PREFIX, ConfigDef.Type.STRING, ""),
          atLeast(CHUNK_SIZE, 4 << 20, 1),
          key(COMPRESSION, ConfigDef.Type.BOOLEAN, false),
          key(HEURISTIC, ConfigDef.Type.BOOLEAN, false),
          key(ENCRYPTION, ConfigDef.Type.BOOLEAN, false),
          key(KEY_PAIR_ID, ConfigDef.Type.STRING, null),
          key(KEY_PAIRS, ConfigDef.Type.LIST, ""),
          atLeast(UPLOAD_RATE, null, 1 << 20),
          key(CUSTOM_FIELDS, ConfigDef.Type.LIST, ""),
          atLeast(CALL_TIMEOUT, null, 1),
          atLeast(ATTEMPT_TIMEOUT, null, 1));

  private static final Set<String> NAMES =
      Stream.of(
              DEFINITION.names().stream(),
              PREFETCH.stream(),
              Stream.of(BACKEND),
              BACKENDS.stream()
                  .flatMap(backend -> backend.settings().stream())
                  .map(StoreSetting::brokerName))
          .flatMap(names -> names)
          .collect(Collectors.toCollection(TreeSet::new));

  /** Settings of Aiven's plugin, with the only values at which they ask for nothing more. */
  private static final Map<String, String> HARMLESS_ONLY_AS =
      Map.of(
          "segment.format", "kafka",
          "storage.aws.certificate.check.enabled", "true");

  /** The broker adds settings of its own, so only these namespaces are known to be ours. */
  private static final Pattern OURS =
      Pattern.compile(
          "(sidecar|prefetch|key|chunk|compression|encryption|storage|upload|custom|segment)\\b.*");

  private static final Pattern UNSUPPORTED = Pattern.compile("(iceberg|structure)\\b.*");
  private static final Pattern KEY_FILE =
      Pattern.compile("encryption\\.key\\.pairs\\..+\\.(public|private)\\.key\\.file");

  private static final Pattern FROM_BROKER = Pattern.compile("(broker|node|cluster)\\.id");

  private final Map<String, Object> values;
  private final StoreSettings store;

  /** Throws {@link ConfigException}, with one line that names the setting and the fix. */
  PluginSettings(Map<String, ?> written) {
    Map<String, Object> given = new TreeMap<>();
    written.forEach(
        (name, value) ->
            given.put(name, value instanceof String text ? Quotes.strip(text) : value));
    refuseUnknown(given);
    values = new HashMap<>(DEFINITION.parse(given));
    given.keySet().stream()
        .filter(KEY_FILE.asMatchPredicate().or(PREFETCH::contains))
        .forEach(name -> values.put(name, String.valueOf(given.get(name))));
    store = storeOf(given);
    checkTransformations();
  }

  private static StoreSettings storeOf(Map<String, Object> given) {
    Object named = given.get(BACKEND);
    Backend backend =
        BACKENDS.stream()
            .filter(
                one ->
                    named == null
                        ? one.type().equals("s3")
                        : one.brokerClassName().equalsIgnoreCase(String.valueOf(named)))
            .findFirst()
            .orElseThrow(
                () ->
                    invalid(
                        BACKEND,
                        "must be one of "
                            + BACKENDS.stream().map(Backend::brokerClassName).toList()));
    StoreSettings store = new StoreSettings(backend, setting -> PREFIX + setting.brokerName());
    for (StoreSetting<?> setting : backend.settings()) {
      Object value = given.get(setting.brokerName());
      if (value != null) {
        store.give(
            setting, PREFIX + setting.brokerName(), String.valueOf(value), "the broker's settings");
      }
    }
    return store;
  }

  StoreSettings store() {
    return store;
  }

  private void checkTransformations() {
    if (flag(HEURISTIC) && !flag(COMPRESSION)) {
      throw invalid(HEURISTIC, "needs " + PREFIX + COMPRESSION + "=true");
    }
    if ((flag(COMPRESSION) || flag(ENCRYPTION))
        && number(CHUNK_SIZE) > PieceIndex.MAX_PIECE_BYTES) {
      throw invalid(
          CHUNK_SIZE,
          "can be at most " + PieceIndex.MAX_PIECE_BYTES + " with compression or encryption");
    }
    if (!KeptFields.NAMES.containsAll(list(CUSTOM_FIELDS))) {
      throw invalid(CUSTOM_FIELDS, "must be some of " + KeptFields.NAMES);
    }
  }

  private static void refuseUnknown(Map<String, ?> given) {
    List<String> ignored = new ArrayList<>();
    for (String name : given.keySet()) {
      String harmless = HARMLESS_ONLY_AS.get(name);
      if (harmless == null
          ? UNSUPPORTED.matcher(name).matches()
          : !harmless.equalsIgnoreCase(String.valueOf(given.get(name)))) {
        throw invalid(name, "asks for something that Outrider does not support; remove it");
      }
      if (harmless != null
          || NAMES.contains(name)
          || KEY_FILE.matcher(name).matches()
          || FROM_BROKER.matcher(name).matches()) {
        continue;
      }
      boolean ours = OURS.matcher(name).matches() && !name.equals("key.prefix.mask");
      String meant = Spelling.closest(name, NAMES, ours ? Math.max(2, name.length() / 3) : 2);
      if (ours || meant != null) {
        throw invalid(
            name,
            "is not a setting of Outrider; "
                + (meant == null ? "correct or remove it" : "did you mean " + meant + "?"));
      }
      ignored.add(PREFIX + name);
    }
    if (!ignored.isEmpty()) {
      LOG.warn("These settings have no meaning for Outrider and are ignored: {}", ignored);
    }
  }

  static ConfigException invalid(String name, String problem) {
    return new ConfigException(PREFIX + name + " " + problem);
  }

  /** Returns a string or a password; null if it is unset or empty. */
  @Nullable String text(String name) {
    Object value = values.get(name);
    String text = value instanceof Password password ? password.value() : (String) value;
    return text == null || text.isEmpty() ? null : text;
  }

  /** Returns the {@code prefetch.*} settings that are set, as they were written. */
  Map<String, String> prefetch() {
    return PREFETCH.stream()
        .filter(this::isSet)
        .collect(Collectors.toMap(name -> name, name -> String.valueOf(values.get(name))));
  }

  /** Returns the name of the setting for the "public" or "private" key of a pair. */
  static String keyFile(String id, String half) {
    return KEY_PAIRS + "." + id + "." + half + ".key.file";
  }

  /** Reads the file that a setting names, if it is set. {@code read} refuses one with a phrase. */
  <T> @Nullable T file(String name, Function<Path, T> read) {
    return text(name) == null ? null : required(name, read);
  }

  <T> T required(String name, Function<Path, T> read) {
    String path = text(name);
    if (path == null) {
      throw invalid(name, "is not set; set it to the file's path");
    }
    try {
      return read.apply(Path.of(path));
    } catch (IllegalArgumentException e) {
      // The value is left out, in case it is the secret itself rather than a path.
      throw invalid(name, "names a file that " + e.getMessage());
    }
  }

  List<String> list(String name) {
    return ((List<?>) requireNonNull(values.get(name))).stream().map(String::valueOf).toList();
  }

  boolean isSet(String name) {
    return values.get(name) != null;
  }

  boolean flag(String name) {
    return Boolean.TRUE.equals(values.get(name));
  }

  int number(String name) {
    return (Integer) requireNonNull(values.get(name), name);
  }

  Duration millis(String name, Duration ifUnset) {
    return isSet(name) ? Duration.ofMillis(number(name)) : ifUnset;
  }

  /** Returns a URL that matches {@code pattern}; null if it is unset. */
  @Nullable URI url(String name, String pattern, String example) {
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
    throw invalid(name, "must be a URL such as " + example);
  }

  private static ConfigDef define(Key... keys) {
    ConfigDef definition = new ConfigDef();
    for (Key key : keys) {
      definition.define(
          key.name(), key.type(), key.defaultValue(), key.validator(), Importance.MEDIUM, "");
    }
    return definition;
  }

  private record Key(
      String name,
      ConfigDef.Type type,
      @Nullable Object defaultValue,
      ConfigDef.@Nullable Validator validator) {}

  private static Key key(String name, ConfigDef.Type type, @Nullable Object defaultValue) {
    return new Key(name, type, defaultValue, null);
  }

  private static Key atLeast(String name, @Nullable Integer defaultValue, int min) {
    ConfigDef.Validator validator =
        (key, value) -> {
          if (value instanceof Integer number && number < min) {
            throw invalid(name, "is " + number + "; it must be at least " + min);
          }
        };
    return new Key(name, ConfigDef.Type.INT, defaultValue, validator);
  }
}
