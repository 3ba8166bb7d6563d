package dev.outrider.format;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One partition of one topic id. */
public record PartitionId(String topic, String topicId, int number) {
  /** A Kafka UUID: 22 characters of unpadded base64url. */
  static final String ID = "[A-Za-z0-9_-]{22}";

  // Topics and ids may both hold '-', so only the id's fixed width tells them apart.
  private static final Pattern PATH =
      Pattern.compile("([A-Za-z0-9._-]{1,249})-(" + ID + ")/(0|[1-9][0-9]{0,9})");

  /** Parses {@code {topic}-{topicId}/{partition}}; returns null for anything else. */
  public static @Nullable PartitionId parse(String path) {
    Matcher matcher = PATH.matcher(path);
    if (!matcher.matches() || Long.parseLong(matcher.group(3)) > Integer.MAX_VALUE) {
      return null;
    }
    return new PartitionId(matcher.group(1), matcher.group(2), Integer.parseInt(matcher.group(3)));
  }

  /** Returns the partition's folder as the bucket and the HTTP API spell it. */
  @Override
  public String toString() {
    return topic + "-" + topicId + "/" + number;
  }
}
