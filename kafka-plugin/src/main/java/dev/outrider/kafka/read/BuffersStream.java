package dev.outrider.kafka.read;

import dev.outrider.buffers.Cursor;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;

/** Reads buffers one after another, without moving their positions. */
public final class BuffersStream extends InputStream {
  private Cursor bytes;
  private Runnable onClose = () -> {};

  public BuffersStream(List<ByteBuffer> buffers) {
    this.bytes = new Cursor(buffers);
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
    int count = Math.min(length, bytes.remaining());
    bytes.forNext(count, ByteBuffer.wrap(into, offset, count)::put);
    return count == 0 && length > 0 ? -1 : count;
  }

  @Override
  public synchronized long skip(long count) {
    int skipped = (int) Math.max(0, Math.min(count, bytes.remaining()));
    bytes.seek(bytes.position() + skipped);
    return skipped;
  }

  @Override
  public synchronized int available() {
    return bytes.remaining();
  }

  @Override
  public void close() {
    Runnable action;
    synchronized (this) {
      bytes = new Cursor(List.of());
      action = onClose;
      onClose = () -> {};
    }
    action.run();
  }
}
