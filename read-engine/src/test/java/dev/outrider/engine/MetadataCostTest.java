package dev.outrider.engine;

import static dev.outrider.virtual.VirtualBucket.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.format.BatchBytes;
import dev.outrider.format.IndexKind;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.ObjectKind;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Slabs;
import dev.outrider.metastore.History;
import dev.outrider.store.StoreException;
import dev.outrider.virtual.Shape;
import dev.outrider.virtual.VirtualBucket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What indexes, manifests and listings cost, on segments with indexes of Kafka's real sizes. */
class MetadataCostTest {
  private static final Shape LARGEST_INDEXES = Shape.plain(1024);

  private VirtualBucket bucket;
  private ReadEngine engine;
  private int slabsHeld;

  private void start(Shape shape, int segments) {
    bucket = new VirtualBucket(shape, segments);
    engine =
        bucket.open(
            256 * MIB,
            bytes -> {
              slabsHeld++;
              return new Slabs.Slab(ByteBuffer.allocate(bytes), () -> slabsHeld--);
            });
  }

  private void fetch(int partition, long offset) {
    FetchRequest request =
        new FetchRequest(
            bucket.segment(partition, 0).partition(), offset, 100_000, LeaderEpochs.NONE, false);
    FetchOutcome.Batches batches = (FetchOutcome.Batches) bucket.loop.await(engine.fetch(request));
    try (Lease bytes = batches.bytes()) {
      assertThat(new BatchBytes(bytes.views()).lastOffset(0))
          .isBetween(offset, offset + Shape.RECORDS_PER_BATCH - 1);
    }
  }

  private void loadIndexes(int partition, int segment) {
    for (IndexKind kind : List.of(IndexKind.OFFSET, IndexKind.TIMESTAMP, IndexKind.TRANSACTION)) {
      bucket
          .loop
          .await(engine.index(bucket.segment(partition, segment), kind, null))
          .ifPresent(Lease::close);
    }
  }

  /** Asks for three indexes at once, as the plugin does, and returns how long they took. */
  private Duration enter(int segment) {
    long began = bucket.loop.nanoTime();
    List<byte[]> files =
        Stream.of(IndexKind.OFFSET, IndexKind.TIMESTAMP, IndexKind.TRANSACTION)
            .map(kind -> engine.index(bucket.segment(0, segment), kind, null))
            .toList()
            .stream()
            .flatMap(index -> bucket.loop.await(index).stream())
            .map(MetadataCostTest::bytesOf)
            .toList();
    byte[] stored = bucket.shape.indexes();
    int offsetBytes = stored.length / 20 * 8;
    assertThat(files.get(0)).isEqualTo(Arrays.copyOfRange(stored, 0, offsetBytes));
    assertThat(files.get(1)).isEqualTo(Arrays.copyOfRange(stored, offsetBytes, stored.length));
    return Duration.ofNanos(bucket.loop.nanoTime() - began);
  }

  private static byte[] bytesOf(Lease lease) {
    try (lease) {
      ByteBuffer all = ByteBuffer.allocate(lease.length());
      lease.views().forEach(all::put);
      return all.array();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {16_000, 1_000_000})
  void aSeekWaitsOneRoundTripForManifestAndIndexes(int batchBytes) {
    start(Shape.plain(batchBytes), 10);
    bucket.firstByte = () -> Duration.ofMillis(100);

    for (int segment : List.of(7, 2, 5)) {
      assertThat(enter(segment)).isLessThan(Duration.ofMillis(150));
    }

    assertThat(bucket.count(ObjectKind.INDEXES)).isEqualTo(3);
    assertThat(engine.stats().memory().usedBytes()).isLessThan(MIB);
  }

  @Test
  void aWalkThatExpectsTheIndexesTooDoesNotDownloadThemAgain() {
    start(Shape.plain(1_000_000), 3);
    bucket.firstByte = () -> Duration.ofMillis(100);
    enter(0);
    enter(1);
    // The walk now lists the next segment, and joins the slow load of its manifest.
    bucket.firstByte = () -> Duration.ofMillis(300);
    enter(2);

    assertThat(bucket.count(ObjectKind.INDEXES)).isEqualTo(3);
  }

  @Test
  void indexesThatAreTooLargeToReadBesideTheManifestAreTriedOnce() {
    start(Shape.plain(4100), 10);

    List.of(7, 2, 5).forEach(this::enter);

    assertThat(bucket.count(ObjectKind.INDEXES)).isEqualTo(1 + 3 * 2);
  }

  @Test
  void aSeekDoesNotWaitLongForIndexesThatHangBesideTheManifest() {
    start(Shape.plain(1_000_000), 10);
    bucket.firstByte = () -> Duration.ofMillis(bucket.requests.size() == 1 ? 9000 : 30);

    assertThat(enter(7)).isLessThan(Duration.ofMillis(500));
  }

  @Test
  void seeksByOffsetIntoKnownLogsCostAManifestAtMostHoweverManyIndexesHavePassed() {
    start(LARGEST_INDEXES, 80);
    IntStream.range(0, 12).forEach(partition -> fetch(partition, 0));
    IntStream.range(12, 32).forEach(partition -> loadIndexes(partition, 0));
    bucket.requests.clear();

    for (int partition = 0; partition < 12; partition++) {
      fetch(partition, LARGEST_INDEXES.offsets() * (5 * partition + 1) + 1_234_567);
    }

    assertThat(bucket.count(ObjectKind.MANIFEST)).isLessThanOrEqualTo(12);
    assertThat(bucket.downloadedBytes())
        .as("an offset index and a short walk each")
        .isLessThan(12 * 2_200_000);
  }

  @Test
  void aLargeIndexIsNotKeptButASeekStillNeedsNoSecondDownloadOfIt() {
    start(LARGEST_INDEXES, 1);
    loadIndexes(0, 0);
    assertThat(engine.stats().memory().usedBytes()).isZero();
    assertThat(engine.stats().memory().metadataBytes()).isLessThan(40_000);

    fetch(0, 5_000_000);

    assertThat(bucket.count(ObjectKind.INDEXES)).isEqualTo(2);
  }

  @Test
  void aLongLogIsServedAtTheFirstTryWhileAThirdOfAllRequestsAreThrottled() {
    start(new Shape(1 << 20, 16_000, 16_000, 0), 2000);
    bucket.throttlePercent = 30;

    fetch(0, 1000);

    assertThat(bucket.count(ObjectKind.MANIFEST)).isBetween(2000L, 3100L);
  }

  @Test
  void aSurveyThatAnOutageEndsKeepsWhatItHasLoaded() {
    start(new Shape(1 << 20, 16_000, 16_000, 0), 2000);
    CompletableFuture<History> first = engine.describe(bucket.segment(0, 0).partition());
    bucket.loop.runUntil(() -> bucket.count(ObjectKind.MANIFEST) > 1500, Duration.ofMinutes(1));
    bucket.throttlePercent = 100;
    assertThatThrownBy(() -> bucket.loop.await(first)).isInstanceOf(StoreException.class);
    bucket.throttlePercent = 0;
    bucket.requests.clear();

    fetch(0, 1000);

    assertThat(bucket.count(ObjectKind.MANIFEST)).isBetween(400L, 550L);
  }

  @ParameterizedTest
  @ValueSource(ints = {1024, 16_000, 1_000_000})
  void aWalkOverIndexesIsReadAheadOfAndTouchesNoRecords(int batchBytes) {
    start(Shape.plain(batchBytes), 100);
    bucket.firstByte = () -> Duration.ofMillis(100);
    int waits = 0;

    for (int segment = 0; segment < 100; segment++) {
      long began = bucket.loop.nanoTime();
      loadIndexes(0, segment);
      waits += bucket.loop.nanoTime() - began >= Duration.ofMillis(100).toNanos() ? 1 : 0;
    }

    assertThat(waits).as("loads that took a round trip").isLessThanOrEqualTo(25);
    assertThat(Duration.ofNanos(bucket.loop.nanoTime()))
        .as("a quarter of two round trips each")
        .isLessThan(Duration.ofSeconds(5));
    assertThat(bucket.count(ObjectKind.LOG)).isZero();
    assertThat(bucket.downloadedBytes())
        .isLessThan(100L * (bucket.shape.indexes().length + 1000) * 21 / 20);
  }

  @Test
  void aWalkThatStopsEarlyWastesLittleAndGivesItsMemoryBack() {
    start(LARGEST_INDEXES, 100);
    IntStream.range(0, 2).forEach(segment -> loadIndexes(0, segment));

    bucket.loop.runFor(Duration.ofSeconds(6));

    assertThat(bucket.count(ObjectKind.INDEXES)).isLessThanOrEqualTo(2 * (2 + 4));
    assertThat(engine.stats().memory().usedBytes()).isZero();
  }

  @Test
  void aReadEndsByItsCallersDeadlineAndItsDownloadServesTheRetry() {
    start(Shape.plain(16_000), 1);
    bucket.firstByte = () -> Duration.ofMillis(700);
    RangeRequest request =
        new RangeRequest(
            bucket.segment(0, 0),
            500 * MIB,
            MIB,
            false,
            null,
            new Deadline(Duration.ofMillis(400), "its caller"));
    int tries = 0;

    CompletableFuture<RangeOutcome> answer;
    do {
      long began = bucket.loop.nanoTime();
      answer = engine.read(request);
      bucket.loop.runUntil(answer::isDone, Duration.ofSeconds(1));
      assertThat(bucket.loop.nanoTime() - began)
          .isLessThanOrEqualTo(request.deadline().timeout().toNanos());
    } while (answer.isCompletedExceptionally() && ++tries < 20);

    assertThat(tries).isEqualTo(5);
    assertThat(bucket.requests)
        .map(VirtualBucket.Request::kind)
        .containsExactly(ObjectKind.MANIFEST, ObjectKind.INDEXES, ObjectKind.LOG);
  }

  @ParameterizedTest
  @ValueSource(ints = {20, 45, 70, 100, 130, 200})
  void closingAtAnyMomentFailsTheWaitingReadsAndFreesAllMemory(int millis) {
    start(Shape.plain(16_000), 3);
    List<CompletableFuture<?>> reads = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      RangeRequest request =
          new RangeRequest(bucket.segment(i % 4, 0), 1000 * MIB + i / 4 * MIB, MIB);
      reads.add(
          engine
              .read(request)
              .thenAccept(outcome -> ((RangeOutcome.Bytes) outcome).bytes().close()));
    }
    bucket.loop.runFor(Duration.ofMillis(millis));

    engine.close();

    assertThat(reads).allMatch(CompletableFuture::isDone);
    bucket.loop.runFor(Duration.ofMillis(2));
    assertThat(slabsHeld).isZero();
    assertThat(engine.stats().store().getsInFlight()).isZero();
  }
}
