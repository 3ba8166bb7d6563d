package dev.outrider.bench;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Every round's figures, by scenario, contender and name. */
final class Results {
  private final Map<Scenario, Map<String, Map<String, Samples>>> figures =
      new EnumMap<>(Scenario.class);

  void add(Scenario scenario, String contender, Map<String, Double> round) {
    Map<String, Samples> of =
        figures
            .computeIfAbsent(scenario, key -> new LinkedHashMap<>())
            .computeIfAbsent(contender, key -> new LinkedHashMap<>());
    round.forEach((name, value) -> of.computeIfAbsent(name, key -> new Samples()).add(value));
  }

  Set<Scenario> scenarios() {
    return figures.keySet();
  }

  /** Returns a scenario's rows in the order of {@link Contender#NAMES}, whenever each was run. */
  List<String> contenders(Scenario scenario) {
    Set<String> rows = figures.getOrDefault(scenario, Map.of()).keySet();
    return Contender.NAMES.stream()
        .flatMap(name -> rows.stream().filter(row -> row.startsWith(name)))
        .distinct()
        .toList();
  }

  /** Returns a quantile over the rounds; NaN for what was not measured. */
  double quantile(Scenario scenario, String contender, String name, double fraction) {
    return rounds(scenario, contender, name).quantile(fraction);
  }

  /** Returns a figure's value in each round; none for what was not measured. */
  Samples rounds(Scenario scenario, String contender, String name) {
    return of(scenario, contender).getOrDefault(name, new Samples());
  }

  double median(Scenario scenario, String contender, String name) {
    return quantile(scenario, contender, name, 0.5);
  }

  /** Returns each figure's median, and under {@code range} its least and greatest. */
  JsonObject toJson() {
    JsonObject scenarios = new JsonObject();
    for (Scenario scenario : scenarios()) {
      JsonObject contenders = new JsonObject();
      for (String contender : contenders(scenario)) {
        JsonObject medians = new JsonObject();
        JsonObject ranges = new JsonObject();
        of(scenario, contender)
            .forEach(
                (name, rounds) -> {
                  if (!Double.isNaN(rounds.quantile(0.5))) {
                    medians.put(name, rounds.quantile(0.5));
                    ranges.put(name, JsonArray.of(rounds.quantile(0), rounds.quantile(1)));
                  }
                });
        contenders.put(contender, medians.put("range", ranges));
      }
      scenarios.put(scenario.label(), contenders);
    }
    return JsonObject.of("scenarios", scenarios);
  }

  private Map<String, Samples> of(Scenario scenario, String contender) {
    return figures.getOrDefault(scenario, Map.of()).getOrDefault(contender, Map.of());
  }
}
