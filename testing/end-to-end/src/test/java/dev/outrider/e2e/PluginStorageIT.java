package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.outrider.format.CustomFields;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.KeyFiles;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The settings that decide how and where the plugin stores a segment. */
class PluginStorageIT extends PluginFixture {
  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void readsSegmentsOfEveryKeyInTheRing(boolean withSidecar, String compress) throws Exception {
    KeyFiles first = KeyFiles.rsa(folder, "first");
    KeyFiles second = KeyFiles.rsa(folder, "second");
    Map<String, String> settings = first.pluginSettings("first");
    settings.putAll(Map.of("compression.enabled", compress, "chunk.size", "10000"));
    configure(false, settings);
    Segment old = copy(fixture(435, 673));
    assertThat(stored(".indexes"))
        .content(ISO_8859_1)
        .doesNotContain(new String(old.data().leaderEpochIndex().array(), ISO_8859_1));
    assertThat(stored(".log"))
        .content(ISO_8859_1)
        .doesNotContain(new String(old.bytes(), 1000, 16, ISO_8859_1));

    settings.putAll(second.pluginSettings("second"));
    settings.put("encryption.key.pairs", "first, second");
    sidecarSettings.put(
        "encryption.private.keys",
        "first=" + first.privateKey() + ",second=" + second.privateKey());
    configure(withSidecar, settings);
    assertReadsBack(plugin, old);
    assertReadsBack(plugin, copy(fixture(673, 899)));
    assertThat(jmx(withSidecar ? "DirectReads" : "SidecarReads")).isZero();

    configure(false, Map.of());
    assertThatThrownBy(() -> plugin.fetchIndex(old.metadata(), IndexType.TRANSACTION))
        .isExactlyInstanceOf(RemoteStorageException.class)
        .hasMessageContaining("\"first\"");
  }

  @ParameterizedTest
  @CsvSource({"2,true", "2,false", "1,true", "1,false"})
  void theHeuristicCompressesOnlyWhatTheProducerDidNot(int magic, boolean gzip) throws Exception {
    configure(
        false, Map.of("compression.enabled", "true", "compression.heuristic.enabled", "true"));
    copy(segmentOf(folder, KafkaBatches.batch(magic, gzip, 0, 1, 100, 0), 1));
    assertThat(stored(".rsm-manifest")).content().contains("\"compression\":" + !gzip);
  }

  @Test
  void customMetadataFindsASegmentAfterThePrefixHasChanged() throws Exception {
    configure(
        false,
        Map.of(
            "key.prefix",
            "old/",
            "custom.metadata.fields.include",
            "REMOTE_SIZE,OBJECT_PREFIX,OBJECT_KEY"));
    Segment segment = copy(fixture(435, 673));
    assertThat(
            CustomFields.parse(segment.metadata().customMetadata().orElseThrow().value())
                .storedBytes())
        .isEqualTo(
            Files.size(stored(".log"))
                + Files.size(stored(".indexes"))
                + Files.size(stored(".rsm-manifest")));

    sidecarSettings.put("store.prefix", "new/");
    configure(true, Map.of("key.prefix", "new/"));
    assertReadsBack(plugin, segment);
    assertThat(jmx("FallingBack")).isZero();
    plugin.deleteLogSegmentData(segment.metadata());
    assertThat(Folders.files(bucket.folder())).isEmpty();
  }

  /** A slow machine only makes it take longer, so the bound cannot fail by chance. */
  @Test
  void theRateLimitHoldsAnUploadBack() throws Exception {
    configure(false, Map.of("upload.rate.limit.bytes.per.second", "1048576"));
    Segment segment = synthetic(4, 1 << 20);
    long startNanos = System.nanoTime();
    copy(segment);
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
        .as("after a burst of one second")
        .isGreaterThan(Duration.ofSeconds(3));
  }

  @Test
  void wrongCredentialsOrBucketAreNamedInPlainWordsAndNoSecretIs() throws Exception {
    Segment segment = fixture(0, 221);
    Path file =
        Files.writeString(
            folder.resolve("aws"),
            "aws.access.key.id=" + EmbeddedS3.KEY + "\naws.secret.access.key=hunter2\n");
    configure(false, Map.of("storage.aws.credentials.file", file.toString()));
    StringWriter trace = new StringWriter();
    catchThrowable(() -> copy(segment)).printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString())
        .contains("the credentials are wrong")
        .doesNotContain("hunter2", EmbeddedS3.KEY);

    configure(false, Map.of("storage.s3.bucket.name", "absent"));
    assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0))
        .hasMessageContaining("the bucket does not exist");
  }
}
