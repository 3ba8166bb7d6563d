package dev.outrider.format;

/** A segment may be sound, but needs a key, or a part of the format, that is not at hand. */
public final class UnsupportedSegmentException extends RuntimeException {
  public UnsupportedSegmentException(String message) {
    super(message);
  }
}
