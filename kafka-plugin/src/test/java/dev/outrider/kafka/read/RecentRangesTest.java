package dev.outrider.kafka.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.StoredSegment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecentRangesTest {
  private static final int MIB = 1 << 20;
  private static final int SEGMENT_BYTES = 50 * MIB;
  private static final ByteBuffer ZEROS = ByteBuffer.allocate(8 * MIB);

  private record Sent(SegmentKey segment, long from, int bytes, boolean lone) {}

  private final List<Sent> sent = new ArrayList<>();
  private final List<Sent> released = new ArrayList<>();
  private long nanos;
  private boolean refusing;
  private final Fetches fetches = new Fetches(() -> nanos);
  private RecentRanges ranges = poolOf(SidecarSource.RECENT_BYTES);

  private RecentRanges poolOf(long maxBytes) {
    return new RecentRanges(
        (segment, request) -> {
          int bytes = (int) Math.min(request.maxBytes(), SEGMENT_BYTES - request.position());
          Sent one = new Sent(segment.key(), request.position(), bytes, request.lone());
          sent.add(one);
          return new Answer<>(
              () -> {
                if (refusing) {
                  throw new IOException("refused");
                }
                return new Transport.Range(
                    new BuffersStream(List.of(ZEROS.slice(0, bytes))), SEGMENT_BYTES);
              },
              () -> released.add(one));
        },
        maxBytes,
        () -> nanos);
  }

  private static StoredSegment stored(SegmentKey segment) {
    return new StoredSegment(segment, segment.toString());
  }

  private Transport.Range read(Fetch.Ask ask) throws IOException {
    return ranges.read(stored(ask.fetch().segment), ask);
  }

  private static SegmentKey segment(int partition, long startOffset) {
    return new SegmentKey(
        new PartitionId("t", "A".repeat(22), partition), startOffset, "B".repeat(22));
  }

  private void fetch(int partition, long position, int bytes) throws IOException {
    Fetch fetch = fetches.begin(segment(partition, 0), SEGMENT_BYTES, position);
    long end = Math.min(position + bytes, SEGMENT_BYTES);
    while (fetch.end() < end) {
      try (BuffersStream got = read(fetch.ask(17, SEGMENT_BYTES)).bytes()) {
        fetch.reached(Math.min(end, fetch.end() + got.available()));
      }
    }
    fetches.ended(fetch);
  }

  private void replay(int partitions, int fetchBytes, long toPosition) throws IOException {
    for (long position = 0; position < toPosition; position += fetchBytes - 10_000) {
      for (int partition = 0; partition < partitions; partition++) {
        fetch(partition, position, fetchBytes);
      }
    }
  }

  private long sentBytes(int partition) {
    return sent.stream()
        .filter(request -> request.segment().partition().number() == partition)
        .mapToLong(Sent::bytes)
        .sum();
  }

  @Test
  void aFetchOfSeveralRangesAndItsRetryAreLoneAndTheNextIsNot() throws IOException {
    fetch(0, MIB, 3 * MIB);
    fetch(0, MIB, 3 * MIB);
    assertThat(sent).hasSizeGreaterThan(2).allMatch(Sent::lone);

    sent.clear();
    fetch(0, 3 * MIB, 3 * MIB);
    assertThat(sent).isNotEmpty().noneMatch(Sent::lone);
  }

  @Test
  void aReplayWithStepsBackAsksForEachByteOnceAfterItsFirstFetch() throws IOException {
    replay(1, MIB, SEGMENT_BYTES);

    assertThat(sent.stream().skip(1).mapToLong(Sent::bytes).sum())
        .isEqualTo(SEGMENT_BYTES - (MIB - 10_000));
    assertThat(sent).hasSizeLessThan(20);
  }

  @Test
  void aSlowReaderIsAskedNothingAheadAndLittleMoreThanItTakes() throws IOException {
    for (int i = 0; i < 10; i++) {
      nanos += Duration.ofSeconds(3).toNanos();
      fetch(0, i * 60_000L, 64_000);
    }

    assertThat(sent).hasSize(10);
    assertThat(sent.subList(1, 10)).allMatch(request -> request.bytes() == 66_000);
  }

  @Test
  void newReadersAreGuessedToTakeWhatTheLastOnesDid() throws IOException {
    replay(20, 64_000, 1);

    assertThat(sentBytes(0)).isGreaterThan(MIB);
    assertThat(sentBytes(19)).isEqualTo(66_000);
  }

  @Test
  void readersPastThePoolsRoomGetNoLaneUntilOthersHaveLeft() throws IOException {
    replay(40, MIB, 10L * MIB);
    assertThat(sent.stream().filter(request -> request.segment().partition().number() == 39))
        .as("one request for each fetch")
        .hasSize(11);

    nanos += RecentRanges.LIFETIME.toNanos() + 1;
    ranges.expire();
    fetch(39, 10L * MIB, MIB);
    sent.clear();
    fetch(39, 11L * MIB, MIB);
    assertThat(sent).hasSize(2);
  }

  @Test
  void asksForTheNextSegmentOnlyWhenABriskReaderHasFinishedOne() throws IOException {
    ranges.approaching(stored(segment(0, 10)));
    assertThat(sent).isEmpty();

    replay(1, MIB, SEGMENT_BYTES);
    sent.clear();
    ranges.approaching(stored(segment(0, 10)));
    ranges.approaching(stored(segment(0, 20)));

    assertThat(sent).map(Sent::segment).containsExactly(segment(0, 10));
  }

  @Test
  void eachRangeIsReleasedOnceAndNotWhileAStreamHasIt() throws IOException {
    replay(40, MIB, 10L * MIB);
    Fetch.Ask ask = fetches.begin(segment(0, 0), SEGMENT_BYTES, 10L * MIB).ask(17, SEGMENT_BYTES);
    BuffersStream first = read(ask).bytes();
    BuffersStream second = read(ask).bytes();
    ranges.forget(segment(0, 0));
    nanos += RecentRanges.LIFETIME.toNanos() + 1;
    ranges.expire();

    first.close();
    first.close();
    assertThat(first.read()).isEqualTo(-1);
    assertThat(released).hasSize(sent.size() - 1);
    second.close();
    assertThat(released).containsExactlyInAnyOrderElementsOf(sent);
  }

  @Test
  void aRefusalIsNotKept() throws IOException {
    replay(1, MIB, 3L * MIB);
    Fetch.Ask ask = fetches.begin(segment(0, 0), SEGMENT_BYTES, 3L * MIB).ask(17, SEGMENT_BYTES);
    refusing = true;
    assertThatThrownBy(() -> read(ask)).hasMessage("refused");

    refusing = false;
    sent.clear();
    read(ask);
    assertThat(sent.get(0).from()).isEqualTo(3L * MIB);
  }

  @ParameterizedTest
  @CsvSource({"16, 1", "16, 2", "16, 5", "16, 40", "4, 1", "64, 3", "64, 40"})
  void neverHoldsMoreThanItsRoomAndAsksForFewBytesTwice(int poolMib, int readers)
      throws IOException {
    ranges = poolOf((long) poolMib * MIB);
    for (long position = 0; position < SEGMENT_BYTES; position += MIB - 10_000) {
      for (int partition = 0; partition < readers; partition++) {
        fetch(partition, position, MIB);
        assertThat(
                sent.stream().mapToLong(Sent::bytes).sum()
                    - released.stream().mapToLong(Sent::bytes).sum())
            .isLessThanOrEqualTo((long) poolMib * MIB);
      }
    }

    assertThat(sentBytes(0)).isLessThan(SEGMENT_BYTES + 2L * MIB);
  }

  @Test
  void withoutRoomEachFetchIsOneRequestAndNothingIsKept() throws IOException {
    ranges = poolOf(0);

    replay(1, MIB, 10L * MIB);

    assertThat(sent).hasSize(11).isEqualTo(released);
  }
}
