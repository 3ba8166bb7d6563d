package dev.outrider.format;

import dev.outrider.buffers.Cursor;
import java.nio.ByteBuffer;
import java.util.List;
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
  private static final int TRANSACTIONAL_FLAG = 0x10;
  private static final int LAST_OFFSET_DELTA_AT = 23;
  private static final int LEGACY_CRC_AT = 12;
  static final int CURRENT_MAGIC = 2;

  private final Cursor bytes;

  public BatchBytes(List<ByteBuffer> buffers) {
    this.bytes = new Cursor(buffers);
  }

  public int length() {
    return bytes.length();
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
    return bytes.seek(at).readLong();
  }

  /** Returns whether there is a whole batch header that says that the producer did not compress. */
  public boolean isUncompressed(int at) {
    return length() - at > CODEC_AT
        && (int8(at + (magic(at) == CURRENT_MAGIC ? CODEC_AT : LEGACY_CODEC_AT)) & CODEC_MASK) == 0;
  }

  /** Returns whether it has records or the marker of a transaction. */
  public boolean isTransactional(int at) {
    return magic(at) == CURRENT_MAGIC && (int8(at + CODEC_AT) & TRANSACTIONAL_FLAG) != 0;
  }

  /** Returns whether the batch begins with these bytes. */
  public boolean startsWith(int at, byte[] head) {
    return IntStream.range(0, head.length).allMatch(i -> int8(at + i) == head[i]);
  }

  int magic(int at) {
    return int8(at + MAGIC_AT);
  }

  private byte int8(int index) {
    return bytes.seek(index).current().get();
  }

  public int leaderEpoch(int at) {
    return magic(at) == CURRENT_MAGIC ? int32(at + EPOCH_AT) : LeaderEpochs.NONE;
  }

  boolean crcMatches(int at) {
    boolean legacy = magic(at) < CURRENT_MAGIC;
    int crcAt = at + (legacy ? LEGACY_CRC_AT : CRC_AT);
    int covered = at + (int) size(at) - crcAt - Integer.BYTES;
    int expected = int32(crcAt);
    Checksum crc = legacy ? new CRC32() : new CRC32C();
    bytes.seek(crcAt + Integer.BYTES).forNext(covered, crc::update);
    return (int) crc.getValue() == expected;
  }

  int int32(int index) {
    return bytes.seek(index).readInt();
  }
}
