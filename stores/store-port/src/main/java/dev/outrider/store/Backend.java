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
public abstract class Backend {
  private final String type;
  private final String brokerClassName;
  private final Setting<String> bucket;
  private final @Nullable Setting<Integer> partBytes;
  private final List<Setting<?>> settings;

  protected Backend(
      String type,
      String brokerClassName,
      Setting<String> bucket,
      @Nullable Setting<Integer> partBytes,
      List<Setting<?>> settings) {
    this.type = type;
    this.brokerClassName = brokerClassName;
    this.bucket = bucket;
    this.partBytes = partBytes;
    this.settings = settings;
  }

  /** Returns the back ends on the class path, in order of type. */
  public static List<Backend> all() {
    return ServiceLoader.load(Backend.class, Backend.class.getClassLoader()).stream()
        .map(ServiceLoader.Provider::get)
        .sorted(Comparator.comparing(Backend::type))
        .toList();
  }

  /** Returns the sidecar's {@code store.type}. */
  public final String type() {
    return type;
  }

  /** Returns the plugin's {@code storage.backend.class}. */
  public final String brokerClassName() {
    return brokerClassName;
  }

  /** Returns the required setting that names the bucket, container or folder. */
  public final Setting<String> bucket() {
    return bucket;
  }

  /** Returns the setting that {@link ObjectWriter#partBytes} comes from, if there is one. */
  public final @Nullable Setting<Integer> partBytes() {
    return partBytes;
  }

  /** Returns all of its settings. */
  public final List<Setting<?>> settings() {
    return settings;
  }

  /**
   * Prepares a store, without connecting.
   *
   * @throws dev.outrider.setup.SettingsException if the settings cannot work
   */
  public abstract Store open(StoreSettings settings);
}
