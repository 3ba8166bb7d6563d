package dev.outrider.store.gcs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.api.client.googleapis.json.GoogleJsonError;
import com.google.api.client.googleapis.json.GoogleJsonErrorContainer;
import com.google.api.client.http.HttpResponseException;
import dev.outrider.loop.Futures;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.http.Reply;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Sorts failures by what the caller should do, and says them in plain words. An error's body is
 * JSON, except that a download's is a bare sentence.
 */
final class GcsFailures {
  private static final String RETAINED = "a retention policy or a hold protects the object";
  private static final Map<String, String> BY_REASON =
      Map.of(
          "accountDisabled",
          "the project's billing account is disabled",
          "objectUnderActiveHold",
          RETAINED,
          "retentionPolicyNotMet",
          RETAINED,
          "vpcServiceControls",
          "a VPC Service Controls perimeter forbids the request");

  /** These come with status 403 as well as 429. */
  private static final Set<String> THROTTLING =
      Set.of("rateLimitExceeded", "userRateLimitExceeded");

  private static final Pattern WRONG_DIGEST = Pattern.compile("(?i)match calculated (crc32c|md5)");
  private static final Pattern OAUTH_REFUSAL =
      Pattern.compile("\\b(invalid_(grant|client|scope|target)|unauthorized_client)\\b");

  private GcsFailures() {}

  static StoreException notGcs() {
    return new StoreException(
        Kind.UNAVAILABLE,
        "the answer is not Google Cloud Storage's; check the endpoint, and any proxy");
  }

  /** Returns a successful reply, and throws for any other. */
  static Reply succeeded(Reply reply) {
    if (!reply.succeeded()) {
      throw of(reply);
    }
    return reply;
  }

  /** Never {@code NOT_FOUND}, which one answer cannot prove. */
  static StoreException of(Reply reply) {
    String reason = reasonOf(reply);
    if (THROTTLING.contains(reason)) {
      return failure(Kind.THROTTLED, null, reply);
    } else if (reply.status() == 400 && WRONG_DIGEST.matcher(textOf(reply)).find()) {
      return failure(Kind.UNAVAILABLE, "the bytes were damaged on the way", reply);
    }
    String cause =
        switch (reply.status()) {
          case 400 ->
              textOf(reply).contains("requester pays")
                  ? "the requester pays for this bucket; give the credentials a quota project"
                  : null;
          case 401 -> "the bucket needs credentials, and none are set";
          case 403 -> "the credentials lack the right to do this; check the bucket's IAM policy";
          case 404 ->
              mayBeTheStores(reply)
                  ? "the bucket does not exist; check its name and the endpoint"
                  : "check the endpoint, and any proxy";
          case 416 -> "the object ends before the range";
          default -> null;
        };
    return failure(Kind.ofStatus(reply.status()), BY_REASON.getOrDefault(reason, cause), reply);
  }

  static StoreException failure(Kind kind, @Nullable String cause, Reply reply) {
    String answer = ("GCS answered " + reply.status() + " " + reasonOf(reply)).strip();
    return new StoreException(kind, cause == null ? answer : cause + " (" + answer + ")")
        .blamingCredentials(reply.status() == 401)
        .withRetryAfter(reply.header("Retry-After"));
  }

  /** Returns whether a 404 is worded as the store or an emulator would, and not as a web page. */
  static boolean mayBeTheStores(Reply notFound) {
    String text = textOf(notFound).strip();
    return reasonOf(notFound).equals("notFound")
        || text.matches("(?s)Not Found|(No such object|The specified bucket does not exist).*");
  }

  static boolean blamesTheObject(Reply notFound) {
    return textOf(notFound).contains("No such object");
  }

  private static String textOf(Reply reply) {
    return new String(reply.body(), ISO_8859_1);
  }

  private static String reasonOf(Reply reply) {
    GoogleJsonErrorContainer body = Json.parse(reply.body(), GoogleJsonErrorContainer.class);
    GoogleJsonError error = body == null ? null : body.getError();
    if (error == null || error.getErrors() == null || error.getErrors().isEmpty()) {
      return "";
    }
    String reason = error.getErrors().get(0).getReason();
    return reason != null && reason.matches("[A-Za-z]{1,40}") ? reason : "";
  }

  /** For a token that could not be had. */
  static StoreException ofRenewal(Exception failure) {
    String detail = "";
    boolean refused = false;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      Matcher code = OAUTH_REFUSAL.matcher(String.valueOf(cause.getMessage()));
      if (code.find()) {
        detail = "the token service answered " + code.group();
        refused = true;
        break;
      } else if (cause instanceof HttpResponseException answer) {
        detail = "the token service answered " + answer.getStatusCode();
        refused = Kind.ofStatus(answer.getStatusCode()) == Kind.REFUSED;
        break;
      }
      detail = cause.getClass().getSimpleName();
    }
    String cause =
        refused
            ? "the credentials are wrong or revoked, or this machine's clock is wrong"
            : "could not get a token for the credentials; check that its issuer can be reached";
    return new StoreException(
            refused ? Kind.REFUSED : Kind.UNAVAILABLE, cause + " (" + detail + ")")
        .blamingCredentials(refused);
  }

  /** For what no step has sorted, such as a request to a store that is closed. */
  static StoreException unforeseen(Throwable failure) {
    return new StoreException(
        Kind.UNAVAILABLE,
        "the request could not be made (" + Futures.cause(failure).getClass().getName() + ")");
  }
}
