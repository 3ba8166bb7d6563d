package dev.outrider.sidecar;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.check.BucketProbe;
import dev.outrider.config.Settings;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BucketLayout;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.memory.Slabs;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.Store;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Random;

/** The read path on a real bucket and a real event loop, without any port. */
final class ReadPath implements AutoCloseable {

  final BucketLayout layout;
  final VertxLoop loop;
  final ReadEngine engine;
  final BucketProbe probe;
  private final Store bucket;

  ReadPath(Settings settings, MeterRegistry registry, int maxLogs) {
    EngineOptions options = withMaxLogs(settings.engineOptions(), maxLogs);
    new MemoryPlan(options.budget().totalBytes()).checkThisProcess();
    bucket = settings.store().open();
    layout = options.layout();
    probe = new BucketProbe(bucket, options);
    loop = new VertxLoop(new GatedTransport());
    ObjectStore store = new TimedStore(bucket, registry);
    engine =
        loop.call(
            () ->
                completedFuture(
                    ReadEngine.open(options, store, loop, new Random(), Slabs.COLLECTED)));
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
    bucket.close();
    loop.close();
  }
}
