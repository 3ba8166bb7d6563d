package dev.outrider.format;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;

/** Decompresses a range of a segment, without room for the parts of pieces outside the range. */
public final class PieceDecoder {
  private static final ThreadLocal<ByteBuffer> DISCARD =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(16 << 10));

  private final ZstdDecompressCtx zstd;
  private final Iterator<ByteBuffer> stored;
  private ByteBuffer input;

  private PieceDecoder(ZstdDecompressCtx zstd, List<ByteBuffer> stored) {
    this.zstd = zstd;
    this.stored = stored.iterator();
    this.input = this.stored.next();
  }

  /**
   * Fills {@code original} with the segment's bytes from {@code from} on.
   *
   * @param stored direct buffers that hold {@link PieceIndex#stored} of that range
   * @param original direct buffers
   */
  public static void decode(
      PieceIndex pieces, long from, List<ByteBuffer> stored, List<ByteBuffer> original) {
    try (ZstdDecompressCtx zstd = new ZstdDecompressCtx()) {
      PieceDecoder decoder = new PieceDecoder(zstd, stored);
      ByteBuffer discard = DISCARD.get();
      for (long skip = from % pieces.pieceBytes(); skip > 0; skip -= discard.limit()) {
        decoder.fill(discard.clear().limit((int) Math.min(skip, discard.capacity())));
      }
      original.forEach(decoder::fill);
    } catch (ZstdException e) {
      throw corrupt(from, e);
    }
  }

  /** Returns a range of the segment from the bytes of {@link PieceIndex#stored}, on the heap. */
  public static byte[] decode(PieceIndex pieces, ByteRange range, byte[] stored) {
    if (!pieces.isCompressed()) {
      return stored;
    }
    try (InputStream frames = new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(stored))) {
      frames.skipNBytes(range.from() % pieces.pieceBytes());
      byte[] original = new byte[range.length()];
      if (frames.readNBytes(original, 0, original.length) < original.length) {
        throw new EOFException("it ends early");
      }
      return original;
    } catch (IOException e) {
      throw corrupt(range.from(), e);
    }
  }

  private static CorruptException corrupt(long position, Exception cause) {
    return new CorruptException(
        "the data at position " + position + " cannot be decompressed: " + cause.getMessage(),
        cause);
  }

  private void fill(ByteBuffer output) {
    while (output.hasRemaining()) {
      if (!input.hasRemaining() && stored.hasNext()) {
        input = stored.next();
      }
      int before = output.remaining() + input.remaining();
      zstd.decompressDirectByteBufferStream(output, input);
      if (output.remaining() + input.remaining() == before) {
        throw new ZstdException(Zstd.errCorruptionDetected(), "it ends early");
      }
    }
  }
}
