package dev.outrider.store;

import dev.outrider.buffers.Cursor;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Where a store writes one response. The lock lets the loop take the memory back at any moment,
 * however late the store notices that its request was cancelled.
 */
public final class RangeSink {
  /** What the sinks of responses that race to fill the same memory share. */
  public static final class Race {
    private int reached;
    private boolean clashed;

    /** Returns whether two responses differed, so that the memory may hold any mixture of them. */
    public synchronized boolean hasClashed() {
      return clashed;
    }

    /** Copies bytes into a buffer that begins at {@code at} in the joined memory. */
    private synchronized void put(int at, ByteBuffer buffer, ByteBuffer bytes) {
      int again = Math.max(0, Math.min(bytes.remaining(), reached - at));
      clashed |= !buffer.slice(buffer.position(), again).equals(bytes.slice(0, again));
      reached = Math.max(reached, at + bytes.remaining());
      buffer.put(bytes);
    }
  }

  private final Race race;
  private final int from;
  private final Cursor memory;
  private final int length;

  private boolean sealed;

  /** Covers the bytes {@code from} to {@code to} of the joined buffers, without moving them. */
  public RangeSink(List<ByteBuffer> joined, int from, int to) {
    this(joined, from, to, new Race());
  }

  /** Does the same for one of several responses. None may begin beyond what the others wrote. */
  public RangeSink(List<ByteBuffer> joined, int from, int to, Race race) {
    this.race = race;
    this.from = from;
    this.memory = Cursor.of(joined, from, to);
    this.length = to - from;
  }

  public int length() {
    return length;
  }

  /** Appends bytes. Returns false, and takes none, if they overflow or are no longer wanted. */
  public synchronized boolean write(ByteBuffer bytes) {
    if (sealed || bytes.remaining() > length - written()) {
      return false;
    }
    ByteBuffer source = bytes.slice();
    for (ByteBuffer part : memory.views(source.remaining())) {
      int count = part.remaining();
      race.put(from + written() - source.remaining(), part, source.slice(source.position(), count));
      source.position(source.position() + count);
    }
    return true;
  }

  public synchronized int written() {
    return memory.position();
  }

  /** Refuses all later writes, and returns how many bytes were written. */
  public synchronized int seal() {
    sealed = true;
    return written();
  }
}
