package dev.outrider.kafka.read;

import static dev.outrider.virtual.VirtualBucket.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.engine.EngineStats;
import dev.outrider.virtual.Shape;
import dev.outrider.virtual.VirtualBucket;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Replays of 1 GiB segments through the plugin's streams and the engine. Everything that the store
 * sends counts: indexes, manifests, hedges, and read-ahead that no consumer stays for.
 */
class ReplayShapesTest {
  private static final int FETCH_BYTES = 1 << 20;

  /** The default budget of the plugin's own engine. */
  private static final long PLUGIN_MIB = 96;

  private static final Shape ZSTD = new Shape(Shape.GIB, 16_000, 16_000, 4 << 20);

  @AutoClose private SimulatedBroker broker;
  private long neededBytes;

  private record Cost(double bytesPerByte, double getsPerMib) {}

  private VirtualBucket start(Shape shape, int segments, long budgetMib, int threads) {
    return start(new VirtualBucket(shape, segments), budgetMib, threads);
  }

  private VirtualBucket start(VirtualBucket bucket, long budgetMib, int threads) {
    long recentBytes = budgetMib == PLUGIN_MIB ? 16 * MIB : SidecarSource.RECENT_BYTES;
    broker = new SimulatedBroker(bucket, budgetMib * MIB, threads, recentBytes);
    return broker.bucket;
  }

  /**
   * Spreads consumers over the last 256 MiB of the third segment from the end, and counts from
   * their second fetch.
   */
  private Cost replay(int partitions, int fetchBytes, long bytesEach) {
    return replay(partitions, fetchBytes, bytesEach, Duration.ZERO);
  }

  private Cost replay(int partitions, int fetchBytes, long bytesEach, Duration interval) {
    broker.bePatient();
    VirtualBucket bucket = broker.bucket;
    for (int partition = 0; partition < partitions; partition++) {
      long position = bucket.shape.segmentBytes() - 256 * MIB * (partition + 1) / (partitions + 1);
      broker.consumer(partition, bucket.segments - 3, position, fetchBytes, interval);
    }
    broker.readAll(1);
    bucket.requests.clear();
    long before = broker.deliveredBytes();

    broker.readAll(bytesEach);

    return restThenCount(broker.deliveredBytes() - before);
  }

  private Cost restThenCount(long deliveredBytes) {
    VirtualBucket bucket = broker.bucket;
    long downloadedBytes = bucket.downloadedBytes();
    bucket.loop.runFor(Duration.ofMinutes(1));
    assertThat(bucket.downloadedBytes() - downloadedBytes)
        .as("asked for after the last consumer left")
        .isLessThan(32 * MIB);
    return count(deliveredBytes);
  }

  private Cost count(long deliveredBytes) {
    VirtualBucket bucket = broker.bucket;
    Cost cost =
        new Cost(
            bucket.downloadedBytes() / (deliveredBytes * bucket.shape.storedPerByte()),
            bucket.requests.size() * (double) MIB / deliveredBytes);
    System.out.printf("%d consumers: %s%n", broker.consumers.size(), cost);
    return cost;
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
          partitions, least batch, most batch, chunk MiB, threads, MiB each, bytes per byte, GETs per MiB
          64,   16000,   16000,   0,  10,  48,  1.15, 1.2
          64,   1000000, 1000000, 0,  10,  48,  1.15, 1.3
          64,   900000,  1000000, 0,  10,  48,  1.15, 1.3
          64,   10000,   500000,  0,  10,  48,  1.15, 1.5
          256,  16000,   16000,   0,  10,  12,  1.2,  1.2
          256,  1024,    1024,    0,  100, 12,  1.2,  1.2
          1000, 16000,   16000,   0,  10,  4,   1.3,  1.2
          64,   16000,   16000,   4,  10,  48,  1.25, 0.4
          100,  16000,   16000,   4,  10,  32,  1.25, 0.4
          8,    16000,   16000,   40, 10,  240, 1.25, 0.1
          """)
  void eachByteIsDownloadedOnce(
      int partitions,
      int leastBatchBytes,
      int mostBatchBytes,
      int chunkMib,
      int threads,
      long mibEach,
      double bytesPerByte,
      double getsPerMib) {
    start(new Shape(Shape.GIB, leastBatchBytes, mostBatchBytes, chunkMib << 20), 20, 256, threads);
    List<Integer> starved = watchStarved();

    Cost cost = replay(partitions, FETCH_BYTES, mibEach * MIB);

    assertThat(cost.bytesPerByte()).isLessThanOrEqualTo(bytesPerByte);
    assertThat(cost.getsPerMib()).isLessThanOrEqualTo(getsPerMib);
    assertThat(starved).containsOnly(0);
  }

  /** Each gap could be a displaced body, and ruling that out must stay cheap. */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
          partitions, batch, batches per append, MiB each, bytes per byte, GETs per MiB
          64,   16000,   1, 48, 1.15, 1.2
          64,   16000,   8, 48, 1.15, 1.2
          64,   1000000, 1, 48, 1.15, 1.3
          256,  1024,    1, 12, 1.2,  1.2
          1000, 16000,   1, 4,  1.3,  1.4
          """)
  void aGapBeforeEveryBatchCostsLittleMore(
      int partitions,
      int batchBytes,
      int batchesPerAppend,
      long mibEach,
      double bytesPerByte,
      double getsPerMib) {
    start(Shape.compacted(batchBytes, batchesPerAppend), 20, 256, 10);
    Cost cost = replay(partitions, FETCH_BYTES, mibEach * MIB);
    assertThat(cost.bytesPerByte()).isLessThanOrEqualTo(bytesPerByte);
    assertThat(cost.getsPerMib()).isLessThanOrEqualTo(getsPerMib);
  }

  @Test
  void smallFetchesOfACompactedLogStayWithinTheSameBounds() {
    start(Shape.compacted(16_000, 1), 20, 24, 10);
    Cost cost = replay(120, 64 << 10, 2 * MIB);
    assertThat(cost.bytesPerByte()).isLessThanOrEqualTo(1.5);
    assertThat(cost.getsPerMib()).isLessThanOrEqualTo(20);
  }

  /**
   * At an everyday rate, so that a lookahead that keeps trying for more segments has time to show.
   */
  @Tag("slow")
  @Test
  void largeIndexesAtTheEndOfTheirLogsAreDownloadedOnce() {
    start(Shape.plain(1024), 20, 256, 10);

    Cost cost = replay(16, FETCH_BYTES, 256 * MIB, Duration.ofMillis(100));

    assertThat(cost.bytesPerByte()).isLessThanOrEqualTo(1.15);
    assertThat(cost.getsPerMib()).isLessThanOrEqualTo(1.1);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"256, 100, 160", "1000, 800, 1000"})
  void whatCannotFitIsServedInPartAndTheBudgetThatIsNamedWouldDo(
      int partitions, int leastStarved, int mostStarved) {
    start(ZSTD, 20, 256, 10);
    List<Integer> starved = watchStarved();
    String said =
        logOf(
            () -> {
              Cost cost = replay(partitions, FETCH_BYTES, (partitions == 256 ? 12 : 3) * MIB);
              assertThat(cost.bytesPerByte()).isLessThanOrEqualTo(5.5);
              assertThat(cost.getsPerMib()).isLessThanOrEqualTo(1.1);
            });
    assertThat(Collections.max(starved))
        .as("streams that are not served well")
        .isBetween(leastStarved, mostStarved);
    assertThat(said)
        .hasLineCount(1)
        .contains("of " + partitions + " partitions", "prefetch.memory.budget=256MiB");
    long namedMib = Long.parseLong(said.replaceFirst("(?s).*; (\\d+)MiB would do.*", "$1"));
    assertThat(namedMib * MIB).isBetween(neededBytes * 4 / 5, neededBytes + MIB);

    broker.close();
    start(ZSTD, 20, namedMib, 10);
    starved = watchStarved();
    assertThat(replay(partitions, FETCH_BYTES, 12 * MIB).bytesPerByte()).isLessThanOrEqualTo(1.25);
    assertThat(Collections.max(starved)).isLessThanOrEqualTo(partitions / 300);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"256, 256, 16", "1000, 256, 8", "200, 96, 16"})
  void withADiskCacheWhatCannotFitIsDownloadedOnceAndNotAgainAfterARestart(
      int partitions, long budgetMib, long mibEach, @TempDir Path disk) {
    for (double bound : new double[] {1.15, 0.02}) {
      VirtualBucket bucket =
          new VirtualBucket(new Shape((int) (mibEach * MIB), 16_000, 16_000, 4 << 20), 1);
      bucket.disk = disk;
      start(bucket, budgetMib, 10);
      broker.bePatient();
      List<Integer> starved = watchStarved();
      IntStream.range(0, partitions)
          .forEach(i -> broker.consumer(i, 0, 0, FETCH_BYTES, Duration.ZERO));
      assertThat(replayAll((mibEach - 1) * MIB).bytesPerByte()).isLessThanOrEqualTo(bound);
      assertThat(starved).containsOnly(0);
      if (bound > 1) {
        broker.close();
        bucket.loop.runFor(Duration.ofSeconds(1));
      }
    }
  }

  /** The chunks wait on the disk, and memory goes to the partitions that are due next. */
  @Tag("slow")
  @Test
  void withADiskCacheWhatCannotFitIsDecodedAheadOfItsConsumer(@TempDir Path disk) {
    VirtualBucket bucket = new VirtualBucket(new Shape(8 << 20, 16_000, 16_000, 4 << 20), 1);
    bucket.disk = disk;
    start(bucket, 256, 32);
    IntStream.range(0, 250).forEach(i -> broker.consumer(i, 0, 0, FETCH_BYTES, Duration.ZERO));
    meanWaitMillis(50, 10);
    long missesBefore = broker.engine.stats().reads().misses();
    meanWaitMillis(50, 5);
    assertThat(broker.engine.stats().reads().misses() - missesBefore)
        .as("of the 250 reads of the third round, those that waited")
        .isLessThanOrEqualTo(50);
    meanWaitMillis(50, 25);
    assertThat(restThenCount(broker.deliveredBytes()).bytesPerByte()).isLessThanOrEqualTo(1.15);
  }

  @Tag("slow")
  @Test
  void aDiskCacheThatIsSmallerThanMemoryIsNotCountedOn(@TempDir Path disk) {
    VirtualBucket bucket = new VirtualBucket(new Shape(8 << 20, 16_000, 16_000, 4 << 20), 1);
    bucket.disk = disk;
    bucket.diskBytes = 16 * MIB;
    start(bucket, 256, 10);
    broker.bePatient();
    IntStream.range(0, 64).forEach(i -> broker.consumer(i, 0, 0, FETCH_BYTES, Duration.ZERO));
    assertThat(replayAll(7 * MIB).bytesPerByte()).isLessThanOrEqualTo(1.25);
  }

  /** Has all consumers read so much from their start, and counts everything. */
  private Cost replayAll(long bytesEach) {
    long began = broker.bucket.loop.nanoTime();
    long before = broker.deliveredBytes();
    broker.readAll(bytesEach);
    System.out.printf(
        "%.0f MiB/s, %d refusals, ",
        (broker.deliveredBytes() - before) * 1e9 / MIB / (broker.bucket.loop.nanoTime() - began),
        broker.refusals);
    broker.bucket.loop.runFor(Duration.ofMinutes(1));
    return count(broker.deliveredBytes() - before);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
          consumers, fetch MiB, budget MiB, chunk MiB, MiB each, bytes per byte
          6,   50, 96,  0, 300, 1.3
          6,   50, 256, 0, 300, 1.3
          16,  16, 96,  0, 128, 1.3
          16,  16, 256, 0, 128, 1.3
          6,   50, 96,  4, 300, 1.3
          40,  8,  96,  0, 64, 1.3
          100, 4,  96,  0, 32, 1.5
          """)
  void fetchesThatTheBrokerDiscardsAreKeptForItsRetryAndTakeTurns(
      int consumers,
      int fetchMib,
      long budgetMib,
      int chunkMib,
      long mibEach,
      double bytesPerByte) {
    start(new Shape(Shape.GIB, 16_000, 16_000, chunkMib << 20), 2, budgetMib, 10);
    IntStream.range(0, consumers)
        .forEach(i -> broker.consumer(i, 0, 0, fetchMib << 20, Duration.ZERO));
    assertThat(replayAll(mibEach * MIB).bytesPerByte()).isLessThanOrEqualTo(bytesPerByte);
  }

  /** One hand-over takes 160 to 310 ms of the broker's 500, so not all that fit can be in time. */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"6, 50, 3, 1.3", "6, 50, 6, 1.3", "16, 16, 10, 1.5"})
  void largeFetchesOnABusyMachineDoNotMakeEachOtherLate(
      int consumers, int fetchMib, int nanosPerByte, double bytesPerByte) {
    start(Shape.plain(16_000), 2, 256, 10);
    broker.sharedNanosPerByte = nanosPerByte;
    IntStream.range(0, consumers)
        .forEach(i -> broker.consumer(i, 0, 0, fetchMib << 20, Duration.ZERO));
    long bytesEach = 3L * fetchMib * MIB;
    broker.readAll(bytesEach);
    assertThat(restThenCount(broker.deliveredBytes()).bytesPerByte())
        .isLessThanOrEqualTo(bytesPerByte);
  }

  /**
   * For a while, not even one fetch is handed over in time, as on a broker that has just started.
   */
  @Tag("slow")
  @Test
  void largeFetchesOutlastASpellInWhichAllAreLate() {
    start(Shape.plain(16_000), 2, 256, 10);
    broker.sharedNanosPerByte = 12;
    broker.bucket.loop.schedule(Duration.ofSeconds(40), () -> broker.sharedNanosPerByte = 2);
    IntStream.range(0, 6).forEach(i -> broker.consumer(i, 0, 0, 50 << 20, Duration.ZERO));
    assertThat(replayAll(99 * MIB).bytesPerByte()).isLessThanOrEqualTo(1.3);
  }

  @Test
  void twoFetchesThatDoNotFitTogetherBothEndOnAStoreThatIsAlwaysLate() {
    start(Shape.plain(16_000), 2, 24, 10).firstByte = () -> Duration.ofMillis(600);
    IntStream.range(0, 2).forEach(i -> broker.consumer(i, 0, 0, 12 << 20, Duration.ZERO));
    assertThat(replayAll(96 * MIB).bytesPerByte()).isLessThanOrEqualTo(1.3);
    assertThat(broker.refusals).as("errors that a consumer saw").isZero();
  }

  /** Adds consumers that each have so many partitions of their own. */
  private void assign(int consumers, int partitionsEach, int fetchBytes) {
    for (int first = 0; first < consumers * partitionsEach; first += partitionsEach) {
      SimulatedBroker.Consumer consumer = broker.consumer(first, 0, 0, fetchBytes, Duration.ZERO);
      IntStream.range(first + 1, first + partitionsEach)
          .forEach(partition -> consumer.assign(partition, 0, 0));
    }
  }

  /** Returns the simulated MiB/s at which all consumers read so much each. */
  private double rateOfAll(long bytesEach) {
    long began = broker.bucket.loop.nanoTime();
    broker.readAll(bytesEach);
    double rate = broker.deliveredBytes() * 1e9 / MIB / (broker.bucket.loop.nanoTime() - began);
    System.out.printf("%.0f MiB/s, ", rate);
    return rate;
  }

  /**
   * Places that left no room for downloads would make fetches late, and so cost more than they
   * save.
   */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
      consumers, partitions each, batch, MiB/s, bytes per byte
      2, 27, 16000,  80, 2.5
      4, 12, 200000, 80, 3.5
      """)
  void aFewMorePlacesThanFitCostBytesAndNotTheRate(
      int consumers, int partitionsEach, int batchBytes, double rate, double bytesPerByte) {
    start(new Shape(Shape.GIB, batchBytes, batchBytes, 4 << 20), 2, PLUGIN_MIB, 10).firstByte =
        () -> Duration.ofMillis(60);
    assign(consumers, partitionsEach, FETCH_BYTES);

    assertThat(rateOfAll(24 * MIB * partitionsEach)).isGreaterThan(rate);
    assertThat(restThenCount(broker.deliveredBytes()).bytesPerByte())
        .isLessThanOrEqualTo(bytesPerByte);
  }

  /**
   * They are late because they wait for a turn or the store, so handing them over one by one would
   * not help.
   */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
      segment MiB, pause s, MiB/s, bytes per byte
      16,   0, 50, 2.0
      1024, 2, 20, 1.9
      """)
  void largeFetchesOfSeveralPartitionsEachTakeTurnsTogether(
      int segmentMib, int pauseSeconds, double rate, double bytesPerByte) {
    start(new Shape(segmentMib << 20, 16_000, 16_000, 4 << 20), 20, PLUGIN_MIB, 10);
    assign(4, 6, 8 << 20);
    broker.consumers.forEach(consumer -> consumer.pauseEvery(3, Duration.ofSeconds(pauseSeconds)));

    assertThat(rateOfAll(6 * 64 * MIB)).isGreaterThan(rate);
    assertThat(restThenCount(broker.deliveredBytes()).bytesPerByte())
        .isLessThanOrEqualTo(bytesPerByte);
  }

  /**
   * What is read ahead beyond the fetch is in stored chunks, which must be counted all the same.
   */
  @Tag("slow")
  @Test
  void aWindowLeavesRoomToDecodeALargeFetch() {
    start(ZSTD, 2, PLUGIN_MIB, 10).firstByte = () -> Duration.ofMillis(200);
    assign(1, 1, 50 << 20);

    broker.readAll(1000 * MIB);

    assertThat(restThenCount(broker.deliveredBytes()).bytesPerByte()).isLessThanOrEqualTo(1.15);
  }

  /**
   * The places of two jobs do not fit. One that is lost in each pause costs a chunk and a half for
   * a burst of half a chunk, and little more may be lost.
   */
  @Tag("slow")
  @Test
  void batchJobsKeepTheirPlacesThroughoutABurst() {
    start(ZSTD, 2, PLUGIN_MIB, 10);
    assign(4, 24, 256 << 10);

    for (SimulatedBroker.Consumer job : broker.consumers) {
      job.pauseEvery(8, Duration.ofSeconds(4));
      job.read(24 * 16 * MIB);
      broker.bucket.loop.runFor(Duration.ofSeconds(1));
    }
    broker.awaitAll();

    assertThat(restThenCount(broker.deliveredBytes()).bytesPerByte()).isLessThanOrEqualTo(3.4);
  }

  @Tag("slow")
  @Test
  void fourConsumersOfFiftyPartitionsEachOnThePluginAlone() {
    start(Shape.plain(16_000), 2, PLUGIN_MIB, 10);
    assign(4, 50, FETCH_BYTES);
    // The first fetches also load 1.3 MiB of indexes for each partition.
    broker.readAll(100 * MIB);
    broker.bucket.requests.clear();
    assertThat(replayAll(800 * MIB).bytesPerByte()).isLessThanOrEqualTo(1.15);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "16, 0, 24, true, 1.25",
    "16, 0, 24, false, 1.25",
    "8, 4, 16, true, 1.25",
    "8, 4, 16, false, 1.25",
    // A first pause beyond prefetch.stream.idle.timeout looks like leaving, and loses the window.
    "16, 0, 90, false, 1.5"
  })
  void batchJobsFindAfterAPauseWhatWasReadAheadForThem(
      int partitions, int chunkMib, int pauseSeconds, boolean together, double bytesPerByte) {
    VirtualBucket bucket = start(new Shape(Shape.GIB, 16_000, 16_000, chunkMib << 20), 2, 256, 10);
    Duration pause = Duration.ofSeconds(pauseSeconds);
    long bytesEach = 5 * 20 * 1_040_000L;
    for (int partition = 0; partition < partitions; partition++) {
      SimulatedBroker.Consumer job = broker.consumer(partition, 0, 0, FETCH_BYTES, Duration.ZERO);
      job.pauseEvery(20, pause);
      job.read(bytesEach);
      bucket.loop.runFor(together ? Duration.ZERO : pause.dividedBy(partitions));
    }
    broker.awaitAll();
    assertThat(restThenCount(broker.deliveredBytes()).bytesPerByte())
        .isLessThanOrEqualTo(bytesPerByte);
  }

  /** Reads zstd partitions one after another, each every 40 seconds. */
  private Cost readSeldom(int partitions, long fetches) {
    Duration round = Duration.ofSeconds(40);
    for (int partition = 0; partition < partitions; partition++) {
      broker.consumer(partition, 0, 0, FETCH_BYTES, round).read(fetches * 1_040_000L);
      broker.bucket.loop.runFor(round.dividedBy(partitions));
    }
    broker.awaitAll();
    return restThenCount(broker.deliveredBytes());
  }

  @Tag("slow")
  @Test
  void partitionsThatAreSeldomReadKeepTheirPlace() {
    start(ZSTD, 2, 256, 10);
    List<Integer> starved = watchStarved();
    assertThat(readSeldom(80, 40).bytesPerByte()).isLessThanOrEqualTo(1.25);
    assertThat(starved).containsOnly(0);
  }

  @Tag("slow")
  @Test
  void tooManyOfThoseCostNoMoreThanOnDemandAndThatIsSaid() {
    start(ZSTD, 2, 256, 10);
    List<Integer> starved = watchStarved();
    String said =
        logOf(() -> assertThat(readSeldom(250, 12).bytesPerByte()).isLessThanOrEqualTo(4));
    assertThat(Collections.max(starved)).isGreaterThan(50);
    assertThat(said).contains("download the same bytes again", "MiB would do");
  }

  private static String logOf(Runnable task) {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    PrintStream original = System.err;
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      task.run();
    } finally {
      System.setErr(original);
    }
    System.out.print(log.toString(UTF_8));
    return log.toString(UTF_8);
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(ints = {7, 8})
  void aFastReaderKeepsHalfItsRateBesideSlowOnesWhosePlacesFillTheBudget(int slowOnes) {
    // A chunk is stored in a seventh of three quarters of the pages.
    VirtualBucket bucket = start(new Shape(Shape.GIB, 16_000, 16_000, 12 << 20), 8, 40, 10);
    broker.consumer(0, 0, 0, FETCH_BYTES, Duration.ZERO);
    double alone = rateOfTheFirst(1);
    bucket.loop.runFor(Duration.ofMinutes(1));
    for (int partition = 1; partition <= slowOnes; partition++) {
      broker.consumer(partition, 0, 0, FETCH_BYTES, Duration.ofSeconds(10)).read(Long.MAX_VALUE);
      bucket.loop.runFor(Duration.ofSeconds(3));
    }
    double beside = rateOfTheFirst(1);
    System.out.printf("a fast consumer: %.0f MiB/s alone, %.0f beside slow ones%n", alone, beside);
    assertThat(beside).isGreaterThan(alone / 2);
  }

  private List<Integer> watchStarved() {
    List<Integer> samples = new ArrayList<>();
    // As often as the engine takes stock.
    for (int millis = 1000; millis < 120_000; millis += 250) {
      broker.bucket.loop.schedule(
          Duration.ofMillis(millis),
          () -> {
            samples.add(broker.engine.stats().streams().starved());
            neededBytes = Math.max(neededBytes, broker.engine.stats().memory().neededBudgetBytes());
          });
    }
    return samples;
  }

  @Tag("slow")
  @Test
  void slowConsumersLeaveFastOnesTheirRateAndKeepTheirOwn() {
    VirtualBucket bucket = start(Shape.plain(16_000), 20, 256, 10);
    broker.consumer(0, 0, 0, FETCH_BYTES, Duration.ZERO);
    broker.consumer(1, 0, 0, FETCH_BYTES, Duration.ZERO);
    double alone = rateOfTheFirst(2);

    for (int partition = 2; partition < 102; partition++) {
      SimulatedBroker.Consumer slow =
          broker.consumer(partition, 0, 0, FETCH_BYTES, Duration.ofSeconds(10));
      bucket.loop.schedule(Duration.ofMillis(100L * partition), () -> slow.read(Long.MAX_VALUE));
    }
    bucket.loop.runFor(Duration.ofSeconds(45));
    long began = bucket.loop.nanoTime();
    List<Long> before = broker.consumers.stream().map(consumer -> consumer.deliveredBytes).toList();
    double beside = rateOfTheFirst(2);
    bucket.loop.runFor(Duration.ofSeconds(30).minusNanos(bucket.loop.nanoTime() - began));

    System.out.printf(
        "two fast consumers: %.0f MiB/s alone, %.0f beside slow ones%n", alone, beside);
    assertThat(beside).isGreaterThan(alone * 0.85);
    assertThat(
            IntStream.range(2, 102)
                .mapToLong(i -> broker.consumers.get(i).deliveredBytes - before.get(i)))
        .as("a fetch every ten seconds")
        .containsOnly(3 * 1_040_000L);
    assertThat(broker.engine.stats().reads().wastedBytes())
        .as("only the windows that the fast ones left, twice")
        .isLessThan(2 * 168 * MIB);
  }

  /** Returns simulated MiB/s, which depend on nothing but the engine's decisions. */
  private double rateOfTheFirst(int count) {
    List<SimulatedBroker.Consumer> fast = broker.consumers.subList(0, count);
    LongSupplier delivered =
        () -> fast.stream().mapToLong(consumer -> consumer.deliveredBytes).sum();
    fast.forEach(consumer -> consumer.read(Long.MAX_VALUE));
    broker.bucket.loop.runFor(Duration.ofSeconds(1));
    long before = delivered.getAsLong();
    broker.bucket.loop.runFor(Duration.ofSeconds(2));
    fast.forEach(consumer -> consumer.read(0));
    return (delivered.getAsLong() - before) / 2.0 / MIB;
  }

  /**
   * Kafka 3.9 reads one remote partition per fetch. 4.4 reads as many as {@code fetch.max.bytes}
   * holds, and waits for the slowest. Without a window, either waits for a GET in every fetch.
   */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
          partitions, per fetch, budget MiB, wait ms
          64,   50, 256, 15
          256,  50, 256, 40
          64,   1,  96,  3
          256,  1,  256, 3
          """)
  void oneConsumerOfManyPartitionsFindsThoseThatAreDueReadAhead(
      int partitions, int perFetch, long budgetMib, double waitMillis) {
    VirtualBucket bucket = start(Shape.plain(16_000), 2, budgetMib, 10);
    for (int partition = 0; partition < partitions; partition++) {
      broker.consumer(partition, 0, 0, FETCH_BYTES, Duration.ZERO);
    }
    meanWaitMillis(perFetch, 4 * partitions / perFetch);
    bucket.requests.clear();
    long before = broker.deliveredBytes();
    double waited = meanWaitMillis(perFetch, 1000 / perFetch);
    System.out.printf(
        "%d of %d partitions per fetch: waits %.1f ms%n", perFetch, partitions, waited);
    assertThat(waited).isLessThanOrEqualTo(waitMillis);

    Cost cost = restThenCount(broker.deliveredBytes() - before);
    assertThat(cost.bytesPerByte()).isLessThanOrEqualTo(1.1);
    assertThat(cost.getsPerMib()).isLessThanOrEqualTo(1.1);
  }

  /** The consumer takes 2 ms over each partition's records before it fetches again. */
  private double meanWaitMillis(int partitionsPerFetch, int fetches) {
    Duration waited = Duration.ZERO;
    for (int fetch = 0; fetch < fetches; fetch++) {
      waited = waited.plus(broker.fetchTogether(partitionsPerFetch));
      broker.bucket.loop.runFor(Duration.ofMillis(2L * partitionsPerFetch));
    }
    return waited.toNanos() / 1e6 / fetches;
  }

  /** A window that grows faster waits less, and downloads more for a reader that leaves early. */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"10, 400, 64", "500, 600, 680"})
  void aFastReaderWaitsForAFewRoundTripsAndLeavesOneWindowUnread(
      int fetches, long waitMillis, long downloadedMib) {
    VirtualBucket bucket = start(Shape.plain(16_000), 2, 256, 10);
    Duration interval = Duration.ofMillis(2);
    int readers = 8;
    Duration waited = Duration.ZERO;
    for (int partition = 0; partition < readers; partition++) {
      broker.consumers.clear();
      broker.consumer(partition, 0, 0, FETCH_BYTES, interval);
      long began = bucket.loop.nanoTime();
      broker.readAll(fetches * 1_040_000L);
      waited = waited.plusNanos(bucket.loop.nanoTime() - began - fetches * interval.toNanos());
      bucket.loop.runFor(Duration.ofMinutes(1));
    }
    long eachMillis = waited.toMillis() / readers;
    long eachMib = bucket.downloadedBytes() / MIB / readers;
    System.out.printf("%d fetches: waits %d ms, downloads %d MiB%n", fetches, eachMillis, eachMib);

    assertThat(eachMillis).isLessThanOrEqualTo(waitMillis);
    assertThat(eachMib).isLessThanOrEqualTo(downloadedMib);
  }

  @ParameterizedTest
  @ValueSource(ints = {4000, 16_000})
  void smallFetchesOnASmallBudgetDownloadLittleMoreThanTheyTake(int batchBytes) {
    start(Shape.plain(batchBytes), 20, 24, 10);

    Cost cost = replay(120, 64 << 10, 2 * MIB);

    assertThat(cost.bytesPerByte()).isLessThanOrEqualTo(1.5);
    assertThat(cost.getsPerMib()).isLessThanOrEqualTo(20);
  }

  @ParameterizedTest
  @ValueSource(ints = {300_000, 1_000_000, 1_048_000})
  void aLoneSeekIntoLargeBatchesStartsNoPrefetch(int batchBytes) {
    VirtualBucket bucket = start(Shape.plain(batchBytes), 20, 256, 10);
    for (int seek = 0; seek < 12; seek++) {
      bucket.requests.clear();
      broker
          .consumer(seek % 2, seek, 80 * MIB * seek + 7 * MIB, FETCH_BYTES, Duration.ZERO)
          .read(1);
      bucket.loop.runFor(Duration.ofSeconds(2));

      assertThat(bucket.downloadedBytes()).isBetween(MIB, 4 * MIB);
    }
  }

  @ParameterizedTest
  @CsvSource({"16, 10000", "1, 100000"})
  void aLongLogIsListedFromWhereItIsRead(int partitions, int segments) {
    VirtualBucket bucket = start(new Shape(2 << 20, 16_000, 16_000, 0), segments, 256, 10);
    IntStream.range(0, partitions)
        .forEach(i -> broker.consumer(i, segments / 2, 0, FETCH_BYTES, Duration.ofSeconds(2)));

    broker.readAll(25 * MIB);

    assertThat(bucket.loop.nanoTime()).isGreaterThan(Duration.ofSeconds(50).toNanos());
    assertThat(bucket.count(null)).as("listings").isEqualTo(partitions);
    EngineStats.Reads reads = broker.engine.stats().reads();
    assertThat(reads.misses()).as("waits, of %s", reads).isLessThanOrEqualTo(3L * partitions);
  }

  @Test
  void withoutTheRightToListItReadsAheadWithinSegmentsAndSeldomAsksAgain() {
    VirtualBucket bucket = start(new Shape(16 << 20, 16_000, 16_000, 0), 20, 256, 10);
    bucket.deniesListing = true;
    broker.consumer(0, 0, 0, FETCH_BYTES, Duration.ofMillis(500));

    broker.readAll(64 * MIB);

    assertThat(bucket.count(null)).as("listings").isOne();
    assertThat(broker.engine.stats().reads().misses()).isLessThanOrEqualTo(3 * 4);
  }
}
