package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.HexFormat;

/** Makes bytes from a bucket safe to show on a terminal. */
final class Escapes {
  private Escapes() {}

  /** Keeps printable UTF-8, and spells every other byte, and the backslash, with a backslash. */
  static String bytes(ByteBuffer bytes) {
    ByteBuffer in = bytes.duplicate();
    CharsetDecoder decoder = UTF_8.newDecoder();
    CharBuffer text = CharBuffer.allocate(in.remaining());
    StringBuilder out = new StringBuilder();
    while (in.hasRemaining()) {
      CoderResult result = decoder.decode(in, text.clear(), true);
      out.append(line(text.flip().toString().replace("\\", "\\\\")));
      for (int i = 0; result.isError() && i < result.length(); i++) {
        hex(in.get(), out);
      }
    }
    return out.toString();
  }

  /** Escapes whatever could move the cursor, or reorder or hide text. */
  static String line(String text) {
    StringBuilder out = new StringBuilder();
    text.codePoints()
        .forEach(
            point -> {
              int type = Character.getType(point);
              if (point == '\n' || point == '\t') {
                out.append(point == '\n' ? "\\n" : "\\t");
              } else if (type == Character.CONTROL
                  || type == Character.FORMAT
                  || type == Character.LINE_SEPARATOR
                  || type == Character.PARAGRAPH_SEPARATOR) {
                for (byte b : Character.toString(point).getBytes(UTF_8)) {
                  hex(b, out);
                }
              } else {
                out.appendCodePoint(point);
              }
            });
    return out.toString();
  }

  private static void hex(byte b, StringBuilder out) {
    out.append("\\x").append(HexFormat.of().toHexDigits(b));
  }
}
