package dev.outrider.format;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A cursor over bytes that lie in several buffers. It shares their memory, but not their positions.
 */
final class Pages {
  private final ArrayDeque<ByteBuffer> buffers = new ArrayDeque<>();

  Pages(Iterable<ByteBuffer> buffers) {
    buffers.forEach(buffer -> this.buffers.add(buffer.slice()));
  }

  /** Returns a cursor over a range of the joined buffers. */
  static Pages of(List<ByteBuffer> buffers, ByteRange range) {
    Pages all = new Pages(buffers);
    all.take((int) range.from());
    return all.take(range.length());
  }

  long readLong() {
    ByteBuffer buffer = current();
    return buffer.remaining() >= Long.BYTES
        ? buffer.getLong()
        : ByteBuffer.wrap(take(Long.BYTES).peek(Long.BYTES)).getLong();
  }

  int readInt() {
    ByteBuffer buffer = current();
    return buffer.remaining() >= Integer.BYTES
        ? buffer.getInt()
        : ByteBuffer.wrap(take(Integer.BYTES).peek(Integer.BYTES)).getInt();
  }

  Pages duplicate() {
    return new Pages(buffers);
  }

  int remaining() {
    return buffers.stream().mapToInt(ByteBuffer::remaining).sum();
  }

  boolean hasRemaining() {
    return current().hasRemaining();
  }

  /**
   * Returns the buffer that has the next byte, or an empty one. Moving its position moves the
   * cursor.
   */
  ByteBuffer current() {
    while (buffers.size() > 1 && !buffers.getFirst().hasRemaining()) {
      buffers.removeFirst();
    }
    return buffers.getFirst();
  }

  /** Moves past the next {@code count} bytes, or all that are left, and returns them. */
  Pages take(int count) {
    List<ByteBuffer> taken = new ArrayList<>();
    int left = count;
    do {
      ByteBuffer buffer = current();
      int step = Math.min(left, buffer.remaining());
      taken.add(buffer.slice(buffer.position(), step));
      buffer.position(buffer.position() + step);
      left -= step;
    } while (left > 0 && hasRemaining());
    return new Pages(taken);
  }

  /** Returns a copy of the next {@code count} bytes, or of all that are left. */
  byte[] peek(int count) {
    Pages front = duplicate().take(count);
    ByteBuffer copy = ByteBuffer.allocate(front.remaining());
    front.buffers.forEach(copy::put);
    return copy.array();
  }

  /** Copies until either side ends. */
  void put(ByteBuffer source) {
    while (source.hasRemaining() && hasRemaining()) {
      int step = Math.min(source.remaining(), current().remaining());
      current().put(source.slice(source.position(), step));
      source.position(source.position() + step);
    }
  }
}
