package dev.outrider.store.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.client.json.GenericJson;
import com.google.api.client.json.JsonFactory;
import com.google.api.client.json.gson.GsonFactory;
import com.google.api.client.util.Data;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Reads and writes the library's model classes. */
final class Json {
  static final JsonFactory FACTORY = GsonFactory.getDefaultInstance();

  private Json() {}

  /** Returns null for anything else, and not the parser's complaint, which quotes the text. */
  static <T extends GenericJson> @Nullable T parse(byte[] text, Class<T> type) {
    try {
      T value = FACTORY.fromInputStream(new ByteArrayInputStream(text), UTF_8, type);
      return isAbsent(value) ? null : value;
    } catch (IOException | RuntimeException e) {
      return null;
    }
  }

  /** The library stands a special instance in for JSON's null. */
  static boolean isAbsent(@Nullable Object value) {
    return value == null || Data.isNull(value);
  }

  static String write(GenericJson value) {
    try {
      return FACTORY.toString(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
