package dev.outrider.engine;

import static dev.outrider.virtual.VirtualBucket.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.RangeDownloader;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Slabs;
import dev.outrider.store.Patience;
import dev.outrider.virtual.Shape;
import dev.outrider.virtual.VirtualBucket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Replays from a modelled S3 on a simulated clock, each held back by one thing. */
class BottleneckTest {
  private static final Shape SHAPE = Shape.plain(16 << 10);
  private static final int READ_BYTES = 256 << 10;
  private static final long NO_CAP = 0;

  /** Between two reads, which makes a consumer of 25 MiB/s. */
  private static final Duration BRISK = Duration.ofMillis(10);

  private static final Duration SLOW = Duration.ofMillis(200);

  private final VirtualBucket bucket = new VirtualBucket(SHAPE, 1);
  private ReadEngine engine;
  private boolean stopped;

  private void start(long budgetBytes, long capBytesPerSecond) {
    Duration ten = Duration.ofSeconds(10);
    // A broker gives the sidecar this long, and then asks again.
    Duration patience = Duration.ofSeconds(4);
    engine =
        ReadEngine.open(
            new EngineOptions(
                new BucketLayout(""),
                KeyRing.EMPTY,
                Budget.of(budgetBytes),
                new PrefetchOptions(
                    true, 4 * MIB, 256 * MIB, 256 << 10, 8 << 20, 4, 4096, ten, patience),
                new RangeDownloader.Options(128, 8 << 20, capBytesPerSecond, true),
                ten,
                Patience.of(patience),
                1000,
                ten,
                null),
            bucket,
            bucket.loop,
            new Random(1),
            Slabs.COLLECTED);
  }

  /** Is one consumer that takes its partitions in turn, and asks again after a failure. */
  private void consume(long[] positions, int partition, Duration pause) {
    Runnable next =
        () ->
            bucket.loop.schedule(
                pause, () -> consume(positions, (partition + 1) % positions.length, pause));
    if (!stopped) {
      Futures.then(
          engine.read(
              new RangeRequest(bucket.segment(partition, 0), positions[partition], READ_BYTES)),
          outcome -> {
            try (Lease bytes = ((RangeOutcome.Bytes) outcome).bytes()) {
              positions[partition] += bytes.length();
            }
            next.run();
          },
          failure -> next.run());
    }
  }

  private void replay(int partitions, Duration pause) {
    consume(new long[partitions], 0, pause);
  }

  /** Lets the replay settle, and asserts that most of the next three seconds have this limit. */
  private void assertLimitedBy(Limit expected) {
    bucket.loop.runFor(Duration.ofSeconds(3));
    List<Optional<Limit>> samples = new ArrayList<>();
    while (samples.size() < 120) {
      bucket.loop.runFor(Duration.ofMillis(25));
      samples.add(engine.limit());
    }
    assertThat(samples.stream().filter(Optional.of(expected)::equals).count())
        .as("samples with %s among %s", expected, samples)
        .isGreaterThan(samples.size() * 2 / 3);
  }

  @Test
  void theConsumersLimitAReplayThatFindsItsDataReadyAndNothingDoesOnceTheyStop() {
    start(256 * MIB, NO_CAP);
    assertThat(engine.limit()).isEmpty();
    replay(1, SLOW);
    assertLimitedBy(Limit.CONSUMERS);

    stopped = true;
    bucket.loop.runFor(Duration.ofSeconds(2));
    assertThat(engine.limit()).isEmpty();
  }

  @Test
  void aCapOrASmallBudgetThatIsEnoughIsNotBlamed() {
    start(4 * MIB, 2 * MIB);
    replay(1, SLOW);
    assertLimitedBy(Limit.CONSUMERS);
  }

  @Test
  void theCapIsBlamedThoughItsDownloadsAlsoFillTheBudget() {
    start(8 * MIB, 2 * MIB);
    replay(1, BRISK);
    assertLimitedBy(Limit.CAP);
  }

  @Test
  void theBudgetLimitsAReplayWhoseWindowCannotCoverTheRoundTrip() {
    bucket.firstByte = () -> Duration.ofMillis(200);
    start(2 * MIB, 100 * MIB);
    replay(1, BRISK);
    assertLimitedBy(Limit.BUDGET);
  }

  @Test
  void theSameReplayInALargerBudgetIsLimitedByItsConsumer() {
    bucket.firstByte = () -> Duration.ofMillis(200);
    start(64 * MIB, 100 * MIB);
    replay(1, BRISK);
    assertLimitedBy(Limit.CONSUMERS);
  }

  @Test
  void theBudgetLimitsAConsumerOfMorePartitionsThanCanReadAhead() {
    start(4 * MIB, NO_CAP);
    replay(32, Duration.ofMillis(1));
    assertLimitedBy(Limit.BUDGET);
  }

  @Test
  void aStoreThatStopsAnsweringIsBlamedThoughItsDownloadsFillTheBudget() {
    start(4 * MIB, NO_CAP);
    replay(1, BRISK);
    bucket.loop.runFor(Duration.ofSeconds(1));
    bucket.firstByte = () -> Duration.ofHours(1);
    assertLimitedBy(Limit.STORE);
  }

  @Test
  void aStoreThatThrottlesIsBlamed() {
    start(256 * MIB, NO_CAP);
    bucket.throttlePercent = 50;
    replay(1, Duration.ofMillis(1));
    assertLimitedBy(Limit.STORE);
  }

  @Test
  void aWaitForTheCpuIsNotBlamedOnTheStore() {
    start(256 * MIB, NO_CAP);
    replay(1, BRISK);
    bucket.loop.runFor(Duration.ofMillis(500));
    bucket.loop.offloadTime(() -> Duration.ofMillis(900));
    assertLimitedBy(Limit.CONSUMERS);
  }
}
