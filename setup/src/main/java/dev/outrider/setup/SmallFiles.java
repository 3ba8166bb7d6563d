package dev.outrider.setup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/** Reads files that a person has saved, in whichever encoding the editor chose. */
public final class SmallFiles {
  private static final int MAX_BYTES = 1 << 20;

  private SmallFiles() {}

  /**
   * Returns a file's text, without a byte-order mark.
   *
   * @throws IllegalArgumentException with a phrase such as "does not exist"
   */
  public static String text(Path file) {
    return asTyped(decode(bytes(file)));
  }

  private static String asTyped(String text) {
    if (text.indexOf('\0') >= 0) {
      throw notText();
    }
    return text.replace("\uFEFF", "").replace('\u00A0', ' ');
  }

  private static IllegalArgumentException notText() {
    return new IllegalArgumentException("is not a text file of at most 1 MiB");
  }

  private static byte[] bytes(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw notText();
      }
      return bytes;
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException("does not exist", e);
    } catch (IOException e) {
      throw new IllegalArgumentException("is not a file that this user may read", e);
    }
  }

  /** Returns the entries of a properties file in order of name, or throws as {@link #text} does. */
  public static Map<String, String> properties(Path file) {
    return entries(text(file));
  }

  /**
   * As {@link #properties}, but in ISO 8859-1, in which Kafka reads any file. A prefix that is not
   * ASCII must come out as it does in the broker, even if that is not what was typed.
   */
  public static Map<String, String> brokerProperties(Path file) {
    byte[] bytes = bytes(file);
    String typed = asTyped(decode(bytes));
    return entries(
        isUtf16(bytes)
            ? typed
            : new String(bytes, ISO_8859_1).replaceFirst("^\u00EF\u00BB\u00BF", ""));
  }

  private static Map<String, String> entries(String text) {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(text));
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

  /** Returns the bearer token in a file, or throws as {@link #text} does. */
  public static String token(Path file) {
    String token = text(file).strip();
    if (!token.matches("[!-~]{16,1024}")) {
      throw new IllegalArgumentException(
          "does not hold one token of 16 to 1,024 ASCII characters without spaces, as 'openssl rand -hex 32' makes");
    }
    return token;
  }

  /** Both byte-order marks of UTF-16 are the bytes FE and FF, which UTF-8 never has. */
  private static boolean isUtf16(byte[] bytes) {
    return bytes.length >= 2 && (bytes[0] & 0xFE) == 0xFE && (bytes[1] & 0xFE) == 0xFE;
  }

  private static String decode(byte[] bytes) {
    Charset charset = isUtf16(bytes) ? StandardCharsets.UTF_16 : UTF_8;
    try {
      return charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      return new String(bytes, ISO_8859_1);
    }
  }
}
