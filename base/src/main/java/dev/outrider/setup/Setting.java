package dev.outrider.setup;

import static java.util.Objects.requireNonNullElse;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that there is to know of one setting.
 *
 * @param sidecarName null if only the broker's file can give it
 * @param brokerName what follows {@code rsm.config.}, if the plugin has the setting
 * @param defaultValue as it would be written; null if it has none
 * @param parser throws {@link IllegalArgumentException} with what it expected
 * @param description the sidecar's line in the manual, as plain text
 * @param secret whether messages must leave out its value
 */
public record Setting<T>(
    @Nullable String sidecarName,
    String brokerName,
    @Nullable String defaultValue,
    Function<String, T> parser,
    String description,
    boolean secret) {

  public static <T> Setting<T> of(
      String name, @Nullable String defaultValue, Function<String, T> parser, String description) {
    return of(name, name, defaultValue, parser, description);
  }

  /** Defines one that each host knows by a name of its own. */
  public static <T> Setting<T> of(
      String sidecarName,
      String brokerName,
      @Nullable String defaultValue,
      Function<String, T> parser,
      String description) {
    return new Setting<>(sidecarName, brokerName, defaultValue, parser, description, false);
  }

  public static <T> Setting<T> brokerOnly(
      String brokerName, @Nullable String defaultValue, Function<String, T> parser) {
    return new Setting<>(null, brokerName, defaultValue, parser, "", false);
  }

  public Setting<T> asSecret() {
    return new Setting<>(sidecarName, brokerName, defaultValue, parser, description, true);
  }

  public String name() {
    return requireNonNullElse(sidecarName, brokerName);
  }

  @Override
  public String toString() {
    return name();
  }
}
