package dev.outrider.config;

import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.SettingsException;
import java.nio.file.Path;
import java.util.ArrayList;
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

/**
 * A broker's properties, with the meaning that they have for the broker. Variables are resolved
 * only in the settings that are asked for, because the broker's other secrets need not be within
 * this process's reach.
 */
public final class BrokerFile {
  private static final String PREFIX_SETTING = "remote.log.storage.manager.impl.prefix";
  private static final String PROVIDERS = AbstractConfig.CONFIG_PROVIDERS_CONFIG;

  private final Path file;
  private final Map<String, String> all;
  private final List<String> slips = new ArrayList<>();
  private final BrokerSettings plugin;

  /** {@code overridden} are names of the plugin's settings that are left out. */
  BrokerFile(Path file, Set<String> overridden) {
    this.file = file;
    try {
      KafkaFile read = KafkaFile.read(file);
      all = read.entries();
      slips.addAll(read.slips());
    } catch (IllegalArgumentException e) {
      throw unusable(e.getMessage());
    }
    try {
      plugin = pluginSettings(overridden);
    } catch (SettingsException e) {
      throw withSlips(e);
    }
  }

  /** A line that Kafka does not see is the likely cause of a setting that is missing. */
  SettingsException withSlips(SettingsException failure) {
    return slips.isEmpty()
        ? failure
        : new SettingsException(failure.getMessage() + ". " + String.join(". ", slips));
  }

  public BrokerSettings plugin() {
    return plugin;
  }

  /** Returns a sentence for each name that Kafka does not take for what it looks like. */
  List<String> slips() {
    return List.copyOf(slips);
  }

  /**
   * Returns one of the broker's own settings, or an empty string.
   *
   * @throws SettingsException if it has a variable that only the broker can resolve
   */
  public String value(String name) {
    return resolve(name, all.getOrDefault(name, "")).trim();
  }

  private BrokerSettings pluginSettings(Set<String> overridden) {
    String chosen = value(PREFIX_SETTING);
    String prefix = chosen.isEmpty() ? BrokerSettings.PREFIX : chosen;
    for (String name : all.keySet()) {
      if (!name.startsWith(prefix) && name.regionMatches(true, 0, prefix, 0, prefix.length())) {
        slips.add(
            "Kafka does not pass %s to the plugin, because it does not begin exactly with %s"
                .formatted(name, prefix));
      }
    }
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

  /**
   * Has Kafka resolve a variable, with no other provider than its own, which may be all we have.
   */
  private String valueOf(String name, MatchResult variable) {
    String provider = variable.group(1);
    String classSetting = PROVIDERS + "." + provider + ".class";
    Map<String, String> asked = new HashMap<>(all);
    asked
        .keySet()
        .removeIf(
            key -> !key.equals(PROVIDERS) && !key.startsWith(PROVIDERS + "." + provider + "."));
    asked.put(name, variable.group());
    String problem;
    try {
      String value =
          String.valueOf(new AbstractConfig(new ConfigDef(), asked, false).originals().get(name));
      boolean isKnownToKafka =
          all.containsKey(classSetting)
              && List.of(all.getOrDefault(PROVIDERS, "").split(",")).contains(provider);
      // The broker leaves a variable of an unknown provider as it is, and so do we. One that is
      // only without a value here may have one there.
      if (!variable.group().equals(value) || !isKnownToKafka) {
        return value;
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
