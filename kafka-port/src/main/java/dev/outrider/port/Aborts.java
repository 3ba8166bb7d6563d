package dev.outrider.port;

import dev.outrider.buffers.Cursor;
import dev.outrider.format.CorruptException;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.metastore.TooLargeException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;

/**
 * The entries of one segment's transaction index or, of a very large one, those from an offset on.
 */
final class Aborts {
  private static final int ENTRY_BYTES = 34;

  /** They take 4 MiB. */
  private static final int MAX_ENTRIES = 1 << 17;

  private static final int PRODUCER = 0;
  private static final int FIRST_OFFSET = 1;
  private static final int MARKER = 2;

  /** The last stable offset after the marker: every transaction that began before it has ended. */
  private static final int STABLE = 3;

  private static final int FIELDS = 4;

  /** In order of their markers. */
  private final long[] fields;

  private final long from;
  private final boolean isCut;

  private Aborts(long[] fields, long from, boolean isCut) {
    this.fields = fields;
    this.from = from;
    this.isCut = isCut;
  }

  /** Keeps at least what a read of the offsets {@code from} up to {@code to} needs. */
  static Aborts parse(SegmentKey segment, Cursor file, long from, long to) {
    int count = file.remaining() / ENTRY_BYTES;
    if (file.remaining() % ENTRY_BYTES != 0) {
      throw damaged(segment, "ends inside an entry");
    }
    long keptFrom = count > MAX_ENTRIES ? from : 0;
    long[] fields = new long[FIELDS * Math.min(count, MAX_ENTRIES)];
    int length = 0;
    int read = 0;
    for (long previous = segment.startOffset() - 1;
        read < count && length < fields.length;
        read++) {
      short version = ByteBuffer.wrap(file.read(Short.BYTES)).getShort();
      for (int field = 0; field < FIELDS; field++) {
        fields[length + field] = file.readLong();
      }
      long marker = fields[length + MARKER];
      // The file has no checksum, and a wrong entry would let aborted records through.
      if (version != 0
          || marker <= previous
          || fields[length + PRODUCER] < 0
          || fields[length + FIRST_OFFSET] < 0
          || fields[length + FIRST_OFFSET] > marker
          || fields[length + STABLE] > marker + 1) {
        throw damaged(segment, "has an entry that is out of order or range");
      }
      previous = marker;
      length += marker >= keptFrom ? FIELDS : 0;
    }
    Aborts kept = new Aborts(Arrays.copyOf(fields, length), keptFrom, read < count);
    if (!kept.covers(from, to)) {
      throw new TooLargeException(
          "the list of aborts in " + segment, file.length(), (long) MAX_ENTRIES * ENTRY_BYTES);
    }
    return kept;
  }

  private static CorruptException damaged(SegmentKey segment, String how) {
    return new CorruptException("the transaction index of " + segment + " " + how);
  }

  boolean covers(long first, long to) {
    return from <= first && (!isCut || fields[fields.length - FIELDS + STABLE] >= to);
  }

  /**
   * Adds the aborts that began before {@code to} and whose markers lie from {@code first} to {@code
   * last}. Returns whether an entry has shown that no later one can have begun before {@code to}.
   */
  boolean collect(long first, long last, long to, List<AbortedTransaction> found) {
    int passed =
        Sorted.countWhile(fields.length / FIELDS, i -> fields[i * FIELDS + MARKER] < first);
    for (int at = passed * FIELDS;
        at < fields.length && fields[at + MARKER] <= last;
        at += FIELDS) {
      if (fields[at + FIRST_OFFSET] < to) {
        found.add(
            new AbortedTransaction()
                .setProducerId(fields[at + PRODUCER])
                .setFirstOffset(fields[at + FIRST_OFFSET]));
      }
      if (fields[at + STABLE] >= to) {
        return true;
      }
    }
    return false;
  }

  int heapBytes() {
    return fields.length * Long.BYTES;
  }
}
