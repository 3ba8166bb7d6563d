package dev.outrider.config;

import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.SmallFiles;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where the sidecar's settings come from: a file, then the environment, then overrides.
 *
 * @param brokerFile the broker's properties, which all of those override
 */
public record Sources(
    @Nullable Path file,
    @Nullable Path brokerFile,
    Map<String, String> environment,
    Map<String, String> overrides) {
  static final String SET = "--set";

  /**
   * Returns the budget without looking at any other setting, and so without loading a back end.
   *
   * @throws SettingsException if the file or the budget is malformed
   */
  public long budgetBytes() {
    String name = EngineSettings.MEMORY_BUDGET.name();
    GivenSettings given = new GivenSettings();
    Stream.of(inFile().get(name), environment.get(variableOf(name)), inOverrides().get(name))
        .filter(Objects::nonNull)
        .forEach(text -> given.give(name, text, SET));
    return given.get(EngineSettings.MEMORY_BUDGET);
  }

  Map<String, String> inFile() {
    try {
      return file == null ? Map.of() : SmallFiles.properties(file);
    } catch (IllegalArgumentException e) {
      throw new SettingsException("--config names " + file + ", which " + e.getMessage());
    }
  }

  Map<String, String> inOverrides() {
    Map<String, String> stripped = new LinkedHashMap<>();
    overrides.forEach((name, text) -> stripped.put(name.strip(), text));
    return stripped;
  }

  static String variableOf(String name) {
    return "OUTRIDER_" + name.toUpperCase(Locale.ROOT).replace('.', '_');
  }
}
