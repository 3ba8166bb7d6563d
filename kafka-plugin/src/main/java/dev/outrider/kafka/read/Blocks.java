package dev.outrider.kafka.read;

import dev.outrider.buffers.Cursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/**
 * The arrays in which records wait for the broker. They are used again, or a replay would make a
 * byte of garbage on the broker's heap for each byte read. One that is never given back is merely
 * collected, so a stream that the broker fails to close leaks nothing.
 */
final class Blocks {
  private static final int BYTES = 64 << 10;
  private static final int MAX_SPARE_BYTES = 16 << 20;
  private static final Queue<ByteBuffer> SPARE = new ArrayBlockingQueue<>(MAX_SPARE_BYTES / BYTES);

  private Blocks() {}

  /** Returns room for the first of so many bytes. It may still hold those of its last use. */
  static ByteBuffer take(long wantedBytes) {
    ByteBuffer spare = wantedBytes < BYTES ? null : SPARE.poll();
    return spare == null
        ? ByteBuffer.allocate((int) Math.min(wantedBytes, BYTES))
        : spare.duplicate().clear();
  }

  static List<ByteBuffer> copyOf(List<ByteBuffer> pages) {
    Cursor bytes = new Cursor(pages);
    List<ByteBuffer> copy = new ArrayList<>();
    while (bytes.hasRemaining()) {
      ByteBuffer block = take(bytes.remaining());
      bytes.forNext(block.capacity(), block::put);
      copy.add(block.flip());
    }
    return copy;
  }

  /** Takes blocks back, once. Nobody may read them afterwards. */
  static void give(List<ByteBuffer> blocks) {
    for (ByteBuffer block : blocks) {
      if (block.capacity() == BYTES && !SPARE.offer(block)) {
        return;
      }
    }
  }
}
