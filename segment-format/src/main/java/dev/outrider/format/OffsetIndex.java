package dev.outrider.format;

import java.nio.ByteBuffer;
import java.util.function.IntPredicate;

/** Kafka's sparse offset index, which finds a batch boundary without reading from the start. */
public final class OffsetIndex {
  private static final int ENTRY_BYTES = 8;

  private final Manifest manifest;
  private final ByteBuffer file;
  private final int entries;

  OffsetIndex(Manifest manifest, ByteBuffer file) {
    this.manifest = manifest;
    this.file = file;
    if (file.remaining() % ENTRY_BYTES != 0) {
      throw new CorruptException("the offset index ends inside an entry");
    }
    // An index that Kafka had not trimmed yet is padded with zeros.
    int count = file.remaining() / ENTRY_BYTES;
    while (count > 0 && file.getLong((count - 1) * ENTRY_BYTES) == 0) {
      count--;
    }
    this.entries = count;
    for (int i = 0; i < entries; i++) {
      boolean rising =
          i == 0
              ? position(0) >= 0 && offset(0) >= manifest.info().startOffset()
              : position(i) > position(i - 1) && offset(i) > offset(i - 1);
      if (!rising
          || position(i) >= manifest.segmentBytes()
          || offset(i) > manifest.info().endOffset()) {
        throw new CorruptException("entry " + i + " of the offset index is out of order or range");
      }
    }
  }

  /** Returns the last known boundary at or before the batch that holds or follows the offset. */
  public Boundary beforeOffset(long offset) {
    return last(i -> offset(i) <= offset);
  }

  /** Returns the last known boundary at or before the position. */
  public Boundary beforePosition(long position) {
    return last(i -> position(i) <= position);
  }

  private Boundary last(IntPredicate isBefore) {
    int entry = Sorted.countWhile(entries, isBefore) - 1;
    return entry < 0 || position(entry) == 0
        ? manifest.start()
        : new Boundary(position(entry), offset(entry), true);
  }

  private long offset(int entry) {
    return manifest.info().startOffset() + file.getInt(entry * ENTRY_BYTES);
  }

  private int position(int entry) {
    return file.getInt(entry * ENTRY_BYTES + Integer.BYTES);
  }
}
