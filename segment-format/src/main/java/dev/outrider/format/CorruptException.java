package dev.outrider.format;

import org.jspecify.annotations.Nullable;

/** Stored bytes are not what the format or their checksum says they must be. */
public final class CorruptException extends RuntimeException {
  private final transient @Nullable Damage damage;

  public CorruptException(String message) {
    super(message);
    this.damage = null;
  }

  public CorruptException(String message, Throwable cause) {
    super(message, cause);
    this.damage = null;
  }

  /** Adds what is lost to the words of a fault in a segment's batches. */
  public CorruptException(Throwable fault, Damage damage) {
    super(fault.getMessage() + "; " + damage.describe(), fault);
    this.damage = damage;
  }

  /** Returns the offsets that are lost, or null if they are not known. */
  public @Nullable Damage damage() {
    return damage;
  }

  /** Returns the same fault with the object that holds it named. */
  public CorruptException in(String objectKey) {
    return new CorruptException(objectKey + ": " + getMessage(), this);
  }
}
