package dev.outrider.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a plugin may ask the broker to keep with a segment's metadata, as Kafka tagged fields.
 *
 * @param storedBytes the size of all three objects
 * @param prefix overrides the configured key prefix
 * @param key overrides the rest of the key, up to the suffix
 */
public record CustomFields(
    @Nullable Long storedBytes, @Nullable String prefix, @Nullable String key) {
  public static final CustomFields NONE = new CustomFields(null, null, null);

  private static final int SIZE_TAG = 0;
  private static final int PREFIX_TAG = 1;
  private static final int KEY_TAG = 2;

  /** Ignores unknown tags. */
  public static CustomFields parse(byte[] encoded) {
    ByteBuffer in = ByteBuffer.wrap(encoded);
    Map<Long, ByteBuffer> values = new HashMap<>();
    for (long count = varint(in); count != 0; count--) {
      values.put(varint(in), next(in, varint(in)));
    }
    ByteBuffer size = values.get((long) SIZE_TAG);
    long zigzag = size == null ? 0 : varint(size);
    return new CustomFields(
        size == null ? null : (zigzag >>> 1) ^ -(zigzag & 1),
        string(values.get((long) PREFIX_TAG)),
        string(values.get((long) KEY_TAG)));
  }

  public byte[] encode() {
    Map<Integer, byte[]> values = new TreeMap<>();
    if (storedBytes != null) {
      values.put(SIZE_TAG, prefixed((storedBytes << 1) ^ (storedBytes >> 63), new byte[0]));
    }
    if (prefix != null) {
      values.put(PREFIX_TAG, compact(prefix));
    }
    if (key != null) {
      values.put(KEY_TAG, compact(key));
    }
    ByteArrayOutputStream fields = new ByteArrayOutputStream();
    values.forEach((tag, value) -> fields.writeBytes(prefixed(tag, prefixed(value.length, value))));
    return prefixed(values.size(), fields.toByteArray());
  }

  private static byte[] compact(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return prefixed(bytes.length + 1L, bytes);
  }

  private static byte[] prefixed(long varint, byte[] rest) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    long left = varint;
    for (; (left & ~0x7FL) != 0; left >>>= 7) {
      out.write((int) left | 0x80);
    }
    out.write((int) left);
    out.writeBytes(rest);
    return out.toByteArray();
  }

  private static @Nullable String string(@Nullable ByteBuffer value) {
    return value == null ? null : UTF_8.decode(next(value, varint(value) - 1)).toString();
  }

  private static long varint(ByteBuffer in) {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      byte next = next(in, 1).get();
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new CorruptException("the custom metadata has a number that is too long");
  }

  private static ByteBuffer next(ByteBuffer in, long count) {
    if (count < 0 || count > in.remaining()) {
      throw new CorruptException("the custom metadata is cut short");
    }
    ByteBuffer bytes = in.slice(in.position(), (int) count);
    in.position(in.position() + (int) count);
    return bytes;
  }
}
