package dev.outrider.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.buffers.Sha256;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The name of a segment's folder. It has hashes, because a topic's name may be as long as a file's.
 *
 * @param topic stands for the bucket, the prefix and the topic's id
 */
record SegmentName(String topic, int partition, long startOffset, String segment) {
  private static final int HASH_BYTES = 10;
  private static final Pattern NAME =
      Pattern.compile("([0-9a-f]{20})-(\\d{1,10})-(\\d{1,19})-([0-9a-f]{20})");

  static SegmentName of(String bucket, SegmentKey segment) {
    return new SegmentName(
        topicOf(bucket, segment.partition()),
        segment.partition().number(),
        segment.startOffset(),
        hash(segment.segmentId()));
  }

  static String topicOf(String bucket, PartitionId partition) {
    return hash(bucket + partition.topic() + partition.topicId());
  }

  private static String hash(String text) {
    return Sha256.hex(text.getBytes(UTF_8)).substring(0, 2 * HASH_BYTES);
  }

  /** Returns null for a name that the cache has not made. */
  static @Nullable SegmentName parse(String name) {
    Matcher parts = NAME.matcher(name);
    if (!parts.matches()) {
      return null;
    }
    try {
      int partition = Integer.parseInt(parts.group(2));
      long startOffset = Long.parseLong(parts.group(3));
      SegmentName parsed = new SegmentName(parts.group(1), partition, startOffset, parts.group(4));
      return parsed.toString().equals(name) ? parsed : null;
    } catch (NumberFormatException tooLarge) {
      return null;
    }
  }

  @Override
  public String toString() {
    return topic + "-" + partition + "-" + startOffset + "-" + segment;
  }
}
