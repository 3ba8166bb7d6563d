package dev.outrider.metastore;

/** Something can never fit in the part of the memory budget that it would have to fit in. */
public final class TooLargeException extends RuntimeException {
  private final long neededBytes;

  public TooLargeException(String what, long neededBytes, long allowedBytes) {
    super(what + " needs " + neededBytes + " bytes, but the memory budget allows " + allowedBytes);
    this.neededBytes = neededBytes;
  }

  public long neededBytes() {
    return neededBytes;
  }
}
