package dev.outrider.store;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;

/**
 * Where a store writes one response. The lock lets the loop take the memory back at any moment,
 * however late the store notices that its request was cancelled.
 */
public final class RangeSink {
  private final ArrayDeque<ByteBuffer> buffers = new ArrayDeque<>();
  private final int length;
  private int written;
  private boolean sealed;

  /** Covers the bytes {@code from} to {@code to} of the joined buffers, without moving them. */
  public RangeSink(List<ByteBuffer> joined, int from, int to) {
    int start = 0;
    for (ByteBuffer buffer : joined) {
      int first = Math.max(from - start, 0);
      int end = Math.min(to - start, buffer.limit());
      if (first < end) {
        buffers.add(buffer.slice(first, end - first));
      }
      start += buffer.limit();
    }
    this.length = to - from;
  }

  public int length() {
    return length;
  }

  /** Appends bytes. Returns false, and takes none, if they overflow or are no longer wanted. */
  public synchronized boolean write(ByteBuffer bytes) {
    if (sealed || bytes.remaining() > length - written) {
      return false;
    }
    for (int at = bytes.position(); at < bytes.limit(); ) {
      ByteBuffer buffer = buffers.getFirst();
      int count = Math.min(buffer.remaining(), bytes.limit() - at);
      buffer.put(buffer.position(), bytes, at, count).position(buffer.position() + count);
      if (!buffer.hasRemaining()) {
        buffers.removeFirst();
      }
      at += count;
    }
    written += bytes.remaining();
    return true;
  }

  public synchronized int written() {
    return written;
  }

  /** Refuses all later writes, and returns how many bytes were written. */
  public synchronized int seal() {
    sealed = true;
    return written;
  }
}
