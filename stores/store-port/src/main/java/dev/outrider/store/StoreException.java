package dev.outrider.store;

import dev.outrider.loop.Futures;
import org.jspecify.annotations.Nullable;

/** A request to the object store failed. */
public final class StoreException extends RuntimeException {
  /** Failures, grouped by what the caller should do. */
  public enum Kind {
    /** The object does not exist. */
    NOT_FOUND,
    /** The object does not have the size that it must have. */
    WRONG_SIZE,
    /** Credentials, rights, region or bucket are wrong: trying again will not help. */
    REFUSED,
    /** Try again, with less load. */
    THROTTLED,
    /** Try again. */
    UNAVAILABLE;

    /** Sorts an HTTP status. A 404 is {@link #NOT_FOUND} only if the store says what is missing. */
    public static Kind ofStatus(int status) {
      return switch (status) {
        case 416 -> WRONG_SIZE;
        case 429, 503 -> THROTTLED;
        case 408 -> UNAVAILABLE;
        case 501 -> REFUSED;
        default -> status >= 500 || status / 100 == 2 ? UNAVAILABLE : REFUSED;
      };
    }
  }

  private final Kind kind;

  public StoreException(Kind kind, String message) {
    this(kind, message, null);
  }

  public StoreException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }

  /** Returns whether a failure says that the store wants less load. */
  public static boolean isThrottled(Throwable failure) {
    return Futures.cause(failure) instanceof StoreException e && e.kind == Kind.THROTTLED;
  }

  /** Returns whether a failure says that an object does not exist. */
  public static boolean isNotFound(Throwable failure) {
    return Futures.cause(failure) instanceof StoreException e && e.kind == Kind.NOT_FOUND;
  }
}
