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
 * Writes the log and indexes objects of a segment as streams, holding one piece at most.
 *
 * @param cipher null to store it unencrypted
 */
public record SegmentWriter(int pieceBytes, boolean compress, @Nullable SegmentCipher cipher) {
  /** Writes the log object. An empty segment writes nothing, and must get no object. */
  public PieceIndex writeLog(InputStream segment, OutputStream object) throws IOException {
    if (!compress && cipher == null) {
      return PieceIndex.fixed(pieceBytes, Math.toIntExact(segment.transferTo(object)), false);
    }
    IntStream.Builder sizes = IntStream.builder();
    int segmentBytes = 0;
    // Encryption alone must not need zstd's native library.
    try (ZstdCompressCtx zstd = compress ? new ZstdCompressCtx().setContentSize(true) : null) {
      for (byte[] piece = segment.readNBytes(pieceBytes);
          piece.length > 0;
          piece = segment.readNBytes(pieceBytes)) {
        sizes.add(
            store(new ByteArrayInputStream(zstd == null ? piece : zstd.compress(piece)), object));
        segmentBytes = Math.addExact(segmentBytes, piece.length);
      }
    }
    return compress && segmentBytes > 0
        ? PieceIndex.compressed(pieceBytes, segmentBytes, sizes.build().toArray())
        : PieceIndex.fixed(pieceBytes, segmentBytes, cipher != null);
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
