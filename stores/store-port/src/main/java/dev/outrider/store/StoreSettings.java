package dev.outrider.store;

import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import java.util.function.Function;

/** What an operator has written for one back end. A wrong value is a {@link SettingsException}. */
public final class StoreSettings extends GivenSettings {
  private final Backend backend;

  /** {@code naming} says what messages call a setting that was not given. */
  public StoreSettings(Backend backend, Function<Setting<?>, String> naming) {
    super(naming, SettingsException::new);
    this.backend = backend;
  }

  public Backend backend() {
    return backend;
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

  /** Refuses one of two settings without the other. */
  public void requireTogether(Setting<?> one, Setting<?> other) {
    if (isSet(one) != isSet(other)) {
      throw invalid(one, "and " + nameOf(other) + " must be set together");
    }
  }

  public Store open() {
    return backend.open(this);
  }

  @Override
  protected String whyRequired() {
    return "and the " + backend.type() + " store needs it";
  }
}
