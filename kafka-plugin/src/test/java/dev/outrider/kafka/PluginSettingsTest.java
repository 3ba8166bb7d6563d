package dev.outrider.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.engine.EngineOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.kafka.read.EngineSetup;
import dev.outrider.store.Backend;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.KeyFiles;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginSettingsTest {
  private static void configure(Map<String, String> changes) {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "broker.id",
                1,
                "storage.s3.bucket.name",
                "b",
                "storage.s3.region",
                "us-east-1",
                "storage.s3.endpoint.url",
                "http://127.0.0.1:1"));
    settings.putAll(changes);
    try (OutriderRemoteStorageManager plugin = new OutriderRemoteStorageManager()) {
      plugin.configure(settings);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "storage.s3.bucket.name, ''",
    "storage.s3.bucket.name, s3://b/p",
    "storage.s3.buckt.name, b",
    "sidecar.url, 127.0.0.1:9480",
    "sidecar.url, http://127.0.0.1:9480/v1",
    "sidecar.uri, http://127.0.0.1:9480",
    "prefetch.memory.budget, 256",
    "prefetch.memory.budget, 1TiB",
    "prefetch.read.timeout, 30",
    "prefetch.enabled, yes",
    "prefetch.colour, red",
    "chunk.size, big",
    "chunk.size, 0",
    "compression.enabled, yes",
    "storage.s3.multipart.upload.part.size, 1000",
    "storage.s3.storage.class, COLD",
    "storage.aws.access.key.id, alone",
    "storage.aws.credentials.provider.class, java.lang.String",
    "encryption.enable, true",
    "compression.heuristic.enabled, true",
    "custom.metadata.fields.include, SIZE",
    "upload.rate.limit.bytes.per.second, 100",
    "storage.aws.credentials.file, absent.properties",
    "storage.aws.certificate.check.enabled, false",
    "iceberg.namespace, n",
    "segment.format, iceberg",
    "storage.s3.api.call.timeout, 0",
    "chunk.cache, 1",
    "storage.backend.class, com.example.TapeStorage",
  })
  void refusesABadOrUnsupportedSettingByName(String name, String value) {
    assertThatThrownBy(() -> configure(Map.of(name, value)))
        .isInstanceOf(ConfigException.class)
        .message()
        .contains(name)
        .hasLineCount(1);
  }

  @ParameterizedTest
  @CsvSource({
    "sidcar.url, sidecar.url",
    "prefetch.memory.buget, prefetch.memory.budget",
    "storage.s3.bucketname, storage.s3.bucket.name",
    "storage.s3.path.style.access, storage.s3.path.style.access.enabled",
    "storage.aws.access.key, storage.aws.access.key.id",
    "storage.backend.class.name, storage.backend.class",
    "key.prefixes, key.prefix",
    "compression.enable, compression.enabled"
  })
  void suggestsTheSettingThatWasMeant(String name, String meant) {
    assertThatThrownBy(() -> configure(Map.of(name, "x")))
        .hasMessageContaining("did you mean " + meant + "?");
  }

  @Test
  void ignoresWhatAivensPluginIgnoresWithOneWarning() {
    List<String> stray =
        List.of(
            "segment.manifest.cache.size",
            "segment.manifest.cache.retention.ms",
            "chunk.cache.class",
            "chunk.cache.size",
            "encryption.public.key.file",
            "storage.key.prefix",
            "storage.encryption.enabled",
            "storage.backend.class.name",
            "storage.s3.acl",
            "storage.s3.credentials.default",
            "storage.aws.credentials.default",
            "storage.s3.max.connections",
            "storage.gcs.bucket.name",
            "storage.azure.container.name",
            "storage.root");
    Map<String, String> settings = new HashMap<>();
    stray.forEach(name -> settings.put(name, "x"));
    settings.put("storage.backend.class", "io.aiven.kafka.tieredstorage.storage.s3.S3Storage");
    settings.put("storage.s3.bucket.name", "b");
    configure(settings);
    PluginSettings accepted = new PluginSettings(settings);
    assertThat(accepted.ignored().orElseThrow())
        .contains(stray)
        .contains("what counts is key.prefix");
    assertThat(accepted.keyPrefix()).isEmpty();
  }

  @Test
  void anotherStoresBucketIsRefusedOnlyIfNoStoreIsChosen() {
    for (Backend backend : Backend.all()) {
      Map<String, String> settings = new HashMap<>(Map.of(backend.bucket().brokerName(), "abc"));
      if (!backend.type().equals("s3")) {
        assertThatThrownBy(() -> configure(settings))
            .isInstanceOf(ConfigException.class)
            .hasMessageContainingAll(backend.bucket().brokerName(), backend.brokerClassName());
        settings.put("storage.s3.bucket.name", "b");
        settings.put("storage.aws.certificate.check.enabled", "false");
      }
      settings.put("storage.backend.class", backend.brokerClassName());
      assertThat(new PluginSettings(settings).store().bucket()).endsWith("abc");
    }
  }

  @Test
  void takesAnyLongForATimeoutAsAivensPluginDoes() {
    Map<String, String> never =
        Map.of(
            "storage.s3.api.call.timeout",
            Long.toString(Long.MAX_VALUE),
            "storage.s3.api.call.attempt.timeout",
            "3000000000");
    configure(never);
    assertThat(engine(1024, never).options().requestTimeout()).isGreaterThan(Duration.ofDays(24));
  }

  @Test
  void takesValuesAsPeopleWriteThem() {
    PluginSettings settings =
        new PluginSettings(
            Map.of(
                "storage.s3.bucket.name",
                "b ",
                "compression.enabled",
                "TRUE\r",
                "chunk.size",
                " 1024",
                "sidecar.url",
                "http://127.0.0.1:9000/"));
    assertThat(settings.store().bucket()).isEqualTo("b");
    assertThat(settings.get(PluginSettings.COMPRESSION)).isTrue();
    assertThat(settings.get(PluginSettings.CHUNK_SIZE)).isEqualTo(1024);
    assertThat(settings.sidecarUrl()).hasToString("http://127.0.0.1:9000");
  }

  private static EngineSetup engine(long directMib, Map<String, String> more) {
    Map<String, String> settings = new HashMap<>(more);
    settings.put("storage.s3.bucket.name", "b");
    return EngineSetup.of(
        new PluginSettings(settings), new BucketLayout(""), new KeyRing(Map.of()), directMib << 20);
  }

  @Test
  void theEngineTakesTheSidecarsSettingsInTheSidecarsSyntax() {
    EngineOptions options =
        engine(
                1024,
                Map.of(
                    "prefetch.memory.budget", "0.25 GiB",
                    "prefetch.chunk.max", "4KiB",
                    "prefetch.bandwidth.max", "1M/s",
                    "prefetch.read.timeout", "1m"))
            .options();
    assertThat(options.budget().totalBytes()).isEqualTo(256 << 20);
    assertThat(options.prefetch().minRangeBytes()).as("the default gives way").isEqualTo(4096);
    assertThat(options.downloads().maxBytesPerSecond()).isEqualTo(1 << 20);
    assertThat(options.prefetch().readTimeout()).hasMinutes(1);
  }

  @Test
  void theDefaultBudgetIs96MibOrWhatTheBrokersJvmLeaves() {
    assertThat(engine(1024, Map.of()).options().budget().totalBytes()).isEqualTo(96 << 20);
    assertThat(engine(64, Map.of()).options().budget().totalBytes()).isEqualTo(32 << 20);
    assertThat(engine(256, Map.of()).options().budget().overdraftBytes() >> 20)
        .isEqualTo(256 - 32 - 84);
    assertThat(engine(8192, Map.of()).options().budget().overdraftBytes()).isEqualTo(1 << 30);
  }

  @Test
  void theTimeoutOfACallToS3BoundsARead() {
    String call = "storage.s3.api.call.timeout";
    assertThat(engine(1024, Map.of(call, "90000")).options().prefetch().readTimeout())
        .hasSeconds(90);
    assertThat(
            engine(1024, Map.of(call, "300", "prefetch.read.timeout", "1m")).deadline().timeout())
        .hasMillis(300);
  }

  @Test
  void refusesAKeyRingThatWouldWriteWhatItCannotRead(@TempDir Path folder) throws Exception {
    Map<String, String> settings = KeyFiles.rsa(folder, "a").pluginSettings("a");
    settings.put(
        "encryption.key.pairs.a.public.key.file",
        KeyFiles.rsa(folder, "b").publicPart().toString());
    assertThatThrownBy(() -> configure(settings))
        .hasMessageContaining("a.public.key.file names a file that does not belong");
    settings.put("encryption.key.pair.id", "c");
    assertThatThrownBy(() -> configure(settings))
        .hasMessageContaining("encryption.key.pair.id must be one of");
  }

  @Test
  void acceptsTheSampleFileAndAivensSettingsThatAskForNothingMore() throws IOException {
    Properties sample = new Properties();
    sample.load(new StringReader(Files.readString(Checkout.resolve("config/broker.properties"))));
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                "storage.backend.class",
                "io.aiven.kafka.tieredstorage.storage.s3.S3Storage",
                "fetch.chunk.cache.size",
                "1000",
                "encryption.enabled",
                "false"));
    sample.stringPropertyNames().stream()
        .filter(name -> name.startsWith("rsm.config."))
        .forEach(
            name -> settings.put(name.substring("rsm.config.".length()), sample.getProperty(name)));
    assertThat(new PluginSettings(settings).find(PluginSettings.SIDECAR_URL))
        .isEqualTo("unix:///run/outrider/data.sock");
    assertThat(sample)
        .containsEntry(
            "remote.log.storage.manager.class.name", OutriderRemoteStorageManager.class.getName());
  }

  @Test
  void theManualShowsEverySetting() throws IOException {
    String manual = Files.readString(Checkout.resolve("docs/configuration.md"));
    assertThat(PluginSettings.NAMES)
        .allSatisfy(name -> assertThat(manual).contains("`" + name + "`"));
  }

  @Test
  void aPkcs1KeyIsRefusedWithItsIdAndFile(@TempDir Path keys) throws Exception {
    KeyFiles pair = KeyFiles.rsa(keys, "old").toPkcs1();
    assertThatThrownBy(() -> configure(pair.pluginSettings("spring")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(
            "pairs.spring.private", "PKCS#1", "openssl pkcs8", pair.privateKey().toString());
  }

  @Test
  void quotesAreAPartOfAValueAsTheyAreForKafka() {
    PluginSettings settings =
        new PluginSettings(Map.of("storage.s3.bucket.name", "b", "key.prefix", "\"a/\" "));
    assertThat(settings.keyPrefix()).isEqualTo("\"a/\"");
    assertThat(settings.slips()).containsOnlyKeys("key.prefix");
    for (String name : List.of("storage.s3.bucket.name", "chunk.size", "sidecar.url")) {
      assertThatThrownBy(() -> configure(Map.of(name, "\"1024\"")))
          .hasMessageContainingAll(name, "has quotes");
    }
  }
}
