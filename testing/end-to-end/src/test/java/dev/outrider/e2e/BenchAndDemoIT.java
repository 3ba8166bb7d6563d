package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Prometheus;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class BenchAndDemoIT {
  private static final String BENCH = "dev.outrider.bench.Main";
  @TempDir Path folder;

  @Test
  void aTinyBenchmarkReportsEveryScenarioAndContender() throws Exception {
    Path json = folder.resolve("bench.json");
    Path chart = folder.resolve("bench.svg");
    Program run =
        Launcher.run(
            folder,
            BENCH,
            "bench",
            "--mib=8",
            "--rounds=1",
            "--seconds=1",
            "--json=" + json,
            "--chart=" + chart);
    assertThat(run.status()).as(run.err()).isZero();
    JsonObject scenarios = new JsonObject(Files.readString(json)).getJsonObject("scenarios");
    assertThat(scenarios.fieldNames())
        .containsExactly(
            "small-segments",
            "large-segments",
            "many-partitions",
            "default-segments",
            "compressed",
            "wide",
            "slow-store",
            "seeks",
            "two-consumers",
            "crowd",
            "tls",
            "cold-start",
            "isolation",
            "kafka-3.9",
            "encrypted",
            "second-replay",
            "wide-compressed");
    JsonObject small = scenarios.getJsonObject("small-segments");
    assertThat(small.fieldNames())
        .containsExactly("kafka-port", "outrider", "direct", "no-prefetch", "ceiling");
    for (String scenario :
        List.of("small-segments", "default-segments", "compressed", "wide", "tls", "cold-start")) {
      for (String contender : List.of("kafka-port", "outrider", "direct")) {
        JsonObject figures = scenarios.getJsonObject(scenario).getJsonObject(contender);
        assertThat(figures.getDouble("amplification"))
            .as("%s starts %s cold, after the warm-up", contender, scenario)
            .isGreaterThanOrEqualTo(1);
        assertThat(figures.getDouble("fractionRead")).isPositive().isLessThanOrEqualTo(1);
      }
      assertThat(run.out())
          .contains(scenario + ": downloaded per byte", scenario + ": direct's rate / outrider's");
    }
    JsonObject compressed = scenarios.getJsonObject("compressed");
    assertThat(compressed.fieldNames())
        .containsExactly("kafka-port", "outrider", "direct", "no-prefetch");
    assertThat(compressed.getJsonObject("outrider").getDouble("storedPerByte")).isBetween(0.3, 0.4);
    assertThat(
            scenarios
                .getJsonObject("isolation")
                .getJsonObject("kafka-port")
                .getDouble("tailP99AloneMillis"))
        .isPositive();
    assertThat(
            scenarios
                .getJsonObject("kafka-3.9")
                .getJsonObject("kafka-port")
                .getDouble("sidecarDeliveredPerByte"))
        .isGreaterThanOrEqualTo(1);
    JsonObject twice = scenarios.getJsonObject("second-replay");
    assertThat(twice.getJsonObject("outrider-disk-first").getDouble("amplification"))
        .isGreaterThanOrEqualTo(1);
    assertThat(twice.getJsonObject("outrider-disk").getDouble("amplification")).isLessThan(0.02);
    assertThat(small.getJsonObject("ceiling").getDouble("gets")).isZero();
    assertThat(
            scenarios
                .getJsonObject("crowd")
                .getJsonObject("outrider-1000")
                .getDouble("deliveredMiB"))
        .isGreaterThan(100);
    assertThat(run.out())
        .contains(
            "small-segments: rate / ceiling's",
            "cold-start: rate / warm",
            "wide: sidecar's peak resident MiB")
        .doesNotContain("peer");
    assertThat(chart).content().startsWith("<svg").contains("outrider-1000");
  }

  @Test
  void theDemoPrintsItsRatesAndIfKeptGoesOnUntilInterruptedAndLeavesNothing() throws Exception {
    Process demo = Launcher.start(folder, BENCH, "demo", "--mib=16", "--keep");
    try {
      Await.until(
          "the demo goes on replaying",
          () -> Files.readString(folder.resolve("out")).contains("Kafka is at"));
      String out = Files.readString(folder.resolve("out"));
      assertThat(folder.resolve("err")).isEmptyFile();
      assertThat(out)
          .contains("model", "16,384 records were checked")
          .containsPattern("without read-ahead +\\d")
          .containsPattern("in the broker +\\d")
          .containsPattern("through the sidecar +\\d")
          .containsPattern("through the Kafka port +\\d")
          .containsPattern("with the broker stopped +\\d");
      URI page =
          URI.create(
              Pattern.compile("status page is at (\\S+)")
                  .matcher(out)
                  .results()
                  .findFirst()
                  .orElseThrow()
                  .group(1));
      double delivered = Prometheus.scrape(page, "outrider_delivered_bytes_total");
      Await.until(
          "it has read more",
          () -> Prometheus.scrape(page, "outrider_delivered_bytes_total") > delivered);
      List<ProcessHandle> children = demo.children().toList();
      Matcher named =
          Pattern.compile("Its files are in (\\S+) ")
              .matcher(Files.readString(folder.resolve("out")));
      assertThat(named.find()).isTrue();
      Path files = Path.of(named.group(1));
      assertThat(files).isNotEmptyDirectory();

      demo.toHandle().destroy();
      demo.waitFor();
      assertThat(children).hasSize(2).noneMatch(ProcessHandle::isAlive);
      assertThat(files).doesNotExist();
    } finally {
      demo.destroy();
    }
  }
}
