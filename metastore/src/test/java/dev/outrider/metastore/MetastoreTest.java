package dev.outrider.metastore;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.download.RetryingStore;
import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.download.SimulatedStore.Answer;
import dev.outrider.download.SimulatedStore.Fault;
import dev.outrider.download.SimulatedStore.Request;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Metastore.Freshness;
import dev.outrider.store.Patience;
import dev.outrider.testkit.SyntheticSegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openjdk.jol.info.GraphLayout;

class MetastoreTest {
  private static final PartitionId PARTITION = new PartitionId("t", "A".repeat(22), 0);
  private static final long SHARE = 4 << 20;
  private static final long DEFAULT_SHARE = 32 << 20;
  private static final int MAX_PARTITIONS = 10_000;
  private final SimulatedLoop loop = new SimulatedLoop();
  private final SimulatedStore store = new SimulatedStore(loop);
  private Metastore metastore = restart(SHARE);
  private int serial;

  private Metastore restart(long shareBytes) {
    RetryingStore retrying =
        new RetryingStore(store, loop, new Random(1), Duration.ofSeconds(10), Patience.NONE);
    return new Metastore(
        retrying,
        new BucketLayout(""),
        KeyRing.EMPTY,
        loop,
        new Metastore.Options(shareBytes, MAX_PARTITIONS, Duration.ofSeconds(10)),
        history -> {});
  }

  /** Tiers the offsets first to last; {@code epochs} alternates an epoch and where it began. */
  private SyntheticSegment tier(long first, long last, int... epochs) {
    SyntheticSegment segment = new SyntheticSegment(PARTITION.toString(), first, serial++);
    for (int i = 0; i < epochs.length; i += 2) {
      segment.epoch(epochs[i], epochs[i + 1]);
    }
    store.objects.putAll(segment.append(1, 1, 1).skip(last - first).objects());
    return segment;
  }

  private List<SyntheticSegment> tierTens(int count) {
    return LongStream.range(0, count).mapToObj(i -> tier(i * 10, i * 10 + 9)).toList();
  }

  private void delete(SyntheticSegment segment) {
    store.objects.keySet().removeAll(segment.objects().keySet());
  }

  private static SegmentKey key(SyntheticSegment segment) {
    return SegmentKey.parse(PARTITION, segment.name());
  }

  private History history(Freshness freshness) {
    return loop.await(metastore.history(PARTITION, freshness));
  }

  private List<String> timeline() {
    return history(Freshness.WHOLE).timeline().stream()
        .map(
            held ->
                held.firstOffset() + "-" + held.lastOffset() + "@" + held.segment().startOffset())
        .toList();
  }

  private List<SegmentKey> lookahead(SyntheticSegment after, int segments, long bytes) {
    Manifest manifest = loop.await(metastore.manifest(key(after)));
    Metastore.Guesses guesses;
    do {
      guesses =
          loop.await(
              metastore.lookahead(
                  manifest, new Metastore.Reach(segments, bytes, false), () -> true));
    } while (!guesses.complete());
    return guesses.manifests().stream().map(Manifest::key).toList();
  }

  @Test
  void aSlowManifestDoesNotHoldUpTheSegmentsBeforeIt() {
    List<SyntheticSegment> segments = tierTens(6);
    store.answers =
        request ->
            Answer.after(request.key().equals(segments.get(2).key(".rsm-manifest")) ? 5000 : 30);
    Metastore.Guesses first =
        loop.await(
            metastore.lookahead(
                loop.await(metastore.manifest(key(segments.get(0)))),
                new Metastore.Reach(4, 0, false),
                () -> true));
    assertThat(first.manifests()).map(Manifest::key).containsExactly(key(segments.get(1)));
    assertThat(first.complete()).isFalse();
    assertThat(lookahead(segments.get(0), 4, 0)).hasSize(4);
  }

  @Test
  void readsAPagedListingOnceAndIgnoresWhatIsNoSegment() {
    store.pageKeys = 4;
    tierTens(5);
    store.objects.remove(tier(50, 59).key(".rsm-manifest"));
    store.objects.put(PARTITION + "/notes.txt", new byte[1]);
    History history = history(Freshness.RECENT);
    assertThat(history.startOffset()).hasValue(0);
    assertThat(history.reconciledOffset()).hasValue(49);
    assertThat(history.holes()).isEmpty();

    store.requests.clear();
    assertThat(history(Freshness.RECENT)).isSameAs(history);
    assertThat(store.requests).isEmpty();
  }

  @Test
  void lookaheadLoadsTheNextManifestsAndNoOthers() {
    List<SyntheticSegment> segments = tierTens(40);
    assertThat(lookahead(segments.get(10), 4, 0))
        .isEqualTo(segments.subList(11, 15).stream().map(MetastoreTest::key).toList());
    loop.runFor(Duration.ofSeconds(1));
    assertThat(store.count(request -> request.key().endsWith("manifest"))).isEqualTo(5);
    assertThat(metastore.manifest(key(segments.get(14)))).isCompleted();
    assertThat(store.count(request -> request.key().endsWith("indexes"))).isZero();
    assertThat(lookahead(segments.get(10), 4, 8000))
        .as("more when they are small")
        .hasSizeGreaterThan(8);
  }

  @Test
  void lookaheadFollowsAnOverlappingSuccessorOfTheNewestLeader() {
    SyntheticSegment current = tier(0, 19);
    tier(10, 29);
    SyntheticSegment newer = tier(15, 34, 1, 18);
    SyntheticSegment next = tier(35, 44, 1, 18);

    assertThat(lookahead(current, 4, 0)).containsExactly(key(newer), key(next));
  }

  @Test
  void missesAtTheEndListAtALimitedRateButANoticeAlwaysCounts() {
    tier(0, 9);
    for (int i = 0; i < 50; i++) {
      history(Freshness.END);
    }
    assertThat(store.count(Request::isList)).isLessThan(6);
    metastore.notice(key(tier(10, 19)));
    assertThat(history(Freshness.RECENT).reconciledOffset()).hasValue(19);

    tier(20, 29);
    loop.runFor(Duration.ofSeconds(1));
    assertThat(history(Freshness.END).reconciledOffset()).hasValue(29);
  }

  @Test
  void aRefreshOfALongLogListsOnlyWhatMayBeNew() {
    tierTens(3000);
    history(Freshness.RECENT);
    tier(30_000, 30_009);
    store.requests.clear();
    assertThat(history(Freshness.END).reconciledOffset()).hasValue(30_009);
    assertThat(store.requests).as("one page and one manifest").hasSize(2);
    assertThat(metastore.heapBytes()).isLessThanOrEqualTo(SHARE);
  }

  @Test
  @Tag("slow")
  void aLogOfAHundredThousandSegmentsFitsTheDefaultShareAndIsRefreshedAtItsEdges() {
    List<SyntheticSegment> segments = tierTens(100_000);
    metastore = restart(DEFAULT_SHARE);
    assertThat(history(Freshness.RECENT).reconciledOffset()).hasValue(999_999);
    assertThat(measuredHeapBytes()).isBetween(DEFAULT_SHARE / 2, DEFAULT_SHARE);

    // No notice comes, and retention takes more than a page.
    segments.subList(0, 1000).forEach(this::delete);
    tier(1_000_000, 1_000_009);
    store.requests.clear();
    loop.runFor(Duration.ofSeconds(30));
    History later = history(Freshness.RECENT);
    assertThat(later.startOffset()).hasValue(10_000);
    assertThat(later.reconciledOffset()).hasValue(1_000_009);
    assertThat(store.count(Request::isList)).isEqualTo(2);

    delete(segments.get(1000));
    metastore.notice(key(segments.get(1000)));
    metastore.notice(key(tier(1_000_010, 1_000_019)));
    assertThat(history(Freshness.WHOLE).timeline()).hasSize(99_001);
    tier(1_000_020, 1_000_029);
    assertThat(history(Freshness.END).reconciledOffset()).hasValue(1_000_029);
    assertThat(store.count(Request::isList)).isLessThan(8);
  }

  @Test
  void tenThousandLogsFitTheDefaultShare() {
    metastore = restart(DEFAULT_SHARE);
    List<CompletableFuture<History>> histories = new ArrayList<>();
    for (int partition = 0; partition < 10_000; partition++) {
      PartitionId partitionId = new PartitionId("t", PARTITION.topicId(), partition);
      for (int i = 0; i < 3; i++) {
        store.objects.putAll(
            new SyntheticSegment(partitionId.toString(), i, 0).append(1, 1, 1).objects());
      }
      histories.add(metastore.history(partitionId, Freshness.RECENT));
    }
    histories.forEach(history -> assertThat(loop.await(history).reconciledOffset()).hasValue(2));
    assertThat(measuredHeapBytes()).isBetween(DEFAULT_SHARE / 2, DEFAULT_SHARE);
  }

  /** Walks the objects, so that the metastore's own estimate is not taken on trust. */
  private long measuredHeapBytes() {

    loop.runFor(Duration.ofSeconds(1));

    return GraphLayout.parseInstance(metastore).totalSize()
        - GraphLayout.parseInstance(store).totalSize();
  }

  @Test
  void oneLogTooManyIsRefusedUntilAnotherHasRested() {
    for (int partition = 1; partition <= MAX_PARTITIONS; partition++) {
      Futures.speculate(
          metastore.history(
              new PartitionId("t", PARTITION.topicId(), partition), Freshness.RECENT));
    }
    assertThat(metastore.history(PARTITION, Freshness.RECENT)).isCompletedExceptionally();
    assertThatThrownBy(() -> history(Freshness.RECENT))
        .isInstanceOf(OverloadedException.class)
        .hasMessageContaining("metastore.logs.max");
    loop.runFor(Duration.ofSeconds(61));
    assertThat(history(Freshness.RECENT).timeline()).isEmpty();
  }

  @Test
  void listingsUnderWayShareOneBoundAndOneOfThemFinishes() {
    metastore = restart(256 << 10);
    store.pageKeys = 90;
    List<CompletableFuture<History>> histories = new ArrayList<>();
    for (int partition = 0; partition < 4; partition++) {
      PartitionId partitionId = new PartitionId("t", PARTITION.topicId(), partition);
      for (int i = 0; i < 600; i++) {
        store.objects.putAll(
            new SyntheticSegment(partitionId.toString(), i, 0).append(1, 1, 1).objects());
      }
      histories.add(metastore.history(partitionId, Freshness.RECENT));
    }
    loop.runFor(Duration.ofSeconds(10));
    assertThat(histories)
        .allMatch(CompletableFuture::isDone)
        .filteredOn(CompletableFuture::isCompletedExceptionally)
        .hasSize(3)
        .allSatisfy(
            refused ->
                assertThatThrownBy(refused::join).hasCauseInstanceOf(OverloadedException.class));
  }

  @Test
  void aLargeManifestIsReadAndOnePastTheLimitIsDamage() {
    List<SyntheticSegment> segments = tierTens(2);
    for (int i = 0; i < 2; i++) {
      String padding = " ".repeat(i == 0 ? 1 << 20 : Manifest.MAX_BYTES);
      store.objects.compute(
          segments.get(i).key(".rsm-manifest"),
          (key, json) -> (new String(json, UTF_8) + padding).getBytes(UTF_8));
    }
    assertThat(history(Freshness.RECENT).segments())
        .map(Segment::condition)
        .containsExactly(Segment.Condition.COMPLETE, Segment.Condition.DAMAGED);
  }

  @Test
  void findsEveryLogWithoutPagingThroughLongOnes() {
    store.pageKeys = 10;
    tierTens(100);
    PartitionId next = new PartitionId("t", PARTITION.topicId(), 1);
    store.objects.putAll(new SyntheticSegment(next.toString(), 0, 0).append(1, 1, 1).objects());
    assertThat(loop.await(metastore.logs("t-")).partitions()).containsExactly(PARTITION, next);
    assertThat(store.requests).hasSize(2);
  }

  @Test
  void refusesAListingThatCannotFitItsShare() {
    tierTens(500);
    metastore = restart(64 << 10);
    assertThatThrownBy(() -> history(Freshness.RECENT)).isInstanceOf(TooLargeException.class);
    store.requests.clear();
    assertThatThrownBy(() -> history(Freshness.RECENT)).isInstanceOf(TooLargeException.class);
    assertThat(store.requests).as("the second refusal is free").isEmpty();
  }

  @Test
  void theStartOffsetOnlyRisesAndARestartFindsItAgain() {
    List<SyntheticSegment> segments = tierTens(4);
    store.snapshot();
    delete(segments.get(0));
    store.objects.remove(segments.get(1).key(".log"));
    assertThat(history(Freshness.WHOLE).startOffset()).hasValue(20);

    store.answers = request -> new Answer(Duration.ZERO, Fault.STALE_LISTING);
    assertThat(history(Freshness.WHOLE).locate(15)).isEqualTo(new Location.Purged(20));
    store.answers = request -> Answer.after(1);
    metastore = restart(SHARE);
    assertThat(history(Freshness.WHOLE).startOffset()).hasValue(20);
  }

  @Test
  void aStaleListingDoesNotPurgeWhatItLacks() {
    store.snapshot();
    tierTens(2);
    history(Freshness.WHOLE);
    store.answers = request -> new Answer(Duration.ZERO, Fault.STALE_LISTING);
    assertThatThrownBy(() -> history(Freshness.WHOLE)).hasMessageContaining("stale");
    store.answers = request -> Answer.after(1);
    assertThat(history(Freshness.WHOLE).startOffset()).hasValue(0);
  }

  @Test
  void aNewLeadersSegmentsThatLandBehindTheListingAreNotTakenForPurged() {
    store.pageKeys = 6;
    tier(60, 69);
    tier(70, 79);
    tier(80, 89);
    CompletableFuture<History> first = metastore.history(PARTITION, Freshness.RECENT);
    loop.runUntil(() -> store.count(Request::isList) == 2, Duration.ofSeconds(1));

    tier(40, 74, 1, 45);
    tier(75, 84, 1, 45);

    assertThat(loop.await(first).startOffset()).hasValue(40);
  }

  @Test
  void retentionDoesNotCarryTheStartAcrossAHoleThatIsOnlyInTheCachedListing() {
    store.pageKeys = 4;
    List<SyntheticSegment> segments = tierTens(8);
    segments.subList(1, 6).forEach(this::delete);
    for (int i = 1; i < 4; i++) {
      store.objects.remove(tier(i, i).key(".rsm-manifest"));
    }
    assertThat(history(Freshness.RECENT).holes()).containsExactly(new OffsetRange(10, 59));

    tier(10, 59);
    delete(segments.get(0));
    metastore.notice(key(segments.get(0)));

    assertThat(history(Freshness.RECENT).startOffset()).hasValue(10);
  }

  @Test
  void noticesDoNotPurgeASegmentThatCameWithoutOne() {
    SyntheticSegment first = tier(0, 9);
    history(Freshness.RECENT);
    tier(10, 19);
    metastore.notice(key(tier(20, 29)));
    history(Freshness.RECENT);
    delete(first);
    metastore.notice(key(first));
    assertThat(history(Freshness.RECENT).startOffset()).hasValue(10);
  }

  @Test
  void aNewHistoryThatEndsBelowTheStartDoesNotPurgeAsFarAsTheOldOneReached() {
    tier(50, 79);
    history(Freshness.WHOLE);
    tier(26, 42, 1, 30);
    assertThat(history(Freshness.WHOLE).startOffset()).hasValue(50);
    tier(43, 60, 1, 30);
    assertThat(timeline()).containsExactly("50-60@43");
  }

  @Test
  void aLogThatLosesEverySegmentIsPurgedToItsEnd() {
    List<SyntheticSegment> segments = tierTens(2);
    history(Freshness.WHOLE);
    segments.forEach(this::delete);
    History history = history(Freshness.WHOLE);
    assertThat(history.reconciledOffset()).isEmpty();
    assertThat(history.locate(19)).isEqualTo(new Location.Purged(20));
    assertThat(history.locate(20)).isEqualTo(new Location.Beyond());
  }

  @Test
  void repairBacksOffAndEndsWhenTheRangeIsFound() {
    List<SyntheticSegment> segments = tierTens(3);
    delete(segments.get(1));
    assertThat(history(Freshness.RECENT).holes()).containsExactly(new OffsetRange(10, 19));
    for (int i = 0; i < 80; i++) {
      history(Freshness.REPAIR);
      loop.runFor(Duration.ofMillis(100));
    }
    assertThat(store.count(Request::isList)).isBetween(4L, 10L);
    tier(5, 24);
    loop.runFor(Duration.ofSeconds(5));
    assertThat(history(Freshness.REPAIR).holes()).isEmpty();
  }

  @Test
  void overlappingSegmentsGiveEachOffsetOnce() {
    tier(0, 19);
    tier(0, 9);
    tier(5, 14);
    tier(15, 34);
    tier(30, 39);
    assertThat(timeline()).containsExactly("0-19@0", "20-34@15", "35-39@30");
  }

  @Test
  void aShorterNewerHistoryReplacesALongerOneForGood() {
    tierTens(5);
    store.snapshot();
    assertThat(history(Freshness.WHOLE).reconciledOffset()).hasValue(49);
    tier(18, 22, 1, 15);
    assertThat(timeline()).containsExactly("0-9@0", "10-14@10", "18-22@18");

    store.answers = request -> new Answer(Duration.ZERO, Fault.STALE_LISTING);
    assertThat(timeline()).containsExactly("0-9@0", "10-14@10");
  }

  @Test
  void theLeaderEpochIndexTellsWhichOfTwoOlderHistoriesSurvived() {
    tier(0, 9);
    SyntheticSegment survivor = tier(10, 19, 1, 10);
    tier(10, 19, 2, 10);
    tier(20, 29, 1, 10, 3, 20);
    History history = history(Freshness.WHOLE);
    assertThat(((Location.Held) history.locate(15)).segment().key()).isEqualTo(key(survivor));
    assertThat(history.divergence(2, 15)).isEqualTo(new Divergence(1, 20));
    assertThat(history.divergence(0, 11)).isEqualTo(new Divergence(0, 10));
    assertThat(history.divergence(0, 10)).isNull();
    assertThat(history.divergence(3, 99)).isNull();
  }

  @Test
  void aNewestSegmentThatGoesBeforeItsEpochsAreReadDoesNotAdoptReplacedRecords() {
    tierTens(3);
    history(Freshness.WHOLE);
    // Its history has epoch 1 from offset 10, of which the bucket shows nothing.
    SyntheticSegment newest = tier(20, 29, 1, 10, 2, 20);
    store.snapshot();
    store.objects.remove(newest.key(".indexes"));
    store.answers = request -> new Answer(Duration.ZERO, Fault.STALE_LISTING);

    History history = history(Freshness.WHOLE);

    assertThat(history.leaderEpochs().latestEpoch()).isZero();
    assertThat(history.timeline()).noneMatch(held -> held.segment().key().equals(key(newest)));
  }

  @Test
  void anOlderLeadersSegmentThatCanBeReadOnlyLaterIsNotTakenForPurged() {
    SyntheticSegment older = tier(0, 29);
    tier(20, 39, 1, 20);
    byte[] manifest = store.objects.put(older.key(".rsm-manifest"), new byte[] {'{'});
    assertThat(history(Freshness.WHOLE).startOffset()).hasValue(0);

    store.objects.put(older.key(".rsm-manifest"), manifest);
    metastore.notice(key(older));
    History history = history(Freshness.WHOLE);

    assertThat(history.startOffset()).hasValue(0);
    assertThat(history.timeline()).map(Location.Held::lastOffset).containsExactly(19L, 39L);
  }

  @Test
  void aDamagedManifestBlocksOnlyItsOwnOffsets() {
    List<SyntheticSegment> segments = tierTens(4);
    store.objects.put(segments.get(1).key(".rsm-manifest"), new byte[] {'{'});
    store.objects.put(segments.get(3).key(".rsm-manifest"), new byte[0]);
    History history = history(Freshness.WHOLE);
    assertThat(List.of(5L, 15L, 25L, 35L))
        .map(offset -> history.locate(offset).getClass().getSimpleName())
        .containsExactly("Held", "Unreadable", "Held", "Unreadable");
  }
}
