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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The dashboard, the alert rules and the manual, against the metrics of a sidecar and a plugin that
 * have tiered and read one segment.
 */
class MonitoringIT extends PluginFixture {
  private static final Pattern SELECTOR = Pattern.compile("(outrider_\\w+)(?:\\{([^}]*)})?");
  private static final Pattern MATCHER = Pattern.compile("(\\w+)=~?\"([^\"]*)\"");
  private static final Path ALERTS = Checkout.resolve("config/alerts.yaml");

  @BeforeEach
  void tierAndRead() throws Exception {
    configure(true, Map.of());
    assertReadsBack(plugin, copy(fixture(0, 221)));
  }

  private static List<String> dashboardQueries() throws IOException {
    return new ObjectMapper()
        .readTree(Checkout.resolve("config/grafana-dashboard.json").toFile())
        .findValuesAsText("expr");
  }

  /** Returns what Prometheus gets from the sidecar and from the broker, comments included. */
  private List<String> pages() throws Exception {
    String own = new String(Http.get(sidecar.adminUrl().resolve("/metrics")).body(), UTF_8);
    return Stream.concat(own.lines(), new JmxExporter().page().stream())
        .filter(line -> line.contains("outrider_"))
        .toList();
  }

  private List<String> series() throws Exception {
    return pages().stream().filter(line -> line.startsWith("outrider_")).toList();
  }

  private static Set<String> namesIn(String... pages) throws IOException {
    Set<String> names = new HashSet<>();
    for (String page : pages) {
      SELECTOR
          .matcher(Files.readString(Checkout.resolve("docs/" + page)))
          .results()
          .forEach(name -> names.add(name.group(1)));
    }
    // One that ends so is a prefix, as in outrider_plugin_*.
    names.removeIf(name -> name.endsWith("_"));
    return names;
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
    Set<String> metrics =
        series().stream()
            .map(line -> line.replaceFirst("(_bucket|_count|_sum|_max)?[{ ].*", ""))
            .collect(Collectors.toSet());
    assertThat(namesIn("operations.md", "plugin-metrics.md"))
        .containsExactlyInAnyOrderElementsOf(metrics);
    assertThat(namesIn("migration.md")).isNotEmpty().isSubsetOf(metrics);
  }

  @Test
  @Tag("deploy")
  void promtoolAcceptsTheMetricsTheRulesAndEveryQuery() throws Exception {
    Files.write(folder.resolve("metrics"), pages());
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
            Checkout.resolve("testing/end-to-end/src/test/resources/alerts-test.yaml"))
        .succeeded();
  }
}
