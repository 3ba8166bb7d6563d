package dev.outrider.config;

import dev.outrider.engine.EngineOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.Patience;
import dev.outrider.store.StoreSettings;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The value of every setting, all checked. */
public final class Settings {
  /** A key may have been pasted in place of its path. */
  private final GivenSettings given = new GivenSettings(Set.of(SidecarSettings.ENCRYPTION_KEYS));

  private final List<String> warnings = new ArrayList<>();
  private final @Nullable BrokerSettings broker;
  private final ChosenStore chosen;
  private final KeyRing keys;

  /**
   * Reads and checks the settings.
   *
   * @throws SettingsException for the first that is unknown, malformed or missing
   */
  public static Settings load(Sources sources) {
    return new Settings(sources);
  }

  /** As {@link #load(Sources)}, without a broker's file. */
  public static Settings load(
      @Nullable Path file, Map<String, String> environment, Map<String, String> overrides) {
    return load(new Sources(file, null, environment, overrides));
  }

  private Settings(Sources sources) {
    OwnSettings own = new OwnSettings(sources);
    own.byName().forEach((name, it) -> given.give(name, it.name(), it.text(), it.source()));
    SidecarSettings.byName().values().forEach(given::find);
    Map<String, PrivateKey> privateKeys = new HashMap<>(get(SidecarSettings.ENCRYPTION_KEYS));
    Path brokerFile = sources.brokerFile();
    if (brokerFile == null) {
      broker = null;
      chosen = ChosenStore.of(own, given);
    } else {
      Set<String> overridden = ChosenStore.overridden(own);
      privateKeys.keySet().forEach(id -> overridden.add(BrokerSettings.keyFile(id, "private")));
      broker = BrokerFile.read(brokerFile, overridden);
      chosen = ChosenStore.of(own, given, broker);
      List<String> otherIds = new ArrayList<>(broker.list(BrokerSettings.KEY_PAIRS));
      otherIds.removeAll(privateKeys.keySet());
      privateKeys.putAll(broker.privateKeys(otherIds, warnings::add));
    }
    keys = new KeyRing(privateKeys);
    EngineSettings.check(given);
    checkAccess();
  }

  public StoreSettings store() {
    return chosen.store();
  }

  /** Returns the plugin's settings, if a broker's file was given. */
  public @Nullable BrokerSettings broker() {
    return broker;
  }

  /** Returns what an operator should be told of settings that work. */
  public List<String> warnings() {
    return List.copyOf(warnings);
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
    try {
      return file == null ? null : read.apply(file);
    } catch (IllegalArgumentException e) {
      // The value is left out, in case it is the secret itself rather than a path.
      throw new SettingsException(setting.name() + " names a file that " + e.getMessage());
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
        given, new BucketLayout(chosen.prefix()), keys, get(SidecarSettings.REQUEST_TIMEOUT));
  }

  /** Returns the engine's options for a command, which has no client that would ask again. */
  public EngineOptions commandOptions(Patience patience) {
    EngineOptions usual = engineOptions();
    // A read is several requests in a row, and it is they that give up, each with its cause.
    Duration readTimeout =
        get(SidecarSettings.RETRY_TIMEOUT).plus(usual.requestTimeout()).multipliedBy(10);
    return new EngineOptions(
        usual.layout(),
        usual.keys(),
        usual.budget(),
        usual.prefetch().withReadTimeout(readTimeout),
        usual.downloads(),
        usual.requestTimeout(),
        patience,
        // A command visits logs one after another, so their number needs no limit.
        Integer.MAX_VALUE,
        usual.refreshInterval());
  }
}
