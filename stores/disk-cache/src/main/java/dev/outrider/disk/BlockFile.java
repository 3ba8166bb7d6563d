package dev.outrider.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.buffers.Cursor;
import dev.outrider.store.RangeSink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * A block's format: a line that names the bucket, the object and the range, then a CRC-32C for each
 * 64 KiB, and then the bytes. Nothing is synced, since whatever a crash leaves fails these checks.
 */
final class BlockFile {
  private static final int PIECE_BYTES = 64 << 10;

  /** A piece is checked here first, so that no wrong byte reaches a download. */
  private static final ThreadLocal<ByteBuffer> PIECE =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(PIECE_BYTES));

  private BlockFile() {}

  private static byte[] titleOf(String object, long revision, long from, long to) {
    return ("outrider-block 1 " + object + " " + revision + " " + from + " " + to + "\n")
        .getBytes(UTF_8);
  }

  private static int pieces(long bytes) {
    return (int) ((bytes + PIECE_BYTES - 1) / PIECE_BYTES);
  }

  /** {@code object} names the bucket and the key. */
  static long sizeOf(String object, long revision, long from, long to) {
    return titleOf(object, revision, from, to).length
        + (long) Integer.BYTES * pieces(to - from)
        + to
        - from;
  }

  static void write(FileChannel file, String object, Block block, List<ByteBuffer> bytes)
      throws IOException {
    byte[] title = titleOf(object, block.source.revision(), block.from, block.to);
    ByteBuffer head =
        ByteBuffer.allocate(title.length + Integer.BYTES * pieces(block.to - block.from))
            .put(title);
    for (Cursor rest = new Cursor(bytes); rest.hasRemaining(); ) {
      CRC32C crc = new CRC32C();
      rest.forNext(PIECE_BYTES, crc::update);
      head.putInt((int) crc.getValue());
    }
    ByteBuffer[] parts =
        Stream.concat(Stream.of(head.flip()), bytes.stream()).toArray(ByteBuffer[]::new);
    for (long left = head.remaining() + block.to - block.from; left > 0; ) {
      left -= file.write(parts);
    }
  }

  /**
   * Fills a sink from {@code position} on, as far as the file is sound and the sink takes bytes.
   * Returns false if the file is not this block, or is damaged.
   */
  static boolean read(FileChannel file, String object, Block block, long position, RangeSink sink)
      throws IOException {
    byte[] title = titleOf(object, block.source.revision(), block.from, block.to);
    if (file.size() != sizeOf(object, block.source.revision(), block.from, block.to)) {
      return false;
    }
    ByteBuffer head =
        ByteBuffer.allocate(title.length + Integer.BYTES * pieces(block.to - block.from));
    if (!fill(file, 0, head) || !head.slice(0, title.length).equals(ByteBuffer.wrap(title))) {
      return false;
    }
    long end = position + sink.length() - block.from;
    for (long at = position - block.from; at < end; ) {
      int index = (int) (at / PIECE_BYTES);
      long start = (long) index * PIECE_BYTES;
      ByteBuffer piece =
          PIECE.get().clear().limit((int) Math.min(PIECE_BYTES, block.to - block.from - start));
      if (!fill(file, head.capacity() + start, piece)) {
        return false;
      }
      CRC32C crc = new CRC32C();
      crc.update(piece.flip());
      if ((int) crc.getValue() != head.getInt(title.length + Integer.BYTES * index)) {
        return false;
      }
      int count = (int) (Math.min(end, start + piece.limit()) - at);
      if (!sink.write(piece.slice((int) (at - start), count))) {
        break;
      }
      at += count;
    }
    return true;
  }

  private static boolean fill(FileChannel file, long position, ByteBuffer into) throws IOException {
    while (into.hasRemaining()) {
      if (file.read(into, position + into.position()) < 0) {
        return false;
      }
    }
    return true;
  }
}
