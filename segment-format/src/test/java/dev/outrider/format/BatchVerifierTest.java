package dev.outrider.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.KafkaBatches;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BatchVerifierTest {
  private static final SegmentKey KEY =
      new SegmentKey(new PartitionId("t", "A".repeat(22), 0), 100, "B".repeat(22));

  private static Manifest manifest(byte[] segment, long endOffset) {
    SegmentInfo info = new SegmentInfo(KEY, endOffset, 0, 1, 0, LeaderEpochs.of(Map.of(0, 100L)));
    return new Manifest(info, ChunkIndex.fixed(4096, segment.length, false), Map.of(), null);
  }

  private static byte[] join(byte[]... batches) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Arrays.stream(batches).forEach(out::writeBytes);
    return out.toByteArray();
  }

  /** Cuts the bytes so finely that every field straddles two buffers somewhere. */
  private static BatchBytes scattered(byte[] bytes, int from, int to) {
    List<ByteBuffer> buffers = new ArrayList<>();
    for (int at = from; at < to; at += 7) {
      buffers.add(ByteBuffer.wrap(bytes, at, Math.min(7, to - at)).slice());
    }
    return new BatchBytes(buffers);
  }

  private static BatchVerifier.Verified verify(byte[] segment, long endOffset, int available) {
    Manifest manifest = manifest(segment, endOffset);
    return verify(manifest, manifest.start(), scattered(segment, 0, available), Long.MAX_VALUE);
  }

  private static BatchVerifier.Verified verify(
      Manifest manifest, Boundary start, BatchBytes bytes, long until) {
    return BatchVerifier.verifyInSteps(
            manifest, start, bytes, until, Integer.MAX_VALUE, BatchVerifier.TRUSTING)
        .get(0);
  }

  private static byte[] batch(long baseOffset) {
    return KafkaBatches.batch(baseOffset, 3, 10, 0);
  }

  @Test
  void passesTheOlderMessageFormats() {
    byte[] segment =
        join(
            KafkaBatches.batch(0, false, 100, 2, 10, -1),
            KafkaBatches.batch(0, true, 102, 3, 10, -1),
            KafkaBatches.batch(1, false, 105, 2, 10, -1),
            KafkaBatches.batch(1, true, 107, 3, 10, -1),
            batch(110));
    assertThat(verify(segment, 112, segment.length).end())
        .isEqualTo(new Boundary(segment.length, 113, false));

    segment[20] ^= 1;
    assertThat(verify(segment, 112, segment.length).damage()).hasMessageContaining("CRC");
  }

  @Test
  void aCutBatchIsNeitherServedNorDamage() {
    int size = batch(100).length;
    byte[] segment = join(batch(100), batch(103));
    for (int available = size; available < segment.length; available++) {
      assertThat(verify(segment, 105, available))
          .isEqualTo(new BatchVerifier.Verified(new Boundary(size, 103, false), size, null));
    }
  }

  @Test
  void aBatchAfterAGapWaitsForItsSuccessorsOffset() {
    int size = batch(110).length;
    byte[] segment = join(batch(110), batch(120));
    assertThat(verify(segment, 130, size + 11).end().position()).isZero();
    assertThat(verify(segment, 130, size + 12).end().position()).isEqualTo(size);
  }

  @Test
  void noFlippedBitPassesEvenWhereTheCrcDoesNotReach() {
    int size = batch(100).length;
    byte[] sound = join(batch(100), batch(103), batch(106));
    for (int bit = 0; bit < sound.length * 8; bit++) {
      byte[] segment = sound.clone();
      segment[bit / 8] ^= (byte) (1 << bit % 8);
      BatchVerifier.Verified verified = verify(segment, 108, segment.length);
      assertThat(verified.damage()).as("bit %d", bit).isNotNull();
      assertThat(verified.end().position()).as("bit %d", bit).isEqualTo(bit / 8 - bit / 8 % size);
    }
  }

  @Test
  void theOffsetIndexVouchesForTheFirstBatchAfterASeek() {
    int size = batch(100).length;
    Boundary entry = new Boundary(size, 105, true);
    for (long baseOffset = 100; baseOffset < 107; baseOffset++) {
      byte[] segment = join(batch(100), batch(103), batch(106));
      ByteBuffer.wrap(segment).putLong(size, baseOffset);
      BatchBytes bytes = scattered(segment, size, segment.length);
      assertThat(verify(manifest(segment, 108), entry, bytes, 3L * size).damage() == null)
          .isEqualTo(baseOffset == 103);
    }
  }

  @Test
  void anIndexEntryMayNameALaterBatchOfTheSameAppend() {
    int size = batch(100).length;
    byte[] segment = join(batch(100), batch(103), batch(106));
    Boundary entry = new Boundary(size, 108, true);
    BatchBytes bytes = scattered(segment, size, segment.length);
    assertThat(verify(manifest(segment, 108), entry, bytes, 3L * size).end())
        .isEqualTo(new Boundary(segment.length, 109, false));
  }
}
