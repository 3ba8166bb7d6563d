package dev.outrider.store;

import dev.outrider.loop.Futures;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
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
  private final Duration retryAfter;
  private final boolean blamesCredentials;

  public StoreException(Kind kind, String message) {
    this(kind, message, null);
  }

  public StoreException(Kind kind, String message, @Nullable Throwable cause) {
    this(kind, message, cause, Duration.ZERO, false);
  }

  private StoreException(
      Kind kind,
      @Nullable String message,
      @Nullable Throwable cause,
      Duration retryAfter,
      boolean blamesCredentials) {
    super(message, cause);
    this.kind = kind;
    this.retryAfter = retryAfter;
    this.blamesCredentials = blamesCredentials;
  }

  /** Returns the same failure, with what the request was for in front of its message. */
  StoreException of(String subject) {
    return new StoreException(
        kind, subject + ": " + getMessage(), getCause(), retryAfter, blamesCredentials);
  }

  /** Returns the same failure, with the wait of a {@code Retry-After} header if it is sound. */
  public StoreException withRetryAfter(@Nullable String header) {
    if (header == null) {
      return this;
    }
    try {
      Duration wait =
          header.matches("\\d{1,9}")
              ? Duration.ofSeconds(Long.parseLong(header))
              : Duration.between(
                  Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from));
      return wait.isNegative()
          ? this
          : new StoreException(kind, getMessage(), getCause(), wait, blamesCredentials);
    } catch (DateTimeParseException e) {
      return this;
    }
  }

  /** Returns the same failure, marked as one of credentials that are missing, wrong or expired. */
  public StoreException blamingCredentials(boolean blames) {
    return new StoreException(kind, getMessage(), getCause(), retryAfter, blames);
  }

  /** Returns whether the store does not know the caller, as opposed to denying it a right. */
  public boolean blamesCredentials() {
    return blamesCredentials;
  }

  /** Returns how long the store wants to be left alone, or zero. */
  public Duration retryAfter() {
    return retryAfter;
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
