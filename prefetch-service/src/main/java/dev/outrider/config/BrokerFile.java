package dev.outrider.config;

import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.SmallFiles;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigTransformer;
import org.jspecify.annotations.Nullable;

/** Takes the plugin's settings out of a broker's properties, as the broker does. */
final class BrokerFile {
  private static final String PREFIX_SETTING = "remote.log.storage.manager.impl.prefix";
  private static final String PROVIDERS = AbstractConfig.CONFIG_PROVIDERS_CONFIG;

  private final Path file;
  private final Map<String, String> all;

  private BrokerFile(Path file) {
    this.file = file;
    try {
      all = SmallFiles.brokerProperties(file);
    } catch (IllegalArgumentException e) {
      throw unusable(e.getMessage());
    }
  }

  /**
   * Reads a broker's file. Variables are resolved only in the settings that are used, because the
   * broker's other secrets need not be within this process's reach.
   *
   * @param overridden names of the plugin's settings that are left out
   */
  static BrokerSettings read(Path file, Set<String> overridden) {
    return new BrokerFile(file).settings(overridden);
  }

  private BrokerSettings settings(Set<String> overridden) {
    String chosen = resolve(PREFIX_SETTING, all.getOrDefault(PREFIX_SETTING, "")).strip();
    String prefix = chosen.isEmpty() ? BrokerSettings.PREFIX : chosen;
    if (all.keySet().stream().noneMatch(name -> name.startsWith(prefix))) {
      throw unusable(
          "has no setting that begins with %s%s; name the broker's own properties file"
              .formatted(prefix, chosen.isEmpty() ? "" : " (its " + PREFIX_SETTING + ")"));
    }
    Map<String, String> written = new HashMap<>();
    all.forEach(
        (fullName, text) -> {
          String name = fullName.startsWith(prefix) ? fullName.substring(prefix.length()) : "";
          if (!name.isEmpty() && !overridden.contains(name)) {
            written.put(name, BrokerSettings.isKnown(name) ? resolve(fullName, text) : text);
          }
        });
    return new BrokerSettings(written, prefix, file.toString(), SettingsException::new);
  }

  private String resolve(String name, String text) {
    return ConfigTransformer.DEFAULT_PATTERN
        .matcher(text)
        .replaceAll(variable -> Matcher.quoteReplacement(valueOf(name, variable)));
  }

  /** Kafka leaves a variable as it is if it cannot resolve it, which nobody means. */
  private String valueOf(String name, MatchResult variable) {
    String provider = variable.group(1);
    String classSetting = PROVIDERS + "." + provider + ".class";
    if (!List.of(all.getOrDefault(PROVIDERS, "").strip().split("\\s*,\\s*")).contains(provider)
        || !all.containsKey(classSetting)) {
      // The variable is left out, in case it is a part of a secret that only looks like one.
      throw new SettingsException(
          "%s (from %s) has a ${...} variable whose provider is not in %s, or has no %s.NAME.class"
              .formatted(name, file, PROVIDERS, PROVIDERS));
    }
    Map<String, String> asked = new HashMap<>(all);
    asked.keySet().removeIf(key -> !key.startsWith(PROVIDERS + "." + provider + "."));
    asked.put(PROVIDERS, provider);
    asked.put(name, variable.group());
    String problem;
    try {
      Object value = new AbstractConfig(new ConfigDef(), asked, false).originals().get(name);
      if (value != null && !variable.group().equals(value)) {
        return value.toString();
      }
      problem = "which has no value here; give this process the broker's variable or file";
    } catch (KafkaException | IllegalArgumentException | LinkageError e) {
      // Its message is left out, because a provider may quote what it has read.
      String type = String.valueOf(all.get(classSetting)).strip();
      problem =
          isOnClassPath(type)
              ? "which " + type + " cannot read here; give this process the broker's file"
              : "whose provider "
                  + type
                  + " is not on the class path; put its jar beside Outrider's";
    }
    throw new SettingsException(
        "%s (from %s) has %s, %s".formatted(name, file, variable.group(), problem));
  }

  private static boolean isOnClassPath(String type) {
    return BrokerFile.class.getResource("/" + type.replace('.', '/') + ".class") != null;
  }

  private SettingsException unusable(@Nullable String phrase) {
    return new SettingsException("--broker-config names " + file + ", which " + phrase);
  }
}
