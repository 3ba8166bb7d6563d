package dev.outrider.download;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.download.SimulatedStore.Answer;
import dev.outrider.download.SimulatedStore.Fault;
import dev.outrider.download.SimulatedStore.Request;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Slabs;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.Patience;
import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RangeDownloaderTest {
  private static final int RANGE = 10_000;
  private final SimulatedLoop loop = new SimulatedLoop();
  private final SimulatedStore store = new SimulatedStore(loop);
  private final RetryingStore retrying =
      new RetryingStore(store, loop, new Random(1), Duration.ofSeconds(10), Patience.NONE);
  private final MemoryBroker memory =
      new MemoryBroker(16 << 20, Slabs.COLLECTED, loop, (priority, enough) -> {});
  private final byte[] object = new byte[20 * RANGE];
  private RangeDownloader downloader = downloader(8, 0, false);

  RangeDownloaderTest() {
    new Random(1).nextBytes(object);
    store.objects.put("k", object);
  }

  private RangeDownloader downloader(int gets, long bytesPerSecond, boolean hedge) {
    return new RangeDownloader(
        retrying, loop, new RangeDownloader.Options(gets, RANGE, bytesPerSecond, hedge));
  }

  private Lease lease(int bytes) {
    return memory.tryReserveForPrefetch(bytes).allocate(bytes);
  }

  private static byte[] bytes(Lease lease) {
    ByteBuffer copy = ByteBuffer.allocate(lease.length());
    lease.views().forEach(copy::put);
    return copy.array();
  }

  private Download start(int position, Priority priority) {
    return downloader.download("k", position, lease(RANGE), priority, null);
  }

  private void downloadsRight(int position, int length) {
    Lease lease = lease(length);
    loop.await(downloader.download("k", position, lease, Priority.DEMAND, null).done());
    assertThat(bytes(lease)).isEqualTo(Arrays.copyOfRange(object, position, position + length));
  }

  private void failFirst(int times, Answer answer) {
    int until = store.requests.size() + times;
    store.answers = request -> store.requests.size() <= until ? answer : Answer.after(30);
  }

  @Test
  void splitsALargeRangeIntoConcurrentGetsThatMayLandInAnyOrder() {
    store.answers = request -> Answer.after(100 - request.position() / 1000);
    downloadsRight(7, 5 * RANGE + 1);
    assertThat(store.requests).hasSize(6).allMatch(request -> request.nanos() == 0);
  }

  @Test
  void resumesACutBodyWhereItStopped() {
    failFirst(2, new Answer(Duration.ZERO, Fault.CUT));
    downloadsRight(100, RANGE);
    assertThat(store.requests).map(Request::position).containsExactly(100L, 5100L, 7600L);
    assertThat(retrying.stats().downloadedBytes).isEqualTo(RANGE);
  }

  @Test
  void retriesAnAttemptThatMissesItsDeadline() {
    failFirst(1, Answer.after(3_600_000));
    downloadsRight(0, RANGE);
    assertThat(retrying.stats().retries).isEqualTo(1);
  }

  @Test
  void givesUpLoudlyAndFreesItsSlots() {
    failFirst(1000, new Answer(Duration.ZERO, Fault.THROTTLE));
    assertThatThrownBy(() -> downloadsRight(0, 12 * RANGE)).isInstanceOf(StoreException.class);
    assertThat(downloader.getsInFlight()).isZero();
  }

  @Test
  void doesNotRetryAMissingObject() {
    store.objects.clear();
    assertThatThrownBy(() -> downloadsRight(0, RANGE)).matches(StoreException::isNotFound);
    assertThat(store.requests).hasSize(1);
  }

  @Test
  void aLateAnswerCannotWriteToCancelledMemory() {
    Lease lease = lease(RANGE);
    downloader.download("k", 0, lease, Priority.PREFETCH, null).cancel();
    loop.runFor(Duration.ofSeconds(1));
    assertThat(store.requests).hasSize(1);
    assertThat(bytes(lease)).containsOnly(0);
  }

  @Test
  void keepsAQuarterOfTheSlotsForDemandAndPromotesWhatAReaderWaitsFor() {
    List<Download> prefetches =
        IntStream.range(0, 8).mapToObj(i -> start(i, Priority.PREFETCH)).toList();
    assertThat(downloader.hasRoomForPrefetch()).isFalse();
    start(100, Priority.DEMAND);
    prefetches.get(7).promote();
    assertThat(store.requests)
        .map(Request::position)
        .containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 100L, 7L);
  }

  @Test
  void throttlingCutsPrefetchUntilGetsSucceedAgain() {
    failFirst(1, new Answer(Duration.ZERO, Fault.THROTTLE));
    downloadsRight(0, RANGE);
    assertThat(admittedPrefetches()).isEqualTo(3);
    for (int i = 0; i < 3; i++) {
      downloadsRight(0, 20 * RANGE);
    }
    assertThat(admittedPrefetches()).isEqualTo(6);
  }

  private int admittedPrefetches() {
    int admitted = 0;
    for (; downloader.hasRoomForPrefetch(); admitted++) {
      start(0, Priority.PREFETCH);
    }
    loop.runFor(Duration.ofSeconds(1));
    return admitted;
  }

  @Test
  void hedgesOnlySlowGetsThatBlockAReaderAndAtMostOneInTwenty() {
    downloader = downloader(64, 0, true);
    downloadsRight(0, 20 * RANGE);
    downloadsRight(0, 20 * RANGE);
    failFirst(1, Answer.after(5000));
    loop.await(start(0, Priority.PREFETCH).done());
    assertThat(retrying.stats().hedges).isZero();

    failFirst(1, Answer.after(5000));
    long before = loop.nanoTime();
    downloadsRight(0, RANGE);
    assertThat(Duration.ofNanos(loop.nanoTime() - before)).isLessThan(Duration.ofMillis(100));

    failFirst(1000, Answer.after(5000));
    downloadsRight(0, 20 * RANGE);
    assertThat(retrying.stats().hedges).isBetween(1L, retrying.stats().gets / 20);
  }

  @Test
  void startsOverIfAHedgeAndTheGetThatItRacesBringDifferentBytes() {
    List<RangeSink> sinks = new ArrayList<>();
    List<CompletableFuture<RangeSink>> answers = new ArrayList<>();
    ObjectStore byHand =
        new ObjectStore() {
          @Override
          public CompletableFuture<RangeSink> read(String key, long from, RangeSink sink) {
            if (from != 7 || sinks.size() == 2) {
              return store.read(key, from, sink);
            }
            sinks.add(sink);
            answers.add(new CompletableFuture<>());
            return answers.get(answers.size() - 1);
          }

          @Override
          public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
            return store.readAll(key, maxBytes);
          }

          @Override
          public CompletableFuture<Page> list(String prefix, String startAfter, String token) {
            return store.list(prefix, startAfter, token);
          }
        };
    downloader =
        new RangeDownloader(
            new RetryingStore(byHand, loop, new Random(1), Duration.ofSeconds(10), Patience.NONE),
            loop,
            new RangeDownloader.Options(64, RANGE, 0, true));
    downloadsRight(0, 20 * RANGE);
    loop.schedule(
        Duration.ofSeconds(1),
        () -> {
          sinks.get(1).write(ByteBuffer.wrap(object, 7, RANGE));
          sinks.get(0).write(ByteBuffer.wrap(object, 500, 100));
          answers.get(1).complete(sinks.get(1));
        });
    downloadsRight(7, RANGE);
  }

  /** Makes the GET at a position bring {@code promptBytes} at once, and then a step every 10 ms. */
  private ObjectStore tricklingAt(int position, int promptBytes, int stepBytes) {
    return new ObjectStore() {
      @Override
      public CompletableFuture<RangeSink> read(String key, long from, RangeSink sink) {
        if (from != position) {
          return store.read(key, from, sink);
        }
        CompletableFuture<RangeSink> filled = new CompletableFuture<>();
        loop.execute(() -> drip(sink, promptBytes, filled));
        return filled;
      }

      private void drip(RangeSink sink, int bytes, CompletableFuture<RangeSink> filled) {
        int count = Math.min(bytes, sink.length() - sink.written());
        if (sink.write(ByteBuffer.wrap(object, position + sink.written(), count))
            && sink.written() < sink.length()) {
          loop.schedule(Duration.ofMillis(10), () -> drip(sink, stepBytes, filled));
        } else {
          filled.complete(sink);
        }
      }

      @Override
      public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
        return store.readAll(key, maxBytes);
      }

      @Override
      public CompletableFuture<Page> list(String prefix, String startAfter, String token) {
        return store.list(prefix, startAfter, token);
      }
    };
  }

  @ParameterizedTest
  @CsvSource({
    "1, 10, 1, 100", // It trickles from the start.
    "8000, 10, 1, 150", // It starts well, and then trickles.
    "8000, 0, 1, 150", // It starts well, and then falls silent.
    "1, 1000, 0, 110", // It is only slower than most.
    "9900, 10, 0, 110", // It trickles, but is nearly done.
  })
  void hedgesTheRestOfAGetThatTrickles(int promptBytes, int stepBytes, int hedges, int millis) {
    RetryingStore uneven =
        new RetryingStore(
            tricklingAt(7, promptBytes, stepBytes),
            loop,
            new Random(1),
            Duration.ofSeconds(10),
            Patience.NONE);
    downloader = new RangeDownloader(uneven, loop, new RangeDownloader.Options(64, RANGE, 0, true));
    downloadsRight(0, 20 * RANGE);
    downloadsRight(0, 20 * RANGE);
    long before = loop.nanoTime();
    downloadsRight(7, RANGE);
    assertThat(uneven.stats().hedges).isEqualTo(hedges);
    assertThat(Duration.ofNanos(loop.nanoTime() - before)).isLessThan(Duration.ofMillis(millis));
    assertThat(uneven.stats().downloadedBytes).isBetween(41L * RANGE, 41L * RANGE + 50);
  }

  @Test
  void theBandwidthLimitChargesReadsOntoTheHeapToo() {
    downloader = downloader(8, RANGE, false);
    loop.await(retrying.read("k", 0, 2 * RANGE));
    loop.await(retrying.readAll("k", object.length));
    downloadsRight(0, RANGE);
    assertThat(store.requests)
        .map(request -> request.nanos() / 1_000_000_000)
        .containsExactly(0L, 2L, 22L);
  }

  @Test
  void theBandwidthLimitChargesRetriesToo() {
    downloader = downloader(8, RANGE, false);
    failFirst(1, new Answer(Duration.ZERO, Fault.THROTTLE));
    downloadsRight(0, 3 * RANGE);
    assertThat(store.requests)
        .map(request -> request.nanos() / 1_000_000_000)
        .containsExactly(0L, 1L, 2L, 3L);
    assertThat(downloader.hasRoomForPrefetch()).isFalse();
  }

  @Property(seed = "1", tries = 100)
  void reassemblyAgreesWithAPlainArray(@ForAll long seed) {
    Random random = new Random(seed);
    Reassembly reassembly = new Reassembly();
    boolean[] landed = new boolean[RANGE + 1];
    try (Lease whole = lease(RANGE)) {
      loop.await(downloader.download("k", 0, whole, Priority.DEMAND, null).done());
      for (int step = 0; step < 30; step++) {
        int from = random.nextInt(RANGE);
        int to = Math.min(RANGE, from + 1 + random.nextInt(3000));
        boolean lands = random.nextInt(3) > 0;
        if (lands) {
          reassembly.land(from, whole.slice(from, to));
        } else {
          reassembly.discard(from, to);
        }
        Arrays.fill(landed, from, to, lands);
        int start = random.nextInt(RANGE);
        int end =
            IntStream.rangeClosed(start, RANGE).filter(i -> !landed[i]).findFirst().orElseThrow();
        assertThat(reassembly.contiguousEnd(start)).isEqualTo(end);
        try (Lease slice = reassembly.slice(start, end)) {
          assertThat(bytes(slice)).isEqualTo(Arrays.copyOfRange(object, start, end));
        }
      }
    }
    reassembly.discardIf((from, to) -> true);
    assertThat(memory.usedBytes()).isZero();
  }
}
