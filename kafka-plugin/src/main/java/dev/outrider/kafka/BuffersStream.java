package dev.outrider.kafka;

import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;

/** Reads buffers one after another. */
final class BuffersStream extends InputStream {
  private final ArrayDeque<ByteBuffer> buffers;
  private int available;

  BuffersStream(List<ByteBuffer> buffers) {
    this.buffers = new ArrayDeque<>(buffers);
    this.available = buffers.stream().mapToInt(ByteBuffer::remaining).sum();
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] into, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, into.length);
    if (available == 0 && length > 0) {
      return -1;
    }
    int total = Math.min(length, available);
    for (int copied = 0; copied < total; ) {
      ByteBuffer buffer = buffers.getFirst();
      int count = Math.min(total - copied, buffer.remaining());
      buffer.get(into, offset + copied, count);
      copied += count;
      if (!buffer.hasRemaining()) {
        buffers.removeFirst();
      }
    }
    available -= total;
    return total;
  }

  @Override
  public int available() {
    return available;
  }
}
