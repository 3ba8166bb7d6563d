package dev.outrider.store.s3;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Sorts the SDK's failures by what the caller should do, and says them in plain words. */
final class S3Failures {
  static final String NOT_S3 = "the answer is not S3's; check the endpoint, and any proxy";

  private static final String WRONG_REGION = "the region is wrong for this bucket";
  private static final Map<String, String> BY_CODE =
      Map.ofEntries(
          Map.entry("NoSuchBucket", "the bucket does not exist; check its name and the endpoint"),
          Map.entry(
              "InvalidAccessKeyId", "the credentials are wrong: S3 does not know the access key"),
          Map.entry(
              "SignatureDoesNotMatch",
              "the credentials are wrong: the secret key does not belong to the access key"),
          Map.entry("InvalidToken", "the credentials are wrong: the session token is not valid"),
          Map.entry("ExpiredToken", "the credentials have expired"),
          Map.entry(
              "AccessDenied",
              "the credentials lack the right to do this; check the IAM and bucket policies"),
          Map.entry("RequestTimeTooSkewed", "this machine's clock is wrong"),
          Map.entry(
              "InvalidObjectState",
              "the object is archived; restore it, and check the bucket's lifecycle rules"),
          Map.entry("PermanentRedirect", WRONG_REGION),
          Map.entry("AuthorizationHeaderMalformed", WRONG_REGION),
          Map.entry("IllegalLocationConstraintException", WRONG_REGION));

  /**
   * Refusals that the next attempt may not meet: it has newer credentials, the clock that the SDK
   * has taken from this answer, or bytes that arrive unharmed.
   */
  private static final Set<String> PASSING =
      Set.of(
          "ExpiredToken",
          "TokenRefreshRequired",
          "RequestExpired",
          "RequestTimeTooSkewed",
          "RequestTimeout",
          "BadDigest",
          "IncompleteBody",
          "OperationAborted");

  private static final Set<String> OF_CREDENTIALS =
      Set.of("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken");

  private S3Failures() {}

  /** It keeps no cause of the SDK's, whose text can quote the request and the access key. */
  static StoreException classify(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String message = String.valueOf(cause.getMessage());
      if (cause instanceof S3Exception s3) {
        return ofAnswer(s3);
      } else if (message.matches("(?s)(Could not parse XML|Unable to unmarshall).*")) {
        return new StoreException(Kind.UNAVAILABLE, NOT_S3);
      }
    }
    return new StoreException(
        Kind.UNAVAILABLE, requireNonNullElse(failure.getMessage(), failure.toString()));
  }

  private static StoreException ofAnswer(S3Exception s3) {
    AwsErrorDetails details = s3.awsErrorDetails();
    String code = plain(details == null ? null : details.errorCode());
    String answer = ("S3 answered " + s3.statusCode() + " " + code).strip();
    String cause = s3.statusCode() == 301 ? WRONG_REGION : BY_CODE.get(code);
    if (WRONG_REGION.equals(cause)) {
      String region = plain(header(details, "x-amz-bucket-region"));
      cause += region.isEmpty() ? "" : ", which is in " + region;
    }
    return new StoreException(
            kindOf(s3, code), cause == null ? answer : cause + " (" + answer + ")")
        .blamingCredentials(OF_CREDENTIALS.contains(code))
        .withRetryAfter(header(details, "Retry-After"));
  }

  private static @Nullable String header(@Nullable AwsErrorDetails details, String name) {
    return details == null || details.sdkHttpResponse() == null
        ? null
        : details.sdkHttpResponse().firstMatchingHeader(name).orElse(null);
  }

  static String plain(@Nullable String word) {
    return word != null && word.matches("[\\w.-]{1,64}") ? word : "";
  }

  private static Kind kindOf(S3Exception s3, String code) {
    // KMS's own errors come with their service's name in front.
    if (s3.isThrottlingException() || code.endsWith("ThrottlingException")) {
      return Kind.THROTTLED;
    } else if (PASSING.contains(code) || s3.isClockSkewException()) {
      return Kind.UNAVAILABLE;
    }
    // A missing bucket, or a proxy's 404, says nothing about the object.
    return code.equals("NoSuchKey") ? Kind.NOT_FOUND : Kind.ofStatus(s3.statusCode());
  }
}
