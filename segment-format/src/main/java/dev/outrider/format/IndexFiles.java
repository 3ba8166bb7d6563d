package dev.outrider.format;

import static java.util.Objects.requireNonNull;

import dev.outrider.buffers.Cursor;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The indexes within a part of a segment's indexes object, decrypted where they lie.
 *
 * <p>A broker reads its own offset and time indexes however they end. But it refuses a tiered one,
 * and with it the segment, if it ends inside an entry or its last entry is lower than it can be. So
 * the ranges leave out such an end. All else is as the broker had it, damaged or not.
 *
 * @param ranges where each is, counted from the part's first byte
 * @param offsetIndex null unless the part holds it
 * @param damage what is wrong with the offset or time index, as far as that shows without records
 */
public record IndexFiles(
    Map<IndexKind, ByteRange> ranges, @Nullable OffsetIndex offsetIndex, @Nullable String damage) {
  /**
   * Decrypts {@code bytes}, which hold {@code part}, and checks any offset and time index in them.
   *
   * @throws CorruptException if they cannot be decrypted
   */
  public static IndexFiles open(Manifest manifest, ByteRange part, List<ByteBuffer> bytes) {
    Map<IndexKind, ByteRange> ranges = decrypt(manifest, part, bytes);
    OffsetIndex offsetIndex = null;
    String damage = null;
    ByteRange offsets = ranges.get(IndexKind.OFFSET);
    if (offsets != null) {
      offsetIndex = OffsetIndex.parse(manifest, part(bytes, offsets));
      damage = offsetIndex.damage();
      ranges.put(IndexKind.OFFSET, front(offsets, loadableOffsetBytes(part(bytes, offsets))));
    }
    ByteRange times = ranges.get(IndexKind.TIMESTAMP);
    if (times != null) {
      damage = damage != null ? damage : TimeIndex.damage(manifest, part(bytes, times));
      ranges.put(IndexKind.TIMESTAMP, front(times, TimeIndex.loadableBytes(part(bytes, times))));
    }
    return new IndexFiles(ranges, offsetIndex, damage);
  }

  private static Map<IndexKind, ByteRange> decrypt(
      Manifest manifest, ByteRange part, List<ByteBuffer> bytes) {
    Map<IndexKind, ByteRange> ranges = new EnumMap<>(IndexKind.class);
    SegmentCipher cipher = manifest.cipher();
    manifest
        .indexes()
        .forEach(
            (kind, stored) -> {
              if (stored.length() == 0) {
                ranges.put(kind, new ByteRange(0, 0));
              } else if (part.overlapBytes(stored) == stored.length()) {
                ByteRange range =
                    new ByteRange(stored.from() - part.from(), stored.to() - part.from());
                if (cipher != null) {
                  cipher.decrypt(part(bytes, range));
                }
                ranges.put(kind, cipher == null ? range : SegmentCipher.plainText(range));
              }
            });
    return ranges;
  }

  /** Returns the length up to the last whole entry whose offset is not below the segment's. */
  private static int loadableOffsetBytes(Cursor file) {
    int loadable = 0;
    for (int i = 1, count = file.remaining() / OffsetIndex.ENTRY_BYTES; i <= count; i++) {
      loadable = file.readLong() >= 0 ? i : loadable;
    }
    return loadable * OffsetIndex.ENTRY_BYTES;
  }

  private static ByteRange front(ByteRange range, int bytes) {
    return new ByteRange(range.from(), range.from() + bytes);
  }

  /** Returns a read-only view of one index, from a part that lies in one buffer. */
  public ByteBuffer view(IndexKind kind, ByteBuffer part) {
    ByteRange range = requireNonNull(ranges.get(kind));
    return part.slice((int) range.from(), range.length()).asReadOnlyBuffer();
  }

  private static Cursor part(List<ByteBuffer> bytes, ByteRange range) {
    return Cursor.of(bytes, range.from(), range.to());
  }
}
