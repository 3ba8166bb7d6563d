package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedStore;
import dev.outrider.engine.DamagedSegment.Format;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Damage;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Which offsets damage loses, and that all others stay readable. */
class DamageTest {
  private static final int SEEDS = Integer.getInteger("damage.seeds", 4);
  private static final int CHUNK_BYTES = 10_000;

  /** Small values leave zstd something to shrink. */
  private final SyntheticSegment segment = SegmentRig.emptySegment().append(60, 40, 4);

  private final List<Batch> batches = segment.batches();

  private static int end(Batch batch) {
    return batch.position() + batch.bytes().length;
  }

  /**
   * Returns the damage that loses the batches with a byte in this range and, if one of their
   * lengths is in it, those up to the next index entry.
   */
  private static Damage losing(SyntheticSegment segment, long from, long to) {
    boolean losesLength =
        segment.batches().stream().anyMatch(b -> b.position() + 12 > from && b.position() + 8 < to);
    long end = losesLength ? nextEntry(segment, to) : to;
    List<Batch> lost =
        segment.batches().stream().filter(b -> end(b) > from && b.position() < end).toList();
    Batch last = lost.get(lost.size() - 1);
    return new Damage(
        new ByteRange(lost.get(0).position(), end(last)),
        lost.get(0).baseOffset(),
        last.lastOffset() + 1,
        firstForABroker(segment, end(last)),
        true);
  }

  private static long nextEntry(SyntheticSegment segment, long position) {
    ByteBuffer index = ByteBuffer.wrap(segment.offsetIndex());
    for (int at = Integer.BYTES; at < index.limit(); at += 2 * Integer.BYTES) {
      if (index.getInt(at) >= position) {
        return index.getInt(at);
      }
    }
    return Long.MAX_VALUE;
  }

  /** A broker begins at the last entry whose offset is not above the one that it wants. */
  private static long firstForABroker(SyntheticSegment segment, long position) {
    for (ByteBuffer index = ByteBuffer.wrap(segment.offsetIndex()); index.hasRemaining(); ) {
      long offset = segment.startOffset() + index.getInt();
      if (index.getInt() >= position) {
        return offset;
      }
    }
    return segment.endOffset() + 1;
  }

  private Damage losing(Batch first, Batch last) {
    return losing(segment, first.position() + 100, end(last));
  }

  private DamagedSegment plain() throws IOException {
    return new DamagedSegment(segment, Format.PLAIN, CHUNK_BYTES);
  }

  @Test
  void aFlipInAHeaderLosesThatBatchAloneUnlessItIsInTheLength() throws IOException {
    DamagedSegment rig = plain();
    for (Batch batch : List.of(batches.get(0), batches.get(21), batches.get(59))) {
      for (int at = 0; at < 28; at++) {
        rig.flip(at % 8, batch.position() + at);
        rig.restart();
        assertThat(rig.sweep())
            .as("byte %d", at)
            .containsExactly(losing(segment, batch.position() + at, batch.position() + at + 1L));
      }
    }
  }

  @Test
  void aRunOfZerosIsOneDamageAndTwoFlipsApartAreTwo() throws IOException {
    DamagedSegment rig = plain();
    rig.store(
        log -> {
          Arrays.fill(log, batches.get(10).position() + 100, end(batches.get(20)) - 100, (byte) 0);
          return log;
        });
    assertThat(rig.sweep()).containsExactly(losing(batches.get(10), batches.get(20)));

    rig.flip(0, batches.get(10).position() + 100, batches.get(40).position() + 100);
    rig.restart();
    assertThat(rig.sweep())
        .containsExactly(
            losing(batches.get(10), batches.get(10)), losing(batches.get(40), batches.get(40)));
  }

  @ParameterizedTest
  @EnumSource
  void anObjectThatIsCutShortLosesTheRestOfTheSegment(Format format) throws IOException {
    DamagedSegment rig = new DamagedSegment(segment, format, CHUNK_BYTES);
    int kept = 3 * CHUNK_BYTES;
    rig.store(log -> Arrays.copyOf(log, (int) rig.chunks.stored(new ByteRange(0, kept)).to()));
    assertThat(rig.sweep()).containsExactly(losing(segment, kept, Integer.MAX_VALUE));
  }

  @Test
  void aBatchInsideADamagedRecordIsNotTakenForTheNext() throws IOException {
    SyntheticSegment large = SegmentRig.emptySegment().append(6, 10, 500);
    Batch host = large.batches().get(2);
    byte[] guests = new SyntheticSegment("", host.baseOffset() + 2, 0).append(3, 2, 10).bytes();
    DamagedSegment rig = new DamagedSegment(large, Format.PLAIN, CHUNK_BYTES);
    for (int lengthChange : new int[] {0, 1}) {
      rig.store(
          log ->
              ByteBuffer.wrap(log)
                  .put(host.position() + 200, guests)
                  .putInt(host.position() + 8, host.bytes().length - 12 + lengthChange)
                  .array());
      rig.restart();
      Damage expected = losing(large, host.position() + (lengthChange == 0 ? 200 : 0), end(host));
      assertThat(rig.fetch(host.baseOffset() + 2)).isEqualTo(expected);
      assertThat(rig.sweep()).containsExactly(expected);
    }
  }

  @Test
  void norIsOneThatEndsItsRecordAndLeadsToTheNextBatchWhenTheLengthIsDamagedToo()
      throws IOException {
    SyntheticSegment large = SegmentRig.emptySegment().append(6, 10, 500);
    Batch host = large.batches().get(2);
    byte[] guests = new SyntheticSegment("", host.lastOffset() - 5, 0).append(3, 2, 10).bytes();
    DamagedSegment rig = new DamagedSegment(large, Format.PLAIN, CHUNK_BYTES);
    rig.store(
        log ->
            ByteBuffer.wrap(log)
                .put(end(host) - guests.length, guests)
                .putInt(host.position() + 8, 100)
                .array());
    assertThat(rig.fetch(host.lastOffset())).isEqualTo(losing(large, host.position(), end(host)));
  }

  @Test
  void norIsOneThatEndsTheSegmentWithItsLastOffset() throws IOException {
    Batch host = batches.get(59);
    byte[] guest = new SyntheticSegment("", host.lastOffset() - 1, 0).append(1, 2, 10).bytes();
    DamagedSegment rig = plain();
    rig.store(log -> ByteBuffer.wrap(log).put(log.length - guest.length, guest).array());
    assertThat(rig.fetch(host.lastOffset())).isEqualTo(losing(host, host));
  }

  @Test
  void theOffsetsOfACompactionGapAfterTheDamageCountAsLost() throws IOException {
    SyntheticSegment compacted =
        SegmentRig.emptySegment().append(3, 10, 9).skip(50).append(3, 10, 9);
    DamagedSegment rig = new DamagedSegment(compacted, Format.PLAIN, CHUNK_BYTES);
    rig.flip(0, compacted.batches().get(2).position() + 100);
    Damage damage = rig.fetch(1020);
    assertThat(List.of(damage.firstOffset(), damage.nextOffset())).containsExactly(1020L, 1080L);
    assertThat(rig.fetch(1080)).isNull();
  }

  @Test
  void aRetryDoesNotSearchAgainAndARestoredObjectIsReadAtOnce() throws IOException {
    DamagedSegment rig = plain();
    Batch batch = batches.get(0);
    rig.flip(0, batch.position() + 100);
    Damage damage = rig.fetch(batch.baseOffset());
    rig.store.requests.clear();
    assertThat(rig.fetch(batch.baseOffset())).isEqualTo(damage).isNotNull();
    assertThat(rig.store.requests)
        .filteredOn(request -> request.key().endsWith(".log"))
        .as("downloads of that batch alone")
        .isNotEmpty()
        .allMatch(request -> request.position() + request.length() < end(batches.get(1)));

    rig.store(log -> log);
    assertThat(rig.fetch(batch.baseOffset())).isNull();
    assertThat(rig.sweep()).isEmpty();
  }

  @Test
  void aDownloadThatIsDisplacedDuringTheSearchDoesNotChangeTheAnswer() throws IOException {
    Batch batch = batches.get(0);
    DamagedSegment rig = plain();
    rig.flip(0, batch.position() + 100);
    // The reader's two downloads come first.
    rig.store.answers =
        request ->
            request.key().endsWith(".log")
                    && rig.store.count(earlier -> earlier.key().endsWith(".log")) == 3
                ? SimulatedStore.Answer.shifted(7)
                : SimulatedStore.Answer.after(30);
    assertThat(rig.fetch(batch.baseOffset())).isEqualTo(losing(batch, batch));
    assertThat(rig.store.count(request -> request.key().endsWith(".log"))).isEqualTo(5);
  }

  @ParameterizedTest
  @EnumSource
  void aFlipAnywhereLosesNoMoreThanItMustAndEveryReaderHearsTheSame(Format format)
      throws IOException {
    checkFlips(segment, format, CHUNK_BYTES);
  }

  @Test
  void theFirstSeekIntoADamagedChunkHasABoundedCostAndLaterOnesGoRoundIt() throws IOException {
    SyntheticSegment longer = SegmentRig.emptySegment().append(300, 1, 10_000);
    int chunkBytes = 500_000;
    DamagedSegment rig = new DamagedSegment(longer, Format.COMPRESSED, chunkBytes);
    rig.flip(0, (int) rig.chunks.stored(new ByteRange(chunkBytes, chunkBytes + 1)).from());
    Damage damage = losing(longer, chunkBytes, 2L * chunkBytes);
    assertThat(rig.fetch(damage.lastOffset())).isEqualTo(damage);
    assertThat(rig.store.requests.stream().mapToLong(SimulatedStore.Request::length).sum())
        .isLessThan(30L * chunkBytes);
    rig.store.requests.clear();
    assertThat(rig.fetch(damage.nextOffset())).isNull();
    assertThat(rig.store.requests.stream().mapToLong(SimulatedStore.Request::length).sum())
        .isLessThan(3L * chunkBytes);
  }

  /** A zstd block has at most 128 KiB, and those before the damage still decode. */
  @Test
  void soDoesAFlipInAChunkOfSeveralZstdBlocks() throws IOException {
    checkFlips(SegmentRig.emptySegment().append(400, 40, 4), Format.COMPRESSED, 200_000);
  }

  private static void checkFlips(SyntheticSegment segment, Format format, int chunkBytes)
      throws IOException {
    DamagedSegment rig = new DamagedSegment(segment, format, chunkBytes);
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed * 7919L);
      int position = random.nextInt(rig.storedBytes());
      rig.flip(random.nextInt(8), position);
      try {
        checkFlip(rig, segment, format, position, random);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
  }

  private static void checkFlip(
      DamagedSegment rig, SyntheticSegment segment, Format format, int position, Random random) {
    long from = format == Format.PLAIN ? position : chunkAt(rig, position);
    Damage most =
        losing(segment, from, format == Format.PLAIN ? from + 1 : rig.chunks.endOfChunk(from + 1));
    rig.restart();
    List<Damage> found = rig.sweep();
    if (format == Format.COMPRESSED) {
      // A flip may spoil anything from none of its chunk to all of it.
      assertThat(found)
          .allSatisfy(
              damage -> {
                assertThat(damage.firstOffset()).isGreaterThanOrEqualTo(most.firstOffset());
                assertThat(damage.nextOffset()).isLessThanOrEqualTo(most.nextOffset());
              });
    } else {
      assertThat(found).containsExactly(most);
    }
    Damage chosen = found.isEmpty() ? most : found.get(random.nextInt(found.size()));
    LongStream.of(
            chosen.firstOffset() - 1,
            chosen.firstOffset(),
            chosen.lastOffset(),
            chosen.nextOffset())
        .filter(offset -> offset >= segment.startOffset() && offset <= segment.endOffset())
        .forEach(
            offset -> {
              rig.restart();
              assertThat(rig.fetch(offset))
                  .as("a seek to %d", offset)
                  .isEqualTo(
                      found.stream()
                          .filter(it -> it.firstOffset() <= offset && offset < it.nextOffset())
                          .findFirst()
                          .orElse(null));
            });
  }

  private static long chunkAt(DamagedSegment rig, int storedPosition) {
    long from = 0;
    while (rig.chunks.stored(new ByteRange(from, from + 1)).to() <= storedPosition) {
      from += rig.chunks.chunkBytes();
    }
    return from;
  }
}
