package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Folders;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What other writers have left in a bucket, and what is not there at all. */
class PluginMigrationIT extends PluginFixture {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aQuotedPrefixIsKeptAndSegmentsUnderItsUnquotedFormAreStillReadAndDeleted(boolean withSidecar)
      throws Exception {
    configure(false, Map.of("key.prefix", "a/"));
    Segment unquoted = copy(fixture(435, 673));
    Segment unread = copy(fixture(221, 435));
    sidecarSettings.put("store.prefix", "\"a/\"");
    configure(withSidecar, Map.of("key.prefix", "\"a/\""));
    Segment quoted = copy(fixture(0, 221));
    assertThat(Folders.files(bucket.folder()))
        .filteredOn(key -> key.startsWith("\"a/\"ledger-"))
        .hasSize(3);

    // A broker begins with the indexes, unless it has them on its disk.
    assertThat(plugin.fetchIndex(unread.metadata(), IndexType.OFFSET))
        .hasBinaryContent(Files.readAllBytes(unread.data().offsetIndex()));
    for (Segment segment : List.of(unquoted, unread, quoted)) {
      assertReadsBack(plugin, segment);
      plugin.deleteLogSegmentData(segment.metadata());
    }
    assertThat(Folders.files(bucket.folder())).isEmpty();
  }

  private void removeTheBrokersMetadata() throws IOException {
    for (String key : Folders.files(bucket.folder())) {
      if (key.endsWith(".rsm-manifest")) {
        JsonObject manifest = new JsonObject(Files.readString(bucket.folder().resolve(key)));
        manifest.remove("remoteLogSegmentMetadata");
        Files.writeString(bucket.folder().resolve(key), manifest.encode());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"false, false", "true, true"})
  void manifestsWithoutTheBrokersMetadataAreServedAndReadAhead(
      boolean withSidecar, boolean compressed) throws Exception {
    configure(
        withSidecar,
        Map.of("compression.enabled", Boolean.toString(compressed), "chunk.size", "65536"));
    List<Segment> segments = tier(1, 4, 200).get(0);
    removeTheBrokersMetadata();
    for (Segment segment : segments.subList(0, 2)) {
      byte[] bytes = segment.bytes();
      for (int at = 0; at < bytes.length; at += 500_000) {
        try (InputStream fetch = plugin.fetchLogSegment(segment.metadata(), at)) {
          assertThat(fetch.readNBytes(500_000))
              .isEqualTo(Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + 500_000)));
        }
      }
    }
    String third = segments.get(2).metadata().remoteLogSegmentId().id() + ".log";
    Await.until(
        "the next is read ahead", () -> !model.requests(request -> request.gets(third)).isEmpty());
    for (Segment segment : segments) {
      assertReadsBack(plugin, segment);
    }
    assertThat(jmx("DirectReads") == 0).isEqualTo(withSidecar);
  }

  @Test
  void suchASegmentIsStillCheckedAndIsRefusedByNameToAReaderByOffset() throws Exception {
    configure(true, Map.of());
    Segment segment = copy(fixture(435, 673));
    removeTheBrokersMetadata();
    byte[] damaged = segment.bytes();
    damaged[damaged.length - 10] ^= 1;
    Files.write(stored(".log"), damaged);
    assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0).readAllBytes())
        .hasMessageContaining("fails its CRC")
        .hasMessageNotContaining("can go on");

    String log = "/v1/logs/ledger-" + PARTITION.topicId() + "/0";
    assertThat(Http.get(sidecar.dataUrl().resolve(log + "/fetch?offset=435")).body())
        .asString(UTF_8)
        .contains("unsupported", "without remoteLogSegmentMetadata");
  }

  @ParameterizedTest
  @CsvSource({"false, .rsm-manifest", "true, .rsm-manifest", "false, .indexes", "true, .log"})
  void whatIsMissingIsNotFoundButNeverATransactionIndex(boolean withSidecar, String suffix)
      throws Exception {
    configure(withSidecar, Map.of());
    RemoteLogSegmentMetadata metadata = copy(fixture(435, 673)).metadata();
    Files.delete(stored(suffix));
    if (!suffix.equals(".indexes")) {
      assertThatThrownBy(() -> plugin.fetchLogSegment(metadata, 0))
          .isInstanceOf(RemoteResourceNotFoundException.class);
    }
    if (!suffix.equals(".log")) {
      assertThatThrownBy(() -> plugin.fetchIndex(metadata, IndexType.OFFSET))
          .isInstanceOf(RemoteResourceNotFoundException.class);
      assertThatThrownBy(() -> plugin.fetchIndex(metadata, IndexType.TRANSACTION))
          .isExactlyInstanceOf(RemoteStorageException.class);
    }
  }
}
