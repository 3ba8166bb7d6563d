package dev.outrider.settings;

import dev.outrider.disk.DiskCache;
import dev.outrider.download.RangeDownloader;
import dev.outrider.engine.Budget;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.setup.GivenSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Values;
import dev.outrider.store.Patience;
import dev.outrider.store.StoreSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The engine's settings, and the options that they stand for. */
public final class EngineSettings {
  private static final Map<String, Setting<?>> BY_NAME = new LinkedHashMap<>();

  public static final Setting<Boolean> PREFETCH_ENABLED =
      define(
          "prefetch.enabled",
          "true",
          Values::bool,
          "With false, nothing is read ahead: only what a reader waits for is downloaded.");
  public static final Setting<Long> MEMORY_BUDGET =
      define(
          "prefetch.memory.budget",
          "256MiB",
          Values.size("1MiB", "1TiB"),
          "The hard limit on memory for segment data and cached metadata; at least 1 MiB."
              + " The process needs more than this.");
  public static final Setting<Long> WINDOW_MIN =
      define(
          "prefetch.window.min",
          "4MiB",
          Values.size("1KiB", "1TiB"),
          "The window that even a slow reader gets, as long as memory is plentiful.");
  public static final Setting<Long> WINDOW_MAX =
      define(
          "prefetch.window.max",
          "256MiB",
          Values.size("1KiB", "1GiB"),
          "The largest window. A stream gets less if its reader does not need that much, or"
              + " the budget is short.");
  public static final Setting<Long> RANGE_MIN =
      define(
          "prefetch.chunk.min",
          "256KiB",
          Values.size("1KiB", "256MiB"),
          "The smallest ranged GET for reading ahead, unless the window is too small for"
              + " two of them or the segment ends first.");
  public static final Setting<Long> RANGE_MAX =
      define(
          "prefetch.chunk.max",
          "8MiB",
          Values.size("1KiB", "256MiB"),
          "The largest ranged GET for records.");
  public static final Setting<Integer> LOOKAHEAD_SEGMENTS =
      define(
          "prefetch.lookahead.extents",
          "4",
          Values.whole(1, 64),
          "How many of the following segments have their manifests loaded when a reader"
              + " nears the end of a segment. If segments are small, more are loaded, up to 64.");
  public static final Setting<Integer> DOWNLOADS_MAX =
      define(
          "prefetch.downloads.max",
          "128",
          Values.whole(1, 10_000),
          "The most ranged GETs under way at once. Read-ahead may use three quarters of"
              + " them, and the rest are kept for readers that are waiting. Manifests and listings"
              + " do not count.");
  public static final Setting<Integer> STREAMS_MAX =
      define(
          "prefetch.streams.max",
          "4096",
          Values.whole(1, 1_000_000),
          "The most streams at once. At the limit, a new stream replaces an idle one. If"
              + " none is idle, the new reader is served without read-ahead.");
  public static final Setting<Duration> STREAM_IDLE_TIMEOUT =
      define(
          "prefetch.stream.idle.timeout",
          "30s",
          Values::duration,
          "When a stream has not been read for this long, or for twice its last pause if that is longer, others may have its memory.");
  public static final Setting<Duration> READ_TIMEOUT =
      define(
          "prefetch.read.timeout",
          "30s",
          Values::duration,
          "How long a read may wait before it fails, and how long a request to the store is"
              + " retried. A read that has been given no memory"
              + " fails after half of this time. A download that has begun goes on, so a retry"
              + " finds it further along.");
  public static final Setting<Long> BANDWIDTH_MAX =
      define(
          "prefetch.bandwidth.max",
          "0",
          Values::rate,
          "The most bytes per second to download, counting manifests, indexes, retries and"
              + " hedges; 0 is no limit. Kafka's remote fetch quota does not limit read-ahead.");
  public static final Setting<Boolean> HEDGE_ENABLED =
      define(
          "prefetch.hedge.enabled",
          "true",
          Values::bool,
          "When a reader waits for a GET that is silent or very slow, send a second GET for"
              + " the same bytes (a hedge) and use the faster. At most 5% of GETs get one.");
  public static final Setting<Path> DISK_PATH =
      define(
          "prefetch.disk.path",
          null,
          Values::path,
          "Keep what is downloaded in a folder outrider-cache inside this one, so that it is not downloaded again.");
  public static final Setting<Long> DISK_BUDGET =
      define(
          "prefetch.disk.budget",
          "4GiB",
          Values.size("1MiB", "1024TiB"),
          "The hard limit on the space that the disk cache takes.");
  public static final Setting<Duration> DISK_RETENTION =
      define(
          "prefetch.disk.retention",
          "24h",
          Values::duration,
          "How long the disk cache keeps what nobody reads.");
  public static final Setting<Duration> REFRESH_INTERVAL =
      define(
          "metastore.refresh.interval",
          "10s",
          Values::duration,
          "How often the oldest and newest segments of a partition are listed again while"
              + " it is being read by offset.");
  public static final Setting<Integer> PARTITIONS_MAX =
      define(
          "metastore.logs.max",
          "20000",
          Values.whole(1, 100_000),
          "The most partitions that may be read by offset within one minute. A read of a"
              + " further one gets 503 overloaded. The plugin's reads do not count.");

  private EngineSettings() {}

  private static <T> Setting<T> define(
      String name, @Nullable String defaultValue, Function<String, T> parser, String description) {
    Setting<T> setting = Setting.of(name, defaultValue, parser, description);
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
    BY_NAME.values().forEach(given::find);
    given.order(WINDOW_MIN, WINDOW_MAX);
    given.order(RANGE_MIN, RANGE_MAX);
  }

  /** Returns null unless the disk cache is on. */
  public static DiskCache.@Nullable Options disk(GivenSettings given, StoreSettings store) {
    Path path = given.find(DISK_PATH);
    return path == null
        ? null
        : new DiskCache.Options(
            path,
            given.get(DISK_BUDGET),
            given.get(DISK_RETENTION),
            store.backend().type() + "://" + store.bucket() + "/");
  }

  /** Returns the options for settings that have been checked. */
  public static EngineOptions options(
      GivenSettings given,
      BucketLayout layout,
      KeyRing keys,
      Duration requestTimeout,
      DiskCache.@Nullable Options disk) {
    Budget budget = Budget.of(given.get(MEMORY_BUDGET));
    int maxRangeBytes = Math.toIntExact(given.get(RANGE_MAX));
    return new EngineOptions(
        layout,
        keys,
        disk == null ? budget : budget.withDisk(),
        new PrefetchOptions(
            given.get(PREFETCH_ENABLED),
            given.get(WINDOW_MIN),
            given.get(WINDOW_MAX),
            Math.toIntExact(given.get(RANGE_MIN)),
            maxRangeBytes,
            given.get(LOOKAHEAD_SEGMENTS),
            given.get(STREAMS_MAX),
            given.get(STREAM_IDLE_TIMEOUT),
            given.get(READ_TIMEOUT)),
        new RangeDownloader.Options(
            given.get(DOWNLOADS_MAX),
            maxRangeBytes,
            given.get(BANDWIDTH_MAX),
            given.get(HEDGE_ENABLED)),
        requestTimeout,
        Patience.of(given.get(READ_TIMEOUT)),
        given.get(PARTITIONS_MAX),
        given.get(REFRESH_INTERVAL),
        disk);
  }
}
