package dev.outrider.format;

import static dev.outrider.format.StoredRanges.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.outrider.testkit.Fixture;
import dev.outrider.testkit.KafkaBatches;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class FixtureFormatTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  private record Stored(Fixture fixture, SegmentKey key) {
    byte[] object(ObjectKind kind) throws IOException {
      Path file = fixture.objects().resolve(new BucketLayout(fixture.prefix()).key(key, kind));
      return Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
    }

    Manifest manifest() throws IOException {
      return Manifest.parse(key, object(ObjectKind.MANIFEST), KeyRing.EMPTY);
    }
  }

  private static List<Stored> segments(Fixture fixture, int partition) throws IOException {
    PartitionId partitionId = PartitionId.parse(fixture.log(partition));
    return fixture.segments(partition).stream()
        .map(name -> new Stored(fixture, SegmentKey.parse(partitionId, name)))
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void readsAndVerifiesEveryRecordFromEveryIndexEntry(Fixture fixture) throws IOException {
    for (int partition : fixture.partitions()) {
      List<String> rows = new ArrayList<>();
      for (Stored stored : segments(fixture, partition)) {
        Manifest manifest = stored.manifest();
        OffsetIndex index = new Footer(manifest, stored.object(ObjectKind.INDEXES)).offsetIndex();
        int size = manifest.segmentBytes();
        byte[] object = stored.object(ObjectKind.LOG);
        rows.addAll(KafkaBatches.rows(partition, read(manifest, object, new ByteRange(0, size))));
        for (int position = 0; position < size; position += 4096) {
          Boundary start = index.beforePosition(position);
          assertThat(index.beforeOffset(start.nextOffset())).isEqualTo(start);
          byte[] rest = read(manifest, object, new ByteRange(start.position(), size));
          BatchBytes bytes = new BatchBytes(StoredRanges.halves(ByteBuffer.wrap(rest)));
          BatchVerifier.Verified verified =
              BatchVerifier.verifyInSteps(
                      manifest, start, bytes, size, Integer.MAX_VALUE, BatchVerifier.TRUSTING)
                  .get(0);
          assertThat(verified.end().position()).isEqualTo(size);
        }
      }
      assertThat(rows).isEqualTo(fixture.expectedRows(partition));
    }
  }

  @ParameterizedTest
  @EnumSource
  void writesTheObjectsThatTheOtherWriterWrote(Fixture fixture) throws IOException {
    for (Stored stored : segments(fixture, fixture.partitions().get(0))) {
      Manifest theirs = stored.manifest();
      ObjectNode expected = (ObjectNode) JSON.readTree(stored.object(ObjectKind.MANIFEST));
      expected.withObjectProperty("remoteLogSegmentMetadata").remove("txnIdxEmpty");
      assertThat(JSON.readTree(theirs.toJson())).isEqualTo(expected);

      ChunkIndex chunks = theirs.chunks();
      ByteRange whole = new ByteRange(0, chunks.segmentBytes());
      byte[] segment = read(theirs, stored.object(ObjectKind.LOG), whole);
      ByteArrayOutputStream log = new ByteArrayOutputStream();
      ChunkIndex ours =
          new SegmentWriter(chunks.chunkBytes(), chunks.isCompressed(), null)
              .writeLog(new ByteArrayInputStream(segment), log);
      assertThat(ours.isCompressed()).isEqualTo(chunks.isCompressed());
      assertThat(
              read(
                  new Manifest(theirs.info(), ours, theirs.indexes(), null),
                  log.toByteArray(),
                  whole))
          .isEqualTo(segment);
    }
  }

  @Test
  void damagedCompressedDataIsCorrupt() throws IOException {
    Stored stored = segments(Fixture.ZSTD, 0).get(0);
    Manifest manifest = stored.manifest();
    byte[] object = stored.object(ObjectKind.LOG);
    object[0] ^= 1;
    assertThatThrownBy(() -> read(manifest, object, new ByteRange(0, 100)))
        .isInstanceOf(CorruptException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"originalFileSize\":261855|\"originalFileSize\":261854|contradict",
        "\"startOffset\":0|\"startOffset\":1|describes segment",
        "\"endOffset\":471|\"endOffset\":\"x\"|endOffset",
        "\"transaction\":null|\"transactioN\":null|lacks transaction",
        "\"compression\":false|\"compression\":true|fixed chunk index",
        "{\"version\"|[\"version\"|not valid JSON",
        "\"version\":\"1\"|\"version\":\"2\"|only version 1",
        "\"compression\"|\"encryption\":{},\"compression\"|lacks dataKey",
      })
  void refusesAManifestThatItCannotTrust(String from, String to, String message)
      throws IOException {
    Stored stored = segments(Fixture.PLAIN, 0).get(0);
    String json = new String(stored.object(ObjectKind.MANIFEST), UTF_8).replace(from, to);
    assertThatThrownBy(() -> Manifest.parse(stored.key(), json.getBytes(UTF_8), KeyRing.EMPTY))
        .hasMessageContaining(message);
  }

  @Test
  void namesAnOffsetIndexEntryOutOfOrderAndDoesNotSuggestIt() throws IOException {
    Stored stored = segments(Fixture.PLAIN, 0).get(0);
    byte[] indexes = stored.object(ObjectKind.INDEXES);
    ByteBuffer.wrap(indexes).putInt(12, 1);
    Footer footer = new Footer(stored.manifest(), indexes);
    assertThat(footer.indexDamage()).contains("entry 1");
    assertThat(footer.offsetIndex().beforePosition(1)).isEqualTo(stored.manifest().start());
  }
}
