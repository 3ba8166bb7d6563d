package dev.outrider.config;

import dev.outrider.setup.Values;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.utils.Utils;

/**
 * A properties file as Kafka reads it.
 *
 * @param slips a sentence for each line that Kafka does not take for what it looks like
 */
public record KafkaFile(Map<String, String> entries, List<String> slips) {
  /** Refuses a file as {@link SmallFiles} does. */
  public static KafkaFile read(Path file) {
    Map<String, String> entries;
    try {
      entries = new TreeMap<>(Utils.propsToStringMap(Utils.loadProps(file.toString())));
    } catch (IOException e) {
      throw new IllegalArgumentException(
          e instanceof NoSuchFileException
              ? "does not exist"
              : "is not a file that this user may read",
          e);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "has a malformed \\u escape (write a backslash as \\\\)", e);
    }
    Values.require(
        entries.keySet().stream().noneMatch(name -> name.contains("\0")),
        "is in UTF-16 or is no text, and Kafka reads ISO 8859-1; save it as ASCII");
    List<String> slips = new ArrayList<>();
    for (String name : entries.keySet()) {
      String looksLike = name.replaceAll("[^!-~]", "");
      if (!looksLike.equals(name) && looksLike.matches("\\w.*")) {
        slips.add(
            "Kafka does not see %s, because its name has %s"
                .formatted(
                    looksLike,
                    name.startsWith("\u00EF\u00BB\u00BF")
                        ? "the file's byte-order mark in front"
                        : "a character that is not ASCII"));
      }
    }
    return new KafkaFile(entries, slips);
  }
}
