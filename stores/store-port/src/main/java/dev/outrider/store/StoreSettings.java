package dev.outrider.store;

import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an operator has written for one back end. Each method that reads a value throws {@link
 * SettingsException} for a wrong one, under the name by which it was given.
 */
public final class StoreSettings {
  private record Given(String name, String text, String source) {}

  private final Backend backend;
  private final Function<StoreSetting<?>, String> naming;
  private final Map<StoreSetting<?>, Given> given = new HashMap<>();

  /** {@code naming} says what messages call a setting that was not given. */
  public StoreSettings(Backend backend, Function<StoreSetting<?>, String> naming) {
    this.backend = backend;
    this.naming = naming;
  }

  public Backend backend() {
    return backend;
  }

  /** Sets a value, in place of any earlier one. */
  public void give(StoreSetting<?> setting, String name, String text, String source) {
    given.put(setting, new Given(name, text, source));
  }

  /** Checks the form of every value, and that the bucket is named. It opens nothing. */
  public void check() {
    backend.settings().forEach(this::find);
    var unused = bucket();
  }

  /** Returns the name of the bucket, container or folder. */
  public String bucket() {
    return get(backend.bucket());
  }

  public Store open() {
    return backend.open(this);
  }

  public <T> T get(StoreSetting<T> setting) {
    T value = find(setting);
    if (value == null) {
      throw invalid(setting, "is not set, and the " + backend.type() + " store needs it");
    }
    return value;
  }

  /** Returns null if the setting is not set and has no default. */
  public <T> @Nullable T find(StoreSetting<T> setting) {
    Setting<T> named =
        new Setting<>(
            nameOf(setting), setting.defaultValue(), setting.parser(), setting.description());
    GivenSettings values = new GivenSettings(setting.secret() ? Set.of(named) : Set.of());
    Given value = given.get(setting);
    if (value != null) {
      values.give(value.name(), value.text(), value.source());
    }
    return values.find(named);
  }

  /** Reads the file that a setting names, if it is set. {@code read} refuses one with a phrase. */
  public <T> @Nullable T file(StoreSetting<Path> setting, Function<Path, T> read) {
    Path file = find(setting);
    try {
      return file == null ? null : read.apply(file);
    } catch (IllegalArgumentException e) {
      // The value is left out, in case it is the secret itself rather than a path.
      throw invalid(setting, "names a file that " + e.getMessage());
    }
  }

  /** Refuses more than one of some settings that have no default. */
  public void atMostOne(StoreSetting<?>... settings) {
    List<StoreSetting<?>> set = Stream.of(settings).filter(one -> find(one) != null).toList();
    if (set.size() > 1) {
      throw invalid(set.get(0), "and " + nameOf(set.get(1)) + " exclude each other; keep one");
    }
  }

  public String nameOf(StoreSetting<?> setting) {
    Given value = given.get(setting);
    return value == null ? naming.apply(setting) : value.name();
  }

  public SettingsException invalid(StoreSetting<?> setting, String problem) {
    return new SettingsException(nameOf(setting) + " " + problem);
  }
}
