package dev.outrider.sidecar;

import dev.outrider.setup.Release;
import dev.outrider.store.StoreSettings;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;

/** The metric whose labels say which sidecar this is and what it reads. */
final class InfoMeter {
  private InfoMeter() {}

  static void register(MeterRegistry registry, StoreSettings store, String prefix) {
    Gauge.builder("outrider.info", () -> 1)
        .description("The sidecar's version, and where it reads")
        .tag("version", Release.version())
        .tag("store", store.backend().type())
        .tag("bucket", store.bucket())
        .tag("prefix", prefix)
        .register(registry);
  }
}
