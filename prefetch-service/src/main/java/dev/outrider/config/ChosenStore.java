package dev.outrider.config;

import dev.outrider.config.OwnSettings.Written;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.Backend;
import dev.outrider.store.StoreSettings;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The store and the prefix, from the sidecar's own settings on top of any of the broker's. The
 * sidecar may reach the store in another way than the broker, but it must be the same store.
 */
record ChosenStore(StoreSettings store, String prefix) {
  /** Returns the broker's names for the ways to reach a store that the sidecar sets by itself. */
  static Set<String> overridden(OwnSettings own) {
    Set<String> names = new HashSet<>();
    for (Backend backend : SidecarSettings.BACKENDS) {
      backend.settings().stream()
          .filter(one -> own.find(one.sidecarName()) != null && !one.equals(backend.bucket()))
          .forEach(one -> names.add(one.brokerName()));
    }
    return names;
  }

  static ChosenStore of(OwnSettings own, GivenSettings given) {
    String type = given.get(SidecarSettings.STORE_TYPE);
    Backend backend =
        SidecarSettings.BACKENDS.stream()
            .filter(one -> one.type().equals(type))
            .findFirst()
            .orElseThrow();
    refuseOtherStores(own, backend, "; set store.type=%s, or remove it");
    StoreSettings store = withOwn(own, backend);
    if (store.find(backend.bucket()) == null) {
      String name = store.nameOf(backend.bucket());
      throw new SettingsException(
          "%s is not set; set it in the --config file, as %s, or with --set %s=NAME, or use --broker-config"
              .formatted(name, Sources.variableOf(name), name));
    }
    store.check();
    return new ChosenStore(store, given.get(SidecarSettings.STORE_PREFIX));
  }

  static ChosenStore of(OwnSettings own, GivenSettings given, BrokerSettings broker) {
    StoreSettings store = broker.store();
    Backend backend = store.backend();
    agree(
        own.find(SidecarSettings.STORE_TYPE.name()),
        given.get(SidecarSettings.STORE_TYPE),
        "store",
        backend.type());
    refuseOtherStores(own, backend, " in the broker's settings; remove it");
    Written ownPrefix = own.find(SidecarSettings.STORE_PREFIX.name());
    String prefix =
        ownPrefix == null ? broker.keyPrefix() : given.get(SidecarSettings.STORE_PREFIX);
    if (!prefix.equals(broker.unquotedPrefix())) {
      agree(ownPrefix, prefix, BrokerSettings.KEY_PREFIX.name(), broker.keyPrefix());
    }
    agree(
        own.find(backend.bucket().sidecarName()),
        withOwn(own, backend).find(backend.bucket()),
        backend.bucket().brokerName(),
        store.bucket());
    backend.settings().stream()
        .filter(setting -> !setting.equals(backend.bucket()))
        .forEach(setting -> give(own, setting, store));
    store.check();
    return new ChosenStore(store, prefix);
  }

  private static StoreSettings withOwn(OwnSettings own, Backend backend) {
    StoreSettings store = new StoreSettings(backend, Setting::name);
    backend.settings().forEach(setting -> give(own, setting, store));
    return store;
  }

  private static void give(OwnSettings own, Setting<?> setting, StoreSettings store) {
    Written written = own.find(setting.sidecarName());
    if (written != null) {
      store.give(setting, written.name(), written.text(), written.source());
    }
  }

  /** Not for a secret, because the refusal shows both values. */
  private static void agree(
      @Nullable Written written, @Nullable String value, String brokerName, String brokerValue) {
    if (written != null && value != null && !value.equals(brokerValue)) {
      throw new SettingsException(
          "%s=\"%s\" (from %s) disagrees with the broker's %s, which is \"%s\"; remove it, or correct the broker's settings"
              .formatted(
                  written.name(),
                  written.text().trim(),
                  written.source(),
                  brokerName,
                  brokerValue));
    }
  }

  /** {@code advice} may have a place for the other store's type. */
  private static void refuseOtherStores(OwnSettings own, Backend chosen, String advice) {
    for (Backend other : SidecarSettings.BACKENDS) {
      for (Setting<?> setting : other.settings()) {
        Written written = own.find(setting.sidecarName());
        if (written != null
            && !written.text().isBlank()
            && chosen.settings().stream()
                .noneMatch(it -> written.name().equals(it.sidecarName()))) {
          throw new SettingsException(
              "%s (from %s) is a setting of the %s store, but the store is %s%s"
                  .formatted(
                      written.name(),
                      written.source(),
                      other.type(),
                      chosen.type(),
                      advice.replace("%s", other.type())));
        }
      }
    }
  }
}
