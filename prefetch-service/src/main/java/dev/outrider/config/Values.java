package dev.outrider.config;

import dev.outrider.format.KeyRing;
import dev.outrider.setup.PemFiles;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parsers for the values of settings. Each says what it expected when it refuses one. */
final class Values {
  private static final Pattern SIZE =
      Pattern.compile("(?i)(\\d+(?:\\.\\d+)?) *(?:([kmgt])(?:i?b|i)?|b)?");
  private static final Pattern DURATION = Pattern.compile("(?i)(\\d{1,9}(?:\\.\\d+)?) *(ms|s|m|h)");
  private static final Map<String, Long> MILLIS =
      Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L);

  private Values() {}

  static boolean bool(String text) {
    require(text.matches("(?i)true|false"), "true or false");
    return Boolean.parseBoolean(text);
  }

  static Function<String, Integer> whole(int min, int max) {
    return text -> {
      require(
          text.matches("\\d{1,9}")
              && Integer.parseInt(text) >= min
              && Integer.parseInt(text) <= max,
          "a whole number from " + min + " to " + max);
      return Integer.parseInt(text);
    };
  }

  static Function<String, Long> size(String min, String max) {
    return text -> {
      long bytes = bytes(text);
      require(
          bytes >= bytes(min) && bytes <= bytes(max),
          "a size with a unit, from " + min + " to " + max);
      return bytes;
    };
  }

  static long rate(String text) {
    long bytes = bytes(text.replaceFirst("(?i)/s$", ""));
    require(bytes == 0 || bytes >= 1024, "a size per second such as 100MiB, or 0 for no limit");
    return bytes;
  }

  /** Returns -1 for what is no size. Every unit is a power of 1024. */
  private static long bytes(String text) {
    Matcher matcher = SIZE.matcher(text);
    if (!matcher.matches()) {
      return -1;
    }
    int power =
        matcher.group(2) == null
            ? 0
            : 1 + "kmgt".indexOf(matcher.group(2).toLowerCase(Locale.ROOT));
    BigDecimal bytes =
        new BigDecimal(matcher.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
    return bytes.min(BigDecimal.valueOf(Long.MAX_VALUE)).longValue();
  }

  static Duration duration(String text) {
    Matcher matcher = DURATION.matcher(text);
    long millis =
        matcher.matches()
            ? Math.round(
                Double.parseDouble(matcher.group(1))
                    * MILLIS.getOrDefault(matcher.group(2).toLowerCase(Locale.ROOT), 0L))
            : 0;
    require(
        millis > 0 && millis <= Duration.ofDays(1).toMillis(),
        "a duration with a unit (ms, s, m or h), from 1ms to 24h");
    return Duration.ofMillis(millis);
  }

  static String bucket(String text) {
    require(
        !text.contains("/"), "only the bucket's name, without s3://; put any path in s3.prefix");
    require(
        text.matches("[A-Za-z0-9._-]{1,255}"), "a bucket name of letters, digits, dots and dashes");
    return text;
  }

  static String region(String text) {
    require(text.matches("[A-Za-z0-9_-]+"), "a region such as eu-west-1");
    return text;
  }

  static URI url(String text) {
    String expected = "a URL such as https://s3.example.com:9000";
    try {
      URI url = new URI(text.replaceFirst("/+$", ""));
      require(
          text.matches("(?i)https?://.*")
              && url.getHost() != null
              && url.getPort() <= 65535
              && url.getUserInfo() == null
              && url.getQuery() == null
              && url.getFragment() == null,
          expected);
      return url;
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(expected, e);
    }
  }

  static InetAddress host(String text) {
    try {
      return InetAddress.getAllByName(text)[0];
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException("an address of this machine, such as 127.0.0.1", e);
    }
  }

  static Path path(String text) {
    return Path.of(text).toAbsolutePath();
  }

  static KeyRing keyRing(String text) {
    String expected = "ID=FILE pairs, separated by commas";
    Map<String, PrivateKey> keys = new HashMap<>();
    for (String pair : text.isEmpty() ? new String[0] : text.split(",")) {
      String[] parts = pair.strip().split(" *= *", 2);
      require(parts.length == 2 && !keys.containsKey(parts[0]), expected + ", each id once");
      try {
        keys.put(parts[0], PemFiles.rsaPrivateKey(Path.of(parts[1])));
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            expected + ", but one names a file that " + e.getMessage(), e);
      }
    }
    return new KeyRing(keys);
  }

  static Function<String, String> oneOf(String... words) {
    return text -> {
      String word = text.toLowerCase(Locale.ROOT);
      require(List.of(words).contains(word), String.join(" or ", words));
      return word;
    };
  }

  private static void require(boolean condition, String expected) {
    if (!condition) {
      throw new IllegalArgumentException(expected);
    }
  }
}
