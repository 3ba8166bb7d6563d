package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.kafka.OutriderRemoteStorageManager;
import dev.outrider.testkit.KeyFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Replaces an encryption key as docs/operations.md says. Each step restarts one process. */
class KeyRollIT extends PluginFixture {
  private Map<String, String> brokerWith(String active, Map<String, KeyFiles> pairs) {
    Map<String, String> settings = bucket.pluginSettings();
    pairs.forEach((id, files) -> settings.putAll(files.pluginSettings(id)));
    settings.putAll(
        Map.of(
            "encryption.key.pair.id",
            active,
            "encryption.key.pairs",
            String.join(",", pairs.keySet())));
    return settings;
  }

  private void restartSidecarWith(Map<String, KeyFiles> pairs) throws IOException {
    if (sidecar != null) {
      sidecar.close();
    }
    sidecarSettings.put(
        "encryption.private.keys",
        pairs.entrySet().stream()
            .map(pair -> pair.getKey() + "=" + pair.getValue().privateKey())
            .collect(Collectors.joining(",")));
    startSidecar();
  }

  private void restartBrokers(
      List<OutriderRemoteStorageManager> brokers,
      Map<String, String> settings,
      List<Segment> tiered)
      throws Exception {
    for (OutriderRemoteStorageManager restarted : brokers) {
      restarted.configure(settings);
      for (OutriderRemoteStorageManager writer : brokers) {
        tiered.add(copy(writer, fixture(0, 221)));
      }
      for (OutriderRemoteStorageManager reader : brokers) {
        assertThat(reader.fetchLogSegment(tiered.get(tiered.size() - 1).metadata(), 0))
            .hasBinaryContent(tiered.get(0).bytes());
        assertThat(reader.fetchLogSegment(tiered.get(tiered.size() - 2).metadata(), 0))
            .hasBinaryContent(tiered.get(0).bytes());
      }
    }
  }

  private String command(String name) throws Exception {
    return Launcher.run(
            folder,
            "dev.outrider.cli.Main",
            Stream.concat(
                    Stream.of(name), sidecarSettings.entrySet().stream().map(it -> "--set=" + it))
                .toArray(String[]::new))
        .out();
  }

  @Test
  void inTwoPassesEveryReaderHasAKeyBeforeAnyWriterUsesItAndTheCountsSayWhenTheOldMayGo()
      throws Exception {
    Map<String, KeyFiles> old = Map.of("old", KeyFiles.rsa(folder, "old"));
    Map<String, KeyFiles> both = Map.of("old", old.get("old"), "new", KeyFiles.rsa(folder, "new"));
    List<Segment> tiered = new ArrayList<>();
    try (OutriderRemoteStorageManager other = new OutriderRemoteStorageManager()) {
      List<OutriderRemoteStorageManager> brokers = List.of(plugin, other);
      brokers.forEach(broker -> broker.configure(brokerWith("old", old)));

      restartSidecarWith(both);
      restartBrokers(brokers, brokerWith("old", both), tiered);
      restartBrokers(brokers, brokerWith("new", both), tiered);

      Map<String, String> throughSidecar = brokerWith("new", both);
      throughSidecar.put("sidecar.url", sidecar.dataUrl().toString());
      other.close();
      plugin.configure(throughSidecar);
      for (Segment segment : tiered) {
        assertThat(plugin.fetchLogSegment(segment.metadata(), 0)).hasBinaryContent(segment.bytes());
      }
      assertThat(jmx("DirectReads")).isZero();

      // In one pass, this is what a broker that has not been restarted yet would be like.
      other.configure(brokerWith("old", old));
      assertThatThrownBy(() -> other.fetchLogSegment(tiered.get(7).metadata(), 0))
          .hasMessageContaining("\"new\"");
    }
    assertThat(command("verify")).contains("Segments by encryption key: new 3, old 5.");
    sidecarSettings.put("encryption.private.keys", "new=" + both.get("new").privateKey());
    assertThat(command("ls"))
        .as("also without that key")
        .contains("Segments by encryption key: new 3, old 5.");

    for (Segment segment :
        List.of(tiered.get(0), tiered.get(1), tiered.get(2), tiered.get(3), tiered.get(5))) {
      plugin.deleteLogSegmentData(segment.metadata());
    }
    assertThat(command("ls")).contains("Segments by encryption key: new 3.");
  }
}
