package dev.outrider.format;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The indexes within a part of a segment's indexes object, decrypted where they lie.
 *
 * @param ranges where each is, counted from the part's first byte
 * @param offsetIndex null unless the part holds it
 */
public record IndexFiles(Map<IndexKind, ByteRange> ranges, @Nullable OffsetIndex offsetIndex) {
  /** Decrypts {@code bytes}, which hold {@code part}, and checks any offset index among them. */
  public static IndexFiles open(Manifest manifest, ByteRange part, List<ByteBuffer> bytes) {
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
                  cipher.decrypt(Pages.of(bytes, range));
                }
                ranges.put(kind, cipher == null ? range : SegmentCipher.plainText(range));
              }
            });
    ByteRange offsets = ranges.get(IndexKind.OFFSET);
    return new IndexFiles(
        ranges, offsets == null ? null : new OffsetIndex(manifest, Pages.of(bytes, offsets)));
  }

  /** Returns a read-only view of one index, from a part that lies in one buffer. */
  public ByteBuffer view(IndexKind kind, ByteBuffer part) {
    ByteRange range = requireNonNull(ranges.get(kind));
    return part.slice((int) range.from(), range.length()).asReadOnlyBuffer();
  }
}
