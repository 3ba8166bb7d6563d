package dev.outrider.sidecar;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.download.s3.S3ObjectStore;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BucketLayout;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.memory.Slabs;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Random;

/** The read path on a real bucket and a real event loop, without any port. */
final class ReadPath implements AutoCloseable {

  final BucketLayout layout;
  final VertxLoop loop;
  final ReadEngine engine;
  private final S3ObjectStore s3;

  ReadPath(Settings settings, MeterRegistry registry, int maxLogs) {
    EngineOptions options = withMaxLogs(settings.engineOptions(), maxLogs);
    new MemoryPlan(options.budget().totalBytes()).checkThisProcess();
    s3 = connect(settings, EngineSettings.maxConnections(options));
    layout = options.layout();
    loop = new VertxLoop(new GatedTransport());
    ObjectStore store = new TimedStore(s3, registry);
    engine =
        loop.call(
            () ->
                completedFuture(
                    ReadEngine.open(options, store, loop, new Random(), Slabs.COLLECTED)));
  }

  private static S3ObjectStore connect(Settings settings, int connections) {
    try {
      return new S3ObjectStore(
          new S3ObjectStore.Options(
              settings.get(SidecarSettings.S3_BUCKET),
              settings.find(SidecarSettings.S3_REGION),
              settings.find(SidecarSettings.S3_ENDPOINT),
              settings.get(SidecarSettings.S3_PATH_STYLE),
              connections));
    } catch (StoreException e) {
      throw new SettingsException(
          "s3.region is not set, and the AWS defaults name none; set it, as in --set s3.region=us-east-1");
    }
  }

  private static EngineOptions withMaxLogs(EngineOptions options, int maxLogs) {
    return new EngineOptions(
        options.layout(),
        options.keys(),
        options.budget(),
        options.prefetch(),
        options.downloads(),
        options.requestTimeout(),
        maxLogs,
        options.refreshInterval());
  }

  @Override
  public void close() {
    s3.close();
    loop.close();
  }
}
