package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.format.KeyRing;
import dev.outrider.probe.Verdict;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonObject;
import java.net.URLDecoder;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bucket and prefix that the sidecar reads. A request that names others is refused. */
public final class ServedBucket {
  private static final Logger LOG = LoggerFactory.getLogger(ServedBucket.class);

  /**
   * Each broker has one bucket and prefix, so more than this many are not a mistake in settings.
   */
  private static final int MAX_LOGGED = 64;

  private final String bucket;
  private final String prefix;
  private final String own;
  private final Map<String, String> keys;
  private final Supplier<Verdict> verdicts;
  private final Set<String> logged = new HashSet<>();

  public ServedBucket(String bucket, String prefix, KeyRing keys, Supplier<Verdict> verdicts) {
    this.keys = keys.fingerprints();
    this.verdicts = verdicts;
    this.bucket = bucket;
    this.prefix = prefix;
    // This also loads the JSON library, which on the loop would hold up a plugin's first pings.
    this.own = describe(bucket, prefix);
  }

  JsonObject toJson() {
    Verdict verdict = verdicts.get();
    return new JsonObject()
        .put("bucket", bucket)
        .put("prefix", prefix)
        .put("keys", new JsonObject(new TreeMap<String, Object>(keys)))
        .put("ready", verdict.ready())
        .put("detail", verdict.detail());
  }

  /** Throws the answer to a request that means another bucket or prefix. */
  void check(HttpServerRequest request) {
    String meantBucket = header(request, "Outrider-Bucket");
    String meantPrefix = header(request, "Outrider-Prefix");
    if (meantBucket == null && meantPrefix == null) {
      return;
    }
    // Some clients and proxies leave out a header that is empty.
    check(meantBucket == null ? bucket : meantBucket, meantPrefix == null ? "" : meantPrefix);
  }

  private void check(String meantBucket, String meantPrefix) {
    if (meantBucket.equals(bucket) && meantPrefix.equals(prefix)) {
      return;
    }
    String message =
        "the request is for %s, but the sidecar reads %s"
            .formatted(describe(meantBucket, meantPrefix), own);
    if (logged.size() < MAX_LOGGED && logged.add(message)) {
      LOG.warn(
          "Refusing a client: {}. Correct the sidecar's settings or the broker's, whichever are wrong",
          message);
    }
    throw new ApiError(409, "wrong_bucket", message).with("bucket", bucket).with("prefix", prefix);
  }

  /** The quotes show an empty prefix, and escape what would break a line of the log. */
  private static String describe(String bucket, String prefix) {
    return "bucket " + Json.encode(bucket) + " and prefix " + Json.encode(prefix);
  }

  private static @Nullable String header(HttpServerRequest request, String name) {
    String value = request.getHeader(name);
    try {
      // The decoder is for forms, in which a plus is a space.
      return value == null ? null : URLDecoder.decode(value.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw ApiError.badRequest(name + ": expected percent-encoded UTF-8");
    }
  }
}
