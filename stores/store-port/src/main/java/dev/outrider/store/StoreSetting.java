package dev.outrider.store;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A setting of a back end, which each host knows by a name of its own.
 *
 * @param sidecarName null if only the broker's file can give it
 * @param brokerName what follows {@code rsm.config.}
 * @param defaultValue as it would be written; null if it has none
 * @param parser throws {@link IllegalArgumentException} with what it expected
 * @param description the sidecar's line in the manual, as plain text
 * @param secret whether messages must leave out its value
 */
public record StoreSetting<T>(
    @Nullable String sidecarName,
    String brokerName,
    @Nullable String defaultValue,
    Function<String, T> parser,
    String description,
    boolean secret) {

  public static <T> StoreSetting<T> of(
      String sidecarName,
      String brokerName,
      @Nullable String defaultValue,
      Function<String, T> parser,
      String description) {
    return new StoreSetting<>(sidecarName, brokerName, defaultValue, parser, description, false);
  }

  public static <T> StoreSetting<T> brokerOnly(
      String brokerName, @Nullable String defaultValue, Function<String, T> parser) {
    return new StoreSetting<>(null, brokerName, defaultValue, parser, "", false);
  }

  public StoreSetting<T> asSecret() {
    return new StoreSetting<>(sidecarName, brokerName, defaultValue, parser, description, true);
  }
}
