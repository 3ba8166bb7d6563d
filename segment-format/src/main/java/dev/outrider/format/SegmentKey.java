package dev.outrider.format;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names one tiered segment. */
public record SegmentKey(PartitionId partition, long startOffset, String segmentId) {
  private static final int OFFSET_DIGITS = 20;
  private static final Pattern NAME = Pattern.compile("([0-9]{20})-(" + PartitionId.ID + ")");

  /** Parses {@code {startOffset, 20 digits}-{segmentId}}; returns null for anything else. */
  public static @Nullable SegmentKey parse(PartitionId partition, String name) {
    Matcher matcher = NAME.matcher(name);
    if (!matcher.matches()) {
      return null;
    }
    try {
      return new SegmentKey(partition, Long.parseLong(matcher.group(1)), matcher.group(2));
    } catch (NumberFormatException beyondLong) {
      return null;
    }
  }

  /** Spells an offset so that keys sort in offset order. */
  public static String padded(long offset) {
    String digits = Long.toString(offset);
    return "0".repeat(OFFSET_DIGITS - digits.length()) + digits;
  }

  public String name() {
    return padded(startOffset) + "-" + segmentId;
  }

  @Override
  public String toString() {
    return partition + "/" + name();
  }
}
