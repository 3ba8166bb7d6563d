package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedStore.Answer;
import dev.outrider.download.SimulatedStore.Fault;
import dev.outrider.format.IndexKind;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever is wrong with the offset index, every record can be read and none is passed over. */
class IndexIsAHintTest {
  private static final int RANGE_BYTES = 8192;
  private static final byte[] NONE = {};

  /** Where the offset and the position of the entry for batch 11 lie in the file. */
  private static final int OFFSET = 80;

  private static final int POSITION = 84;

  private final SyntheticSegment segment = SegmentRig.emptySegment().append(65, 2, 2100);

  @SuppressWarnings("ImmutableEnumChecker") // Its lambdas keep nothing.
  enum Damage {
    ZEROED(file -> file.putLong(OFFSET, 0)),
    OUT_OF_ORDER(file -> file.putLong(OFFSET, file.getLong(16))),
    FAR_TOO_HIGH(file -> file.putLong(OFFSET, file.getLong(400))),
    PAST_THE_END(file -> file.putInt(POSITION, Integer.MAX_VALUE)),
    INSIDE_A_BATCH(file -> file.putInt(POSITION, file.getInt(POSITION) + 100)),
    OFFSET_TOO_LOW(file -> file.putInt(OFFSET, file.getInt(OFFSET) - 1)),
    OFFSET_TOO_HIGH(file -> file.putInt(OFFSET, file.getInt(OFFSET) + 1)),
    EVERY_OFFSET_TOO_LOW(file -> addToEach(file, 0, -3)),
    EVERY_POSITION_INSIDE_A_BATCH(file -> addToEach(file, 4, 1));

    private final Consumer<ByteBuffer> spoil;

    Damage(Consumer<ByteBuffer> spoil) {
      this.spoil = spoil;
    }

    byte[] of(SyntheticSegment segment) {
      byte[] file = segment.offsetIndex();
      spoil.accept(ByteBuffer.wrap(file));
      return file;
    }

    private static void addToEach(ByteBuffer file, int field, int amount) {
      for (int at = field; at < file.limit(); at += 8) {
        file.putInt(at, file.getInt(at) + amount);
      }
    }
  }

  private SegmentRig rig(byte[] offsetIndex) {
    return new SegmentRig(segment, offsetIndex, NONE, RANGE_BYTES);
  }

  @ParameterizedTest
  @EnumSource
  void everySeekFindsItsBatchAndTheBrokerGetsTheFileThatItHad(Damage damage) {
    byte[] file = damage.of(segment);
    for (Batch batch : segment.batches().subList(9, 14)) {
      rig(file).fetch(batch.baseOffset(), 1);
      rig(file).fetch(batch.lastOffset(), 1);
      rig(file).read(batch.position() + 200, 100);
    }
    assertThat(rig(file).index(IndexKind.OFFSET)).isEqualTo(file);
  }

  @Test
  void anEntryThatLeadsIntoCachedBatchesPastTheOffsetSkipsNothing() {
    byte[] file = Arrays.copyOf(segment.offsetIndex(), 24);
    Batch cached = segment.batches().get(20);
    ByteBuffer.wrap(file).putInt(12, cached.position());
    ByteBuffer.wrap(file).putInt(16, 43).putInt(20, segment.batches().get(21).position());
    SegmentRig rig = rig(file);
    rig.read(cached.position(), 1);
    rig.fetch(segment.batches().get(5).baseOffset(), 1);
  }

  @Test
  void anIndexThatIsFalseThroughoutCostsFewTries() {
    SegmentRig rig = rig(Damage.EVERY_POSITION_INSIDE_A_BATCH.of(segment));
    rig.fetch(segment.endOffset(), 1);
    assertThat(rig.gets(".log"))
        .as("seven tries, and the walk from the start")
        .isLessThanOrEqualTo(7 + segment.bytes().length / (RANGE_BYTES / 2));
  }

  @Test
  void recordsAreFoundWithoutAnIndexesObjectThatIsCutShort() {
    SegmentRig rig = rig(segment.offsetIndex());
    rig.store.objects.put(segment.key(".indexes"), new byte[9]);
    rig.fetch(segment.batches().get(30).baseOffset(), 1);
  }

  @Test
  void aBrokerGetsNoEndThatWouldMakeItRefuseTheSegment() {
    byte[] offsets = segment.offsetIndex();
    ByteBuffer times = ByteBuffer.allocate(36);
    IntStream.range(1, 4).forEach(i -> times.putLong(5000 + i).putInt(i));
    byte[] belowTheSegment = Arrays.copyOf(offsets, offsets.length + 8 + 3);
    belowTheSegment[offsets.length] = -1;
    for (int extraBytes : new int[] {5, 24, 29}) {
      SegmentRig rig =
          new SegmentRig(
              segment, belowTheSegment, Arrays.copyOf(times.array(), 36 + extraBytes), RANGE_BYTES);
      assertThat(rig.index(IndexKind.OFFSET)).isEqualTo(offsets);
      assertThat(rig.index(IndexKind.TIMESTAMP)).isEqualTo(times.array());
    }
  }

  @Test
  void anIndexThatWasDamagedOnItsWayIsDownloadedAgain() {
    SegmentRig rig = rig(segment.offsetIndex());
    rig.store.answers =
        request ->
            new Answer(
                Duration.ofMillis(30), rig.gets(".indexes") == 1 ? Fault.DAMAGE : Fault.NONE);
    assertThat(rig.index(IndexKind.OFFSET)).isEqualTo(segment.offsetIndex());
  }
}
