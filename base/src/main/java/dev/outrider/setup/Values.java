package dev.outrider.setup;

import java.math.BigDecimal;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parsers for the values of settings. Each says what it expected when it refuses one. */
public final class Values {
  private static final Pattern SIZE =
      Pattern.compile("(?i)(\\d+(?:\\.\\d+)?) *(?:([kmgt])(?:i?b|i)?|b)?");
  private static final Pattern DURATION = Pattern.compile("(?i)(\\d{1,9}(?:\\.\\d+)?) *(ms|s|m|h)");
  private static final Map<String, Long> MILLIS =
      Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L);

  private Values() {}

  public static boolean bool(String text) {
    require(text.matches("(?i)true|false"), "true or false");
    return Boolean.parseBoolean(text);
  }

  public static Function<String, Integer> whole(int min, int max) {
    return text -> {
      require(
          text.matches("\\d{1,10}") && Long.parseLong(text) >= min && Long.parseLong(text) <= max,
          "a whole number from " + min + " to " + max);
      return Integer.parseInt(text);
    };
  }

  public static Function<String, Long> size(String min, String max) {
    return text -> {
      long bytes = bytes(text);
      require(
          bytes >= bytes(min) && bytes <= bytes(max),
          "a size with a unit, from " + min + " to " + max);
      return bytes;
    };
  }

  public static long rate(String text) {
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

  public static Duration duration(String text) {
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

  /** Splits a list at its commas. */
  public static List<String> words(String text) {
    return Stream.of(text.split(",")).map(String::strip).filter(word -> !word.isEmpty()).toList();
  }

  public static Function<String, String> oneOf(String... words) {
    return text -> {
      String word = text.toLowerCase(Locale.ROOT);
      require(List.of(words).contains(word), String.join(" or ", words));
      return word;
    };
  }

  public static URI url(String text) {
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

  /** Returns the {@code unix://} URL of a socket's absolute path. */
  public static URI socketUrl(String path) {
    try {
      return new URI("unix", "", path, null, null);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException("an absolute path", e);
    }
  }

  public static Path path(String text) {
    try {
      return Path.of(text).toAbsolutePath();
    } catch (InvalidPathException e) {
      // Its own message has the text, which may be a secret.
      throw new IllegalArgumentException("a path");
    }
  }

  /** Refuses a value unless the condition holds. */
  public static void require(boolean condition, String expected) {
    if (!condition) {
      throw new IllegalArgumentException(expected);
    }
  }
}
