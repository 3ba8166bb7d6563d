package dev.outrider.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Checkout;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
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
    "chunk.size, big",
    "chunk.size, 0",
    "compression.enabled, yes",
    "storage.s3.multipart.upload.part.size, 1000",
    "storage.s3.storage.class, COLD",
    "storage.aws.access.key.id, alone",
    "storage.aws.credentials.provider.class, java.lang.String",
    "encryption.enabled, true",
    "segment.format, iceberg",
    "storage.gcs.bucket.name, b",
    "storage.backend.class, io.aiven.kafka.tieredstorage.storage.azure.AzureBlobStorage",
  })
  void refusesABadOrUnsupportedSettingByName(String name, String value) {
    assertThatThrownBy(() -> configure(Map.of(name, value)))
        .isInstanceOf(ConfigException.class)
        .message()
        .contains(name)
        .hasLineCount(1);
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
    assertThat(new PluginSettings(settings).text(PluginSettings.SIDECAR_URL))
        .isEqualTo("http://127.0.0.1:9480");
    assertThat(sample)
        .containsEntry(
            "remote.log.storage.manager.class.name", OutriderRemoteStorageManager.class.getName());
  }

  @Test
  void theManualShowsEverySetting() throws IOException {
    String manual = Files.readString(Checkout.resolve("docs/configuration.md"));
    assertThat(PluginSettings.DEFINITION.names())
        .allSatisfy(name -> assertThat(manual).contains("`" + name + "`"));
  }
}
