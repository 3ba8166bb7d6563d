package dev.outrider.buffers;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A position in bytes that lie in several buffers. It shares their memory, but not their positions.
 */
public final class Cursor {
  private final ByteBuffer[] buffers;
  private final int length;
  private int current;
  private int currentStart;

  /** Covers what remains of each buffer. */
  public Cursor(List<ByteBuffer> joined) {
    buffers =
        joined.isEmpty()
            ? new ByteBuffer[] {ByteBuffer.allocate(0)}
            : new ByteBuffer[joined.size()];
    int next = 0;
    int total = 0;
    for (ByteBuffer buffer : joined) {
      buffers[next++] = buffer.slice();
      total += buffer.remaining();
    }
    length = total;
  }

  /**
   * Returns a cursor over the bytes {@code from} to {@code to} of the joined buffers, or to their
   * end.
   */
  public static Cursor of(List<ByteBuffer> joined, long from, long to) {
    Cursor all = new Cursor(joined);
    return all.seek((int) Math.min(from, all.length)).take((int) (to - from));
  }

  public int length() {
    return length;
  }

  public int position() {
    return currentStart + buffers[current].position();
  }

  public int remaining() {
    return length - position();
  }

  public boolean hasRemaining() {
    return remaining() > 0;
  }

  /** Moves to a position, which takes the longer the further away that is. */
  public Cursor seek(int position) {
    Objects.checkFromToIndex(position, length, length);
    while (position < currentStart) {
      currentStart -= buffers[--current].limit();
    }
    while (position > currentStart + buffers[current].limit()) {
      currentStart += buffers[current++].limit();
    }
    buffers[current].position(position - currentStart);
    return this;
  }

  /**
   * Returns the buffer that has the next byte, or an empty one. Moving its position moves the
   * cursor.
   */
  public ByteBuffer current() {
    while (!buffers[current].hasRemaining() && current < buffers.length - 1) {
      currentStart += buffers[current++].limit();
      buffers[current].position(0);
    }
    return buffers[current];
  }

  public long readLong() {
    return current().remaining() >= Long.BYTES
        ? current().getLong()
        : ByteBuffer.wrap(read(Long.BYTES)).getLong();
  }

  public int readInt() {
    return current().remaining() >= Integer.BYTES
        ? current().getInt()
        : ByteBuffer.wrap(read(Integer.BYTES)).getInt();
  }

  /** Moves past the next {@code count} bytes, or all that are left, and shows them part by part. */
  public void forNext(int count, Consumer<ByteBuffer> each) {
    for (int left = Math.min(count, remaining()); left > 0; ) {
      ByteBuffer buffer = current();
      ByteBuffer part = buffer.slice(buffer.position(), Math.min(left, buffer.remaining()));
      buffer.position(buffer.position() + part.remaining());
      left -= part.remaining();
      each.accept(part);
    }
  }

  /** Does the same, and returns views of them. */
  public List<ByteBuffer> views(int count) {
    List<ByteBuffer> views = new ArrayList<>();
    forNext(count, views::add);
    return views;
  }

  /** Does the same, and returns a cursor over them. */
  public Cursor take(int count) {
    return new Cursor(views(count));
  }

  /** Does the same, and returns a copy of them. */
  public byte[] read(int count) {
    ByteBuffer copy = ByteBuffer.allocate(Math.min(count, remaining()));
    forNext(count, copy::put);
    return copy.array();
  }

  /** Returns a copy of the next {@code count} bytes, or of all that are left, without moving. */
  public byte[] peek(int count) {
    int position = position();
    byte[] copy = read(count);
    seek(position);
    return copy;
  }

  /** Returns another cursor over the bytes that are left. */
  public Cursor duplicate() {
    int position = position();
    Cursor rest = take(remaining());
    seek(position);
    return rest;
  }

  /** Overwrites the next bytes, until either side ends. */
  public void put(ByteBuffer source) {
    forNext(
        source.remaining(),
        part -> {
          int count = part.remaining();
          part.put(source.slice(source.position(), count));
          source.position(source.position() + count);
        });
  }
}
