package dev.outrider.kafka;

import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads buffers one after another, without moving their positions. */
final class BuffersStream extends InputStream {
  private final ArrayDeque<ByteBuffer> buffers = new ArrayDeque<>();
  private int available;
  private Runnable onClose = () -> {};

  BuffersStream(List<ByteBuffer> buffers) {
    buffers.forEach(buffer -> this.buffers.add(buffer.duplicate()));
    this.available = buffers.stream().mapToInt(ByteBuffer::remaining).sum();
  }

  /** Has the owner of the buffers told once they can no longer be read through this stream. */
  synchronized BuffersStream onClose(Runnable action) {
    onClose = action;
    return this;
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public synchronized int read(byte[] into, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, into.length);
    if (available == 0 && length > 0) {
      return -1;
    }
    int total = Math.min(length, available);
    consume(total, into, offset);
    return total;
  }

  @Override
  public synchronized long skip(long count) {
    int total = (int) Math.max(0, Math.min(count, available));
    consume(total, null, 0);
    return total;
  }

  private void consume(int total, byte @Nullable [] into, int offset) {
    for (int done = 0; done < total; ) {
      ByteBuffer buffer = buffers.getFirst();
      int count = Math.min(total - done, buffer.remaining());
      if (into != null) {
        buffer.get(buffer.position(), into, offset + done, count);
      }
      if (!buffer.position(buffer.position() + count).hasRemaining()) {
        buffers.removeFirst();
      }
      done += count;
    }
    available -= total;
  }

  @Override
  public synchronized int available() {
    return available;
  }

  @Override
  public void close() {
    Runnable action;
    synchronized (this) {
      buffers.clear();
      available = 0;
      action = onClose;
      onClose = () -> {};
    }
    action.run();
  }
}
