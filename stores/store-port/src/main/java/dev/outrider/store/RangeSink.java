package dev.outrider.store;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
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

    /** Copies bytes into a buffer whose position is {@code at} in the joined memory. */
    private synchronized void put(int at, ByteBuffer buffer, ByteBuffer bytes) {
      int again = Math.max(0, Math.min(bytes.remaining(), reached - at));
      clashed |= !buffer.slice(buffer.position(), again).equals(bytes.slice(0, again));
      reached = Math.max(reached, at + bytes.remaining());
      buffer.put(bytes);
    }
  }

  private final Race race;
  private final int from;
  private final ArrayDeque<ByteBuffer> buffers = new ArrayDeque<>();
  private final int length;
  private int written;
  private boolean sealed;

  /** Covers the bytes {@code from} to {@code to} of the joined buffers, without moving them. */
  public RangeSink(List<ByteBuffer> joined, int from, int to) {
    this(joined, from, to, new Race());
  }

  /** Does the same for one of several responses. None may begin beyond what the others wrote. */
  public RangeSink(List<ByteBuffer> joined, int from, int to, Race race) {
    this.race = race;
    this.from = from;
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
      race.put(from + written, buffer, bytes.slice(at, count));
      written += count;
      if (!buffer.hasRemaining()) {
        buffers.removeFirst();
      }
      at += count;
    }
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
