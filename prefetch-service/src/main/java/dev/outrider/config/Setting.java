package dev.outrider.config;

import dev.outrider.format.KeyRing;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One setting of the sidecar.
 *
 * @param defaultValue as it would be written; null if it has none
 * @param parser throws {@link IllegalArgumentException} with what it expected
 */
public record Setting<T>(String name, @Nullable String defaultValue, Function<String, T> parser) {
  private static final Map<String, Setting<?>> BY_NAME = new LinkedHashMap<>();

  public static final Setting<String> S3_BUCKET = define("s3.bucket", null, Values::bucket);
  public static final Setting<String> S3_PREFIX = define("s3.prefix", "", text -> text);
  public static final Setting<URI> S3_ENDPOINT = define("s3.endpoint", null, Values::url);
  public static final Setting<String> S3_REGION = define("s3.region", null, Values::region);
  public static final Setting<Boolean> S3_PATH_STYLE =
      define("s3.path.style", "false", Values::bool);
  public static final Setting<Duration> S3_REQUEST_TIMEOUT =
      define("s3.request.timeout", "10s", Values::duration);
  public static final Setting<InetAddress> HTTP_HOST =
      define("http.host", "127.0.0.1", Values::host);
  public static final Setting<Integer> HTTP_PORT =
      define("http.port", "9480", Values.whole(0, 65535));
  public static final Setting<Path> HTTP_SOCKET = define("http.socket", null, Values::path);
  public static final Setting<Path> HTTP_TOKEN_FILE = define("http.token.file", null, Values::path);
  public static final Setting<Path> TLS_CERTIFICATE_FILE =
      define("http.tls.certificate.file", null, Values::path);
  public static final Setting<Path> TLS_KEY_FILE = define("http.tls.key.file", null, Values::path);
  public static final Setting<Path> TLS_CLIENT_CA_FILE =
      define("http.tls.client.ca.file", null, Values::path);
  public static final Setting<Integer> HTTP_REQUESTS_MAX =
      define("http.requests.max", "4096", Values.whole(1, 1_000_000));
  public static final Setting<Duration> HTTP_WRITE_TIMEOUT =
      define("http.write.timeout", "10s", Values::duration);
  public static final Setting<InetAddress> ADMIN_HOST =
      define("admin.host", "127.0.0.1", Values::host);
  public static final Setting<Integer> ADMIN_PORT =
      define("admin.port", "9481", Values.whole(0, 65535));
  public static final Setting<Boolean> PREFETCH_ENABLED =
      define("prefetch.enabled", "true", Values::bool);
  public static final Setting<Long> MEMORY_BUDGET =
      define("prefetch.memory.budget", "256MiB", Values.size("1MiB", "1TiB"));
  public static final Setting<Long> WINDOW_MIN =
      define("prefetch.window.min", "4MiB", Values.size("1KiB", "1TiB"));
  public static final Setting<Long> WINDOW_MAX =
      define("prefetch.window.max", "256MiB", Values.size("1KiB", "1GiB"));
  public static final Setting<Long> CHUNK_MIN =
      define("prefetch.chunk.min", "256KiB", Values.size("1KiB", "256MiB"));
  public static final Setting<Long> CHUNK_MAX =
      define("prefetch.chunk.max", "8MiB", Values.size("1KiB", "256MiB"));
  public static final Setting<Integer> LOOKAHEAD_EXTENTS =
      define("prefetch.lookahead.extents", "4", Values.whole(1, 64));
  public static final Setting<Integer> DOWNLOADS_MAX =
      define("prefetch.downloads.max", "128", Values.whole(1, 10_000));
  public static final Setting<Integer> STREAMS_MAX =
      define("prefetch.streams.max", "4096", Values.whole(1, 1_000_000));
  public static final Setting<Duration> STREAM_IDLE_TIMEOUT =
      define("prefetch.stream.idle.timeout", "30s", Values::duration);
  public static final Setting<Duration> READ_TIMEOUT =
      define("prefetch.read.timeout", "30s", Values::duration);
  public static final Setting<Long> BANDWIDTH_MAX =
      define("prefetch.bandwidth.max", "0", Values::rate);
  public static final Setting<Boolean> HEDGE_ENABLED =
      define("prefetch.hedge.enabled", "true", Values::bool);
  public static final Setting<Duration> REFRESH_INTERVAL =
      define("metastore.refresh.interval", "10s", Values::duration);

  public static final Setting<Integer> LOGS_MAX =
      define("metastore.logs.max", "20000", Values.whole(1, 100_000));
  public static final Setting<KeyRing> ENCRYPTION_KEYS =
      define("encryption.private.keys", "", Values::keyRing);
  public static final Setting<String> LOG_FORMAT =
      define("log.format", "text", Values.oneOf("text", "json"));
  public static final Setting<String> LOG_LEVEL =
      define("log.level", "info", Values.oneOf("error", "warn", "info", "debug"));

  private static <T> Setting<T> define(
      String name, @Nullable String defaultValue, Function<String, T> parser) {
    Setting<T> setting = new Setting<>(name, defaultValue, parser);
    BY_NAME.put(name, setting);
    return setting;
  }

  static Map<String, Setting<?>> byName() {
    return Collections.unmodifiableMap(BY_NAME);
  }

  String environmentName() {
    return "OUTRIDER_" + name.toUpperCase(Locale.ROOT).replace('.', '_');
  }
}
