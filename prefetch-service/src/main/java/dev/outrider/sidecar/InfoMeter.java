package dev.outrider.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.outrider.store.StoreSettings;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The metric whose labels say which sidecar this is and what it reads. */
final class InfoMeter {
  private InfoMeter() {}

  static void register(MeterRegistry registry, StoreSettings store, String prefix) {
    Gauge.builder("outrider.info", () -> 1)
        .description("The sidecar's version, and where it reads")
        .tag("version", version())
        .tag("store", store.backend().type())
        .tag("bucket", store.bucket())
        .tag("prefix", prefix)
        .register(registry);
  }

  private static String version() {
    try (InputStream file = InfoMeter.class.getResourceAsStream("/dev/outrider/cli/version.txt")) {
      return new String(requireNonNull(file).readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
