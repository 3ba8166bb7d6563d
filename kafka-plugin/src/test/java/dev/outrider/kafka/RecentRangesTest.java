package dev.outrider.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RecentRangesTest {
  private static final int RANGE = SegmentStream.RANGE_BYTES;
  private static final int SEGMENT_BYTES = 100 * RANGE;
  private final List<Long> sent = new ArrayList<>();
  private final RecentRanges ranges =
      new RecentRanges(
          (segment, from, bytes) -> {
            sent.add(from / RANGE);
            return new CompletableFuture<>();
          });

  private void read(int partition, long position) {
    SegmentKey segment =
        new SegmentKey(new LogId("t", "A".repeat(22), partition), 0, "B".repeat(22));
    RecentRanges.Entry entry = ranges.covering(segment, position, RANGE);
    ranges.answered(entry, entry.from + RANGE, SEGMENT_BYTES);
  }

  @Test
  void asksForTheNextSegmentOnlyWhenASequentialReaderHasFinishedOne() {
    LogId log = new LogId("t", "A".repeat(22), 0);
    ranges.approaching(new SegmentKey(log, 10, "C".repeat(22)));
    assertThat(sent).isEmpty();
    LongStream.range(97, 100).forEach(range -> read(0, range * RANGE));
    ranges.approaching(new SegmentKey(log, 10, "C".repeat(22)));
    ranges.approaching(new SegmentKey(log, 20, "C".repeat(22)));
    assertThat(sent).containsExactly(97L, 98L, 99L, 0L);
  }

  @Test
  void readsAheadOnlyOnceAReaderIsSequential() {
    read(0, 0);
    read(0, RANGE);
    assertThat(sent).containsExactly(0L, 1L);
    read(0, 2L * RANGE);
    assertThat(sent).containsExactly(0L, 1L, 2L, 3L);
  }

  @Test
  void aLongReadWithStepsBackAsksForEachRangeOnce() {
    for (long range = 0; range < 100; range++) {
      read(0, range * RANGE);
      read(0, Math.max(0, range * RANGE - 1));
    }
    assertThat(sent).isEqualTo(LongStream.range(0, 100).boxed().toList());
  }

  @Test
  void keepsNothingOnceItIsFull() {
    int fit = (int) (RecentRanges.MAX_BYTES / RANGE);
    IntStream.rangeClosed(0, fit).forEach(partition -> read(partition, 0));
    sent.clear();
    read(0, 0);
    assertThat(sent).isEmpty();
    read(fit, 0);
    assertThat(sent).hasSize(1);
  }
}
