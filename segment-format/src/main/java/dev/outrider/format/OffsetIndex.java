package dev.outrider.format;

import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/**
 * Kafka's offset index, thinned, which finds a batch boundary without reading from the start. The
 * file of a default segment has up to 2 MiB, and this keeps 32 KiB of it.
 */
public final class OffsetIndex {
  private static final int ENTRY_BYTES = 8;

  /** In 1 GiB they are 256 KiB apart, which takes a tenth of a round trip to download. */
  private static final int MAX_ENTRIES = 4096;

  private final long startOffset;

  /** Each as in the file: an offset relative to the segment's start, and then a position. */
  private final long[] entries;

  /** Checks every entry of the file, and keeps some. */
  OffsetIndex(Manifest manifest, Pages file) {
    int fileBytes = file.remaining();
    if (fileBytes % ENTRY_BYTES != 0) {
      throw new CorruptException("the offset index ends inside an entry");
    }
    this.startOffset = manifest.info().startOffset();
    int spacingBytes = manifest.segmentBytes() / MAX_ENTRIES + 1;
    LongStream.Builder kept = LongStream.builder();
    long keptPosition = 0;
    long previous = -1;
    boolean padded = false;
    for (int i = 0; i < fileBytes / ENTRY_BYTES; i++) {
      long entry = file.readLong();
      if (entry == 0) {
        // An index that Kafka had not trimmed yet is padded with zeros.
        padded = i > 0;
        continue;
      }
      if (padded
          || position(entry) <= position(previous)
          || offset(entry) <= offset(previous)
          || position(entry) >= manifest.segmentBytes()
          || offset(entry) > manifest.info().endOffset()) {
        throw new CorruptException("entry " + i + " of the offset index is out of order or range");
      }
      previous = entry;
      if (position(entry) - keptPosition >= spacingBytes) {
        keptPosition = position(entry);
        kept.add(entry);
      }
    }
    this.entries = kept.build().toArray();
  }

  /** Returns the last known boundary at or before the batch that holds or follows the offset. */
  public Boundary beforeOffset(long offset) {
    return last(entry -> offset(entry) <= offset);
  }

  /** Returns the last known boundary at or before the position. */
  public Boundary beforePosition(long position) {
    return last(entry -> position(entry) <= position);
  }

  /** Estimates the heap that this object keeps alive, for caches. */
  public int heapBytes() {
    return 256 + entries.length * Long.BYTES;
  }

  private Boundary last(LongPredicate isBefore) {
    int count = Sorted.countWhile(entries.length, i -> isBefore.test(entries[i]));
    return count == 0
        ? new Boundary(0, startOffset, false)
        : new Boundary(position(entries[count - 1]), offset(entries[count - 1]), true);
  }

  private long offset(long entry) {
    return startOffset + (entry >> Integer.SIZE);
  }

  private static int position(long entry) {
    return (int) entry;
  }
}
