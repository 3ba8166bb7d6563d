package dev.outrider.format;

/** The bytes from {@code from} up to, but not including, {@code to}. */
public record ByteRange(long from, long to) {
  public ByteRange {
    if (from < 0 || to < from) {
      throw new IllegalArgumentException("not a range: " + from + " to " + to);
    }
  }

  public int length() {
    return Math.toIntExact(to - from);
  }
}
