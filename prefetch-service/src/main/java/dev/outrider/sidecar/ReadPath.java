package dev.outrider.sidecar;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.config.Setting;
import dev.outrider.config.Settings;
import dev.outrider.config.SettingsException;
import dev.outrider.download.ChunkDownloader;
import dev.outrider.download.RetryingStore;
import dev.outrider.download.StoreException;
import dev.outrider.download.s3.S3ObjectStore;
import dev.outrider.format.BucketLayout;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.metastore.BucketMetastore;
import dev.outrider.metastore.Metastore;
import dev.outrider.prefetch.PrefetchOptions;
import dev.outrider.prefetch.PrefetchService;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Random;

/** The read path on a real bucket and a real event loop, without any port. */
final class ReadPath implements AutoCloseable {

  final BucketLayout layout;
  final VertxLoop loop;
  final RetryingStore store;
  final MemoryBroker memory;
  final ChunkDownloader downloader;
  final Metastore metastore;
  final PrefetchService service;
  private final S3ObjectStore s3;

  ReadPath(Settings settings, MeterRegistry registry, int maxLogs) {
    MemoryPlan plan = new MemoryPlan(settings.get(Setting.MEMORY_BUDGET));
    plan.checkThisProcess();
    s3 = connect(settings);
    layout = new BucketLayout(settings.get(Setting.S3_PREFIX));
    loop = new VertxLoop();
    store =
        new RetryingStore(
            new TimedStore(s3, registry),
            loop,
            new Random(),
            settings.get(Setting.S3_REQUEST_TIMEOUT));
    memory = new MemoryBroker(plan.pageBytes(), loop);
    PrefetchOptions options = prefetchOptions(settings);
    downloader =
        new ChunkDownloader(
            store,
            loop,
            new ChunkDownloader.Options(
                settings.get(Setting.DOWNLOADS_MAX),
                options.maxChunkBytes(),
                settings.get(Setting.BANDWIDTH_MAX),
                settings.get(Setting.HEDGE_ENABLED)));
    metastore =
        new BucketMetastore(
            store,
            layout,
            settings.get(Setting.ENCRYPTION_KEYS),
            loop,
            new BucketMetastore.Options(
                plan.metadataBytes(), maxLogs, settings.get(Setting.REFRESH_INTERVAL)));
    service =
        loop.call(
            () ->
                completedFuture(
                    new PrefetchService(options, loop, memory, downloader, metastore, layout)));
  }

  private static S3ObjectStore connect(Settings settings) {
    // Twice the downloads, because each may be hedged.
    int connections = 2 * settings.get(Setting.DOWNLOADS_MAX) + BucketMetastore.MAX_REQUESTS;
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
