package dev.outrider.setup;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values that an operator has written, each with the name under which and the place where it
 * was written. Each method that reads a value refuses a wrong one, under that name.
 */
public class GivenSettings {
  private record Given(String name, String text, String source) {}

  private final Map<String, Given> given = new HashMap<>();
  private final Function<Setting<?>, String> naming;
  private final Function<String, ? extends RuntimeException> refusal;

  /** Refuses with a {@link SettingsException}. */
  public GivenSettings() {
    this(Setting::name, SettingsException::new);
  }

  /**
   * @param naming says what messages call a setting that was not given
   * @param refusal makes what is thrown, from a line that names the setting and the fix
   */
  public GivenSettings(
      Function<Setting<?>, String> naming, Function<String, ? extends RuntimeException> refusal) {
    this.naming = naming;
    this.refusal = refusal;
  }

  /** Sets a value, in place of any earlier one. */
  public final void give(String name, String text, String source) {
    // As Kafka trims.
    given.put(name, new Given(name, text.trim(), source));
  }

  /** Does the same for a value that was written under another name than the setting's own. */
  public final void give(Setting<?> setting, String writtenName, String text, String source) {
    given.put(setting.name(), new Given(writtenName, text.trim(), source));
  }

  /** Returns the value of a setting that is required or has a default. */
  public final <T> T get(Setting<T> setting) {
    T value = find(setting);
    if (value == null) {
      throw invalid(setting, "is not set, " + whyRequired());
    }
    return value;
  }

  protected String whyRequired() {
    return "and has no default";
  }

  /** Returns the value of a setting, or null if it is not set and has no default. */
  public final <T> @Nullable T find(Setting<T> setting) {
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
          setting.secret()
              ? "***"
              : value.text().replaceFirst("//.*@", "//***@").replaceFirst("(//.*?\\?).*", "$1***");
      throw refusal.apply(
          "%s is \"%s\" (from %s); expected %s%s"
              .formatted(
                  value.name(), shown, value.source(), e.getMessage(), Slips.hint(value.text())));
    }
  }

  public final boolean isSet(Setting<?> setting) {
    return find(setting) != null;
  }

  /** Reads the file that a setting names, if it is set. {@code read} refuses one with a phrase. */
  public final <T> @Nullable T file(Setting<Path> setting, Function<Path, T> read) {
    return isSet(setting) ? requiredFile(setting, read) : null;
  }

  public final <T> T requiredFile(Setting<Path> setting, Function<Path, T> read) {
    Path file = find(setting);
    if (file == null) {
      throw invalid(setting, "is not set; set it to the file's path");
    }
    try {
      return read.apply(file);
    } catch (IllegalArgumentException e) {
      // The value is left out, in case it is the secret itself rather than a path.
      throw invalid(setting, "names a file that " + e.getMessage());
    }
  }

  /** Refuses more than one of some settings that have no default. */
  public final void atMostOne(Setting<?>... settings) {
    List<Setting<?>> set = Stream.of(settings).filter(this::isSet).toList();
    if (set.size() > 1) {
      throw invalid(set.get(0), "and " + nameOf(set.get(1)) + " exclude each other; keep one");
    }
  }

  public final String nameOf(Setting<?> setting) {
    Given value = given.get(setting.name());
    return value == null ? naming.apply(setting) : value.name();
  }

  public final RuntimeException invalid(Setting<?> setting, String problem) {
    Given value = given.get(setting.name());
    return refusal.apply(
        nameOf(setting) + " " + problem + Slips.hint(value == null ? "" : value.text()));
  }

  /** A bound that was left at its default gives way to the one that was set. */
  public final void order(Setting<Long> min, Setting<Long> max) {
    if (get(min) <= get(max)) {
      return;
    }
    Given lower = given.get(min.name());
    Given upper = given.get(max.name());
    if (lower != null && upper != null) {
      throw refusal.apply(
          "%s (%s) is above %s (%s); lower the one or raise the other"
              .formatted(lower.name(), lower.text(), max.name(), upper.text()));
    }
    given.put(
        lower == null ? min.name() : max.name(), requireNonNull(lower == null ? upper : lower));
  }
}
