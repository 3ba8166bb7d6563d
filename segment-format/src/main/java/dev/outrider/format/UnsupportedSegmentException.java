package dev.outrider.format;

import org.jspecify.annotations.Nullable;

/** A segment may be sound, but needs a key, or a part of the format, that is not at hand. */
public final class UnsupportedSegmentException extends RuntimeException {
  private final @Nullable String keyId;

  public UnsupportedSegmentException(String message) {
    this(message, null);
  }

  UnsupportedSegmentException(String message, @Nullable String keyId) {
    super(message);
    this.keyId = keyId;
  }

  /** Returns the id of the key that is missing or wrong, if that is the cause. */
  public @Nullable String keyId() {
    return keyId;
  }
}
