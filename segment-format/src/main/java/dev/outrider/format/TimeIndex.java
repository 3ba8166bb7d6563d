package dev.outrider.format;

import dev.outrider.buffers.Cursor;
import org.jspecify.annotations.Nullable;

/**
 * Reads Kafka's time index. An entry is the largest timestamp so far, and the relative offset of
 * its batch. Like the offset index, it has no checksum and is only a hint.
 */
public final class TimeIndex {
  private static final int ENTRY_BYTES = Long.BYTES + Integer.BYTES;

  /**
   * The batch with this offset is said to have this timestamp as its largest, and none before it a
   * larger.
   */
  public record Entry(long timestampMs, long offset) {}

  private TimeIndex() {}

  /** Returns what is wrong with the file, as far as that shows without the records. */
  static @Nullable String damage(Manifest manifest, Cursor file) {
    int fileBytes = file.remaining();
    long lastOffset = manifest.info().maxOffset() - manifest.info().startOffset();
    long previousTimestamp = Long.MIN_VALUE;
    int previousOffset = 0;
    boolean padded = false;
    for (int i = 0; i < fileBytes / ENTRY_BYTES; i++) {
      long timestamp = file.readLong();
      int offset = file.readInt();
      if (i > 0 && timestamp == 0 && offset == 0) {
        // An index that Kafka had not trimmed yet is padded with zeros.
        padded = true;
      } else if (padded
          || timestamp < previousTimestamp
          || offset < previousOffset
          || offset > lastOffset) {
        return "entry " + i + " of the time index is out of order or range";
      }
      previousTimestamp = timestamp;
      previousOffset = offset;
    }
    return fileBytes % ENTRY_BYTES == 0 ? null : "the time index ends inside an entry";
  }

  /**
   * Returns the length up to the last whole entry that is neither before the first in time nor
   * below the segment's offsets.
   */
  static int loadableBytes(Cursor file) {
    int loadable = 0;
    long first = 0;
    for (int i = 1, count = file.remaining() / ENTRY_BYTES; i <= count; i++) {
      long timestamp = file.readLong();
      first = i == 1 ? timestamp : first;
      loadable = file.readInt() >= 0 && timestamp >= first ? i : loadable;
    }
    return loadable * ENTRY_BYTES;
  }

  /** See {@link Footer#entryBefore}. */
  static @Nullable Entry entryBefore(Manifest manifest, Cursor file, long timestampMs) {
    long startOffset = manifest.info().startOffset();
    long found = startOffset;
    long foundTimestamp = 0;
    for (int left = file.remaining() / ENTRY_BYTES; left > 0; left--) {
      long timestamp = file.readLong();
      long offset = startOffset + file.readInt();
      if (timestamp >= timestampMs) {
        break;
      } else if (found < offset && offset <= manifest.info().maxOffset()) {
        found = offset;
        foundTimestamp = timestamp;
      }
    }
    return found > startOffset ? new Entry(foundTimestamp, found) : null;
  }
}
