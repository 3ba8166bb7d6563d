package dev.outrider.settings;

import dev.outrider.download.ChunkDownloader;
import dev.outrider.engine.Budget;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Values;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** The engine's settings, and the options that they stand for. */
public final class EngineSettings {
  private static final Map<String, Setting<?>> BY_NAME = new LinkedHashMap<>();

  public static final Setting<Boolean> PREFETCH_ENABLED =
      define(
          "prefetch.enabled",
          "true",
          Values::bool,
          "With false, only what a reader waits for is downloaded.");
  public static final Setting<Long> MEMORY_BUDGET =
      define(
          "prefetch.memory.budget",
          "256MiB",
          Values.size("1MiB", "1TiB"),
          "The hard limit on memory for bucket data; at least 1 MiB.");
  public static final Setting<Long> WINDOW_MIN =
      define(
          "prefetch.window.min",
          "4MiB",
          Values.size("1KiB", "1TiB"),
          "The window that a stream has while memory is plentiful, however slowly it is read.");
  public static final Setting<Long> WINDOW_MAX =
      define(
          "prefetch.window.max",
          "256MiB",
          Values.size("1KiB", "1GiB"),
          "The most that one stream keeps ahead of its reader, if its share of the budget"
              + " allows.");
  public static final Setting<Long> CHUNK_MIN =
      define(
          "prefetch.chunk.min",
          "256KiB",
          Values.size("1KiB", "256MiB"),
          "The smallest prefetch GET, unless the window or the segment's end leaves less.");
  public static final Setting<Long> CHUNK_MAX =
      define("prefetch.chunk.max", "8MiB", Values.size("1KiB", "256MiB"), "The largest GET.");
  public static final Setting<Integer> LOOKAHEAD_EXTENTS =
      define(
          "prefetch.lookahead.extents",
          "4",
          Values.whole(1, 64),
          "Segments whose manifests are loaded ahead once a reader nears a segment's end."
              + " Small segments get more, up to 64.");
  public static final Setting<Integer> DOWNLOADS_MAX =
      define(
          "prefetch.downloads.max",
          "128",
          Values.whole(1, 10_000),
          "Chunks downloaded at once. Prefetch may use three quarters.");
  public static final Setting<Integer> STREAMS_MAX =
      define(
          "prefetch.streams.max",
          "4096",
          Values.whole(1, 1_000_000),
          "Open streams. A new one replaces an idle one; if none is idle, its reader is"
              + " served on demand.");
  public static final Setting<Duration> STREAM_IDLE_TIMEOUT =
      define(
          "prefetch.stream.idle.timeout",
          "30s",
          Values::duration,
          "A stream that is not read for this long ends.");
  public static final Setting<Duration> READ_TIMEOUT =
      define(
          "prefetch.read.timeout",
          "30s",
          Values::duration,
          "A read fails after this long, or after half of it in the line for memory. Its"
              + " download goes on.");
  public static final Setting<Long> BANDWIDTH_MAX =
      define(
          "prefetch.bandwidth.max",
          "0",
          Values::rate,
          "Bytes per second from the store, counting manifests, indexes, retries and hedges; 0 is"
              + " no limit.");
  public static final Setting<Boolean> HEDGE_ENABLED =
      define(
          "prefetch.hedge.enabled",
          "true",
          Values::bool,
          "Race a silent or trickling GET that blocks a reader with a second one, for at"
              + " most 5% of GETs.");
  public static final Setting<Duration> REFRESH_INTERVAL =
      define(
          "metastore.refresh.interval",
          "10s",
          Values::duration,
          "How often both ends of a log that is read by offset are listed.");
  public static final Setting<Integer> LOGS_MAX =
      define(
          "metastore.logs.max",
          "20000",
          Values.whole(1, 100_000),
          "Logs read by offset within a minute. A further one gets overloaded."
              + " The plugin's reads do not count.");

  private EngineSettings() {}

  private static <T> Setting<T> define(
      String name, String defaultValue, Function<String, T> parser, String description) {
    Setting<T> setting = new Setting<>(name, defaultValue, parser, description);
    BY_NAME.put(name, setting);
    return setting;
  }

  public static Map<String, Setting<?>> byName() {
    return Collections.unmodifiableMap(BY_NAME);
  }

  /**
   * Checks each value, and puts each pair of bounds in order.
   *
   * @throws SettingsException for the first that is wrong
   */
  public static void check(GivenSettings given) {
    BY_NAME.values().forEach(given::get);
    given.order(WINDOW_MIN, WINDOW_MAX);
    given.order(CHUNK_MIN, CHUNK_MAX);
  }

  /** Returns the options for settings that have been checked. */
  public static EngineOptions options(
      GivenSettings given, BucketLayout layout, KeyRing keys, Duration requestTimeout) {
    int maxChunkBytes = Math.toIntExact(given.get(CHUNK_MAX));
    return new EngineOptions(
        layout,
        keys,
        Budget.of(given.get(MEMORY_BUDGET)),
        new PrefetchOptions(
            given.get(PREFETCH_ENABLED),
            given.get(WINDOW_MIN),
            given.get(WINDOW_MAX),
            Math.toIntExact(given.get(CHUNK_MIN)),
            maxChunkBytes,
            given.get(LOOKAHEAD_EXTENTS),
            given.get(STREAMS_MAX),
            given.get(STREAM_IDLE_TIMEOUT),
            given.get(READ_TIMEOUT)),
        new ChunkDownloader.Options(
            given.get(DOWNLOADS_MAX),
            maxChunkBytes,
            given.get(BANDWIDTH_MAX),
            given.get(HEDGE_ENABLED)),
        requestTimeout,
        given.get(LOGS_MAX),
        given.get(REFRESH_INTERVAL));
  }
}
