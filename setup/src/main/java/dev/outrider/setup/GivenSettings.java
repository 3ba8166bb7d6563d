package dev.outrider.setup;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The values that an operator has written, each with the place where it was written. */
public final class GivenSettings {
  private record Given(String name, String text, String source) {}

  private final Map<String, Given> given = new HashMap<>();
  private final Set<Setting<?>> secrets;

  /** No message shows the value of one of the {@code secrets}. */
  public GivenSettings(Set<Setting<?>> secrets) {
    this.secrets = secrets;
  }

  /** Sets a value, in place of any earlier one. */
  public void give(String name, String text, String source) {
    // As Kafka trims.
    given.put(name, new Given(name, text.trim(), source));
  }

  /** Returns the value of a setting that is required or has a default. */
  public <T> T get(Setting<T> setting) {
    return requireNonNull(find(setting), setting.name());
  }

  /**
   * Returns the value of a setting, or null if it is not set and has no default.
   *
   * @throws SettingsException if it is malformed
   */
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
      // A URL may have a password in it, or a signature in its query.
      String shown =
          secrets.contains(setting)
              ? "***"
              : value.text().replaceFirst("//.*@", "//***@").replaceFirst("(//.*?\\?).*", "$1***");
      throw new SettingsException(
          "%s is \"%s\" (from %s); expected %s%s"
              .formatted(
                  value.name(), shown, value.source(), e.getMessage(), Slips.hint(value.text())));
    }
  }

  /** A bound that was left at its default gives way to the one that was set. */
  public void order(Setting<Long> min, Setting<Long> max) {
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
