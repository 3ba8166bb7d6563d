package dev.outrider.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.engine.EngineOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.SmallFiles;
import dev.outrider.setup.Spelling;
import dev.outrider.store.Backend;
import dev.outrider.store.StoreSetting;
import dev.outrider.store.StoreSettings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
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

  /** A key may have been pasted in place of its path. */
  private final GivenSettings given = new GivenSettings(Set.of(SidecarSettings.ENCRYPTION_KEYS));

  private final Map<String, StoreSettings> stores = new HashMap<>();
  private final Map<String, BiConsumer<String, String>> givers = new HashMap<>();

  private Settings() {
    SidecarSettings.byName()
        .keySet()
        .forEach(name -> givers.put(name, (text, source) -> given.give(name, text, source)));
    for (Backend backend : SidecarSettings.BACKENDS) {
      StoreSettings store =
          new StoreSettings(
              backend, setting -> requireNonNullElse(setting.sidecarName(), setting.brokerName()));
      stores.put(backend.type(), store);
      for (StoreSetting<?> setting : backend.settings()) {
        String name = setting.sidecarName();
        if (name != null) {
          givers.put(name, (text, source) -> store.give(setting, name, text, source));
        }
      }
    }
  }

  public StoreSettings store() {
    return requireNonNull(stores.get(get(SidecarSettings.STORE_TYPE)));
  }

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
    SidecarSettings.byName().values().forEach(settings::find);
    StoreSettings store = settings.store();
    if (store.find(store.backend().bucket()) == null) {
      String name = store.nameOf(store.backend().bucket());
      throw new SettingsException(
          "%s is not set; set it in the --config file, as %s, or with --set %s=NAME"
              .formatted(name, environmentName(name), name));
    }
    store.check();
    EngineSettings.check(settings.given);
    settings.checkAccess();
    return settings;
  }

  /** The data port bypasses Kafka's ACLs. */
  private void checkAccess() {
    needs(SidecarSettings.TLS_CERTIFICATE_FILE, SidecarSettings.TLS_KEY_FILE);
    needs(SidecarSettings.TLS_KEY_FILE, SidecarSettings.TLS_CERTIFICATE_FILE);
    needs(SidecarSettings.TLS_CLIENT_CA_FILE, SidecarSettings.TLS_CERTIFICATE_FILE);
    if (find(SidecarSettings.HTTP_SOCKET) != null
        && find(SidecarSettings.TLS_CERTIFICATE_FILE) != null) {
      throw new SettingsException(
          "http.socket does not take TLS; remove it, or the http.tls.* settings");
    }
    if (!get(SidecarSettings.HTTP_HOST).isLoopbackAddress()
        && find(SidecarSettings.HTTP_TOKEN_FILE) == null
        && find(SidecarSettings.TLS_CLIENT_CA_FILE) == null) {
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
    return given.get(setting);
  }

  /** Returns the value of a setting, or null if it is not set and has no default. */
  public <T> @Nullable T find(Setting<T> setting) {
    return given.find(setting);
  }

  public EngineOptions engineOptions() {
    return EngineSettings.options(
        given,
        new BucketLayout(get(SidecarSettings.S3_PREFIX)),
        get(SidecarSettings.ENCRYPTION_KEYS),
        get(SidecarSettings.S3_REQUEST_TIMEOUT));
  }

  private void give(String name, String text, String source) {
    BiConsumer<String, String> giver = givers.get(name);
    if (giver == null) {
      throw unknown(name, source, givers.keySet());
    }
    giver.accept(text, source);
  }

  private void giveVariable(String variable, String text) {
    if (!variable.startsWith("OUTRIDER_")) {
      return;
    }
    Map<String, String> names = new HashMap<>();
    givers.keySet().forEach(name -> names.put(environmentName(name), name));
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

  private static String environmentName(String name) {
    return "OUTRIDER_" + name.toUpperCase(Locale.ROOT).replace('.', '_');
  }
}
