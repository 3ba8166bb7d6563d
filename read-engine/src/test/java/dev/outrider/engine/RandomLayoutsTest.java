package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.download.SimulatedStore.Answer;
import dev.outrider.download.SimulatedStore.Fault;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Concurrent readers on the production read path, with a simulated clock and an unruly store. */
class RandomLayoutsTest {
  private Random random;
  private RandomPartition log;
  private SimulatedLoop loop;
  private ReadEngine engine;
  private final List<Throwable> failures = new ArrayList<>();
  private int reading;

  @Property(seed = "1", tries = 400, shrinking = ShrinkingMode.OFF)
  void everyAnswerAgreesWithAPlainListOfBatches(@ForAll long seed) {
    random = new Random(seed);
    int maxValueBytes = 500 << random.nextInt(7);
    log = new RandomPartition(random, maxValueBytes);
    // From room for little more than the largest batch, to room for everything.
    start((maxValueBytes + 8192L) << random.nextInt(8));
    for (int i = random.nextInt(8); i >= 0; i--) {
      reading += 2;
      fetchFrom(random.nextBoolean() ? log.covered.first() : randomOffset(), 60);
      readFrom(log.readable.get(random.nextInt(log.readable.size())), 0, 30);
    }
    loop.runUntil(() -> reading == 0 || !failures.isEmpty(), Duration.ofHours(1));
    if (!failures.isEmpty()) {
      throw new AssertionError(failures.get(0));
    }
    assertThat(reading).as("readers that never finished").isZero();
    // A stream keeps its place for ten minutes, and then the cache keeps those bytes as long.
    loop.runFor(Duration.ofMinutes(21));
    assertThat(engine.stats().memory().usedBytes()).as("memory that was never returned").isZero();
  }

  private void start(long budgetBytes) {
    loop = new SimulatedLoop();
    loop.offloadTime(() -> Duration.ofMillis(random.nextInt(20)));
    SimulatedStore store = new SimulatedStore(loop);
    store.objects.putAll(log.objects);
    store.pageKeys = 2 + random.nextInt(50);
    // Each object misbehaves once at most, so that retrying must hide it.
    Set<String> failed = new HashSet<>();
    List<Fault> faults = List.of(Fault.CUT, Fault.DAMAGE, Fault.THROTTLE);
    store.answers =
        request ->
            new Answer(
                Duration.ofMillis(random.nextInt(random.nextInt(10) == 0 ? 1000 : 60)),
                random.nextInt(5) == 0 && failed.add(request.key())
                    ? faults.get(random.nextInt(3))
                    : Fault.NONE);
    int rangeBytes = 1024 << random.nextInt(7);
    PrefetchOptions prefetch =
        new PrefetchOptions(
            random.nextInt(8) > 0,
            rangeBytes,
            64L * rangeBytes,
            rangeBytes / 4,
            rangeBytes,
            4,
            1 + random.nextInt(20),
            Duration.ofSeconds(30),
            Duration.ofMinutes(30));
    engine =
        Engines.open(
            store, loop, new Budget(budgetBytes, 1 << 20), prefetch, 1 + random.nextInt(16));
  }

  private long randomOffset() {
    return random.nextLong(log.covered.last() + 5);
  }

  private void fetchFrom(long offset, int fetchesLeft) {
    if (fetchesLeft == 0) {
      reading--;
      return;
    }
    int maxBytes = 1 << random.nextInt(17);
    Futures.then(
        engine.fetch(
            new FetchRequest(
                RandomPartition.PARTITION, offset, maxBytes, LeaderEpochs.NONE, false)),
        outcome ->
            later(
                () -> {
                  long next = check(offset, maxBytes, outcome);
                  fetchFrom(
                      next < 0 || random.nextInt(25) == 0 ? randomOffset() : next, fetchesLeft - 1);
                }),
        failures::add);
  }

  /** Returns the offset to go on from, or -1. */
  private long check(long offset, int maxBytes, FetchOutcome outcome) {
    long until = log.coveredUntil(offset);
    List<Batch> ahead = List.copyOf(log.batches.subMap(offset, until).values());
    if (offset < log.covered.first()) {
      assertThat(outcome).isEqualTo(new FetchOutcome.Purged(log.covered.first()));
    } else if (ahead.isEmpty() && until > log.covered.last()) {
      assertThat(((FetchOutcome.Cede) outcome).nextOffset()).isEqualTo(until);
    } else if (ahead.isEmpty()) {
      assertThat(outcome)
          .isEqualTo(
              new FetchOutcome.MissingSegment(
                  new OffsetRange(log.covered.floor(until) + 1, log.covered.ceiling(until) - 1)));
    } else {
      FetchOutcome.Batches batches = (FetchOutcome.Batches) outcome;
      ByteArrayOutputStream expected = new ByteArrayOutputStream();
      ahead.stream()
          .filter(batch -> batch.lastOffset() < batches.nextOffset())
          .forEach(batch -> expected.writeBytes(batch.bytes()));
      assertThat(take(batches.bytes())).isEqualTo(expected.toByteArray());
      assertThat(expected.size()).isBetween(1, Math.max(maxBytes, ahead.get(0).bytes().length));
      assertThat(batches.nextOffset()).isLessThanOrEqualTo(until);
      return batches.nextOffset();
    }
    return -1;
  }

  /** Reads as a broker does: on through a segment with steps back, and then into the next. */
  private void readFrom(SyntheticSegment segment, int position, int readsLeft) {
    byte[] bytes = segment.bytes();
    if (readsLeft == 0) {
      reading--;
    } else if (position == bytes.length) {
      SyntheticSegment next =
          log.readable.get((log.readable.indexOf(segment) + 1) % log.readable.size());
      readFrom(
          next,
          random.nextInt(4) == 0 ? random.nextInt(next.bytes().length + 1) : 0,
          readsLeft - 1);
    } else {
      Futures.then(
          engine.read(
              new RangeRequest(
                  SegmentKey.parse(RandomPartition.PARTITION, segment.name()),
                  position,
                  64 << random.nextInt(11))),
          outcome ->
              later(
                  () -> {
                    byte[] read = take(((RangeOutcome.Bytes) outcome).bytes());
                    assertThat(read)
                        .isNotEmpty()
                        .isEqualTo(Arrays.copyOfRange(bytes, position, position + read.length));
                    int stepBack = random.nextBoolean() ? 0 : random.nextInt(read.length);
                    readFrom(segment, position + read.length - stepBack, readsLeft - 1);
                  }),
          failures::add);
    }
  }

  /** Holds an answer for a while, as a socket does, so that reuse of its memory would show. */
  private void later(Runnable task) {
    loop.schedule(Duration.ofMillis(random.nextInt(random.nextInt(50) == 0 ? 3000 : 10)), task);
  }

  private static byte[] take(Lease lease) {
    try (lease) {
      ByteBuffer copy = ByteBuffer.allocate(lease.length());
      lease.views().forEach(copy::put);
      return copy.array();
    }
  }
}
