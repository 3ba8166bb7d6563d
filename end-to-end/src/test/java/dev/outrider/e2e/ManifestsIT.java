package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.outrider.config.Settings;
import dev.outrider.setup.SmallFiles;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.SyntheticSegment;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Renders the Helm chart and the Compose file, and runs real processes on their settings. Nothing
 * here runs a container.
 */
@Tag("deploy")
class ManifestsIT {
  private static final Path CHART = Checkout.resolve("charts/outrider");

  @TempDir Path folder;
  @AutoClose EmbeddedS3 s3;
  Bucket bucket;

  @BeforeEach
  void startS3() throws IOException {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    bucket = s3.newBucket();
  }

  private Program helm(String command, String values) throws Exception {
    Files.writeString(folder.resolve("values.yaml"), values);
    return Program.run(
        folder,
        "helm",
        command,
        CHART,
        "--namespace=kafka",
        "--kube-version=1.33.0",
        "--values=values.yaml");
  }

  private Map<String, JsonNode> render(String values) throws Exception {
    helm("lint", values).succeeded();
    List<JsonNode> documents =
        new YAMLMapper()
            .readerFor(JsonNode.class)
            .<JsonNode>readValues(helm("template", values).succeeded())
            .readAll();
    return documents.stream()
        .filter(JsonNode::isObject)
        .collect(Collectors.toMap(document -> document.get("kind").asText(), document -> document));
  }

  /** Checks the settings as they are, and then moves only what a test must: addresses and ports. */
  private ForkedSidecar startOnLoopback(Map<String, String> settings) throws Exception {
    var unused = Settings.load(null, Map.of(), settings);
    settings.putAll(
        Map.of(
            "http.host",
            "127.0.0.1",
            "admin.host",
            "127.0.0.1",
            "http.port",
            "0",
            "admin.port",
            "0"));
    return new ForkedSidecar(folder, settings);
  }

  @Test
  void theSidecarRunsOnTheChartsSettingsBehindItsTokenAndAnswersItsProbes() throws Exception {
    Map<String, JsonNode> chart =
        render(
            """
        s3: {bucket: %s, prefix: a/, region: us-east-1, endpoint: "%s", pathStyle: true}
        memoryBudgetMiB: 512
        settings: {prefetch.streams.max: 1000000, prefetch.hedge.enabled: false}
        """
                .formatted(bucket.name(), bucket.endpoint()));
    assertThat(chart)
        .containsOnlyKeys("ConfigMap", "DaemonSet", "NetworkPolicy", "Service", "ServiceAccount");
    JsonNode pod = chart.get("DaemonSet").at("/spec/template/spec");
    JsonNode container = pod.at("/containers/0");
    Map<String, String> settings =
        SmallFiles.properties(
            Files.writeString(
                folder.resolve("rendered"),
                chart.get("ConfigMap").at("/data/outrider.properties").asText()));
    assertThat(container.at("/args/2").asText())
        .isEqualTo(container.at("/volumeMounts/0/mountPath").asText() + "/outrider.properties");
    assertThat(settings)
        .containsEntry(
            "http.token.file",
            container.at("/volumeMounts/1/mountPath").asText()
                + "/"
                + pod.at("/volumes/1/secret/items/0/path").asText())
        .containsEntry("http.port", container.at("/ports/0/containerPort").asText())
        .containsEntry("admin.port", container.at("/ports/1/containerPort").asText());
    assertThat(container.at("/resources/limits/memory").asText()).isEqualTo("1088Mi");
    assertThat(chart.get("Service").at("/spec/internalTrafficPolicy").asText()).isEqualTo("Local");

    SyntheticSegment segment =
        new SyntheticSegment("a/" + RunningSidecar.LOG, 0, 0)
            .append(3, 1, 100)
            .writeTo(bucket.folder());
    settings.put(
        "http.token.file",
        Files.writeString(folder.resolve("token"), "0123456789abcdef").toString());
    try (ForkedSidecar sidecar = startOnLoopback(settings)) {
      for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
        URI url = sidecar.adminUrl().resolve(container.at("/" + probe + "/httpGet/path").asText());
        Await.until(probe + " passes", () -> Http.get(url).statusCode() == 200);
      }
      URI fetch = sidecar.dataUrl().resolve("/v1/logs/" + RunningSidecar.LOG + "/fetch?offset=0");
      assertThat(Http.get(fetch).statusCode()).isEqualTo(401);
      assertThat(Http.get(fetch, "Authorization", "Bearer 0123456789abcdef").body())
          .isEqualTo(segment.bytes());
      assertThat(sidecar.metric("outrider_memory_budget_bytes")).isEqualTo(512 << 20);
    }
  }

  @Test
  void theChartsOptionsTakeEffect() throws Exception {
    Map<String, JsonNode> chart =
        render(
            """
        s3: {bucket: b}
        serviceAccount: {annotations: {eks.amazonaws.com/role-arn: role}}
        networkPolicy: {monitoring: []}
        podMonitor: {enabled: true, labels: {release: prometheus}}
        alerts: {enabled: true}
        nodeSelector: {pool: kafka}
        volumes: [{name: keys, secret: {secretName: keys}}]
        """);
    assertThat(chart.get("ServiceAccount").at("/metadata/annotations").toString())
        .contains("role-arn");
    assertThat(chart.get("NetworkPolicy").at("/spec/ingress"))
        .as("only the brokers' rule")
        .hasSize(1);
    assertThat(chart.get("PodMonitor").at("/metadata/labels/release").asText())
        .isEqualTo("prometheus");
    assertThat(chart.get("PrometheusRule").get("spec"))
        .isEqualTo(new YAMLMapper().readTree(Checkout.resolve("config/alerts.yaml").toFile()));
    assertThat(chart.get("DaemonSet").at("/spec/template/spec/nodeSelector/pool").asText())
        .isEqualTo("kafka");
    assertThat(chart.get("DaemonSet").at("/spec/template/spec/volumes")).hasSize(3);
  }

  /**
   * Renders the chart, and returns the pod's template once the sidecar has accepted its settings.
   */
  private JsonNode podFor(String type, String bucketName, String values) throws Exception {
    Map<String, JsonNode> chart = render("store: {type: " + type + ", prefix: a/}\n" + values);
    JsonNode pod = chart.get("DaemonSet").at("/spec/template");
    Path file =
        Files.writeString(
            folder.resolve("rendered"),
            chart.get("ConfigMap").at("/data/outrider.properties").asText());
    // Left empty, they show only that the sidecar knows the names.
    Map<String, String> environment = new HashMap<>();
    pod.at("/spec/containers/0/env").forEach(it -> environment.put(it.get("name").asText(), ""));
    Settings settings = Settings.load(file, environment, Map.of());
    assertThat(settings.store().backend().type()).isEqualTo(type);
    assertThat(settings.store().bucket()).isEqualTo(bucketName);
    assertThat(settings.engineOptions().layout().prefix()).isEqualTo("a/");
    return pod;
  }

  @Test
  void theChartTakesAnAccessKeyForS3FromASecret() throws Exception {
    JsonNode pod = podFor("s3", "b", "s3: {bucket: b, credentials: {secretName: aws}}");
    assertThat(pod.at("/spec/containers/0/env").findValuesAsText("key"))
        .containsExactly("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");
  }

  @Test
  void theChartMountsGooglesKeyWhereTheSettingsLookForIt() throws Exception {
    JsonNode pod =
        podFor("gcs", "g", "gcs: {bucket: g, credentials: {secretName: google, key: k}}");
    JsonNode secret = pod.at("/spec/volumes/2/secret");
    assertThat(secret.get("secretName").asText()).isEqualTo("google");
    assertThat(SmallFiles.properties(folder.resolve("rendered")))
        .containsEntry(
            "gcs.credentials.path",
            pod.at("/spec/containers/0/volumeMounts/2/mountPath").asText()
                + "/"
                + secret.at("/items/0/path").asText());
  }

  @ParameterizedTest
  @CsvSource({
    "accountKey, account, OUTRIDER_AZURE_ACCOUNT_KEY",
    "sasToken, account, OUTRIDER_AZURE_SAS_TOKEN",
    "connectionString, '', OUTRIDER_AZURE_CONNECTION_STRING"
  })
  void theChartTakesEachOfAzuresSecretsAndTheLabelOfItsIdentity(
      String kind, String account, String variable) throws Exception {
    JsonNode pod =
        podFor(
            "azure",
            "tiered",
            """
        azure: {container: tiered, accountName: "%s", credentials: {secretName: s, kind: %s}}
        podLabels: {azure.workload.identity/use: "true"}
        """
                .formatted(account, kind));
    assertThat(pod.at("/spec/containers/0/env/0/name").asText()).isEqualTo(variable);
    assertThat(pod.at("/metadata/labels").get("azure.workload.identity/use").textValue())
        .isEqualTo("true");
  }

  @Test
  void theChartMountsAFolderReadOnlyAtTheBrokersPath() throws Exception {
    JsonNode pod =
        podFor(
            "filesystem",
            "/mnt/tiered",
            "filesystem: {root: /mnt/tiered, volume: {persistentVolumeClaim: {claimName: c}}}");
    assertThat(pod.at("/spec/containers/0/volumeMounts/2/mountPath").asText())
        .isEqualTo("/mnt/tiered");
    assertThat(pod.at("/spec/volumes/2/persistentVolumeClaim/readOnly").asBoolean()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "s3: {region: r}|s3.bucket is not set",
        "gcs: {bucket: b}|--set store.type=gcs",
        "store: {type: tape}|filesystem",
        "{store: {type: azure}, azure: {container: c}}|azure.accountName is not set",
        "{store: {type: filesystem}, filesystem: {root: /t}}|filesystem.volume is not set",
        "{store: {prefix: a/}, s3: {bucket: b, prefix: b/}}|keep store.prefix",
        "{s3: {bucket: b}, settings: {store.prefix: a/}}|the chart sets store.prefix",
        "{s3: {bucket: b}, memoryBudget: 1}|memoryBudget",
        "{s3: {bucket: b}, networkPolicy: {brokers: []}}|brokers",
        "{s3: {bucket: b}, settings: {prefetch.memory.budget: 8GiB}}|the chart sets prefetch.memory.budget"
      })
  void theChartRefusesWrongValuesByName(String values, String message) throws Exception {
    Program run = helm("template", values);
    assertThat(run.err()).contains(message);
    assertThat(run.status()).isOne();
  }

  @Test
  void aBrokerAndASidecarRunOnTheComposeFilesSettings() throws Exception {
    JsonNode services =
        new ObjectMapper()
            .readTree(
                Program.run(
                        folder,
                        "docker-compose",
                        "-f",
                        Checkout.resolve("compose.yaml"),
                        "config",
                        "--format=json")
                    .succeeded())
            .get("services");
    try (ForkedSidecar sidecar = startOnLoopback(settingsOf(services.get("sidecar"), "OUTRIDER_"));
        ForkedBroker broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM)) {
      Map<String, String> settings = settingsOf(services.get("kafka"), "KAFKA_");
      settings.keySet().removeIf(name -> name.matches(".*(listeners|voters|class\\.path)"));
      settings.replace(
          "rsm.config.sidecar.url", "http://127.0.0.1:9480", sidecar.dataUrl().toString());
      settings.forEach(broker::set);
      broker.start();
      try (KafkaClients kafka = new KafkaClients(broker.bootstrapServers())) {
        Numbered.create(kafka, "replay", 1, 2000, 1000).produce().awaitOnlyRemote().checkAll();
      }
      assertThat(sidecar.metric("outrider_delivered_bytes_total")).isPositive();
    }
  }

  private Map<String, String> settingsOf(JsonNode service, String prefix) throws IOException {
    Files.createDirectories(bucket.folder().resolveSibling("tiered"));
    Map<String, String> settings = new HashMap<>();
    service
        .get("environment")
        .forEachEntry(
            (name, value) -> {
              if (name.startsWith(prefix)) {
                settings.put(
                    name.substring(prefix.length()).toLowerCase(Locale.ROOT).replace('_', '.'),
                    value.asText().replace("http://s3:4566", bucket.endpoint().toString()));
              }
            });
    return settings;
  }
}
