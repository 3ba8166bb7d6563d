package dev.outrider.format;

import com.github.luben.zstd.ZstdCompressCtx;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the log and indexes objects of a segment as streams, holding one piece at most. */
public final class SegmentWriter {
  private SegmentWriter() {}

  /** Writes the log object. An empty segment writes nothing, and must get no object. */
  public static PieceIndex writeLog(
      InputStream segment, int pieceBytes, boolean compress, OutputStream object)
      throws IOException {
    if (!compress) {
      return PieceIndex.plain(pieceBytes, Math.toIntExact(segment.transferTo(object)));
    }
    IntStream.Builder sizes = IntStream.builder();
    int segmentBytes = 0;
    try (ZstdCompressCtx zstd = new ZstdCompressCtx().setContentSize(true)) {
      byte[] piece = segment.readNBytes(pieceBytes);
      while (piece.length > 0) {
        byte[] frame = zstd.compress(piece);
        object.write(frame);
        sizes.add(frame.length);
        segmentBytes = Math.addExact(segmentBytes, piece.length);
        piece = segment.readNBytes(pieceBytes);
      }
    }
    return segmentBytes == 0
        ? PieceIndex.plain(pieceBytes, 0)
        : PieceIndex.compressed(pieceBytes, segmentBytes, sizes.build().toArray());
  }

  /** Opens one index of a segment. */
  public interface IndexSource {
    /** Returns null for a transaction index that does not exist. */
    @Nullable InputStream open(IndexKind kind) throws IOException;
  }

  /** Writes the indexes object, and returns where each index lies in it. */
  public static Map<IndexKind, ByteRange> writeIndexes(IndexSource source, OutputStream object)
      throws IOException {
    Map<IndexKind, ByteRange> ranges = new EnumMap<>(IndexKind.class);
    long position = 0;
    for (IndexKind kind : IndexKind.values()) {
      try (InputStream index = source.open(kind)) {
        if (index != null) {
          long end = position + index.transferTo(object);
          ranges.put(kind, new ByteRange(position, end));
          position = end;
        }
      }
    }
    return ranges;
  }
}
