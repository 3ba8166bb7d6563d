package dev.outrider.format;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;

/** The codec of the manifest's {@code transformedChunks}. */
final class ChunkSizes {
  private static final int MAX_DECODED_BYTES = 13 + ChunkIndex.MAX_CHUNKS * Integer.BYTES;

  private ChunkSizes() {}

  static String encode(int[] sizes) {
    ByteBuffer out = ByteBuffer.allocate(13 + sizes.length * Integer.BYTES).putInt(sizes.length);
    int last = sizes.length - 1;
    if (last > 0) {
      int base = Arrays.stream(sizes, 0, last).min().orElseThrow();
      int spread = Arrays.stream(sizes, 0, last).max().orElseThrow() - base;
      int width = Math.max(1, (Integer.SIZE - Integer.numberOfLeadingZeros(spread) + 7) / 8);
      out.putInt(base).put((byte) width);
      for (int i = 0; i < last; i++) {
        for (int shift = (width - 1) * 8; shift >= 0; shift -= 8) {
          out.put((byte) ((sizes[i] - base) >>> shift));
        }
      }
    }
    if (last >= 0) {
      out.putInt(sizes[last]);
    }
    byte[] frame = Zstd.compress(Arrays.copyOf(out.array(), out.position()));
    return Base64.getEncoder().encodeToString(frame);
  }

  static int[] decode(String encoded) {
    try {
      byte[] frame = Base64.getDecoder().decode(encoded);
      long size = frame.length == 0 ? -1 : Zstd.getFrameContentSize(frame);
      if (size < 0 || size > MAX_DECODED_BYTES) {
        throw new CorruptException(
            "transformedChunks is not a zstd frame of at most " + MAX_DECODED_BYTES + " bytes");
      }
      return sizes(ByteBuffer.wrap(Zstd.decompress(frame, (int) size)));
    } catch (IllegalArgumentException | ZstdException | BufferUnderflowException e) {
      throw new CorruptException("transformedChunks cannot be decoded", e);
    }
  }

  private static int[] sizes(ByteBuffer in) {
    int count = in.getInt();
    if (count < 0 || count > in.remaining()) {
      throw new CorruptException("transformedChunks claims " + count + " chunks");
    }
    int[] sizes = new int[count];
    if (count > 1) {
      int base = in.getInt();
      int width = in.get();
      if (width < 1 || width > Integer.BYTES) {
        throw new CorruptException("transformedChunks has values of " + width + " bytes");
      }
      for (int i = 0; i < count - 1; i++) {
        int value = 0;
        for (int b = 0; b < width; b++) {
          value = value << 8 | Byte.toUnsignedInt(in.get());
        }
        sizes[i] = base + value;
      }
    }
    if (count > 0) {
      sizes[count - 1] = in.getInt();
    }
    return sizes;
  }
}
