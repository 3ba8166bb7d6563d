package dev.outrider.format;

import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A segment's description, whose presence in the bucket marks its upload as complete.
 *
 * @param indexes where each index lies in the indexes object; only the transaction index may lack
 * @param cipher null if the segment is not encrypted
 */
public record Manifest(
    SegmentInfo info,
    ChunkIndex chunks,
    Map<IndexKind, ByteRange> indexes,
    @Nullable SegmentCipher cipher) {
  /** Far above a real manifest, which is under 1 KiB unless it lists many compressed chunks. */
  public static final int MAX_BYTES = 4 << 20;

  public Manifest {
    indexes = Map.copyOf(indexes);
  }

  /** Returns the key pair that encrypts the segment, if any. */
  public @Nullable String keyId() {
    return cipher == null ? null : cipher.keyId;
  }

  /** Returns a number that differs, all but surely, for another upload under the same name. */
  public long revision() {
    long revision = cipher == null ? 0 : Arrays.hashCode(cipher.wrappedKey);
    for (long field :
        new long[] {
          info.eventTimestampMs(),
          info.endOffset(),
          info.maxTimestampMs(),
          info.brokerId(),
          segmentBytes(),
          chunks.stored(new ByteRange(0, segmentBytes())).to(),
          indexesBytes()
        }) {
      revision = (revision ^ field) * 0x9E37_79B9_7F4A_7C15L + 1;
    }
    return revision;
  }

  /**
   * Reads the manifest that was stored for {@code key}.
   *
   * @throws CorruptException if it is malformed or describes another segment
   * @throws UnsupportedSegmentException if it is of another version, has chunks that are too large,
   *     or needs a key that the ring lacks
   */
  public static Manifest parse(SegmentKey key, byte[] json, KeyRing keys) {
    return ManifestJson.read(key, json, keys);
  }

  public byte[] toJson() {
    return ManifestJson.write(this);
  }

  public SegmentKey key() {
    return info.key();
  }

  public int segmentBytes() {
    return chunks.segmentBytes();
  }

  /** Returns the stored size of an index; 0 if it is empty or there is none. */
  public int indexBytes(IndexKind kind) {
    ByteRange range = indexes.get(kind);
    return range == null ? 0 : range.length();
  }

  /** Returns the size of the indexes object. */
  public long indexesBytes() {
    return indexes.values().stream().mapToLong(ByteRange::to).max().orElse(0);
  }

  /** Returns the boundary before the first batch. */
  public Boundary start() {
    return new Boundary(0, info.startOffset(), false);
  }

  /** Estimates the heap that this object keeps alive, for caches. */
  public int heapBytes() {
    return 768
        + chunks.heapBytes()
        + (cipher == null ? 0 : cipher.heapBytes())
        + 32 * info.leaderEpochs().entries().size();
  }
}
