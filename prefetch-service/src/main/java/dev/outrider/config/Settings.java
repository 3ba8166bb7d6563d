package dev.outrider.config;

import static java.util.Objects.requireNonNull;

import dev.outrider.setup.Quotes;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.Spelling;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The value of every setting, all checked: from a file, then the environment, then overrides. */
public final class Settings {
  /**
   * Other variables may begin with {@code OUTRIDER_} too: Kubernetes sets {@code OUTRIDER_PORT} for
   * a service of that name. So only these, and near misses, count as misspelt settings.
   */
  private static final Pattern OUR_VARIABLES =
      Pattern.compile("OUTRIDER_(S3|PREFETCH|METASTORE|ENCRYPTION|HTTP_TLS|HTTP_TOKEN)_.*");

  private record Given(String text, String source) {}

  private final Map<String, Given> given = new HashMap<>();

  private Settings() {}

  /**
   * Reads and checks the settings.
   *
   * @throws SettingsException for the first that is unknown, malformed or missing
   */
  public static Settings load(
      @Nullable Path file, Map<String, String> environment, Map<String, String> overrides) {
    Settings settings = new Settings();
    if (file != null) {
      read("--config names " + file + ", which ", file, SmallFiles::properties)
          .forEach((name, text) -> settings.give(name, text, file.toString()));
    }
    new TreeMap<>(environment).forEach(settings::giveVariable);
    overrides.forEach((name, text) -> settings.give(name.strip(), text, "--set"));
    Setting.byName().values().forEach(settings::find);
    if (settings.find(Setting.S3_BUCKET) == null) {
      throw new SettingsException(
          "s3.bucket is not set; set it in the --config file, as OUTRIDER_S3_BUCKET, or with --set s3.bucket=NAME");
    }
    settings.order(Setting.WINDOW_MIN, Setting.WINDOW_MAX);
    settings.order(Setting.CHUNK_MIN, Setting.CHUNK_MAX);
    settings.checkAccess();
    return settings;
  }

  /** The data port bypasses Kafka's ACLs. */
  private void checkAccess() {
    needs(Setting.TLS_CERTIFICATE_FILE, Setting.TLS_KEY_FILE);
    needs(Setting.TLS_KEY_FILE, Setting.TLS_CERTIFICATE_FILE);
    needs(Setting.TLS_CLIENT_CA_FILE, Setting.TLS_CERTIFICATE_FILE);
    if (find(Setting.HTTP_SOCKET) != null && find(Setting.TLS_CERTIFICATE_FILE) != null) {
      throw new SettingsException(
          "http.socket does not take TLS; remove it, or the http.tls.* settings");
    }
    if (!get(Setting.HTTP_HOST).isLoopbackAddress()
        && find(Setting.HTTP_TOKEN_FILE) == null
        && find(Setting.TLS_CLIENT_CA_FILE) == null) {
      throw new SettingsException(
          "http.host is not a loopback address, and the data port bypasses Kafka's ACLs; set http.token.file, or http.tls.client.ca.file for mutual TLS");
    }
  }

  private void needs(Setting<?> setting, Setting<?> other) {
    if (find(setting) != null && find(other) == null) {
      throw new SettingsException(setting.name() + " needs " + other.name() + "; set that too");
    }
  }

  /** Reads the file that a setting names, if it is set. {@code read} refuses one with a phrase. */
  public <T> @Nullable T read(Setting<Path> setting, Function<Path, T> read) {
    Path file = find(setting);
    // The value is left out, in case it is the secret itself rather than a path.
    return file == null ? null : read(setting.name() + " names a file that ", file, read);
  }

  private static <T> T read(String subject, Path file, Function<Path, T> read) {
    try {
      return read.apply(file);
    } catch (IllegalArgumentException e) {
      throw new SettingsException(subject + e.getMessage());
    }
  }

  /** Returns the value of a setting that is required or has a default. */
  public <T> T get(Setting<T> setting) {
    return requireNonNull(find(setting), setting.name());
  }

  /** Returns the value of a setting, or null if it is not set and has no default. */
  public <T> @Nullable T find(Setting<T> setting) {
    Given value = given.get(setting.name());
    if (value == null) {
      return setting.defaultValue() == null ? null : setting.parser().apply(setting.defaultValue());
    }
    if (value.text().isEmpty() && setting.defaultValue() == null) {
      return null;
    }
    try {
      return setting.parser().apply(value.text());
    } catch (IllegalArgumentException e) {
      // A URL may have a password in it, and a key may have been pasted in place of its path.
      String shown =
          setting.equals(Setting.ENCRYPTION_KEYS)
              ? "***"
              : value.text().replaceFirst("//[^/]*@", "//***@");
      throw new SettingsException(
          "%s is \"%s\" (from %s); expected %s"
              .formatted(setting.name(), shown, value.source(), e.getMessage()));
    }
  }

  private void give(String name, String text, String source) {
    if (!Setting.byName().containsKey(name)) {
      throw unknown(name, source, Setting.byName().keySet());
    }
    given.put(name, new Given(Quotes.strip(text), source));
  }

  private void giveVariable(String variable, String text) {
    if (!variable.startsWith("OUTRIDER_")) {
      return;
    }
    Map<String, String> names = new HashMap<>();
    Setting.byName().forEach((name, setting) -> names.put(setting.environmentName(), name));
    String name = names.get(variable);
    if (name != null) {
      give(name, text, variable);
    } else if (OUR_VARIABLES.matcher(variable).matches()
        || Spelling.closest(variable, names.keySet(), 2) != null) {
      throw unknown(variable, "the environment", names.keySet());
    }
  }

  private static SettingsException unknown(String name, String source, Set<String> known) {
    String meant = Spelling.closest(name, known, Math.max(2, name.length() / 3));
    return new SettingsException(
        "unknown setting %s (from %s); %s"
            .formatted(
                name,
                source,
                meant == null
                    ? "remove it, or see docs/configuration.md"
                    : "did you mean " + meant + "?"));
  }

  /** A bound that was left at its default gives way to the one that was set. */
  private void order(Setting<Long> min, Setting<Long> max) {
    if (get(min) <= get(max)) {
      return;
    }
    Given lower = given.get(min.name());
    Given upper = given.get(max.name());
    if (lower != null && upper != null) {
      throw new SettingsException(
          "%s (%s) is above %s (%s); lower the one or raise the other"
              .formatted(min.name(), lower.text(), max.name(), upper.text()));
    }
    given.put(
        lower == null ? min.name() : max.name(), requireNonNull(lower == null ? upper : lower));
  }
}
