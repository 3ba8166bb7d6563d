package dev.outrider.config;

import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Spelling;
import dev.outrider.store.Backend;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What was written under the sidecar's own names, with the last source's word on each. */
final class OwnSettings {
  record Written(String name, String text, String source) {}

  /** Names that are gone, with their replacements, which no likeness would suggest. */
  private static final Map<String, String> REMOVED =
      Map.of("s3.prefix", "store.prefix", "s3.request.timeout", "store.request.timeout");

  private static final Set<String> NAMES =
      Stream.concat(
              SidecarSettings.byName().keySet().stream(),
              SidecarSettings.BACKENDS.stream()
                  .flatMap(backend -> backend.settings().stream())
                  .flatMap(setting -> Stream.ofNullable(setting.sidecarName())))
          .collect(Collectors.toUnmodifiableSet());

  private static final Map<String, String> BY_VARIABLE =
      NAMES.stream().collect(Collectors.toUnmodifiableMap(Sources::variableOf, name -> name));

  /**
   * Other variables may begin with {@code OUTRIDER_} too: Kubernetes sets {@code OUTRIDER_PORT} for
   * a service of that name. So only these, and near misses, count as misspelt settings.
   */
  private static final List<String> OUR_VARIABLES =
      Stream.concat(
              Stream.of("store", "prefetch", "metastore", "encryption", "http.tls", "http.token"),
              SidecarSettings.BACKENDS.stream().map(Backend::type))
          .map(namespace -> Sources.variableOf(namespace + "."))
          .toList();

  private final Map<String, Written> byName = new LinkedHashMap<>();

  /** Refuses an unknown name. */
  OwnSettings(Sources sources) {
    Map<String, String> file = sources.inFile();
    if (file.keySet().stream().anyMatch(name -> name.startsWith(BrokerSettings.PREFIX))) {
      throw new SettingsException(
          "--config names %s, which has a broker's settings; give it to --broker-config"
              .formatted(sources.file()));
    }
    file.forEach((name, text) -> add(name, text, String.valueOf(sources.file())));
    new TreeMap<>(sources.environment()).forEach(this::addVariable);
    sources.inOverrides().forEach((name, text) -> add(name, text, Sources.SET));
  }

  List<Written> all() {
    return List.copyOf(byName.values());
  }

  @Nullable Written find(@Nullable String name) {
    return byName.get(name);
  }

  private void addVariable(String variable, String text) {
    String name = BY_VARIABLE.get(variable);
    if (name != null) {
      add(name, text, variable);
    } else if (OUR_VARIABLES.stream().anyMatch(variable::startsWith)
        || (variable.startsWith("OUTRIDER_")
            && Spelling.closest(variable, BY_VARIABLE.keySet(), 2) != null)) {
      throw unknown(variable, "the environment", BY_VARIABLE.keySet());
    }
  }

  private void add(String name, String text, String source) {
    if (!NAMES.contains(name)) {
      throw unknown(name, source, NAMES);
    }
    byName.put(name, new Written(name, text, source));
  }

  private static SettingsException unknown(String name, String source, Set<String> known) {
    for (Map.Entry<String, String> removed : REMOVED.entrySet()) {
      boolean isVariable = name.equals(Sources.variableOf(removed.getKey()));
      if (isVariable || name.equals(removed.getKey())) {
        return new SettingsException(
            "%s (from %s) has been removed; rename it to %s"
                .formatted(
                    name,
                    source,
                    isVariable ? Sources.variableOf(removed.getValue()) : removed.getValue()));
      }
    }
    String meant = Spelling.closest(name, known, Math.max(2, name.length() / 3));
    return new SettingsException(
        "unknown setting %s (from %s); %s"
            .formatted(
                name,
                source,
                meant == null
                    ? "remove it, or see docs/configuration.md"
                    : "did you mean " + meant + "?"));
  }
}
