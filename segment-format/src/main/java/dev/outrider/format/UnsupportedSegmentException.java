package dev.outrider.format;

/** A segment may be sound, but uses a part of the format that cannot be read here. */
public final class UnsupportedSegmentException extends RuntimeException {
  public UnsupportedSegmentException(String message) {
    super(message);
  }
}
