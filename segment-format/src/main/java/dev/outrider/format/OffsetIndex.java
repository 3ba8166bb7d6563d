package dev.outrider.format;

import dev.outrider.buffers.Cursor;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's offset index, thinned, which suggests a batch boundary without reading from the start.
 * The file of a default segment has up to 2 MiB, and this keeps 36 KiB of it.
 *
 * <p>The file has no checksum, and Kafka tiers it as it finds it. So entries that cannot be true
 * are left out, and the others are hints that the batches have to bear out.
 */
public final class OffsetIndex {
  /**
   * What the file says of a position.
   *
   * @param offset the last offset of the batch there or, where Kafka appended several at once, of
   *     the last of them
   * @param previousOffset that of the file's entry before, which lies before the position
   */
  public record Entry(long position, long offset, long previousOffset) {}

  static final int ENTRY_BYTES = 8;

  /** In 1 GiB they are 341 KiB apart, which takes about a tenth of a round trip to download. */
  private static final int MAX_ENTRIES = 3072;

  private final long startOffset;

  /** Each as in the file: an offset relative to the segment's start, and then a position. */
  private final long[] entries;

  private final int[] previousOffsets;

  /** The entries that batches have not borne out. They are no longer suggested. */
  private final BitSet refuted;

  private final @Nullable String damage;

  private OffsetIndex(
      long startOffset,
      long[] entries,
      int[] previousOffsets,
      BitSet refuted,
      @Nullable String damage) {
    this.startOffset = startOffset;
    this.entries = entries;
    this.previousOffsets = previousOffsets;
    this.refuted = refuted;
    this.damage = damage;
  }

  /** Returns an index that knows only the segment's start. */
  public static OffsetIndex empty(Manifest manifest) {
    return new OffsetIndex(
        manifest.info().startOffset(), new long[0], new int[0], new BitSet(), null);
  }

  /** Checks every entry of the file, and keeps some of those that can be true. */
  static OffsetIndex parse(Manifest manifest, Cursor file) {
    int count = file.remaining() / ENTRY_BYTES;
    boolean ragged = file.remaining() % ENTRY_BYTES != 0;
    long lastOffset = manifest.info().maxOffset() - manifest.info().startOffset();
    int spacingBytes = manifest.segmentBytes() / MAX_ENTRIES + 1;
    LongStream.Builder kept = LongStream.builder();
    IntStream.Builder keptPrevious = IntStream.builder();
    int firstDamaged = count;
    int lastUsed = -1;
    long keptPosition = 0;
    long previous = -1;
    long next = count == 0 ? 0 : file.readLong();
    for (int i = 0; i < count; i++) {
      long entry = next;
      next = i + 1 < count ? file.readLong() : 0;
      // An index that Kafka had not trimmed yet is padded with zeros.
      lastUsed = entry == 0 ? lastUsed : i;
      if (entry == 0
          || !precedes(previous, entry)
          || position(entry) >= manifest.segmentBytes()
          || relativeOffset(entry) > lastOffset) {
        firstDamaged = Math.min(firstDamaged, i);
        continue;
      }
      // Otherwise one entry that is too high would rule out all after it.
      if (next != 0 && precedes(previous, next) && !precedes(entry, next)) {
        firstDamaged = Math.min(firstDamaged, i + 1);
        continue;
      }
      if (position(entry) - keptPosition >= spacingBytes) {
        keptPosition = position(entry);
        kept.add(entry);
        keptPrevious.add(relativeOffset(previous));
      }
      previous = entry;
    }
    String damage = ragged ? "the offset index ends inside an entry" : null;
    if (firstDamaged <= lastUsed) {
      damage = "entry " + firstDamaged + " of the offset index is out of order or range";
    }
    return new OffsetIndex(
        manifest.info().startOffset(),
        kept.build().toArray(),
        keptPrevious.build().toArray(),
        new BitSet(),
        damage);
  }

  /** Returns what is wrong with the file, as far as that shows without the records. */
  @Nullable String damage() {
    return damage;
  }

  /** Suggests the last boundary at or before the batch that holds or follows the offset. */
  public Boundary beforeOffset(long offset) {
    return last(entry -> startOffset + relativeOffset(entry) <= offset);
  }

  /** Suggests the last boundary at or before the position. */
  public Boundary beforePosition(long position) {
    return last(entry -> position(entry) <= position);
  }

  /** Returns the first entry at or after a position, refuted or not: the store may be at fault. */
  public @Nullable Entry atOrAfter(long position) {
    int i = count(entry -> position(entry) < position);
    return i == entries.length
        ? null
        : new Entry(
            position(entries[i]),
            startOffset + relativeOffset(entries[i]),
            startOffset + previousOffsets[i]);
  }

  /** Returns an index that no longer suggests the last {@code count} entries up to a position. */
  public OffsetIndex refute(long position, int count) {
    int to = count(entry -> position(entry) <= position);
    BitSet more = (BitSet) refuted.clone();
    more.set(Math.max(0, to - count), to);
    return new OffsetIndex(startOffset, entries, previousOffsets, more, damage);
  }

  /** Returns an index of the first {@code count} entries at or after a position. */
  public OffsetIndex excerpt(long position, int count) {
    int from = count(entry -> position(entry) < position);
    int to = Math.min(entries.length, from + count);
    return new OffsetIndex(
        startOffset,
        Arrays.copyOfRange(entries, from, to),
        Arrays.copyOfRange(previousOffsets, from, to),
        refuted.get(from, to),
        damage);
  }

  /** Returns the position of the entry {@code count} after a position, or else the largest long. */
  public long positionAfter(long position, int count) {
    int i = count(entry -> position(entry) < position) + count;
    return i < entries.length ? position(entries[i]) : Long.MAX_VALUE;
  }

  /** Estimates the heap that this object keeps alive, for caches. */
  public int heapBytes() {
    return 256 + entries.length * (Long.BYTES + Integer.BYTES);
  }

  private Boundary last(LongPredicate isBefore) {
    int i = refuted.previousClearBit(count(isBefore) - 1);
    return i < 0
        ? new Boundary(0, startOffset, false)
        : new Boundary(position(entries[i]), startOffset + relativeOffset(entries[i]), true);
  }

  private int count(LongPredicate isBefore) {
    return Sorted.countWhile(entries.length, i -> isBefore.test(entries[i]));
  }

  private static boolean precedes(long entry, long later) {
    return position(entry) < position(later) && relativeOffset(entry) < relativeOffset(later);
  }

  private static int relativeOffset(long entry) {
    return (int) (entry >> Integer.SIZE);
  }

  private static int position(long entry) {
    return (int) entry;
  }
}
