package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.outrider.config.Access;
import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KeyFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The Kubernetes recipes of docs/deployment.md, taken from the page itself. A folder stands for
 * each Secret, and a path in a setting counts only if the recipe mounts a Secret there.
 */
@Tag("deploy")
class RecipesIT extends PluginFixture {
  private static final String MANAGER = "/spec/kafka/tieredStorage/remoteStorageManager";

  private static KeyFiles generated;
  private KeyFiles keys;

  /** Once, because it can take seconds. */
  @BeforeAll
  static void generateKeys(@TempDir Path keyFolder) throws Exception {
    generated = KeyFiles.rsa(keyFolder, "k1");
  }

  @BeforeEach
  void createSecrets() throws Exception {
    Path secret = Files.createDirectory(folder.resolve("outrider-keys"));
    keys =
        new KeyFiles(
            Files.copy(generated.publicPart(), secret.resolve("k1.pem")),
            Files.copy(generated.privateKey(), secret.resolve("k1.key")));
    Files.writeString(
        Files.createDirectory(folder.resolve("outrider-token")).resolve("token"),
        "0123456789abcdef");
  }

  private static String page() throws IOException {
    return Files.readString(Checkout.resolve("docs/deployment.md"));
  }

  /** Returns what follows {@code opening} in each block of code that begins with it. */
  private static List<String> blocks(String opening) throws IOException {
    return Pattern.compile("(?s)```" + Pattern.quote(opening) + "\n(.*?)```")
        .matcher(page())
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  private static String text(String title) throws IOException {
    List<String> found = blocks("yaml\n# " + title);
    assertThat(found).as(title).hasSize(1);
    return found.get(0);
  }

  private static JsonNode recipe(String title) throws IOException {
    return new YAMLMapper().readTree(text(title));
  }

  /** Points each path under a Secret's mount at the folder that stands for the Secret. */
  private void mount(Map<String, String> settings, JsonNode volumes, JsonNode mounts) {
    for (JsonNode mount : mounts) {
      for (JsonNode volume : volumes) {
        if (volume.has("secret") && volume.get("name").equals(mount.get("name"))) {
          String from = mount.get("mountPath").asText() + "/";
          String to = folder.resolve(volume.at("/secret/secretName").asText()) + "/";
          settings.replaceAll((name, value) -> value.replace(from, to));
        }
      }
    }
  }

  /** Returns the plugin's settings in a broker of a pool, on the test's own bucket. */
  private Map<String, String> brokerSettings(String pool, String... kafkas) throws IOException {
    Map<String, String> settings = new HashMap<>();
    for (String kafka : kafkas) {
      recipe(kafka)
          .at(MANAGER + "/config")
          .forEachEntry(
              (name, value) -> {
                assertThat(value.isTextual()).as("%s is a string", name).isTrue();
                settings.put(name, value.asText());
              });
    }
    JsonNode template = recipe(pool).at("/spec/template");
    JsonNode mounts = template.at("/kafkaContainer/volumeMounts");
    assertThat(mounts.findValuesAsText("mountPath"))
        .as("Strimzi refuses other paths")
        .allMatch(path -> path.startsWith("/mnt/"));
    mount(settings, template.at("/pod/volumes"), mounts);
    bucket
        .pluginSettings()
        .forEach(
            (name, value) ->
                settings.merge(
                    name, value, (its, ours) -> name.startsWith("sidecar.") ? its : ours));
    return settings;
  }

  private void assertTiersEncryptedUnderThePrefix() throws Exception {
    Segment segment = copy(synthetic(10, 16_000));
    assertThat(plugin.fetchLogSegment(segment.metadata(), 0)).hasBinaryContent(segment.bytes());
    assertThat(Folders.files(bucket.folder()))
        .allMatch(key -> key.startsWith("cluster-a/"))
        .filteredOn(key -> key.endsWith(".rsm-manifest"))
        .singleElement()
        .satisfies(key -> assertThat(bucket.folder().resolve(key)).content().contains("\"k1:"));
  }

  @Test
  void thePluginAloneTiersOnStrimzisSettings() throws Exception {
    assertThat(recipe("Kafka").at(MANAGER + "/className").asText())
        .isEqualTo(plugin.getClass().getName());
    assertThat(recipe("Kafka").at("/spec/kafka/template").properties())
        .as("the only section that a pool's template does not replace")
        .extracting(Map.Entry::getKey)
        .containsExactly("serviceAccount");
    plugin.configure(brokerSettings("KafkaNodePool", "Kafka"));
    assertTiersEncryptedUnderThePrefix();
  }

  @Test
  void strimzisBrokersReadThroughTheChartsSidecar() throws Exception {
    Chart helm = Chart.in(folder);
    Map<String, JsonNode> chart = helm.render(text("outrider-values.yaml"));
    JsonNode pod = chart.get("DaemonSet").at("/spec/template/spec");
    sidecarSettings = new HashMap<>(helm.settings(chart));
    assertThat(sidecarSettings.get("s3.bucket"))
        .isEqualTo(recipe("Kafka").at(MANAGER + "/config/storage.s3.bucket.name").asText());
    mount(sidecarSettings, pod.get("volumes"), pod.at("/containers/0/volumeMounts"));
    String token = sidecarSettings.get("http.token.file");
    sidecarSettings.putAll(bucket.sidecarSettings());
    sidecarSettings.put("http.token.file", token);
    sidecarSettings.putAll(Map.of("http.host", "127.0.0.1", "admin.host", "127.0.0.1"));
    startSidecar();

    Map<String, String> settings =
        brokerSettings("KafkaNodePool, with the sidecar", "Kafka", "Kafka, with the sidecar");
    String url = settings.put("sidecar.url", sidecar.dataUrl().toString());
    assertThat(helm.notes(text("outrider-values.yaml"))).contains("sidecar.url=" + url + "\n");
    plugin.configure(settings);
    assertTiersEncryptedUnderThePrefix();
    // The plugin reads by itself until it has heard from the sidecar.
    Segment segment = copy(synthetic(10, 16_000));
    Await.until(
        "the sidecar serves a read",
        () -> {
          assertThat(plugin.fetchLogSegment(segment.metadata(), 0))
              .hasBinaryContent(segment.bytes());
          return jmx("SidecarReads") > 0;
        });
  }

  @Test
  void strimzisExporterGetsTheShippedRules() throws Exception {
    JsonNode reference = recipe("Kafka").at("/spec/kafka/metricsConfig/valueFrom/configMapKeyRef");
    String file = "config/" + reference.get("key").asText();
    assertThat(page())
        .contains("create configmap " + reference.get("name").asText() + " --from-file=" + file);
    assertThat(Checkout.resolve(file)).content().contains("dev.outrider");
  }

  @Test
  void bothPartsNameTheIdAndFileOfAKeyInTheWrongForm() throws Exception {
    byte[] pkcs8 =
        Base64.getMimeDecoder()
            .decode(Files.readString(keys.privateKey()).replaceAll("-----.*-----", ""));
    // PKCS#8 is 26 bytes of wrapping around PKCS#1.
    Files.writeString(
        keys.privateKey(),
        "-----BEGIN RSA PRIVATE KEY-----\n"
            + Base64.getEncoder().encodeToString(Arrays.copyOfRange(pkcs8, 26, pkcs8.length))
            + "\n-----END RSA PRIVATE KEY-----\n");
    String file = keys.privateKey().toString();

    Map<String, String> settings = brokerSettings("KafkaNodePool", "Kafka");
    assertThatThrownBy(() -> plugin.configure(settings))
        .hasMessageContainingAll("PKCS#1", "pairs.k1.private", file);
    sidecarSettings.put("encryption.private.keys", "k1=" + file);
    assertThatThrownBy(this::startSidecar).hasMessageContainingAll("PKCS#1", "the id k1", file);
  }

  private static JsonNode containerInTheBrokersPod() throws IOException {
    return recipe("StatefulSet").at("/spec/template/spec/containers/1");
  }

  @Test
  void theSidecarInABrokersPodAcceptsItsVariables() throws Exception {
    Map<String, String> environment = new HashMap<>();
    containerInTheBrokersPod()
        .get("env")
        .forEach(it -> environment.put(it.get("name").asText(), it.get("value").asText()));
    Settings settings = Settings.load(new Sources(null, null, environment, Map.of()));
    assertThat(settings.store().bucket()).isEqualTo("my-tiered-storage");
    assertThat(settings.engineOptions().layout().prefix()).isEqualTo("cluster-a/");
    Path socket = new Access(settings).socket();
    assertThat(Checkout.resolve("config/broker.properties"))
        .content()
        .contains("sidecar.url=unix://" + socket + "\n");
    for (JsonNode container : recipe("StatefulSet").at("/spec/template/spec/containers")) {
      assertThat(container.findValuesAsText("mountPath")).contains(socket.getParent().toString());
    }
  }

  @Test
  void theContainerInABrokersPodOutlivesACrashAndPassesOnSigterm() throws Exception {
    JsonNode container = containerInTheBrokersPod();
    assertThat(container.properties())
        .as("a failed probe would make the broker's pod unready")
        .noneMatch(field -> field.getKey().endsWith("Probe"));
    Files.writeString(
        folder.resolve("sidecar.sh"),
        """
        [ -e crashed ] || { touch crashed; exit 1; }
        trap 'sleep 0.2; touch drained; exit 0' TERM
        touch restarted
        while [ -e restarted ]; do sleep 0.1; done
        """);
    List<String> command = new ArrayList<>();
    for (JsonNode word : container.get("command")) {
      command.add(word.asText().replace("/opt/outrider/bin/outrider", "bash sidecar.sh"));
    }
    // Not as a Program, whose signals go to the whole process group.
    Process shell = new ProcessBuilder(command).directory(folder.toFile()).start();
    try {
      Await.until("the sidecar is restarted", () -> Files.exists(folder.resolve("restarted")));
      shell.toHandle().destroy();
      assertThat(shell.waitFor(1, TimeUnit.MINUTES)).isTrue();
      assertThat(shell.exitValue()).isZero();
      assertThat(folder.resolve("drained")).exists();
    } finally {
      shell.descendants().forEach(ProcessHandle::destroyForcibly);
      shell.destroyForcibly();
    }
  }

  @Test
  void everyPolicyMayListTheWholeBucket() throws Exception {
    JsonNode listing =
        new YAMLMapper()
            .readTree(
                "{Effect: Allow, Action: 's3:ListBucket', Resource: 'arn:aws:s3:::my-tiered-storage'}");
    assertThat(blocks("json"))
        .filteredOn(policy -> policy.contains("s3express"))
        .singleElement()
        .asString()
        .contains("\"s3express:SessionMode\": \"ReadOnly\"");
    assertThat(blocks("json"))
        .filteredOn(policy -> !policy.contains("s3express"))
        .hasSize(3)
        .allSatisfy(
            policy ->
                assertThat(new ObjectMapper().readTree(policy).get("Statement")).contains(listing));
  }
}
