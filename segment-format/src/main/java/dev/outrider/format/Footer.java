package dev.outrider.format;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A segment's manifest with the content of its indexes object. */
public final class Footer {
  private final Manifest manifest;
  private final Map<IndexKind, ByteBuffer> indexes = new EnumMap<>(IndexKind.class);
  private final OffsetIndex offsetIndex;

  /**
   * Takes ownership of {@code object}, decrypts it if need be, and checks the offset index in it.
   */
  public Footer(Manifest manifest, byte[] object) {
    if (object.length != manifest.indexesBytes()) {
      throw new CorruptException(
          "it has " + object.length + " bytes, expected " + manifest.indexesBytes());
    }
    this.manifest = manifest;
    SegmentCipher cipher = manifest.cipher();
    manifest
        .indexes()
        .forEach(
            (kind, range) -> {
              ByteBuffer stored = ByteBuffer.wrap(object).slice((int) range.from(), range.length());
              indexes.put(
                  kind,
                  cipher == null || range.length() == 0
                      ? stored
                      : cipher.decrypt(new Pages(List.of(stored))).current());
            });
    this.offsetIndex = new OffsetIndex(manifest, requireNonNull(index(IndexKind.OFFSET)));
  }

  public Manifest manifest() {
    return manifest;
  }

  public OffsetIndex offsetIndex() {
    return offsetIndex;
  }

  /**
   * Returns an offset at or before the segment's first record with this timestamp or a later one.
   */
  public long offsetBefore(long timestampMs) {
    // An entry is the largest timestamp so far, and the relative offset of its batch.
    ByteBuffer index = requireNonNull(index(IndexKind.TIMESTAMP));
    int entryBytes = Long.BYTES + Integer.BYTES;
    long offset = manifest.info().startOffset();
    for (int at = 0;
        at + entryBytes <= index.limit() && index.getLong(at) < timestampMs;
        at += entryBytes) {
      offset = Math.max(offset, manifest.info().startOffset() + index.getInt(at + Long.BYTES));
    }
    return Math.min(offset, manifest.info().endOffset());
  }

  /** Returns the log's leader epochs up to the end of this segment. */
  public LeaderEpochs leaderEpochs() {
    try {
      return LeaderEpochs.parse(requireNonNull(index(IndexKind.LEADER_EPOCH)));
    } catch (CorruptException e) {
      throw e.in(manifest.key() + ObjectKind.INDEXES.suffix);
    }
  }

  /** Returns a read-only view of an index, or null if the manifest says that there is none. */
  public @Nullable ByteBuffer index(IndexKind kind) {
    ByteBuffer index = indexes.get(kind);
    return index == null ? null : index.asReadOnlyBuffer();
  }

  /** Estimates the heap that this object keeps alive, for caches. */
  public int heapBytes() {
    return manifest.heapBytes() + 512 + (int) manifest.indexesBytes();
  }
}
