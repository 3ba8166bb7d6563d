package dev.outrider.sidecar;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.config.Setting;
import dev.outrider.config.Settings;
import dev.outrider.config.SettingsException;
import dev.outrider.download.ChunkDownloader;
import dev.outrider.download.ObjectStore;
import dev.outrider.download.StoreException;
import dev.outrider.download.s3.S3ObjectStore;
import dev.outrider.engine.Budget;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BucketLayout;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.memory.Slabs;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Random;

/** The read path on a real bucket and a real event loop, without any port. */
final class ReadPath implements AutoCloseable {

  final BucketLayout layout;
  final VertxLoop loop;
  final ReadEngine engine;
  private final S3ObjectStore s3;

  ReadPath(Settings settings, MeterRegistry registry, int maxLogs) {
    MemoryPlan plan = new MemoryPlan(settings.get(Setting.MEMORY_BUDGET));
    plan.checkThisProcess();
    s3 = connect(settings);
    layout = new BucketLayout(settings.get(Setting.S3_PREFIX));
    loop = new VertxLoop();
    PrefetchOptions prefetch = prefetchOptions(settings);
    EngineOptions options =
        new EngineOptions(
            layout,
            settings.get(Setting.ENCRYPTION_KEYS),
            Budget.of(plan.budgetBytes()),
            prefetch,
            new ChunkDownloader.Options(
                settings.get(Setting.DOWNLOADS_MAX),
                prefetch.maxChunkBytes(),
                settings.get(Setting.BANDWIDTH_MAX),
                settings.get(Setting.HEDGE_ENABLED)),
            settings.get(Setting.S3_REQUEST_TIMEOUT),
            maxLogs,
            settings.get(Setting.REFRESH_INTERVAL));
    ObjectStore store = new TimedStore(s3, registry);
    engine =
        loop.call(
            () ->
                completedFuture(
                    ReadEngine.open(options, store, loop, new Random(), Slabs.COLLECTED)));
  }

  private static S3ObjectStore connect(Settings settings) {
    // Twice the downloads, because each may be hedged.
    int connections = 2 * settings.get(Setting.DOWNLOADS_MAX) + ReadEngine.MAX_METADATA_REQUESTS;
    try {
      return new S3ObjectStore(
          new S3ObjectStore.Options(
              settings.get(Setting.S3_BUCKET),
              settings.find(Setting.S3_REGION),
              settings.find(Setting.S3_ENDPOINT),
              settings.get(Setting.S3_PATH_STYLE),
              connections));
    } catch (StoreException e) {
      throw new SettingsException(
          "s3.region is not set, and the AWS defaults name none; set it, as in --set s3.region=us-east-1");
    }
  }

  private static PrefetchOptions prefetchOptions(Settings settings) {
    return new PrefetchOptions(
        settings.get(Setting.PREFETCH_ENABLED),
        settings.get(Setting.WINDOW_MIN),
        settings.get(Setting.WINDOW_MAX),
        Math.toIntExact(settings.get(Setting.CHUNK_MIN)),
        Math.toIntExact(settings.get(Setting.CHUNK_MAX)),
        settings.get(Setting.LOOKAHEAD_EXTENTS),
        settings.get(Setting.STREAMS_MAX),
        settings.get(Setting.STREAM_IDLE_TIMEOUT),
        settings.get(Setting.READ_TIMEOUT));
  }

  @Override
  public void close() {
    s3.close();
    loop.close();
  }
}
