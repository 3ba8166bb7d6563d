package dev.outrider.cli;

import dev.outrider.config.Settings;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options by which every command takes its settings. */
final class SettingsOptions {
  @Option(names = "--config", paramLabel = "FILE", description = "A properties file of settings.")
  @Nullable Path file;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A setting, which overrides the file and the environment.")
  Map<String, String> overrides = new LinkedHashMap<>();

  Settings load() {
    return Settings.load(file, System.getenv(), overrides);
  }
}
