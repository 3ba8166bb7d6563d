package dev.outrider.format;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.outrider.buffers.Cursor;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Decrypts and decompresses a range of a segment, without room for the parts of chunks outside the
 * range.
 */
public final class ChunkDecoder {
  private static final int MAX_FRAME_HEADER_BYTES = 18;

  /** Not zero, since a batch begins with zeros and often ends with one. */
  private static final byte FILLER = (byte) 0xa5;

  private static final ThreadLocal<ByteBuffer> DISCARD =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(16 << 10));

  private ChunkDecoder() {}

  /**
   * Decrypts chunks where they lie, if they are encrypted.
   *
   * @param stored holds {@link ChunkIndex#stored} of the range
   */
  public static void decrypt(Manifest manifest, ByteRange range, List<ByteBuffer> stored) {
    SegmentCipher cipher = manifest.cipher();
    ChunkIndex chunks = manifest.chunks();
    Cursor input = new Cursor(stored);
    for (long at = range.from();
        cipher != null && at < range.to();
        at = chunks.endOfChunk(at + 1)) {
      try {
        cipher.decrypt(input.take(chunks.storedChunkBytes(at)));
      } catch (CorruptException e) {
        throw undecodable(at, e);
      }
    }
  }

  private static CorruptException undecodable(long position, Exception cause) {
    return new CorruptException(
        "the data at position " + position + " cannot be decoded: " + cause.getMessage(), cause);
  }

  /**
   * Fills {@code original} with the segment's bytes from {@code from} on. The buffers must be
   * direct.
   *
   * @param stored holds {@link ChunkIndex#stored} of that range, decrypted. It is not changed, so
   *     another part of the same chunks can be decoded later.
   */
  public static void decode(
      Manifest manifest, long from, List<ByteBuffer> stored, List<ByteBuffer> original) {
    ChunkIndex chunks = manifest.chunks();
    Cursor input = new Cursor(stored);
    Cursor output = new Cursor(original);
    for (long at = from; output.hasRemaining(); at = chunks.endOfChunk(at + 1)) {
      int skip = (int) (at % chunks.chunkBytes());
      int chunkBytes = (int) (chunks.endOfChunk(at + 1) - at) + skip;
      Cursor chunk = input.take(chunks.storedChunkBytes(at));
      try {
        decodeChunk(manifest, chunk, chunkBytes, skip, output.take(chunkBytes - skip));
      } catch (ZstdException | IOException e) {
        throw undecodable(at, e);
      }
    }
  }

  /**
   * Decrypts and decodes a range as far as that can be done. The rest of a damaged chunk is left as
   * bytes that are no batch, and the chunks after it are decoded all the same.
   */
  public static void salvage(
      Manifest manifest, ByteRange range, List<ByteBuffer> stored, List<ByteBuffer> original) {
    for (ByteBuffer page : original) {
      // The memory may still hold sound batches of another segment.
      for (int i = 0; i < page.limit(); i++) {
        page.put(i, FILLER);
      }
    }
    ChunkIndex chunks = manifest.chunks();
    SegmentCipher cipher = manifest.cipher();
    Cursor input = new Cursor(stored);
    Cursor output = new Cursor(original);
    for (long at = range.from(); at < range.to(); at = chunks.endOfChunk(at + 1)) {
      int skip = (int) (at % chunks.chunkBytes());
      int chunkBytes = (int) (chunks.endOfChunk(at + 1) - at) + skip;
      Cursor chunk = input.take(chunks.storedChunkBytes(at));
      Cursor into = output.take(chunkBytes - skip);
      try {
        if (cipher != null) {
          cipher.decrypt(chunk.duplicate());
        }
        decodeChunk(manifest, chunk, chunkBytes, skip, into);
      } catch (CorruptException | ZstdException | IOException damaged) {
        // The batches' own checks show how much of it is lost.
      }
    }
  }

  private static void decodeChunk(
      Manifest manifest, Cursor stored, int chunkBytes, int skip, Cursor output)
      throws IOException {
    Cursor chunk = stored;
    if (manifest.cipher() != null) {
      ByteRange text = SegmentCipher.plainText(new ByteRange(0, stored.remaining()));
      stored.take((int) text.from());
      chunk = stored.take(text.length());
    }
    if (!manifest.chunks().isCompressed()) {
      chunk.take(skip);
      while (chunk.hasRemaining() && output.hasRemaining()) {
        output.put(chunk.current());
      }
    } else if (!chunk.hasRemaining()
        || Zstd.getFrameContentSize(chunk.peek(MAX_FRAME_HEADER_BYTES)) != chunkBytes) {
      // This also bounds the window that zstd allocates.
      throw new IOException("it is no zstd frame of " + chunkBytes + " bytes");
    } else {
      inflate(chunk, skip, output);
    }
    if (output.hasRemaining()) {
      throw new EOFException("it ends early");
    }
  }

  private static void inflate(Cursor frame, int skip, Cursor output) throws IOException {
    try (ZstdDecompressCtx zstd = new ZstdDecompressCtx()) {
      ByteBuffer discard = DISCARD.get();
      for (int left = skip; left > 0; left -= discard.limit()) {
        fill(zstd, frame, discard.clear().limit(Math.min(left, discard.capacity())));
      }
      while (output.hasRemaining()) {
        fill(zstd, frame, output.current());
      }
    }
  }

  private static void fill(ZstdDecompressCtx zstd, Cursor frame, ByteBuffer output)
      throws IOException {
    while (output.hasRemaining()) {
      ByteBuffer input = frame.current();
      int before = output.remaining() + input.remaining();
      zstd.decompressDirectByteBufferStream(output, input);
      if (output.remaining() + input.remaining() == before) {
        throw new EOFException("it ends early");
      }
    }
  }
}
