package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.SyntheticSegment;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SchedulerTest {
  private static final int MIB = 1 << 20;
  private final SimulatedLoop loop = new SimulatedLoop();
  private final SimulatedStore store = new SimulatedStore(loop);
  private ReadEngine engine;

  private void start(long budgetBytes, int maxGets) {
    PrefetchOptions prefetch =
        new PrefetchOptions(
            true,
            64L * MIB,
            64L * MIB,
            MIB / 4,
            MIB,
            4,
            10,
            Duration.ofSeconds(30),
            Duration.ofSeconds(30));
    engine = Engines.open(store, loop, new Budget(budgetBytes, MIB), prefetch, maxGets);
    store.answers = request -> SimulatedStore.Answer.after(10);
  }

  /** Tiers 16 MiB in segments of one size, and reads twice so that prefetch begins. */
  private void openStream(int partition, int segmentBytes) {
    LogId log = new LogId("t", "A".repeat(22), partition);
    int batches = segmentBytes / 16_384;
    for (int i = 0; i < 16 * MIB / segmentBytes; i++) {
      store.objects.putAll(
          new SyntheticSegment(log.toString(), (long) i * batches, 0)
              .append(batches, 1, 16_000)
              .objects());
    }
    SegmentKey first = SegmentKey.parse(log, new SyntheticSegment(log.toString(), 0, 0).name());
    for (int position : List.of(0, 1000)) {
      ((RangeOutcome.Bytes) loop.await(engine.read(new RangeRequest(first, position, 1000))))
          .bytes()
          .close();
    }
  }

  private List<Long> aheadBytes() {
    return engine.streams().stream()
        .map(stream -> stream.readyBytes() + stream.inFlightBytes())
        .toList();
  }

  @Test
  void streamsOfSmallAndLargeChunksGetTheSameBytesFromScarceSlots() {
    start(256L * MIB, 1);
    openStream(0, MIB / 4);
    openStream(1, 16 * MIB);
    List<Long> before = aheadBytes();
    loop.runFor(Duration.ofMillis(400));
    long small = aheadBytes().get(0) - before.get(0);
    long large = aheadBytes().get(1) - before.get(1);
    assertThat(small).isGreaterThan(5L * MIB);
    assertThat(large).isBetween(small - 2 * MIB, small + 2 * MIB);
  }
}
