package dev.outrider.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EncryptionTest {
  private static final SegmentKey KEY =
      new SegmentKey(new PartitionId("t", "A".repeat(22), 0), 0, "B".repeat(22));
  private static final KeyPair PAIR = newPair();
  private static final KeyRing RING = new KeyRing(Map.of("k1", PAIR.getPrivate()));
  private static final byte[] EPOCHS = "0\n1\n0 0\n".getBytes(UTF_8);

  private record Written(String manifest, byte[] log, byte[] indexes) {
    Manifest open(KeyRing ring) {
      return Manifest.parse(KEY, manifest.getBytes(UTF_8), ring);
    }
  }

  private static KeyPair newPair() {
    try {
      return KeyPairGenerator.getInstance("RSA").generateKeyPair();
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }

  private static Written write(byte[] segment, int chunkBytes, boolean compress)
      throws IOException {
    SegmentWriter writer =
        new SegmentWriter(chunkBytes, compress, SegmentCipher.create("k1", PAIR.getPublic()));
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    ByteArrayOutputStream indexes = new ByteArrayOutputStream();
    Manifest manifest =
        new Manifest(
            new SegmentInfo(KEY, 9, 0, 0, 0, LeaderEpochs.EMPTY),
            writer.writeLog(new ByteArrayInputStream(segment), log),
            writer.writeIndexes(
                kind ->
                    new ByteArrayInputStream(kind == IndexKind.LEADER_EPOCH ? EPOCHS : new byte[0]),
                indexes),
            writer.cipher());
    return new Written(
        new String(manifest.toJson(), UTF_8), log.toByteArray(), indexes.toByteArray());
  }

  @Property(seed = "1", tries = 100, shrinking = ShrinkingMode.OFF)
  void anyRangeReadsBackAndAnyChangedByteIsNoticed(@ForAll long seed, @ForAll boolean compress)
      throws IOException {
    Random random = new Random(seed);
    int chunkBytes = 1 + random.nextInt(100_000);
    byte[] segment =
        new byte[random.nextBoolean() ? 2 * chunkBytes : 1 + random.nextInt(5 * chunkBytes)];
    random.nextBytes(segment);
    Written written = write(segment, chunkBytes, compress);
    Manifest manifest = written.open(RING);
    int from = random.nextInt(segment.length);
    ByteRange range = new ByteRange(from, from + 1 + random.nextInt(segment.length - from));

    assertThat(StoredRanges.read(manifest, written.log(), range))
        .isEqualTo(Arrays.copyOfRange(segment, from, (int) range.to()));
    assertThat(manifest.chunks().stored(new ByteRange(0, segment.length)).to())
        .isEqualTo(written.log().length);

    ByteRange stored = manifest.chunks().stored(range);
    written.log()[(int) stored.from() + random.nextInt(stored.length())] ^= 1;
    assertThatThrownBy(() -> StoredRanges.read(manifest, written.log(), range))
        .isInstanceOf(CorruptException.class);
  }

  @Test
  void eachIndexIsOneChunkAndAnEmptyOneStaysEmpty() throws IOException {
    Written written = write(new byte[1], 100, false);
    assertThat(written.indexes()).hasSize(12 + EPOCHS.length + 16);
    Footer footer = new Footer(written.open(RING), written.indexes());
    assertThat(footer.index(IndexKind.LEADER_EPOCH)).isEqualTo(ByteBuffer.wrap(EPOCHS));
    assertThat(footer.index(IndexKind.TRANSACTION).remaining()).isZero();
  }

  @Test
  void aMissingOrWrongKeyIsNamed() throws IOException {
    Written written = write(new byte[1], 100, false);
    assertThatThrownBy(() -> written.open(KeyRing.EMPTY))
        .isInstanceOf(UnsupportedSegmentException.class)
        .hasMessageContaining("\"k1\"");
    Manifest wrong = written.open(new KeyRing(Map.of("k1", newPair().getPrivate())));
    assertThatThrownBy(() -> new Footer(wrong, written.indexes()))
        .isInstanceOf(UnsupportedSegmentException.class)
        .hasMessageContaining("\"k1\" does not open");
  }

  @ParameterizedTest
  @CsvSource({"1073741823, can be read up to", "100, is too small"})
  void chunksTooLargeOrTooManyAreRefusedBeforeAnyIsRead(int chunkBytes, String message)
      throws IOException {
    String json =
        write(new byte[1], 100, true)
            .manifest()
            .replace(
                "\"originalChunkSize\":100,\"originalFileSize\":1",
                "\"originalChunkSize\":" + chunkBytes + ",\"originalFileSize\":2000000000");
    assertThatThrownBy(() -> Manifest.parse(KEY, json.getBytes(UTF_8), RING))
        .isInstanceOf(UnsupportedSegmentException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aFrameThatInflatesPastItsChunkIsNotOpened() throws IOException {
    Written written = write(new byte[10 << 20], 10 << 20, true);
    String smaller = written.manifest().replace(Integer.toString(10 << 20), "4096");
    Manifest manifest = Manifest.parse(KEY, smaller.getBytes(UTF_8), RING);
    assertThatThrownBy(() -> StoredRanges.read(manifest, written.log(), new ByteRange(0, 1)))
        .hasMessageContaining("no zstd frame of 4096 bytes");
  }
}
