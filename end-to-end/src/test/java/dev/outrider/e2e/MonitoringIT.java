package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.outrider.testkit.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The dashboard, the alert rules and the manual, against the metrics of a sidecar that has just
 * started.
 */
class MonitoringIT extends RunningSidecar {
  private static final Pattern SELECTOR = Pattern.compile("(outrider_\\w+)(?:\\{([^}]*)})?");
  private static final Pattern MATCHER = Pattern.compile("(\\w+)=~?\"([^\"]*)\"");
  private static final Path ALERTS = Checkout.resolve("config/alerts.yaml");

  private static List<String> dashboardQueries() throws IOException {
    return new ObjectMapper()
        .readTree(Checkout.resolve("config/grafana-dashboard.json").toFile())
        .findValuesAsText("expr");
  }

  private List<String> series() throws Exception {
    return new String(Http.get(sidecar.adminUrl().resolve("/metrics")).body(), UTF_8)
        .lines()
        .filter(line -> line.startsWith("outrider_"))
        .toList();
  }

  @Test
  void everyMetricAndLabelThatTheDashboardAndAlertsNameExists() throws Exception {
    List<String> series = series();
    List<String> queries =
        Stream.concat(
                dashboardQueries().stream(),
                new YAMLMapper().readTree(ALERTS.toFile()).findValuesAsText("expr").stream())
            .toList();
    assertThat(queries).hasSizeGreaterThan(20);
    for (MatchResult selector : SELECTOR.matcher(String.join("\n", queries)).results().toList()) {
      List<String> named =
          series.stream().filter(line -> line.matches(selector.group(1) + "[{ ].*")).toList();
      assertThat(named).as(selector.group()).isNotEmpty();
      for (MatchResult label :
          MATCHER.matcher(requireNonNullElse(selector.group(2), "")).results().toList()) {
        for (String value :
            label.group(1).equals("instance") ? new String[0] : label.group(2).split("\\|")) {
          assertThat(named)
              .as(selector.group())
              .anyMatch(line -> line.contains(label.group(1) + "=\"" + value + "\""));
        }
      }
    }
  }

  @Test
  void theManualNamesEveryMetricAndNoOther() throws Exception {
    String manual = Files.readString(Checkout.resolve("docs/operations.md"));
    assertThat(
            SELECTOR
                .matcher(manual)
                .results()
                .map(name -> name.group(1))
                .collect(Collectors.toSet()))
        .containsExactlyInAnyOrderElementsOf(
            series().stream()
                .map(line -> line.replaceFirst("(_bucket|_count|_sum|_max)?[{ ].*", ""))
                .collect(Collectors.toSet()));
  }

  @Test
  @Tag("deploy")
  void promtoolAcceptsTheMetricsTheRulesAndEveryQuery() throws Exception {
    Files.write(
        folder.resolve("metrics"),
        new String(Http.get(sidecar.adminUrl().resolve("/metrics")).body(), UTF_8)
            .lines()
            .filter(line -> line.contains("outrider_"))
            .toList());
    Program.run(folder, "sh", "-c", "promtool check metrics < metrics").succeeded();

    List<Map<String, String>> rules =
        dashboardQueries().stream()
            .map(
                query ->
                    Map.of(
                        "record",
                        "query:" + Integer.toUnsignedString(query.hashCode()),
                        "expr",
                        query.replace("$__rate_interval", "1m")))
            .toList();
    new YAMLMapper()
        .writeValue(
            folder.resolve("queries.yaml").toFile(),
            Map.of("groups", List.of(Map.of("name", "dashboard", "rules", rules))));
    assertThat(
            Program.run(folder, "promtool", "check", "rules", ALERTS, "queries.yaml").succeeded())
        .contains(rules.size() + " rules found");
    Program.run(
            folder,
            "promtool",
            "test",
            "rules",
            Checkout.resolve("end-to-end/src/test/resources/alerts-test.yaml"))
        .succeeded();
  }
}
