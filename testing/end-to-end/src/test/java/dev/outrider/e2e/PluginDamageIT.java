package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.SyntheticSegment;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The plugin's exceptions for damaged records, which the broker writes to its log. */
class PluginDamageIT extends PluginFixture {
  @ParameterizedTest
  @CsvSource({"true,false,false", "false,true,false", "false,false,true"})
  void namesTheLostOffsetsAndServesTheOthers(boolean withSidecar, boolean compress, boolean encrypt)
      throws Exception {
    SyntheticSegment made = new SyntheticSegment("", 0, 0).append(6, 1, 5000);
    int batchBytes = made.batches().get(0).bytes().length;
    Map<String, String> settings =
        encrypt ? KeyFiles.rsa(folder, "k").pluginSettings("k") : new HashMap<>();
    settings.put("compression.enabled", Boolean.toString(compress));
    settings.put("chunk.size", Integer.toString(batchBytes));
    configure(withSidecar, settings);
    Segment segment = copy(segmentOf(folder, made.bytes(), made.endOffset()));
    byte[] stored = Files.readAllBytes(stored(".log"));
    // Within the third of six batches, in every format.
    stored[stored.length * 5 / 12] ^= 1;
    Files.write(stored(".log"), stored);

    // Without an offset index, a broker begins every fetch at the segment's start.
    assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0).readAllBytes())
        .hasMessageContainingAll(
            "corrupt: ",
            // Nothing of an encrypted chunk is left to say where the next batch begins.
            encrypt
                ? "the offsets 2-5 are lost; reading can go on at offset 6"
                : "the offsets 2-2 are lost; reading can go on at offset 6 with a Kafka consumer, and at 3 with outrider cat");
    int from = encrypt ? 0 : 3 * batchBytes;
    int to = (encrypt ? 2 : 6) * batchBytes;
    assertThat(plugin.fetchLogSegment(segment.metadata(), from, to - 1))
        .hasBinaryContent(Arrays.copyOfRange(made.bytes(), from, to));
  }
}
