package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.outrider.config.Access;
import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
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
import java.lang.reflect.Field;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Renders the Helm chart and the Compose file, and runs real processes on their settings. Nothing
 * here runs a container.
 */
@Tag("deploy")
class ManifestsIT {
  private static final String BUCKET = "s3: {bucket: b}\n";
  private static final String CONTAINER = "/spec/template/spec/containers/0";

  @TempDir Path folder;
  @AutoClose EmbeddedS3 s3;
  Bucket bucket;
  Chart helm;

  @BeforeEach
  void setUp() throws IOException {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    bucket = s3.newBucket();
    helm = Chart.in(folder);
  }

  private static JsonNode yaml(String text) throws IOException {
    return new YAMLMapper().readTree(text);
  }

  /** Checks the settings as they are, and then moves only what a test must: addresses and ports. */
  private ForkedSidecar startOnLoopback(Map<String, String> settings) throws Exception {
    var unused = new Access(Settings.load(new Sources(null, null, Map.of(), settings)));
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
        helm.render(
            """
        store: {prefix: a/}
        s3: {bucket: %s, region: us-east-1, endpoint: "%s", pathStyle: true}
        memoryBudgetMiB: 512
        settings: {prefetch.streams.max: 1000000, prefetch.hedge.enabled: false}
        """
                .formatted(bucket.name(), bucket.endpoint()));
    assertThat(chart)
        .containsOnlyKeys("ConfigMap", "DaemonSet", "NetworkPolicy", "Service", "ServiceAccount");
    JsonNode pod = chart.get("DaemonSet").at("/spec/template/spec");
    JsonNode container = pod.at("/containers/0");
    Map<String, String> settings = helm.settings(chart);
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
  void theDiskCacheIsOnAVolumeOfItsOwn() throws Exception {
    assertThat(helm.settings(helm.render(BUCKET))).doesNotContainKey("prefetch.disk.path");
    for (String volume : List.of("{}", "{hostPath: {path: /mnt/nvme}}")) {
      Map<String, JsonNode> chart =
          helm.render(BUCKET + "diskCache: {budgetMiB: 2000000, volume: " + volume + "}");
      Map<String, String> settings = helm.settings(chart);
      assertThat(settings).containsEntry("prefetch.disk.budget", "2000000MiB");
      assertThat(chart.get("DaemonSet").at(CONTAINER + "/volumeMounts"))
          .contains(
              yaml("{name: disk-cache, mountPath: " + settings.get("prefetch.disk.path") + "}"));
      assertThat(chart.get("DaemonSet").at("/spec/template/spec/volumes"))
          .contains(
              yaml(
                  "{name: disk-cache, "
                      + (volume.equals("{}") ? "emptyDir: {}}" : volume.substring(1))));
    }
  }

  @Test
  void theKafkaPortRunsApartFromTheDaemonSet() throws Exception {
    String values =
        """
        s3: {bucket: %s, region: us-east-1, endpoint: "%s", pathStyle: true}
        nodeSelector: {pool: brokers}
        kafkaPort: {enabled: true}
        """
            .formatted(bucket.name(), bucket.endpoint());
    Map<String, JsonNode> chart = helm.render(values);
    JsonNode set = chart.get("kafka StatefulSet");
    JsonNode labels = set.at("/spec/template/metadata/labels");
    assertThat(labels.get("app.kubernetes.io/name"))
        .isNotEqualTo(releasedSelector().get("app.kubernetes.io/name"));
    assertThat(
            List.of(
                set.at("/spec/selector/matchLabels"),
                chart.get("kafka Service").at("/spec/selector"),
                chart.get("kafka NetworkPolicy").at("/spec/podSelector/matchLabels")))
        .containsOnly(labels);
    JsonNode pod = set.at("/spec/template/spec");
    assertThat(pod.has("nodeSelector")).isFalse();
    assertThat(pod.at("/volumes/1/secret/secretName").asText()).isEqualTo("outrider-kafka-token");

    Map<String, String> settings = helm.settings(chart);
    for (JsonNode argument : set.at(CONTAINER + "/args")) {
      String[] pair = argument.asText().split("=", 2);
      if (pair.length == 2) {
        settings.put(pair[0], pair[1]);
      }
    }
    assertThat(settings)
        .containsEntry("http.host", "127.0.0.1")
        .containsEntry("kafka.port", set.at(CONTAINER + "/ports/0/containerPort").asText())
        .containsEntry(
            "kafka.nodes",
            "outrider-kafka-0.outrider-kafka.kafka.svc:9482,outrider-kafka-1.outrider-kafka.kafka.svc:9482");
    assertThat(settings.get("kafka.state.path"))
        .startsWith(set.at(CONTAINER + "/volumeMounts/2/mountPath").asText());
    Path token = Files.writeString(folder.resolve("token"), "0123456789abcdef");
    settings.putAll(
        Map.of(
            "kafka.host",
            "127.0.0.1",
            "kafka.port",
            "0",
            "kafka.state.path",
            folder + "/state",
            "http.token.file",
            token.toString()));
    try (ForkedSidecar sidecar = startOnLoopback(settings)) {
      assertThat(sidecar.metric("outrider_kafka_connections")).isZero();
      assertThat(folder.resolve("state/kcat.conf"))
          .content()
          .contains(settings.get("kafka.nodes"), "0123456789abcdef");
    }

    assertThat(helm.notes(values)).contains("bootstrap.servers=outrider-kafka.kafka.svc:9482");
    assertThat(helm.render(values, "--set", "kafkaPort.only=true"))
        .containsOnlyKeys(
            "ConfigMap",
            "ServiceAccount",
            "kafka StatefulSet",
            "kafka Service",
            "kafka NetworkPolicy");
    assertThat(helm.template(BUCKET + "settings: {kafka.port: 9482}").err())
        .contains("set kafkaPort.enabled");
  }

  @Test
  void theChartsOptionsTakeEffect() throws Exception {
    Map<String, JsonNode> chart =
        helm.render(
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

  @Test
  void theAlertRulesKeepEveryGroup() throws Exception {
    String alerts =
        Files.readString(Checkout.resolve("config/alerts.yaml"))
            + """
              - name: another
                rules:
                  - alert: Another
                    expr: up == 0
                    annotations: {summary: "{{ $labels.pod }} is away."}
            """;
    JsonNode rules =
        helm.with("files/alerts.yaml", alerts)
            .render(BUCKET + "alerts: {enabled: true}")
            .get("PrometheusRule")
            .get("spec");
    assertThat(rules).isEqualTo(yaml(alerts));
    assertThat(rules.get("groups")).hasSizeGreaterThan(1);
  }

  @Test
  void theUsualValuesReachThePod() throws Exception {
    String digest = "sha256:" + "0f".repeat(32);
    JsonNode daemonSet =
        helm.render(
                """
                s3: {bucket: b, credentials: {secretName: aws}}
                image: {repository: example/outrider, tag: unused, digest: "%s"}
                podAnnotations: {prometheus.io/scrape: "true"}
                updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%%}}
                env:
                  - {name: TZ, value: UTC}
                  - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
                """
                    .formatted(digest))
            .get("DaemonSet");
    assertThat(daemonSet.at(CONTAINER + "/image").asText()).isEqualTo("example/outrider@" + digest);
    assertThat(daemonSet.at("/spec/template/metadata/annotations").properties())
        .extracting(Map.Entry::getKey)
        .containsExactlyInAnyOrder("checksum/settings", "prometheus.io/scrape");
    assertThat(daemonSet.at("/spec/updateStrategy"))
        .isEqualTo(yaml("{type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%}}"));
    assertThat(daemonSet.at(CONTAINER + "/env"))
        .extracting(variable -> variable.get("name").asText())
        .containsExactly("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "TZ", "NODE");
    assertThat(daemonSet.at(CONTAINER + "/env/3/valueFrom/fieldRef/fieldPath").asText())
        .isEqualTo("spec.nodeName");
  }

  @Test
  void namesAndLabelsReachEveryObjectButNoSelector() throws Exception {
    String values =
        BUCKET
            + """
            fullnameOverride: replay
            commonLabels: {team: data, tier: common}
            podLabels: {tier: pod}
            podMonitor: {enabled: true}
            alerts: {enabled: true}
            """;
    Map<String, JsonNode> chart = helm.render(values);
    assertThat(chart.values())
        .hasSize(7)
        .allSatisfy(
            object -> {
              assertThat(object.at("/metadata/name").asText()).isEqualTo("replay");
              assertThat(object.at("/metadata/labels/tier").asText()).isEqualTo("common");
            });
    JsonNode pod = chart.get("DaemonSet").at("/spec/template");
    assertThat(pod.at("/metadata/labels"))
        .isEqualTo(releasedSelector().put("team", "data").put("tier", "pod"));
    assertThat(pod.at("/spec/serviceAccountName").asText()).isEqualTo("replay");
    assertThat(pod.at("/spec/volumes/0/configMap/name").asText()).isEqualTo("replay");
    assertThat(
            List.of(
                chart.get("DaemonSet").at("/spec/selector/matchLabels"),
                chart.get("Service").at("/spec/selector"),
                chart.get("NetworkPolicy").at("/spec/podSelector/matchLabels"),
                chart.get("PodMonitor").at("/spec/selector/matchLabels")))
        .containsOnly(releasedSelector());
    assertThat(helm.notes(values)).contains("sidecar.url=http://replay.kafka.svc:9480");
  }

  /** Kubernetes refuses to upgrade a DaemonSet to any other. */
  private static ObjectNode releasedSelector() {
    return new ObjectMapper()
        .createObjectNode()
        .put("app.kubernetes.io/name", "outrider")
        .put("app.kubernetes.io/instance", "outrider");
  }

  @Test
  void securityContextsAreMergedIntoTheDefaultsAndNullRemovesAField() throws Exception {
    JsonNode daemonSet =
        helm.render(
                """
                store: {type: filesystem}
                filesystem: {root: /t, volume: {hostPath: {path: /t}}, supplementalGroups: [7]}
                podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: 1000660000, supplementalGroups: [5]}
                securityContext: {readOnlyRootFilesystem: false}
                """)
            .get("DaemonSet");
    assertThat(daemonSet.at("/spec/template/spec/securityContext"))
        .isEqualTo(
            yaml(
                "{runAsNonRoot: true, fsGroup: 1000660000, supplementalGroups: [5, 7], seccompProfile: {type: RuntimeDefault}}"));
    assertThat(daemonSet.at(CONTAINER + "/securityContext"))
        .isEqualTo(
            yaml(
                "{readOnlyRootFilesystem: false, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{}|{requests: {cpu: 500m, memory: 768Mi}, limits: {memory: 768Mi}}",
        "{limits: {memory: 1.5Gi, cpu: 2}}|{requests: {cpu: 500m, memory: 1.5Gi}, limits: {memory: 1.5Gi, cpu: 2}}",
        "{limits: {memory: 1000000000, cpu: null}}|{requests: {cpu: 500m, memory: 1000000000}, limits: {memory: 1000000000}}",
        "{limits: {cpu: 0.25}}|{requests: {cpu: 0.25, memory: 768Mi}, limits: {cpu: 0.25, memory: 768Mi}}",
        "{requests: {memory: 2G}}|{requests: {cpu: 500m, memory: 2G}, limits: {memory: 2G}}",
        "{requests: {cpu: 1, memory: 400Mi, ephemeral-storage: 1Gi}}|{requests: {cpu: 1, memory: 400Mi, ephemeral-storage: 1Gi}, limits: {memory: 768Mi}}"
      })
  void resourcesAreFilledInWithNoRequestAboveItsLimit(String given, String expected)
      throws Exception {
    JsonNode daemonSet = helm.render(BUCKET + "resources: " + given).get("DaemonSet");
    assertThat(daemonSet.at(CONTAINER + "/resources")).isEqualTo(yaml(expected));
  }

  @Test
  void aMemoryLimitThatHoldsOnlyInOrdinaryUseComesWithAWarning() throws Exception {
    assertThat(helm.notes(BUCKET + "resources: {limits: {memory: 0.5Gi}}"))
        .contains("WARNING: resources.limits.memory is 0.5Gi", "768Mi");
    assertThat(helm.notes(BUCKET + "resources: {limits: {memory: 768Mi}}"))
        .contains("sidecar.url")
        .doesNotContain("WARNING");
  }

  @Test
  void theChartKnowsExactlyTheSidecarsSettings() throws Exception {
    List<String> listed =
        Files.readAllLines(helm.source().resolve("files/settings.txt")).stream()
            .filter(line -> !line.startsWith("#"))
            .toList();
    // The set by which the sidecar refuses a name. Nothing in the product needs it to be public.
    Field names = Class.forName("dev.outrider.config.OwnSettings").getDeclaredField("NAMES");
    names.setAccessible(true);
    assertThat(listed)
        .as("charts/outrider/files/settings.txt")
        .containsExactlyInAnyOrderElementsOf(
            ((Set<?>) names.get(null)).stream().map(String::valueOf).toList());
  }

  @Test
  void aSettingOnTheCommandLineOverridesTheFile() throws Exception {
    Map<String, JsonNode> chart =
        helm.render(
            BUCKET + "settings: {log.level: warn, prefetch.downloads.max: 64}",
            "--set=settings.log.level=debug,settings.prefetch.streams.max=1000000");
    assertThat(helm.settings(chart))
        .containsEntry("log.level", "debug")
        .containsEntry("log.format", "json")
        .containsEntry("prefetch.downloads.max", "64")
        .containsEntry("prefetch.streams.max", "1000000");
  }

  @Test
  void valuesWithoutTheChartsDefaultsAreRefusedRatherThanRunAsRoot() throws Exception {
    String defaults = Files.readString(helm.source().resolve("values.yaml"));
    // With --reuse-values, the installed chart's defaults take the place of the new one's.
    Program run =
        helm.with(
                "values.yaml", defaults.replaceAll("(?m)^(gcs|podSecurityContext):\n( .*\n)*", ""))
            .template(BUCKET);
    assertThat(run.err()).contains("--reset-then-reuse-values");
    assertThat(run.status()).isOne();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "nodeSelector: {pool: kafka}",
        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}"
      })
  void privateKeysGoToTheNodesThatAreChosen(String placement) throws Exception {
    assertThat(helm.render(BUCKET + "settings: {encryption.private.keys: k=/k}\n" + placement))
        .containsKey("DaemonSet");
  }

  /**
   * Renders the chart, and returns the pod's template once the sidecar has accepted its settings.
   */
  private JsonNode podFor(String type, String bucketName, String values) throws Exception {
    Map<String, JsonNode> chart = helm.render("store: {type: " + type + ", prefix: a/}\n" + values);
    JsonNode pod = chart.get("DaemonSet").at("/spec/template");
    Path file = helm.settingsFile(chart);
    // Left empty, they show only that the sidecar knows the names.
    Map<String, String> environment = new HashMap<>();
    pod.at("/spec/containers/0/env").forEach(it -> environment.put(it.get("name").asText(), ""));
    Settings settings = Settings.load(new Sources(file, null, environment, Map.of()));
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
        "s3: {bucket: b, prefix: b/}|rename it to store.prefix",
        "{s3: {bucket: b}, settings: {s3.request.timeout: 5s}}|rename it to store.request.timeout",
        "{s3: {bucket: b}, settings: {encryption.private.keys: k=/k}}|private keys on every node",
        "{s3: {bucket: b}, settings: {http: {tls.key.file: /k}}, affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{}]}}}|private keys on every node",
        "{s3: {bucket: b}, env: [{name: OUTRIDER_ENCRYPTION_PRIVATE_KEYS, value: k=/k}]}|private keys on every node",
        "{s3: {bucket: b}, envFrom: [{secretRef: {name: s}}], volumes: [{name: k}]}|private keys on every node",
        "{s3: {bucket: b}, settings: {store.prefix: a/}}|the chart sets store.prefix",
        "{s3: {bucket: b}, settings: {log.levle: debug}}|unknown setting log.levle under settings; did you mean one of log.format, log.level?",
        "{s3: {bucket: b}, settings: {log: {levle: debug}}}|unknown setting log.levle",
        "{s3: {bucket: b}, settings: {colour: red}}|unknown setting colour",
        "{s3: {bucket: b}, settings: {gcs.proxy.host: h}}|gcs.proxy.host under settings needs store.type=gcs",
        "{s3: {bucket: b}, env: [{name: OUTRIDER_PREFETCH_MEMORY_BUDGET, value: 8GiB}]}|the chart sets OUTRIDER_PREFETCH_MEMORY_BUDGET",
        "{s3: {bucket: b, credentials: {secretName: s}}, env: [{name: AWS_ACCESS_KEY_ID, value: a}]}|the chart sets AWS_ACCESS_KEY_ID",
        "{s3: {bucket: b}, env: {TZ: UTC}}|env",
        "{s3: {bucket: b}, commonLabels: {app.kubernetes.io/name: x}}|app.kubernetes.io/name; remove it from commonLabels",
        "{s3: {bucket: b}, podLabels: {app.kubernetes.io/instance: x}}|app.kubernetes.io/instance; remove it from podLabels",
        "{s3: {bucket: b}, image: {digest: latest}}|digest",
        "{s3: {bucket: b}, fullnameOverride: My_Sidecar}|fullnameOverride",
        "{s3: {bucket: b}, updateStrategy: {type: Recreate}}|OnDelete",
        "{s3: {bucket: b}, resources: {limit: {memory: 1Gi}}}|limit",
        "{s3: {bucket: b}, resources: {limits: {memory: 1GB}}}|memory",
        "{s3: {bucket: b}, resources: {limits: {memory: 511Mi}}}|resources.limits.memory is 511Mi, but with memoryBudgetMiB=256 the sidecar does not start in less than 512Mi; raise the limit to 768Mi",
        "{s3: {bucket: b}, resources: {limits: {memory: 512M}}}|resources.limits.memory is 512M,",
        "{s3: {bucket: b}, resources: {limits: {memory: 768m}}}|resources.limits.memory is 768m,",
        "{s3: {bucket: b}, memoryBudgetMiB: 1024, resources: {limits: {memory: 1Gi}}}|less than 1280Mi",
        "{s3: {bucket: b}, memoryBudget: 1}|memoryBudget",
        "{s3: {bucket: b}, networkPolicy: {brokers: []}}|brokers",
        "{s3: {bucket: b}, settings: {prefetch.memory.budget: 8GiB}}|the chart sets prefetch.memory.budget"
      })
  void theChartRefusesWrongValuesByName(String values, String message) throws Exception {
    Program run = helm.template(values);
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
    Map<String, String> own = settingsOf(services.get("sidecar"), "OUTRIDER_");
    String socket = own.put("http.socket", folder.resolve("run/data.sock").toString());
    for (String service : List.of("kafka", "sidecar")) {
      assertThat(services.at("/" + service + "/volumes").findValuesAsText("target"))
          .contains(Path.of(socket).getParent().toString());
    }
    try (ForkedSidecar sidecar = startOnLoopback(own);
        ForkedBroker broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM)) {
      Map<String, String> settings = settingsOf(services.get("kafka"), "KAFKA_");
      settings.keySet().removeIf(name -> name.matches(".*(listeners|voters|class\\.path)"));
      settings.replace("rsm.config.sidecar.url", "unix://" + socket, sidecar.dataUrl().toString());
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
