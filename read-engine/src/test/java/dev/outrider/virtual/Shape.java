package dev.outrider.virtual;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/**
 * What every segment of a virtual log looks like. Its bytes are made when they are asked for: sound
 * batches with bodies of zeros, and the offset and time indexes that Kafka would write for them.
 */
public final class Shape {
  public static final int GIB = 1 << 30;
  public static final int RECORDS_PER_BATCH = 10;
  private static final int HEADER_BYTES = 61;
  private static final int SHRINKS_BY = 3;
  private static final int SKIPPABLE_FRAME = 0x184D2A50;

  /** Of each batch, and then the segment's size. */
  private final int[] positions;

  /** The batches that have an index entry. */
  private final int[] indexed;

  /** How many offsets compaction has removed before each batch. */
  private final int gap;

  /** An index entry has the position of an append's first batch, and the offset of its last. */
  private final int batchesPerAppend;

  private final int chunkBytes;
  private final byte[] indexes;
  private final Map<Integer, Integer> crcBySize = new HashMap<>();
  private final Map<List<Long>, byte[]> frames = new HashMap<>();

  /**
   * Batches have from {@code leastBatchBytes} to {@code mostBatchBytes}. With a {@code chunkBytes}
   * other than 0, the segment is stored as zstd chunks that shrink 3 to 1.
   */
  public Shape(int segmentBytes, int leastBatchBytes, int mostBatchBytes, int chunkBytes) {
    this(segmentBytes, leastBatchBytes, mostBatchBytes, chunkBytes, 0, 1);
  }

  private Shape(
      int segmentBytes,
      int leastBatchBytes,
      int mostBatchBytes,
      int chunkBytes,
      int gap,
      int batchesPerAppend) {
    this.gap = gap;
    this.batchesPerAppend = batchesPerAppend;
    Random random = new Random(1);
    IntStream.Builder starts = IntStream.builder().add(0);
    IntStream.Builder entries = IntStream.builder();
    for (int at = 0, batch = 0, lastIndexed = 0; at <= segmentBytes - mostBatchBytes; batch++) {
      if (at - lastIndexed > 4096 && batch % batchesPerAppend == 0) {
        entries.add(batch);
        lastIndexed = at;
      }
      at += leastBatchBytes + (mostBatchBytes - leastBatchBytes) / 16 * random.nextInt(17);
      starts.add(at);
    }
    this.positions = starts.build().toArray();
    this.indexed = entries.build().toArray();
    this.chunkBytes = chunkBytes;
    ByteBuffer files = ByteBuffer.allocate(20 * indexed.length);
    Arrays.stream(indexed)
        .forEach(batch -> files.putInt(lastOffset(lastOfAppend(batch))).putInt(positions[batch]));
    Arrays.stream(indexed).forEach(batch -> files.putLong(batch).putInt(lastOffset(batch)));
    this.indexes = files.array();
  }

  /** Returns the shape of Kafka's default segment, with batches of one size. */
  public static Shape plain(int batchBytes) {
    return new Shape(GIB, batchBytes, batchBytes, 0);
  }

  /** The same with a gap before every batch. Kafka 3.9's cleaner appends many batches at once. */
  public static Shape compacted(int batchBytes, int batchesPerAppend) {
    return new Shape(GIB, batchBytes, batchBytes, 0, 5, batchesPerAppend);
  }

  private int lastOfAppend(int first) {
    return Math.min(batches(), first + batchesPerAppend) - 1;
  }

  public int batches() {
    return positions.length - 1;
  }

  public int segmentBytes() {
    return positions[batches()];
  }

  public long offsets() {
    return (long) batches() * (gap + RECORDS_PER_BATCH);
  }

  public int positionOf(int batch) {
    return positions[batch];
  }

  public int batchAt(long position) {
    return Sorted.countWhile(batches(), batch -> positions[batch + 1] <= position);
  }

  /** Returns the batch at which the offset index has a broker start, to read from this one. */
  public int lookUp(int batch) {
    int count = Sorted.countWhile(indexed.length, i -> lastOfAppend(indexed[i]) < batch);
    return count == 0 ? 0 : indexed[count - 1];
  }

  public double storedPerByte() {
    return chunkBytes == 0 ? 1 : 1.0 / SHRINKS_BY;
  }

  public byte[] indexes() {
    return indexes;
  }

  /** Returns it relative to the segment's start. */
  public int baseOffset(int batch) {
    return lastOffset(batch) + 1 - RECORDS_PER_BATCH;
  }

  private int lastOffset(int batch) {
    return (batch + 1) * (gap + RECORDS_PER_BATCH) - 1;
  }

  /** Returns a range of the log object. */
  byte[] stored(long startOffset, long from, int length) {
    if (chunkBytes == 0) {
      return original(startOffset, from, length);
    }
    byte[] bytes = new byte[length];
    int storedBytes = chunkBytes / SHRINKS_BY;
    for (long chunk = from / storedBytes; chunk * storedBytes < from + length; chunk++) {
      byte[] frame =
          frames.computeIfAbsent(List.of(startOffset, chunk), key -> frame(key.get(0), key.get(1)));
      copy(frame, chunk * storedBytes - from, bytes);
    }
    return bytes;
  }

  /** Zeros shrink far more than records do, so a frame that decoders skip makes up the size. */
  private byte[] frame(long startOffset, long chunk) {
    long from = chunk * chunkBytes;
    byte[] frame =
        Zstd.compress(
            original(startOffset, from, (int) Math.min(chunkBytes, segmentBytes() - from)), 1);
    return ByteBuffer.allocate(frame.length + 8)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(frame)
        .putInt(SKIPPABLE_FRAME)
        .putInt(chunkBytes / SHRINKS_BY - frame.length - 8)
        .array();
  }

  private byte[] original(long startOffset, long from, int length) {
    byte[] bytes = new byte[length];
    for (int batch = batchAt(from);
        batch < batches() && positions[batch] < from + length;
        batch++) {
      int size = positions[batch + 1] - positions[batch];
      byte[] header = header(size, HEADER_BYTES);
      ByteBuffer.wrap(header)
          .putLong(0, startOffset + baseOffset(batch))
          .putInt(17, crcBySize.computeIfAbsent(size, Shape::crc));
      copy(header, positions[batch] - from, bytes);
    }
    return bytes;
  }

  private static byte[] header(int size, int length) {
    return ByteBuffer.allocate(length)
        .putInt(8, size - 12)
        .put(16, (byte) 2)
        .putInt(23, RECORDS_PER_BATCH - 1)
        .array();
  }

  private static int crc(int size) {
    CRC32C crc = new CRC32C();
    crc.update(header(size, size), 21, size - 21);
    return (int) crc.getValue();
  }

  private static void copy(byte[] source, long at, byte[] into) {
    int skipped = (int) Math.max(0, -at);
    int count = (int) Math.min(source.length, into.length - at) - skipped;
    if (count > 0) {
      System.arraycopy(source, skipped, into, (int) at + skipped, count);
    }
  }

  byte[] manifest(SegmentKey segment) {
    return """
        {"version":"1","compression":%b,
         "chunkIndex":{"originalFileSize":%d,%s},
         "segmentIndexes":{"offset":{"position":0,"size":%d},"timestamp":{"position":%<d,"size":%d},
           "producerSnapshot":{"position":0,"size":0},"leaderEpoch":{"position":0,"size":0},
           "transaction":null},
         "remoteLogSegmentMetadata":{"remoteLogSegmentId":{"id":"%s"},"startOffset":%d,
           "segmentLeaderEpochs":{"0":%<d},"endOffset":%d,"maxTimestampMs":1}}
        """
        .formatted(
            chunkBytes > 0,
            segmentBytes(),
            chunks(),
            8 * indexed.length,
            12 * indexed.length,
            segment.segmentId(),
            segment.startOffset(),
            segment.startOffset() + offsets() - 1)
        .getBytes(UTF_8);
  }

  private String chunks() {
    if (chunkBytes == 0) {
      return """
          "type":"fixed","originalChunkSize":%d,"transformedChunkSize":%<d,
          "finalTransformedChunkSize":%<d"""
          .formatted(segmentBytes());
    }
    int count = (segmentBytes() - 1) / chunkBytes + 1;
    int size = chunkBytes / SHRINKS_BY;
    ByteBuffer sizes = ByteBuffer.allocate(12 + count).putInt(count).putInt(size).put((byte) 1);
    return """
        "type":"variable","originalChunkSize":%d,"transformedChunks":"%s"
        """
        .formatted(
            chunkBytes,
            Base64.getEncoder()
                .encodeToString(Zstd.compress(sizes.putInt(8 + count, size).array())));
  }

  long storedBytes() {
    return chunkBytes == 0
        ? segmentBytes()
        : ((segmentBytes() - 1L) / chunkBytes + 1) * (chunkBytes / SHRINKS_BY);
  }
}
