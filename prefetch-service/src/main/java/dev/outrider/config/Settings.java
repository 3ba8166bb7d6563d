package dev.outrider.config;

import dev.outrider.engine.EngineOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Slips;
import dev.outrider.store.Patience;
import dev.outrider.store.StoreSettings;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The value of every setting, all checked. */
public final class Settings extends GivenSettings {

  private final List<String> warnings = new ArrayList<>();
  private final OwnSettings own;
  private final @Nullable BrokerFile brokerFile;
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

  private Settings(Sources sources) {
    own = new OwnSettings(sources);
    own.all().forEach(it -> give(it.name(), it.text(), it.source()));
    SidecarSettings.byName().values().forEach(this::find);
    Map<String, PrivateKey> privateKeys = new HashMap<>(get(SidecarSettings.ENCRYPTION_KEYS));
    Path path = sources.brokerFile();
    if (path == null) {
      brokerFile = null;
      chosen = ChosenStore.of(own, this);
    } else {
      Set<String> overridden = ChosenStore.overridden(own);
      privateKeys
          .keySet()
          .forEach(id -> overridden.add(BrokerSettings.keyFile(id, "private").name()));
      brokerFile = new BrokerFile(path, overridden);
      BrokerSettings broker = brokerFile.plugin();
      try {
        chosen = ChosenStore.of(own, this, broker);
      } catch (SettingsException e) {
        throw brokerFile.withSlips(e);
      }
      // Between the two, the sidecar is what reads, so it needs the cache that the broker is given.
      broker
          .prefetch()
          .forEach(
              (name, text) -> {
                if (name.startsWith("prefetch.disk.") && own.find(name) == null) {
                  give(name, text, path.toString());
                }
              });
      List<String> otherIds = new ArrayList<>(broker.get(BrokerSettings.KEY_PAIRS));
      otherIds.removeAll(privateKeys.keySet());
      privateKeys.putAll(broker.privateKeys(otherIds, warnings::add));
    }
    keys = new KeyRing(privateKeys);
    EngineSettings.check(this);
  }

  public StoreSettings store() {
    return chosen.store();
  }

  /** Returns the plugin's settings, if a broker's file was given. */
  public @Nullable BrokerSettings broker() {
    return brokerFile == null ? null : brokerFile.plugin();
  }

  public @Nullable BrokerFile brokerFile() {
    return brokerFile;
  }

  /** Returns whether the sidecar's own settings have a value, even an empty one, for a setting. */
  boolean isGiven(Setting<?> setting) {
    return own.find(setting.name()) != null;
  }

  /** Returns a sentence for each setting but the prefix that cannot mean what was intended. */
  public List<String> slips() {
    List<String> slips = new ArrayList<>();
    for (OwnSettings.Written it : own.all()) {
      if (!it.name().equals(SidecarSettings.STORE_PREFIX.name())) {
        Slips.in(it.text().trim())
            .ifPresent(phrase -> slips.add(it.name() + " (from " + it.source() + ") " + phrase));
      }
    }
    if (brokerFile != null) {
      slips.addAll(brokerFile.slips());
      Map<String, String> ofPlugin = new TreeMap<>(brokerFile.plugin().slips());
      ofPlugin.remove(BrokerSettings.KEY_PREFIX.name());
      slips.addAll(ofPlugin.values());
    }
    return slips;
  }

  /** Returns the same for the prefix, which segments may have been stored under all the same. */
  public Optional<String> prefixSlip() {
    return Slips.in(chosen.prefix()).map(phrase -> "the prefix " + chosen.prefix() + " " + phrase);
  }

  /** As {@link BrokerSettings#unquotedPrefix}, unless the operator has chosen one of the two. */
  public @Nullable String unquotedPrefix() {
    return brokerFile == null || isGiven(SidecarSettings.STORE_PREFIX)
        ? null
        : brokerFile.plugin().unquotedPrefix();
  }

  /** Returns what an operator should be told of settings that work. */
  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  public EngineOptions engineOptions() {
    return engineOptions(true);
  }

  private EngineOptions engineOptions(boolean usesDisk) {
    return EngineSettings.options(
        this,
        new BucketLayout(chosen.prefix()),
        keys,
        get(SidecarSettings.REQUEST_TIMEOUT),
        usesDisk ? EngineSettings.disk(this, store()) : null);
  }

  /**
   * Returns the engine's options for a command, which has no client that would ask again. It gets
   * only a disk cache that it is given itself, since it may run as another user than the broker.
   */
  public EngineOptions commandOptions(Patience patience, boolean mayUseDisk) {
    EngineOptions usual = engineOptions(mayUseDisk && isGiven(EngineSettings.DISK_PATH));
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
        // A command visits partitions one after another, so their number needs no limit.
        Integer.MAX_VALUE,
        usual.refreshInterval(),
        usual.disk());
  }
}
