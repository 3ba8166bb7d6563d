package dev.outrider.format;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * Reads Kafka's batch framing from bytes that lie in several buffers. Each {@code at} is where a
 * batch begins, counted from the first byte. It is fastest when read from front to back.
 */
public final class BatchBytes {
  /** The offset and length that precede a batch in every message format. */
  public static final int PREFIX_BYTES = 12;

  /** Up to the end of the CRC in every format. These bytes tell a batch from all others. */
  public static final int HEAD_BYTES = 21;

  /** Up to the end of what {@link #lastOffset} reads. */
  public static final int OFFSETS_BYTES = 27;

  /** No batch of any format is smaller. */
  public static final int MIN_BYTES = 26;

  private static final int LENGTH_AT = 8;
  private static final int EPOCH_AT = 12;
  private static final int MAGIC_AT = 16;
  private static final int CRC_AT = 17;
  private static final int CODEC_AT = 22;
  private static final int LEGACY_CODEC_AT = 17;
  private static final int CODEC_MASK = 0x07;
  private static final int LAST_OFFSET_DELTA_AT = 23;
  private static final int LEGACY_CRC_AT = 12;
  static final int CURRENT_MAGIC = 2;

  private final List<ByteBuffer> buffers;
  private final int length;
  private int current;
  private int currentStart;

  /** Each buffer's bytes run from index 0 to its limit. */
  public BatchBytes(List<ByteBuffer> buffers) {
    this.buffers = buffers;
    this.length = buffers.stream().mapToInt(ByteBuffer::limit).sum();
  }

  public int length() {
    return length;
  }

  /** Returns the batch's whole size, as its length field claims it. */
  public long size(int at) {
    return PREFIX_BYTES + (long) int32(at + LENGTH_AT);
  }

  public long lastOffset(int at) {
    return offsetField(at) + (magic(at) == CURRENT_MAGIC ? int32(at + LAST_OFFSET_DELTA_AT) : 0);
  }

  /** Returns the base offset or, in the older formats, the last offset. */
  public long offsetField(int at) {
    return (long) int32(at) << 32 | Integer.toUnsignedLong(int32(at + Integer.BYTES));
  }

  /** Returns whether there is a whole batch header that says that the producer did not compress. */
  public boolean isUncompressed(int at) {
    return length - at > CODEC_AT
        && (int8(at + (magic(at) == CURRENT_MAGIC ? CODEC_AT : LEGACY_CODEC_AT)) & CODEC_MASK) == 0;
  }

  /** Returns whether the batch begins with these bytes. */
  public boolean startsWith(int at, byte[] head) {
    return IntStream.range(0, head.length).allMatch(i -> int8(at + i) == head[i]);
  }

  int magic(int at) {
    return int8(at + MAGIC_AT);
  }

  private byte int8(int index) {
    return seek(index).get(index - currentStart);
  }

  int leaderEpoch(int at) {
    return magic(at) == CURRENT_MAGIC ? int32(at + EPOCH_AT) : LeaderEpochs.NONE;
  }

  boolean crcMatches(int at) {
    boolean legacy = magic(at) < CURRENT_MAGIC;
    int crcAt = at + (legacy ? LEGACY_CRC_AT : CRC_AT);
    int end = at + (int) size(at);
    int expected = int32(crcAt);
    Checksum crc = legacy ? new CRC32() : new CRC32C();
    for (int from = crcAt + Integer.BYTES; from < end; ) {
      ByteBuffer buffer = seek(from);
      int count = Math.min(end - from, currentStart + buffer.limit() - from);
      crc.update(buffer.slice(from - currentStart, count));
      from += count;
    }
    return (int) crc.getValue() == expected;
  }

  int int32(int index) {
    ByteBuffer buffer = seek(index);
    if (index - currentStart + Integer.BYTES <= buffer.limit()) {
      return buffer.getInt(index - currentStart);
    }
    int value = 0;
    for (int i = index; i < index + Integer.BYTES; i++) {
      value = value << 8 | Byte.toUnsignedInt(int8(i));
    }
    return value;
  }

  private ByteBuffer seek(int index) {
    Objects.checkIndex(index, length);
    while (index < currentStart) {
      currentStart -= buffers.get(--current).limit();
    }
    while (index >= currentStart + buffers.get(current).limit()) {
      currentStart += buffers.get(current++).limit();
    }
    return buffers.get(current);
  }
}
