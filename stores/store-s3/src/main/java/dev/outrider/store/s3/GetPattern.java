package dev.outrider.store.s3;

import static software.amazon.awssdk.http.auth.aws.signer.AwsV4FamilyHttpSigner.DOUBLE_URL_ENCODE;
import static software.amazon.awssdk.http.auth.aws.signer.AwsV4FamilyHttpSigner.NORMALIZE_PATH;
import static software.amazon.awssdk.http.auth.aws.signer.AwsV4FamilyHttpSigner.PAYLOAD_SIGNING_ENABLED;
import static software.amazon.awssdk.http.auth.aws.signer.AwsV4FamilyHttpSigner.SERVICE_SIGNING_NAME;
import static software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner.REGION_NAME;
import static software.amazon.awssdk.http.auth.spi.signer.HttpSigner.SIGNING_CLOCK;
import static software.amazon.awssdk.utils.http.SdkHttpUtils.urlEncodeIgnoreSlashes;

import dev.outrider.store.http.Request;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;

/**
 * What the SDK's client decided for one GET, and would decide again for any other key.
 *
 * @param bucket an unsigned request whose path is all that comes before the key
 * @param clock is as far from this machine's as the SDK has found the store's to be
 */
record GetPattern(SdkHttpRequest bucket, String region, Clock clock) {
  private static final AwsV4HttpSigner SIGNER = AwsV4HttpSigner.create();

  /** Directory buckets, outposts and multi-region access points are signed in other ways. */
  private static final Pattern ORDINARY =
      Pattern.compile("AWS4-HMAC-SHA256 Credential=[^,]*/\\d{8}/([^/,]+)/s3/aws4_request,.*");

  private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX");

  /** Returns the pattern of a GET that was signed just now, or null if it is no ordinary one. */
  static @Nullable GetPattern of(Request get, String key) {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    headers.putAll(get.headers());
    Matcher signature = ORDINARY.matcher(first(headers, "Authorization"));
    String path = get.uri().getRawPath();
    String encodedKey = urlEncodeIgnoreSlashes(key);
    if (!signature.matches()
        || get.uri().getRawQuery() != null
        || !suits(key)
        || !path.endsWith("/" + encodedKey)) {
      return null;
    }
    Instant signed = DATE.parse(first(headers, "X-Amz-Date"), Instant::from);
    return new GetPattern(
        SdkHttpRequest.builder()
            .method(SdkHttpMethod.GET)
            .uri(get.uri())
            .encodedPath(path.substring(0, path.length() - encodedKey.length()))
            .putHeader("User-Agent", first(headers, "User-Agent"))
            .build(),
        signature.group(1),
        Clock.offset(Clock.systemUTC(), Duration.between(Instant.now(), signed)));
  }

  /** The SDK has rules of its own for a key that begins with a slash. */
  static boolean suits(String key) {
    return !key.isEmpty() && !key.startsWith("/");
  }

  private static String first(Map<String, List<String>> headers, String name) {
    return headers.getOrDefault(name, List.of("")).get(0);
  }

  Request sign(String key, @Nullable String range, AwsCredentialsIdentity credentials) {
    SdkHttpRequest.Builder get =
        bucket.toBuilder().encodedPath(bucket.encodedPath() + urlEncodeIgnoreSlashes(key));
    if (range != null) {
      get.putHeader("Range", range);
    }
    SdkHttpRequest signed =
        SIGNER
            .sign(
                request ->
                    request
                        .identity(credentials)
                        .request(get.build())
                        .putProperty(SERVICE_SIGNING_NAME, "s3")
                        .putProperty(REGION_NAME, region)
                        .putProperty(SIGNING_CLOCK, clock)
                        .putProperty(DOUBLE_URL_ENCODE, false)
                        .putProperty(NORMALIZE_PATH, false)
                        .putProperty(PAYLOAD_SIGNING_ENABLED, true))
            .request();
    return new Request("GET", signed.getUri(), signed.headers(), List.of());
  }
}
