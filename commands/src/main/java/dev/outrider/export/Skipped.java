package dev.outrider.export;

/** Offsets that could not be read and were left out, both ends included. */
public record Skipped(long firstOffset, long lastOffset, String reason) {
  /** Returns the range as messages spell it. */
  public String offsets() {
    return firstOffset + "-" + lastOffset;
  }
}
