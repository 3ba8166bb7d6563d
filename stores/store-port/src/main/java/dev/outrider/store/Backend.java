package dev.outrider.store;

import dev.outrider.setup.Setting;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * One kind of store. Every back end is made, to learn its settings, so its class must leave its
 * maker's library alone until {@link #open}.
 */
public interface Backend {
  /** Returns the back ends on the class path, in order of type. */
  static List<Backend> all() {
    return ServiceLoader.load(Backend.class, Backend.class.getClassLoader()).stream()
        .map(ServiceLoader.Provider::get)
        .sorted(Comparator.comparing(Backend::type))
        .toList();
  }

  /** Returns the sidecar's {@code store.type}. */
  String type();

  /** Returns the plugin's {@code storage.backend.class}. */
  String brokerClassName();

  /** Returns the required setting that names the bucket, container or folder. */
  Setting<String> bucket();

  /** Returns the setting that {@link ObjectWriter#partBytes} comes from, if there is one. */
  @Nullable Setting<Integer> partBytes();

  /** Returns all of its settings. */
  List<Setting<?>> settings();

  /**
   * Prepares a store, without connecting.
   *
   * @throws dev.outrider.setup.SettingsException if the settings cannot work
   */
  Store open(StoreSettings settings);
}
