package dev.outrider.memory;

import dev.outrider.memory.PagePool.Page;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * A sequence of off-heap bytes with one owner. Slicing and joining share pages instead of copying
 * them; a page returns to the budget when the last lease on it is closed.
 */
public final class Lease implements AutoCloseable {
  record Part(Page page, int offset, int length) {}

  private final List<Part> parts;
  private final int[] starts;
  private final int length;
  private boolean closed;

  /** Takes over one reference to the page of each part. */
  Lease(List<Part> parts) {
    this.parts = parts;
    this.starts = new int[parts.size()];
    int total = 0;
    for (int i = 0; i < starts.length; i++) {
      starts[i] = total;
      total = Math.addExact(total, parts.get(i).length());
    }
    this.length = total;
  }

  /** Returns the bytes of all the leases in order, and closes them. */
  public static Lease join(List<Lease> leases) {
    List<Part> parts = new ArrayList<>();
    for (Lease lease : leases) {
      lease.checkOpen();
      lease.closed = true;
      parts.addAll(lease.parts);
    }
    return new Lease(parts);
  }

  public int length() {
    return length;
  }

  /** Returns a new lease on the bytes from {@code from} up to, but not including, {@code to}. */
  public Lease slice(int from, int to) {
    checkOpen();
    Objects.checkFromToIndex(from, to, length);
    List<Part> sliced = new ArrayList<>();
    int found = Arrays.binarySearch(starts, from);
    for (int i = found >= 0 ? found : -found - 2, at = from; at < to; i++) {
      Part part = parts.get(i);
      int skipped = at - starts[i];
      int taken = Math.min(part.length() - skipped, to - at);
      part.page().retain();
      sliced.add(new Part(part.page(), part.offset() + skipped, taken));
      at += taken;
    }
    return new Lease(sliced);
  }

  /** Returns fresh views of the bytes, in order. They are valid until this lease is closed. */
  public List<ByteBuffer> views() {
    checkOpen();
    List<ByteBuffer> views = new ArrayList<>(parts.size());
    for (Part part : parts) {
      views.add(part.page().memory.slice(part.offset(), part.length()));
    }
    return views;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      parts.forEach(part -> part.page().release());
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the lease is closed");
    }
  }
}
