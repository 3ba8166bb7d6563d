package dev.outrider.format;

import com.github.luben.zstd.ZstdCompressCtx;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the log and indexes objects of a segment as streams, holding one chunk at most.
 *
 * @param cipher null to store it unencrypted
 */
public record SegmentWriter(int chunkBytes, boolean compress, @Nullable SegmentCipher cipher) {
  /** Writes the log object. An empty segment writes nothing, and must get no object. */
  public ChunkIndex writeLog(InputStream segment, OutputStream object) throws IOException {
    if (!compress && cipher == null) {
      return ChunkIndex.fixed(chunkBytes, Math.toIntExact(segment.transferTo(object)), false);
    }
    IntStream.Builder sizes = IntStream.builder();
    int segmentBytes = 0;
    // Encryption alone must not need zstd's native library.
    try (ZstdCompressCtx zstd = compress ? new ZstdCompressCtx().setContentSize(true) : null) {
      for (byte[] chunk = segment.readNBytes(chunkBytes);
          chunk.length > 0;
          chunk = segment.readNBytes(chunkBytes)) {
        sizes.add(
            store(new ByteArrayInputStream(zstd == null ? chunk : zstd.compress(chunk)), object));
        segmentBytes = Math.addExact(segmentBytes, chunk.length);
      }
    }
    return compress && segmentBytes > 0
        ? ChunkIndex.compressed(chunkBytes, segmentBytes, sizes.build().toArray())
        : ChunkIndex.fixed(chunkBytes, segmentBytes, cipher != null);
  }

  /** Opens one index of a segment. */
  public interface IndexSource {
    /** Returns null for a transaction index that does not exist. */
    @Nullable InputStream open(IndexKind kind) throws IOException;
  }

  /** Writes the indexes object, and returns where each index lies in it. */
  public Map<IndexKind, ByteRange> writeIndexes(IndexSource source, OutputStream object)
      throws IOException {
    Map<IndexKind, ByteRange> ranges = new EnumMap<>(IndexKind.class);
    long position = 0;
    for (IndexKind kind : IndexKind.values()) {
      try (InputStream index = source.open(kind)) {
        if (index != null) {
          long end = position + store(index, object);
          ranges.put(kind, new ByteRange(position, end));
          position = end;
        }
      }
    }
    return ranges;
  }

  private int store(InputStream bytes, OutputStream object) throws IOException {
    return cipher == null
        ? Math.toIntExact(bytes.transferTo(object))
        : cipher.encrypt(bytes, object);
  }
}
