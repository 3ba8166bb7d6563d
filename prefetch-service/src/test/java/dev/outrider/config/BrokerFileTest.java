package dev.outrider.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.probe.TestSegments;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.PrivateSockets;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.Backend;
import dev.outrider.testkit.Checkout;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class BrokerFileTest {
  private static final String BUCKET = "rsm.config.storage.s3.bucket.name=b\n";
  private static final String PROVIDERS =
      """
      config.providers=file,env,vault
      config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
      config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
      config.providers.vault.class=com.example.Vault
      ssl.key.password=${vault:kafka:password}
      """;

  @TempDir Path folder;

  private Settings load(byte[] file, String... own) throws IOException {
    Map<String, String> overrides = new HashMap<>();
    Stream.of(own).map(it -> it.split("=", 2)).forEach(pair -> overrides.put(pair[0], pair[1]));
    return Settings.load(
        new Sources(
            null, Files.write(folder.resolve("server.properties"), file), Map.of(), overrides));
  }

  private Settings load(String file, String... own) throws IOException {
    return load(file.getBytes(UTF_8), own);
  }

  private static String prefixOf(Settings settings) {
    return settings.engineOptions().layout().prefix();
  }

  private static Object valueOf(Settings settings, String brokerName) {
    return settings.store().backend().settings().stream()
        .filter(setting -> setting.brokerName().equals(brokerName))
        .findFirst()
        .map(settings.store()::find)
        .orElse(null);
  }

  static List<Backend> backends() {
    return Backend.all();
  }

  @ParameterizedTest
  @MethodSource("backends")
  void takesEachStoreAndRefusesTheSidecarsWordForAnother(Backend backend) throws IOException {
    String file =
        "rsm.config.storage.backend.class=%s\nrsm.config.%s=abc\nrsm.config.key.prefix=p/\n"
            .formatted(backend.brokerClassName(), backend.bucket().brokerName());
    String bucket = backend.bucket().sidecarName();
    Settings settings =
        load(file, "store.type=" + backend.type(), bucket + "=abc", "store.prefix=p/");
    assertThat(settings.store().backend().type()).isEqualTo(backend.type());
    assertThat(settings.store().bucket()).endsWith("abc");
    assertThat(prefixOf(load(file))).isEqualTo("p/");
    assertThatThrownBy(() -> load(file, bucket + "=xyz")).hasMessageContainingAll("xyz\"", "abc\"");
    assertThatThrownBy(() -> load(file, "store.prefix=")).hasMessageContainingAll("\"\"", "\"p/\"");
    for (Backend other : Backend.all()) {
      if (!other.type().equals(backend.type())) {
        assertThatThrownBy(() -> load(file, "store.type=" + other.type()))
            .hasMessageContainingAll("disagrees", other.type(), backend.type());
        assertThatThrownBy(() -> load(file, other.bucket().sidecarName() + "=abc"))
            .hasMessageContaining("is a setting of the " + other.type() + " store");
      }
    }
  }

  @Test
  void passesOverTheRestOfTheFileAndThePluginsOwnPrefetching() throws IOException {
    Settings settings =
        load(
            Files.readString(Checkout.resolve("config/broker.properties"))
                + "log.dirs=/data\nlog.level=x\nhttp.port=x\nrsm.config.prefetch.memory.budget=8MiB\n"
                + "rsm.config.fetch.chunk.cache.path=${env:ELSEWHERE}\n");
    assertThat(settings.store().bucket()).isEqualTo("my-tiered-storage");
    assertThat(settings.get(EngineSettings.MEMORY_BUDGET)).isEqualTo(256 << 20);
  }

  @Test
  void theSidecarMayReachTheStoreInItsOwnWay() throws IOException {
    Settings settings =
        load(
            BUCKET + "rsm.config.storage.s3.endpoint.url=${env:X}\nrsm.config.storage.s3.region=r",
            "s3.endpoint=http://127.0.0.1:1");
    assertThat(valueOf(settings, "storage.s3.endpoint.url")).hasToString("http://127.0.0.1:1");
    assertThat(valueOf(settings, "storage.s3.region")).isEqualTo("r");
  }

  @Test
  void followsTheBrokersChoiceOfAPrefixForTheNames() throws IOException {
    String file = BUCKET + "remote.log.storage.manager.impl.prefix = tier. \n";
    assertThatThrownBy(() -> load(file)).hasMessageContaining("no setting that begins with tier.");
    assertThat(load(file + "tier.storage.s3.bucket.name=c").store().bucket()).isEqualTo("c");
    assertThatThrownBy(() -> load(file + "tier.chunk.size=x"))
        .hasMessageStartingWith("tier.chunk.size is");
  }

  @Test
  void resolvesVariablesWithTheBrokersProviders() throws IOException {
    Path secrets = Files.writeString(folder.resolve("secrets"), "key=a$b\\\\c\n");
    Settings settings =
        load(
            PROVIDERS
                + BUCKET
                + "rsm.config.key.prefix=${env:AWS_ACCESS_KEY_ID}/x/\n"
                + "rsm.config.storage.aws.secret.access.key=${file:%s:key}\n".formatted(secrets));
    assertThat(prefixOf(settings)).isEqualTo(System.getenv("AWS_ACCESS_KEY_ID") + "/x/");
    assertThat(valueOf(settings, "storage.aws.secret.access.key")).isEqualTo("a$b\\c");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "${env:OUTRIDER_TEST_UNSET}|${env:OUTRIDER_TEST_UNSET}, which has no value here",
        "${file:/absent/secrets:key}|FileConfigProvider cannot read here",
        "${vault:a:b}|com.example.Vault is not on the class path"
      })
  void namesTheCauseOfAVariableThatCannotBeResolved(String value, String cause) {
    assertThatThrownBy(
            () -> load(PROVIDERS + BUCKET + "rsm.config.storage.aws.secret.access.key=" + value))
        .isInstanceOf(SettingsException.class)
        .message()
        .contains("rsm.config.storage.aws.secret.access.key", cause)
        .doesNotContain("hush");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rsm.config.key.prefix : a/  \r\n\r\n",
        "rsm.config.key.\\\r\n  prefix \"a/\"",
        "\uFEFFrsm.config.key.prefix=a/",
        "\uFEFF# a comment\nrsm.config.key.prefix=a/ # another",
        "\u00a0rsm.config.key.prefix=a/",
        "config.providers=file,env\nrsm.config.key.prefix=${env:AWS_ACCESS_KEY_ID}/",
        "config.providers=file, env\nrsm.config.key.prefix=${env:AWS_ACCESS_KEY_ID}/",
        "config.providers=env \nrsm.config.key.prefix=${env:AWS_ACCESS_KEY_ID}/",
        "rsm.config.key.prefix=${env:AWS_ACCESS_KEY_ID}/"
      })
  void theFileMeansWhatItMeansToKafka(String text) throws IOException {
    Settings settings =
        load(
            text
                + "\n"
                + BUCKET
                + "config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider");
    String name = "rsm.config.key.prefix";
    ConfigDef definition =
        new ConfigDef().define(name, ConfigDef.Type.STRING, "", ConfigDef.Importance.LOW, "");
    String toKafka =
        new AbstractConfig(definition, Utils.loadProps(folder + "/server.properties"), false)
            .getString(name);

    assertThat(prefixOf(settings)).isEqualTo(toKafka);
    assertThat(settings.prefixSlip().isPresent() || !settings.slips().isEmpty())
        .as("it is doubted")
        .isEqualTo(!toKafka.matches("[\\w-]+/"));
  }

  @Test
  void namesWhyKafkaDoesNotSeeTheBucket() {
    assertThatThrownBy(() -> load(BUCKET.getBytes(StandardCharsets.UTF_16)))
        .hasMessageContaining("UTF-16");
    assertThatThrownBy(() -> load("\uFEFF" + BUCKET)).hasMessageContaining("byte-order mark");
    assertThatThrownBy(() -> load(BUCKET.replace("rsm", "RSM") + "rsm.config.key.prefix=a/"))
        .hasMessageContainingAll("bucket.name is not set", "RSM.config");
  }

  private Access access(String plugin, String... own) throws IOException {
    return new Access(load(BUCKET + plugin.replaceAll("(?m)^(?=.)", "rsm.config.sidecar."), own));
  }

  @Test
  void theSidecarListensWhereTheBrokerWillLookAndWithItsToken() throws IOException {
    assertThat(access("url=unix:///run/a.sock").socket()).isEqualTo(Path.of("/run/a.sock"));
    assertThat(access("url=unix:///run/a.sock", "http.socket=/b").socket())
        .isEqualTo(Path.of("/b"));

    String guarded = "url=http://127.0.0.2:7\ntoken.file=/t";
    assertThat(access(guarded).socket()).isNull();
    assertThat(access(guarded).address()).hasToString("/127.0.0.2:7");
    assertThat(access(guarded).<Path>token(file -> file)).isEqualTo(Path.of("/t"));
    assertThat(access(guarded, "http.host=127.0.0.3").address()).hasToString("/127.0.0.3:7");
    assertThat(access(guarded, "http.token.file=/u").<Path>token(file -> file))
        .isEqualTo(Path.of("/u"));
    assertThatThrownBy(() -> access(guarded.replace("http:", "https:")))
        .hasMessageContaining("http.tls.certificate.file is not set");
  }

  @Test
  void withoutACredentialItIsAPrivateSocket() throws IOException {
    assertThat(access("").socket()).isEqualTo(PrivateSockets.usual());
    assertThat(access("url=http://127.0.0.1:9480").socket()).isEqualTo(PrivateSockets.usual());
  }

  @Test
  void aPrefixThatIsNotAsciiComesOutAsItDoesInTheBroker() throws IOException {
    Settings settings = load(BUCKET + "rsm.config.key.prefix=d\u00e9j\u00e0/");
    assertThat(prefixOf(settings))
        .isEqualTo(Utils.loadProps(folder + "/server.properties").get("rsm.config.key.prefix"));
  }

  @Test
  void saysWhenTheTwoKindsOfFileAreMixedUp() throws IOException {
    assertThatThrownBy(() -> load("s3.bucket=b"))
        .hasMessageContaining("has no setting that begins with rsm.config.");
    Path file = Files.writeString(folder.resolve("broker"), "log.dirs=/data\n" + BUCKET);
    assertThatThrownBy(() -> Settings.load(new Sources(file, null, Map.of(), Map.of())))
        .hasMessageContaining("give it to --broker-config");
  }

  @Test
  void aKeyThatIsMissingStopsItOnlyIfTheBrokerEncrypts() throws IOException {
    String file =
        BUCKET
            + "rsm.config.encryption.key.pairs=k\n"
            + "rsm.config.encryption.key.pairs.k.private.key.file=/absent/k.key\n";
    assertThat(load(file).warnings()).singleElement().asString().contains("/absent/k.key");
    assertThatThrownBy(() -> load(file + "rsm.config.encryption.enabled=true"))
        .hasMessageContainingAll("pairs.k.private.key.file", "does not exist (/absent/k.key)");
  }

  @Test
  void aPkcs1KeyIsRefusedWithItsIdAndFileWhereverItIsSet() throws Exception {
    String key = TestSegments.keys(folder, "right").toPkcs1().privateKey().toString();
    String file =
        BUCKET
            + "rsm.config.encryption.enabled=true\n"
            + "rsm.config.encryption.key.pairs=spring\n"
            + "rsm.config.encryption.key.pairs.spring.private.key.file="
            + key;
    assertThatThrownBy(() -> load(file))
        .hasMessageContainingAll("pairs.spring.private", "PKCS#1", "openssl pkcs8", key);
    assertThatThrownBy(() -> load(BUCKET, "encryption.private.keys=spring=" + key))
        .hasMessageContainingAll("the id spring", "PKCS#1", "openssl pkcs8", key);
  }
}
