package dev.outrider.config;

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

/** Reads a properties file, in whichever encoding an editor saved it. */
final class SettingsFile {
  private static final int MAX_BYTES = 1 << 20;

  private SettingsFile() {}

  static Map<String, String> read(Path file) {
    Properties properties = new Properties();
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      String text = decode(bytes);
      if (bytes.length > MAX_BYTES || text.indexOf('\0') >= 0) {
        throw new SettingsException(
            file + " is not a settings file; give --config a text file of KEY=VALUE lines");
      }
      properties.load(new StringReader(text.replace("\uFEFF", "").replace('\u00A0', ' ')));
    } catch (NoSuchFileException e) {
      throw new SettingsException(file + " does not exist; check the path after --config");
    } catch (IOException e) {
      throw new SettingsException(
          file + " cannot be read; give --config a file that this user may read");
    } catch (IllegalArgumentException e) {
      throw new SettingsException(file + " has a malformed \\u escape; write a backslash as \\\\");
    }
    Map<String, String> values = new TreeMap<>();
    properties
        .stringPropertyNames()
        .forEach(name -> values.put(name, properties.getProperty(name, "")));
    return values;
  }

  private static String decode(byte[] bytes) {
    // Both byte-order marks of UTF-16 are the bytes FE and FF, which UTF-8 never has.
    boolean utf16 = bytes.length >= 2 && (bytes[0] & 0xFE) == 0xFE && (bytes[1] & 0xFE) == 0xFE;
    Charset charset = utf16 ? StandardCharsets.UTF_16 : UTF_8;
    try {
      return charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      return new String(bytes, ISO_8859_1);
    }
  }
}
