package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.download.SimulatedStore.Answer;
import dev.outrider.download.SimulatedStore.Fault;
import dev.outrider.format.CorruptException;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** GETs whose bodies lie whole batches away from where the store says that they do. */
class DisplacedBodyTest {
  private static final byte[] NONE = {};

  /** Batches of one size, with {@code gap} offsets left out before each. */
  private static SyntheticSegment segment(int batches, int valueBytes, int gap) {
    SyntheticSegment segment = SegmentRig.emptySegment();
    for (int i = 0; i < batches; i++) {
      segment.skip(gap).append(1, 1, valueBytes);
    }
    return segment;
  }

  /** Makes the batches differ in nothing but their offsets, which no CRC covers. */
  private static SyntheticSegment alike(SyntheticSegment segment) {
    byte[] first = segment.batches().get(0).bytes();
    segment.batches().forEach(b -> System.arraycopy(first, 8, b.bytes(), 8, first.length - 8));
    return segment;
  }

  private static int batchBytes(SyntheticSegment segment) {
    return segment.batches().get(0).bytes().length;
  }

  /** An index whose entries each have the position of one batch and the offset of a later one. */
  private static byte[] indexOfAppends(SyntheticSegment segment, int batchesEach) {
    List<Batch> batches = segment.batches();
    ByteBuffer file = ByteBuffer.allocate(8 * (batches.size() / batchesEach - 1));
    for (int i = batchesEach; file.hasRemaining(); i += batchesEach) {
      file.putInt((int) (batches.get(i + batchesEach - 1).lastOffset() - SegmentRig.START));
      file.putInt(batches.get(i).position());
    }
    return file.array();
  }

  private static void shiftGet(SegmentRig rig, int nth, int batches) {
    rig.store.answers =
        request ->
            request.key().endsWith(".log") && rig.gets(".log") == nth
                ? Answer.shifted(batches * batchBytes(rig.segment))
                : Answer.after(30);
  }

  @ParameterizedTest
  @CsvSource({"1,0", "2,0", "1,3", "2,3"})
  void theFirstBatchOfASegmentIsNotSkipped(int batches, int gap) {
    for (boolean byOffset : new boolean[] {true, false}) {
      SyntheticSegment segment = segment(30, 1000, gap);
      SegmentRig rig = new SegmentRig(segment, segment.offsetIndex(), NONE, 8192);
      shiftGet(rig, 1, batches);
      rig.replay(byOffset, 4000);
    }
  }

  /** The second GET begins at each byte of a batch's head in turn, and at some after it. */
  @ParameterizedTest
  @CsvSource({"1,0,false", "-1,0,false", "1,2,false", "1,0,true", "2,2,true", "-2,2,true"})
  void noSeamBetweenTwoGetsLetsOneThrough(int batches, int gap, boolean alike) {
    SyntheticSegment segment = alike ? alike(segment(16, 10, gap)) : segment(16, 10, gap);
    int size = batchBytes(segment);
    for (int into = -2; into < 30; into++) {
      byte[] index = into % 2 == 0 ? NONE : indexOfAppends(segment, 1);
      SegmentRig rig = new SegmentRig(segment, index, NONE, 4 * size + into);
      shiftGet(rig, 2, batches);
      rig.replay(into % 4 < 2, 100 * size);
    }
  }

  @Test
  void theRestOfACutBodyIsABodyOfItsOwn() {
    SyntheticSegment segment = alike(segment(30, 1000, 0));
    SegmentRig rig = new SegmentRig(segment, segment.offsetIndex(), NONE, 16_000);
    rig.store.answers =
        request ->
            switch ((int) rig.gets(".log")) {
              case 1 -> new Answer(Duration.ofMillis(30), Fault.CUT);
              case 2 -> Answer.shifted(batchBytes(segment));
              default -> Answer.after(30);
            };
    rig.replay(true, 16_000);
  }

  @ParameterizedTest
  @CsvSource({"1,1", "-1,1", "-3,1", "1,4", "-1,4", "0,4"})
  void aSeekCachesNothingAtAWrongPosition(int batches, int batchesPerAppend) {
    SyntheticSegment segment = segment(40, 1000, 0);
    SegmentRig rig = new SegmentRig(segment, indexOfAppends(segment, batchesPerAppend), NONE, 8192);
    shiftGet(rig, 1, batches);
    rig.read(segment.batches().get(20).position(), 4000);
    rig.replay(false, 4000);
  }

  @Test
  void theIndexOverrulesAStoreThatShiftsEveryAnswer() {
    SyntheticSegment segment = segment(40, 5000, 0);
    SegmentRig rig = new SegmentRig(segment, segment.offsetIndex(), NONE, 32 << 10);
    rig.store.answers =
        request ->
            request.key().endsWith(".log") ? Answer.shifted(batchBytes(segment)) : Answer.after(30);
    for (long offset : new long[] {SegmentRig.START + 4, SegmentRig.START}) {
      assertThatThrownBy(() -> rig.fetch(offset, 1)).isInstanceOf(CorruptException.class);
    }
    rig.store.answers = request -> Answer.after(30);
    rig.replay(true, 20_000);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void gapsCostNoGetWhereTheIndexHasAnEntryInEachBody(int batchesPerAppend) {
    SyntheticSegment dense = segment(200, 1000, 0);
    SegmentRig withoutGaps = new SegmentRig(dense, NONE, NONE, 20_000);
    withoutGaps.replay(true, 20_000);
    SyntheticSegment compacted = segment(200, 1000, 2);
    SegmentRig rig =
        new SegmentRig(compacted, indexOfAppends(compacted, batchesPerAppend), NONE, 20_000);
    rig.replay(true, 20_000);
    assertThat(withoutGaps.store.count(request -> request.length() == 21)).isZero();
    assertThat(rig.gets(".indexes")).isOne();
    assertThat(rig.gets(".log")).isLessThanOrEqualTo(withoutGaps.gets(".log") + 1);
  }
}
