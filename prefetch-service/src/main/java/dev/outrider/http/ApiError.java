package dev.outrider.http;

import dev.outrider.engine.FailureKind;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Damage;
import dev.outrider.store.StoreException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** An error answer: a status and an {@code error} name that a caller can act on, and details. */
final class ApiError extends RuntimeException {
  private static final String RETRY_AFTER_SECONDS = "1";

  private final int status;
  private final transient JsonObject body;

  ApiError(int status, String error, @Nullable String message) {
    super(message, null, false, false);
    this.status = status;
    this.body = new JsonObject().put("error", error).put("message", message);
  }

  static ApiError badRequest(String message) {
    return new ApiError(400, "bad_request", message);
  }

  static ApiError noSuchRoute(String routes) {
    return new ApiError(404, "no_such_route", "expected " + routes);
  }

  /** Says what a failure of the read path means to the caller. */
  static ApiError of(Throwable failure) {
    String message = failure.getMessage();
    if (failure instanceof ApiError error) {
      return error;
    }
    return switch (FailureKind.of(failure)) {
      case NOT_FOUND -> new ApiError(404, "no_such_segment", message);
      case CORRUPT -> corrupt(failure);
      case UNSUPPORTED -> new ApiError(501, "unsupported", message);
      case TOO_LARGE -> new ApiError(507, "too_large", message + "; raise prefetch.memory.budget");
      case REFUSED -> storeUnavailable("refused", message);
      case UNAVAILABLE ->
          storeUnavailable(StoreException.isThrottled(failure) ? "throttled" : "slow", message);
      case OVERLOADED -> new ApiError(503, "overloaded", message);
      case OUT_OF_TURN -> new ApiError(429, "out_of_turn", message);
      case INTERNAL ->
          new ApiError(500, "internal", "a bug in the sidecar; its log has the details");
    };
  }

  private static ApiError corrupt(Throwable failure) {
    ApiError error = new ApiError(502, "corrupt", failure.getMessage());
    Damage damage = failure instanceof CorruptException corrupt ? corrupt.damage() : null;
    if (damage != null) {
      error.body.mergeIn(DamageJson.of(damage));
    }
    return error;
  }

  private static ApiError storeUnavailable(String reason, @Nullable String message) {
    return new ApiError(503, "store_unavailable", message).with("reason", reason);
  }

  ApiError with(String field, Object value) {
    body.put(field, value);
    return this;
  }

  int status() {
    return status;
  }

  String error() {
    return body.getString("error");
  }

  /** Sets the status and headers, and returns the body. */
  Buffer prepare(HttpServerResponse response) {
    response.setStatusCode(status).putHeader("Content-Type", "application/json");
    if (status == 503) {
      response.putHeader("Retry-After", RETRY_AFTER_SECONDS);
    }
    return body.toBuffer().appendString("\n");
  }
}
