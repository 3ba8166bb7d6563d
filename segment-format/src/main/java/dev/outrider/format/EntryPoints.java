package dev.outrider.format;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/**
 * The entries of an offset index that follow a position, as far as a broker would find them. Unlike
 * {@link OffsetIndex} they are not thinned, since a broker uses every one.
 */
public final class EntryPoints {
  public static final EntryPoints NONE = new EntryPoints(0, new long[0]);

  /** They take 128 KiB, and at Kafka's default of one in 4 KiB reach over at least 64 MiB. */
  private static final int MAX_ENTRIES = 16 << 10;

  /** Kafka searches this many entries at the file's end apart from the others. */
  private static final int WARM_ENTRIES = 1024;

  private final long startOffset;

  /** Each a position, and then an offset relative to the segment's start. They are in order. */
  private final long[] entries;

  private EntryPoints(long startOffset, long[] entries) {
    this.startOffset = startOffset;
    this.entries = entries;
  }

  /** Picks them from the file as a broker gets it, which may be damaged. */
  public static EntryPoints after(long position, Manifest manifest, List<ByteBuffer> index) {
    BatchBytes file = new BatchBytes(index);
    int count = file.length() / OffsetIndex.ENTRY_BYTES;
    LongStream.Builder found = LongStream.builder();
    for (int i = 0, kept = 0; i < count && kept < MAX_ENTRIES; i++) {
      int offset = offsetAt(file, i);
      int at = file.int32(i * OffsetIndex.ENTRY_BYTES + Integer.BYTES);
      if (at > position
          && at < manifest.segmentBytes()
          && offset >= 0
          && lookUp(file, count, offset) == i) {
        found.add((long) at << Integer.SIZE | offset);
        kept++;
      }
    }
    return new EntryPoints(manifest.info().startOffset(), found.build().sorted().toArray());
  }

  /** Searches as Kafka does, because among entries out of order it matters which are compared. */
  private static int lookUp(BatchBytes file, int count, int offset) {
    int firstWarm = Math.max(0, count - 1 - WARM_ENTRIES);
    boolean isWarm = offsetAt(file, firstWarm) < offset;
    if (!isWarm && offsetAt(file, 0) > offset) {
      return -1;
    }
    int low = isWarm ? firstWarm : 0;
    int high = isWarm ? count - 1 : firstWarm;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      int found = offsetAt(file, middle);
      if (found == offset) {
        return middle;
      } else if (found > offset) {
        high = middle - 1;
      } else {
        low = middle;
      }
    }
    return low;
  }

  private static int offsetAt(BatchBytes file, int entry) {
    return file.int32(entry * OffsetIndex.ENTRY_BYTES);
  }

  /** Returns the offset of the entry with this position. */
  OptionalLong at(long position) {
    int i = firstFrom(position);
    return i < entries.length && entries[i] >> Integer.SIZE == position
        ? OptionalLong.of(startOffset + (int) entries[i])
        : OptionalLong.empty();
  }

  /** Returns the first position after this one that an entry points at, if there is any. */
  OptionalLong after(long position) {
    int i = firstFrom(position + 1);
    return i < entries.length ? OptionalLong.of(entries[i] >> Integer.SIZE) : OptionalLong.empty();
  }

  boolean anyWithin(long from, long to) {
    return firstFrom(from) < firstFrom(to);
  }

  private int firstFrom(long position) {
    int i = Arrays.binarySearch(entries, position << Integer.SIZE);
    return i < 0 ? -i - 1 : i;
  }
}
