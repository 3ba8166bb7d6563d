package dev.outrider.setup;

import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Says in plain words why S3 did not do as asked. */
public final class S3Trouble {
  private static final String WRONG_REGION = "the region is wrong for this bucket";

  private static final Map<String, String> BY_CODE =
      Map.of(
          "NoSuchBucket", "the bucket does not exist; check its name and the endpoint",
          "InvalidAccessKeyId", "the credentials are wrong: S3 does not know the access key",
          "SignatureDoesNotMatch",
              "the credentials are wrong: the secret key does not belong to the access key",
          "InvalidToken", "the credentials are wrong: the session token is not valid",
          "ExpiredToken", "the credentials have expired",
          "AccessDenied",
              "the credentials lack the right to do this; check the IAM and bucket policies",
          "RequestTimeTooSkewed", "this machine's clock is wrong",
          "PermanentRedirect", WRONG_REGION,
          "AuthorizationHeaderMalformed", WRONG_REGION,
          "IllegalLocationConstraintException", WRONG_REGION);

  private S3Trouble() {}

  /**
   * Explains an error answer. Its body can quote the request and the access key, so only the code
   * is used.
   *
   * @param bucketRegion the answer's {@code x-amz-bucket-region} header
   */
  public static String ofAnswer(int status, @Nullable String code, @Nullable String bucketRegion) {
    String known = code != null && code.matches("[\\w.]{1,64}") ? code : "";
    String answer = ("S3 answered " + status + " " + known).strip();
    String cause = status == 301 ? WRONG_REGION : BY_CODE.get(known);
    if (cause == null) {
      return answer;
    }
    boolean hint =
        cause.equals(WRONG_REGION) && bucketRegion != null && bucketRegion.matches("[\\w-]{1,64}");
    return cause + (hint ? ", which is in " + bucketRegion : "") + " (" + answer + ")";
  }

  /** Explains a failure that came with no answer. */
  public static String ofFailure(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof UnknownHostException) {
        return "the endpoint's host name is unknown; check the endpoint, the region and path-style access ("
            + cause.getMessage()
            + ")";
      } else if (cause instanceof ConnectException) {
        return "the endpoint cannot be reached (" + cause.getMessage() + ")";
      } else if (cause instanceof SSLException) {
        return "TLS with the endpoint failed; check its scheme and certificate ("
            + cause.getClass().getSimpleName()
            + ")";
      } else if (String.valueOf(cause.getMessage()).startsWith("Unable to load credentials")) {
        return "found no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give this process a role";
      }
    }
    return String.valueOf(failure.getMessage());
  }
}
