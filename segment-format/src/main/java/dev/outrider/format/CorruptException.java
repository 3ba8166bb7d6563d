package dev.outrider.format;

/** Stored bytes are not what the format or their checksum says they must be. */
public final class CorruptException extends RuntimeException {
  public CorruptException(String message) {
    super(message);
  }

  public CorruptException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Returns the same fault with the object that holds it named. */
  public CorruptException in(String objectKey) {
    return new CorruptException(objectKey + ": " + getMessage(), this);
  }
}
