package dev.outrider.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.format.BatchVerifier;
import dev.outrider.format.Boundary;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Slabs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatchCacheTest {
  private static final int RUN = 4096;
  private static final SegmentKey SEGMENT =
      new SegmentKey(new PartitionId("t", "A".repeat(22), 0), 0, "B".repeat(22));
  private final AtomicLong nanos = new AtomicLong();
  private final MemoryBroker memory =
      new MemoryBroker(1 << 20, Slabs.COLLECTED, task -> {}, (priority, enough) -> {});
  private final BatchCache cache = new BatchCache(Duration.ofMinutes(10), nanos::get);

  /** Adds the run that covers the nth 4 KiB and the nth ten offsets. */
  private Run add(int n) {
    Boundary end = new Boundary((n + 1L) * RUN, (n + 1L) * 10, false);
    Run run =
        new Run(
            SEGMENT,
            new Boundary((long) n * RUN, n * 10L, false),
            new BatchVerifier.Verified(end, RUN, null),
            memory.tryReserveForPrefetch(RUN).allocate(RUN));
    cache.add(run);
    nanos.addAndGet(Duration.ofSeconds(5).toNanos());
    return run;
  }

  private Lease read(Run run) {
    return cache.read(run, run.start().position(), run.end().position());
  }

  @Test
  void findsRunsByPositionAndBoundariesByOffset() {
    Run last = add(3);
    Run first = add(1);
    assertThat(cache.at(SEGMENT, 2 * RUN - 1)).isSameAs(first);
    assertThat(cache.at(SEGMENT, 2 * RUN)).isNull();
    assertThat(cache.atOrAfter(SEGMENT, 2 * RUN)).isSameAs(last);
    assertThat(List.of(9L, 19L, 25L, 30L))
        .map(offset -> cache.closest(SEGMENT, boundary -> boundary.nextOffset() <= offset))
        .containsExactly(null, first.start(), first.end(), last.start());
    assertThat(cache.at(new SegmentKey(SEGMENT.partition(), 0, "C".repeat(22)), RUN)).isNull();
  }

  @Test
  void reclaimsTheLeastRecentlyUsedOfWhatMayGo() {
    List<Run> runs = IntStream.range(0, 4).mapToObj(this::add).toList();
    read(runs.get(1)).close();
    cache.reclaim(run -> !run.equals(runs.get(0)), () -> memory.usedBytes() <= 3 * RUN);
    assertThat(runs)
        .filteredOn(run -> cache.at(SEGMENT, run.start().position()) == null)
        .containsExactly(runs.get(2));
    assertThat(cache.evictedUnreadBytes()).isEqualTo(RUN);
  }

  @Test
  void aReadersLeaseOutlivesEviction() {
    Lease lease = read(add(0));
    cache.reclaim(run -> true, () -> false);
    assertThat(cache.cachedBytes()).isZero();
    assertThat(memory.usedBytes()).isEqualTo(RUN);
    lease.close();
    assertThat(memory.usedBytes()).isZero();
  }

  @Test
  void expiresOldRunsUnlessTheyAreStillWanted() {
    Run wanted = add(0);
    add(1);
    nanos.addAndGet(Duration.ofMinutes(11).toNanos());
    cache.expire(run -> !run.equals(wanted));
    assertThat(cache.cachedBytes()).isEqualTo(RUN);
    cache.unpin(wanted.segment(), run -> true);
    cache.reclaim(run -> true, () -> false);
    assertThat(memory.usedBytes()).isZero();
  }

  @Test
  void aRunThatMustStayIsAskedAboutOnceUntilItIsUnpinned() {
    Run wanted = add(0);
    List<Run> asked = new ArrayList<>();
    Predicate<Run> never = run -> !asked.add(run);

    cache.reclaim(never, () -> false);
    cache.reclaim(never, () -> false);
    assertThat(asked).containsExactly(wanted);

    cache.unpin(wanted.segment(), run -> true);
    cache.reclaim(never, () -> false);
    assertThat(asked).hasSize(2);
  }
}
