package dev.outrider.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/**
 * Reads files of settings, keys and tokens. Each method refuses a file with an {@link
 * IllegalArgumentException} whose message is a phrase, such as "does not exist".
 */
public final class SmallFiles {
  private static final int MAX_BYTES = 1 << 20;

  private SmallFiles() {}

  public static byte[] bytes(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      Values.require(bytes.length <= MAX_BYTES, "is larger than 1 MiB");
      return bytes;
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException("does not exist", e);
    } catch (IOException e) {
      throw new IllegalArgumentException("is not a file that this user may read", e);
    }
  }

  /** Returns the text of a file in UTF-8, which may begin with a byte-order mark. */
  public static String text(Path file) {
    try {
      return UTF_8
          .newDecoder()
          .decode(ByteBuffer.wrap(bytes(file)))
          .toString()
          .replaceFirst("^\uFEFF", "");
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException("is not in UTF-8; save it in that encoding", e);
    }
  }

  /** Returns the entries of one of our own properties files, in order of name. */
  public static Map<String, String> properties(Path file) {
    StringReader text = new StringReader(text(file));
    Properties properties = new Properties();
    try {
      properties.load(text);
    } catch (IOException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "has a malformed \\u escape (write a backslash as \\\\)", e);
    }
    Map<String, String> values = new TreeMap<>();
    properties
        .stringPropertyNames()
        .forEach(name -> values.put(name, properties.getProperty(name, "")));
    return values;
  }

  /** Returns the bearer token in a file. */
  public static String token(Path file) {
    String token = text(file).strip();
    Values.require(
        token.matches("[!-~]{16,1024}"),
        "does not hold one token of 16 to 1,024 ASCII characters without spaces, as 'openssl rand -hex 32' makes");
    return token;
  }
}
