package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLDecoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A request that reached the model.
 *
 * @param key empty for a request to the bucket, such as a listing
 * @param from the first byte of the range, or 0
 * @param to the last byte of the range, or {@link Long#MAX_VALUE}
 */
public record S3Request(
    String method, String bucket, String key, String query, long from, long to) {
  private static final Pattern LINE = Pattern.compile("(\\w+) /([^/? ]*)/?([^? ]*)\\??(\\S*) ");
  private static final Pattern RANGE = Pattern.compile("(?im)^range: *bytes=(\\d+)-(\\d*)");

  static S3Request parse(String head) throws IOException {
    Matcher line = LINE.matcher(head);
    if (!line.lookingAt()) {
      throw new IOException("not a path-style S3 request");
    }
    Matcher range = RANGE.matcher(head);
    boolean ranged = range.find();
    return new S3Request(
        line.group(1),
        line.group(2),
        URLDecoder.decode(line.group(3), UTF_8),
        URLDecoder.decode(line.group(4), UTF_8),
        ranged ? Long.parseLong(range.group(1)) : 0,
        ranged && !range.group(2).isEmpty() ? Long.parseLong(range.group(2)) : Long.MAX_VALUE);
  }

  public boolean isList() {
    return method.equals("GET") && key.isEmpty();
  }

  /** Returns whether this reads an object whose key ends so. */
  public boolean gets(String suffix) {
    return method.equals("GET") && !key.isEmpty() && key.endsWith(suffix);
  }

  boolean isRanged() {
    return from > 0 || to < Long.MAX_VALUE;
  }
}
