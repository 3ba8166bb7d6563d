package dev.outrider.cli;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The options by which every command takes its settings. */
final class SettingsOptions {
  @Option(names = "--config", paramLabel = "FILE", description = "A properties file of settings.")
  @Nullable Path file;

  @Option(
      names = "--broker-config",
      paramLabel = "FILE",
      description = "A broker's properties, for the store, prefix, credentials and keys.")
  @Nullable Path brokerFile;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A setting, which overrides the file and the environment.")
  Map<String, String> overrides = new LinkedHashMap<>();

  Sources sources() {
    return new Sources(file, brokerFile, System.getenv(), overrides);
  }

  /** Loads the settings, and starts the log that they describe. */
  Settings load() {
    Logging.silence();
    Settings settings = Settings.load(sources());
    Logging.start(settings);
    Stream.of(
            settings.warnings().stream(), settings.slips().stream(), settings.prefixSlip().stream())
        .flatMap(lines -> lines)
        .forEach(LoggerFactory.getLogger(Settings.class)::warn);
    return settings;
  }
}
