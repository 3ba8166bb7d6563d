package dev.outrider.metastore;

/** Something can never fit in the part of the memory budget that it would have to fit in. */
public final class TooLargeException extends RuntimeException {
  public TooLargeException(String what, long neededBytes, long allowedBytes) {
    super(what + " needs " + neededBytes + " bytes, but the memory budget allows " + allowedBytes);
  }
}
