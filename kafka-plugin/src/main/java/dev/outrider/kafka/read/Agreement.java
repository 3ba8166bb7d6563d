package dev.outrider.kafka.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.kafka.read.SidecarConnection.Response;
import io.vertx.core.json.Json;
import java.net.URLEncoder;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether the sidecar reads the bucket and prefix that the plugin writes to. Every request names
 * them, and a sidecar that has others refuses it. Answers are heard on the client's loop.
 */
final class Agreement {
  private static final Logger LOG = LoggerFactory.getLogger(Agreement.class);

  /** Asks nothing else, and costs the sidecar no request to the store. */
  static final String ROUTE = "/v1/bucket";

  final Map<String, String> headers;
  private final String own;

  /** What the sidecar reads instead, or null. */
  private volatile @Nullable String other;

  Agreement(String bucket, String prefix) {
    headers = Map.of("Outrider-Bucket", encode(bucket), "Outrider-Prefix", encode(prefix));
    own = describe(bucket, prefix);
  }

  boolean isBroken() {
    return other != null;
  }

  static boolean isRefusal(Response response) {
    return otherIn(response) != null;
  }

  /** Takes an answer that tells: a refusal of any request, or any answer to {@link #ROUTE}. */
  void heard(Response response) {
    String before = other;
    String now = otherIn(response);
    other = now;
    if (now == null && before != null) {
      LOG.info("The sidecar no longer refuses {}", own);
    } else if (now != null && !now.equals(before)) {
      LOG.warn(
          "Reading inside the broker, because the plugin has {}, but the sidecar reads {}. Correct"
              + " whichever is wrong. Uploads and deletes go by the plugin's",
          own,
          now);
    }
  }

  private static @Nullable String otherIn(Response response) {
    return response.status() == 409 && "wrong_bucket".equals(response.field("error"))
        ? describe(response.field("bucket"), response.field("prefix"))
        : null;
  }

  private static String describe(@Nullable Object bucket, @Nullable Object prefix) {
    return "bucket " + Json.encode(bucket) + " and prefix " + Json.encode(prefix);
  }

  private static String encode(String value) {
    // The encoder is for forms, in which a space is a plus.
    return URLEncoder.encode(value, UTF_8).replace("+", "%20");
  }
}
