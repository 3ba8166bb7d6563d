package dev.outrider.sidecar;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BucketLayout;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.memory.Slabs;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSettings;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** The read path on a real bucket and a real event loop, without any port. */
public final class ReadPath implements AutoCloseable {

  public final BucketLayout layout;
  public final VertxLoop loop;
  public final ReadEngine engine;
  public final Store bucket;

  public ReadPath(StoreSettings settings, EngineOptions options, MeterRegistry registry) {
    new MemoryPlan(options.budget().totalBytes()).checkThisProcess();
    bucket = settings.open();
    layout = options.layout();

    loop = new VertxLoop(new GatedTransport());
    ObjectStore store = new TimedStore(bucket, registry);
    engine =
        loop.call(
            () ->
                completedFuture(
                    ReadEngine.open(options, store, loop, new Random(), Slabs.COLLECTED)));
  }

  @Override
  public void close() {
    try (loop;
        bucket) {
      // First, or its requests would fail into a loop that has gone.
      CompletableFuture.runAsync(engine::close, loop).join();
    }
  }
}
