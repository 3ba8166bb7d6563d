package dev.outrider.kafka.metrics;

import dev.outrider.kafka.read.SidecarClient;
import dev.outrider.setup.Release;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * All that the plugin counts, shown by JMX from {@link #register} until it is closed. {@code
 * docs/plugin-metrics.md} lists the names, and {@code config/jmx-exporter.yaml} matches them.
 */
public final class PluginStats implements AutoCloseable {
  private final Beans beans = new Beans();

  public final SegmentStats segments = new SegmentStats(beans, System::nanoTime);
  public final ReadStats reads = new ReadStats();
  public final EngineUsage engines = new EngineUsage();
  public final LongAdder sidecarReads = new LongAdder();
  public final LongAdder directReads = new LongAdder();
  public volatile boolean sidecarUnusable;
  public volatile boolean sidecarRefused;

  public void register(CountedStore bucket, long budgetBytes, @Nullable SidecarClient sidecar) {
    beans.open(
        new Bean("type=Plugin")
            .number("SidecarReads", "Reads that the sidecar answered.", sidecarReads::sum)
            .number("DirectReads", "Reads that the plugin did itself.", directReads::sum)
            .flag(
                "FallingBack",
                "1 if the sidecar is away, has another bucket, or refused the last read.",
                this::isFallingBack)
            .number(
                "EngineMemoryBytes",
                "The direct memory that the plugin holds for its own reads.",
                engines.slabs::allocatedBytes));
    beans.add(
        new Bean("type=Info,version=" + Release.version())
            .flag("Value", "Always 1. The name has the plugin's version.", () -> true));
    List.of(segments.beans(), reads.beans(), bucket.beans())
        .forEach(some -> some.forEach(beans::add));
    beans.add(engines.bean(budgetBytes));
    // Without a sidecar there is no such bean, so that no alert can miss one that was never meant.
    if (sidecar != null) {
      beans.add(
          new Bean("type=Sidecar")
              .flag("Answers", "1 while the sidecar answers pings.", () -> !sidecar.isAway())
              .flag(
                  "Agrees",
                  "1 while it answers, and has not refused the plugin's bucket and prefix.",
                  sidecar::isUsable));
    }
  }

  public boolean isFallingBack() {
    return sidecarUnusable || sidecarRefused;
  }

  @Override
  public void close() {
    beans.close();
  }
}
