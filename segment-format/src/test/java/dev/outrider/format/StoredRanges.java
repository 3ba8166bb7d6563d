package dev.outrider.format;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Reads a range of a segment from its log object, as the engine does. */
final class StoredRanges {
  private StoredRanges() {}

  static byte[] read(Manifest manifest, byte[] object, ByteRange range) {
    ByteRange stored = manifest.chunks().stored(range);
    byte[] bytes = Arrays.copyOfRange(object, (int) stored.from(), (int) stored.to());
    if (!manifest.chunks().isTransformed()) {
      return bytes;
    }
    ByteBuffer in = ByteBuffer.allocateDirect(bytes.length).put(bytes);
    ByteBuffer out = ByteBuffer.allocateDirect(range.length());
    ChunkDecoder.decrypt(manifest, range, halves(in));
    ChunkDecoder.decode(manifest, range.from(), halves(in), halves(out));
    byte[] original = new byte[range.length()];
    out.get(original);
    return original;
  }

  static List<ByteBuffer> halves(ByteBuffer whole) {
    int half = whole.capacity() / 2;
    return List.of(whole.slice(0, half), whole.slice(half, whole.capacity() - half));
  }
}
