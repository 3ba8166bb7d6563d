package dev.outrider.kafka;

import dev.outrider.settings.BrokerSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The settings as Kafka hands them to the plugin. A wrong one is a {@link ConfigException}. */
public final class PluginSettings extends BrokerSettings {
  private static final Logger LOG = LoggerFactory.getLogger(PluginSettings.class);

  public PluginSettings(Map<String, ?> configs) {
    super(textsOf(configs), PREFIX, "the broker's settings", ConfigException::new);
    ignored().ifPresent(LOG::warn);
    slips()
        .values()
        .forEach(slip -> LOG.warn("{}. It is used as it stands; see 'outrider check'", slip));
  }

  private static Map<String, String> textsOf(Map<String, ?> configs) {
    Map<String, String> texts = new HashMap<>();
    configs.forEach(
        (name, value) -> {
          if (value != null) {
            texts.put(name, textOf(value));
          }
        });
    return texts;
  }

  /** A program that embeds a broker can give values that are already parsed. */
  private static String textOf(Object value) {
    if (value instanceof Password password) {
      return password.value();
    } else if (value instanceof List<?> list) {
      return list.stream().map(String::valueOf).collect(Collectors.joining(","));
    }
    return value instanceof Class<?> type ? type.getName() : value.toString();
  }
}
