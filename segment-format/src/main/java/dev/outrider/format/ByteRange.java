package dev.outrider.format;

/** The bytes from {@code from} up to, but not including, {@code to}. */
public record ByteRange(long from, long to) {
  public ByteRange {
    if (from < 0 || to < from) {
      throw new IllegalArgumentException("not a range: " + from + " to " + to);
    }
  }

  /** Returns how many bytes the two have in common. */
  public long overlapBytes(ByteRange other) {
    return Math.max(0, Math.min(to, other.to) - Math.max(from, other.from));
  }

  public boolean overlaps(ByteRange other) {
    return overlapBytes(other) > 0;
  }

  public int length() {
    return Math.toIntExact(to - from);
  }
}
