package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.RangeDownloader;
import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.download.SimulatedStore.Answer;
import dev.outrider.download.SimulatedStore.Fault;
import dev.outrider.download.SimulatedStore.Request;
import dev.outrider.engine.Budget;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.EngineStats;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Slabs;
import dev.outrider.store.Patience;
import dev.outrider.testkit.SyntheticSegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;

/** One seed's sidecar, with its settings, and the store that it reads. */
final class World {
  private static final int PAGE_BYTES = 4096;
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
  static final long AMPLE_SHARE_BYTES = 8 << 20;

  final Random random;
  final SimulatedLoop loop = new SimulatedLoop();
  final SimulatedStore store = new SimulatedStore(loop);
  final int maxValueBytes;
  final boolean compresses;
  final long shareBytes;
  final ReadEngine engine;

  /** Null in two seeds of three. */
  private final SimulatedDisk disk;

  /** Whether faults are being drawn. */
  boolean stormy = true;

  /** Whether there are so many readers that a deadline can pass in the line for a GET. */
  boolean isCrowded;

  /** Folds in every request and answer, so that two runs can be compared. */
  long trace;

  final long budgetBytes;
  final int rangeBytes;
  private final int maxGets;
  final int faultPercent;

  /** The indexes objects that have been damaged on their way, which nothing may have shown. */
  final Set<String> garbledIndexes = new HashSet<>();

  /** By the key of its log object, each segment whose GETs may be shifted. */
  private final Map<String, SyntheticSegment> shiftable = new HashMap<>();

  private final Set<String> garblable = new HashSet<>();
  private final Set<String> pastShifts = new HashSet<>();

  World(long seed) {
    // Consecutive seeds would otherwise begin with nearly the same draws.
    random = new Random(new SplittableRandom(seed).nextLong());
    maxValueBytes = 250 << random.nextInt(8);
    compresses = random.nextInt(4) == 0;
    faultPercent = List.of(0, 2, 10, 30, 60).get(random.nextInt(5));
    budgetBytes = oneLargestBatch() << Math.max(0, random.nextInt(10) - 1);
    shareBytes = random.nextInt(5) == 0 ? 48 << 10 : AMPLE_SHARE_BYTES;
    loop.offloadTime(() -> Duration.ofMillis(random.nextInt(random.nextInt(20) == 0 ? 50 : 3)));
    store.pageKeys = random.nextBoolean() ? 1000 : 4 + random.nextInt(30);
    store.answers = this::answer;

    rangeBytes = 2048 << random.nextInt(7);
    maxGets = 1 << random.nextInt(8);
    RangeDownloader.Options downloads =
        new RangeDownloader.Options(
            maxGets, rangeBytes, random.nextInt(10) == 0 ? 4 << 20 : 0, random.nextBoolean());
    PrefetchOptions prefetch =
        new PrefetchOptions(
            random.nextInt(10) > 0,
            rangeBytes,
            64L * rangeBytes,
            rangeBytes / 4,
            rangeBytes,
            1 + random.nextInt(6),
            1 << random.nextInt(13),
            Duration.ofSeconds(30),
            Duration.ofSeconds(30));
    disk = seed % 3 == 2 ? new SimulatedDisk(this, new Random(seed)) : null;
    engine =
        ReadEngine.open(
            new EngineOptions(
                new BucketLayout(""),
                KeyRing.EMPTY,
                new Budget(budgetBytes, shareBytes, 0, disk == null ? 0 : disk.memoryBytes),
                prefetch,
                downloads,
                REQUEST_TIMEOUT,
                Patience.of(prefetch.readTimeout()),
                100,
                Duration.ofSeconds(10),
                disk == null ? null : disk.options),
            store,
            loop,
            random,
            Slabs.COLLECTED);
    loop.afterEachEvent(this::checkBudget);
  }

  /**
   * The pages for the largest batch and the next one's offset, and for the chunks that hold them.
   */
  private long oneLargestBatch() {
    int batchBytes = maxValueBytes + 200;
    return pages(batchBytes)
        + (compresses ? pages(batchBytes * 9 / 8 + 2 * ModelPartition.MAX_CHUNK_BYTES + 256) : 0);
  }

  private static long pages(int bytes) {
    return (bytes + PAGE_BYTES - 1L) / PAGE_BYTES * PAGE_BYTES;
  }

  private Answer answer(Request request) {
    record(request.hashCode());
    Duration usual = Duration.ofMillis(5 + random.nextInt(50));
    if (!stormy || random.nextInt(100) >= faultPercent) {
      return new Answer(usual, Fault.NONE);
    }
    return switch (random.nextInt(12)) {
      case 0 -> new Answer(REQUEST_TIMEOUT.plusMillis(random.nextInt(5000)), Fault.NONE);
      case 1, 2 -> Answer.after(random.nextInt(2000));
      case 3, 4 -> new Answer(usual, Fault.THROTTLE);
      case 5, 6 -> new Answer(usual, request.isList() ? Fault.STALE_LISTING : Fault.CUT);
      case 7 -> request.isList() ? new Answer(usual, Fault.STUCK_LISTING) : shift(request, usual);
      case 8 -> request.isList() ? new Answer(usual, Fault.REWOUND_LISTING) : shift(request, usual);
      default -> new Answer(usual, request.isList() ? Fault.STALE_LISTING : damage(request));
    };
  }

  /**
   * Decides which faults a segment meets. A false index entry that happens to agree with a shifted
   * body cannot be told from the truth, so a segment has its GETs shifted or its index garbled.
   */
  void expose(ModelPartition.Tiered segment, boolean mayShift) {
    if (mayShift && random.nextInt(4) > 0) {
      shiftable.put(segment.source.key(".log"), segment.source);
    } else {
      garblable.add(segment.source.key(".indexes"));
    }
  }

  private Fault damage(Request request) {
    if (!request.key().endsWith(".indexes")) {
      return Fault.DAMAGE;
    } else if (!garblable.contains(request.key())) {
      return Fault.CUT;
    }
    garbledIndexes.add(request.key());
    return Fault.DAMAGE;
  }

  /**
   * Shifts a body by whole batches, and no two of an object alike: the same wrong bytes twice look
   * like the object's.
   */
  private Answer shift(Request request, Duration delay) {
    SyntheticSegment segment = shiftable.get(request.key());
    if (segment != null) {
      List<SyntheticSegment.Batch> batches = segment.batches();
      int from =
          Sorted.countWhile(batches.size(), i -> batches.get(i).position() <= request.position())
              - 1;
      int to = Math.max(0, Math.min(batches.size() - 1, from + random.nextInt(-2, 5)));
      int bytes = batches.get(to).position() - batches.get(from).position();
      if (bytes != 0 && pastShifts.add(request.key() + bytes)) {
        return new Answer(delay, Fault.SHIFT, bytes);
      }
    }
    return new Answer(delay, damage(request));
  }

  void record(long value) {
    trace = 31 * (31 * trace + value) + loop.nanoTime();
  }

  byte[] take(Lease lease) {
    try (lease) {
      ByteBuffer copy = ByteBuffer.allocate(lease.length());
      lease.views().forEach(copy::put);
      record(copy.capacity());
      return copy.array();
    }
  }

  /** Runs a task after a random time of up to {@code maxMillis}. */
  void after(int maxMillis, Runnable task) {
    loop.schedule(Duration.ofMillis(random.nextInt(maxMillis + 1)), task);
  }

  /** Notices are hints, and another broker's never come. */
  void maybeNotice(SegmentKey segment) {
    if (random.nextBoolean()) {
      engine.notice(segment);
    }
  }

  /**
   * What the cache and the downloads say they hold must be covered by what the broker has granted.
   */
  private void checkBudget() {
    EngineStats.Memory memory = engine.stats().memory();
    long held = memory.cachedBytes() + memory.inFlightBytes();
    if (held > memory.usedBytes()
        || memory.usedBytes() > budgetBytes
        || memory.metadataBytes() > shareBytes) {
      throw new AssertionError(
          "%d bytes are held and %d granted, of %d; %d of metadata, of %d"
              .formatted(
                  held, memory.usedBytes(), budgetBytes, memory.metadataBytes(), shareBytes));
    }
  }

  void checkAtRest() {
    EngineStats stats = engine.stats();
    EngineStats.Memory memory = stats.memory();
    assertThat(memory.usedBytes()).as("memory that was never returned").isZero();
    assertThat(memory.waiters()).as("waiters for memory").isZero();
    assertThat(stats.store().getsInFlight()).as("GET slots").isZero();
    assertThat(stats.streams().open()).as("streams").isZero();
    if (disk != null) {
      disk.checkAtRest(stats.disk());
      disk.close();
    }
  }

  @Override
  public String toString() {
    return "budget "
        + budgetBytes
        + ", share "
        + shareBytes
        + ", values to "
        + maxValueBytes
        + ", "
        + maxGets
        + " GETs, "
        + faultPercent
        + "% faults"
        + (compresses ? ", zstd" : "")
        + (disk == null ? "" : ", a disk cache")
        + ", at "
        + loop.nanoTime() / 1_000_000
        + " ms";
  }
}
