package dev.outrider.disk;

import dev.outrider.format.ObjectKind;
import dev.outrider.memory.Lease;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One file, with the bytes {@code from} up to {@code to} of an object. */
final class Block {
  private static final Pattern NAME =
      Pattern.compile("(log|indexes)-([0-9a-f]{16})-(0|[1-9]\\d{0,11})-([1-9]\\d{0,11})");

  /** What a file system allots at a time. */
  static final int UNIT_BYTES = 4096;

  /** For its entry in the folder. */
  private static final int ENTRY_BYTES = 256;

  /** An object. Its revision tells it from another that is uploaded under the same name. */
  record Source(SegmentName segment, ObjectKind kind, long revision) {}

  final Source source;
  final long from;
  final long to;

  /** The space that it takes. */
  final long costBytes;

  long usedMillis;

  /** Its bytes, until its file is complete or given up. */
  @Nullable Lease unwritten;

  Block(Source source, long from, long to, long fileBytes, long usedMillis) {
    this.source = source;
    this.from = from;
    this.to = to;
    this.costBytes = (fileBytes + UNIT_BYTES - 1) / UNIT_BYTES * UNIT_BYTES + ENTRY_BYTES;
    this.usedMillis = usedMillis;
  }

  /** Returns null for a file that the cache has not made. */
  static @Nullable Block parse(SegmentName segment, String name, long fileBytes, long usedMillis) {
    Matcher parts = NAME.matcher(name);
    if (!parts.matches()) {
      return null;
    }
    Source source =
        new Source(
            segment,
            ObjectKind.valueOf(parts.group(1).toUpperCase(Locale.ROOT)),
            HexFormat.fromHexDigitsToLong(parts.group(2)));
    long from = Long.parseLong(parts.group(3));
    long to = Long.parseLong(parts.group(4));
    return from < to ? new Block(source, from, to, fileBytes, usedMillis) : null;
  }

  void releaseBytes() {
    if (unwritten != null) {
      unwritten.close();
      unwritten = null;
    }
  }

  String fileName() {
    return source.kind().name().toLowerCase(Locale.ROOT)
        + "-"
        + HexFormat.of().toHexDigits(source.revision())
        + "-"
        + from
        + "-"
        + to;
  }
}
