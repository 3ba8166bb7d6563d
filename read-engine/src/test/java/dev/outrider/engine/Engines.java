package dev.outrider.engine;

import dev.outrider.download.RangeDownloader;
import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.memory.Slabs;
import dev.outrider.store.Patience;
import java.time.Duration;
import java.util.Random;

/** Opens an engine on a simulated store. */
final class Engines {
  private Engines() {}

  static ReadEngine open(
      SimulatedStore store,
      SimulatedLoop loop,
      Budget budget,
      PrefetchOptions prefetch,
      int maxGets) {
    return open(store, loop, budget, prefetch, maxGets, Slabs.COLLECTED);
  }

  static ReadEngine open(
      SimulatedStore store,
      SimulatedLoop loop,
      Budget budget,
      PrefetchOptions prefetch,
      int maxGets,
      Slabs slabs) {
    return open(store, loop, budget, prefetch, maxGets, slabs, KeyRing.EMPTY);
  }

  static ReadEngine open(
      SimulatedStore store,
      SimulatedLoop loop,
      Budget budget,
      PrefetchOptions prefetch,
      int maxGets,
      Slabs slabs,
      KeyRing keys) {
    Duration tenSeconds = Duration.ofSeconds(10);
    RangeDownloader.Options downloads =
        new RangeDownloader.Options(maxGets, prefetch.maxRangeBytes(), 0, true);
    return ReadEngine.open(
        new EngineOptions(
            new BucketLayout(""),
            keys,
            budget,
            prefetch,
            downloads,
            tenSeconds,
            Patience.of(prefetch.readTimeout()),
            1000,
            tenSeconds,
            null),
        store,
        loop,
        new Random(1),
        slabs);
  }
}
