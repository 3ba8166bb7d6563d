package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.metastore.Divergence;
import dev.outrider.metastore.History;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Reads by offset as a replica would: it keeps a copy, truncates it when told to, and ends at the
 * log's end. After the storm only batches count toward its answers, so it cannot finish by being
 * put off.
 */
final class OffsetFollower extends Follower {
  private final TreeMap<Long, Batch> copy = new TreeMap<>();
  private final boolean sendsEpoch;
  private final boolean skips;
  private long begin;

  OffsetFollower(World world, ModelPartition log, int answers) {
    super(world, log, answers);
    sendsEpoch = random.nextInt(4) > 0;
    skips = random.nextBoolean();
    begin = random.nextBoolean() ? 0 : random.nextLong(log.endOffset() + 3);
  }

  @Override
  void seek() {
    restartAt(random.nextLong(log.endOffset() + 3));
  }

  private void restartAt(long offset) {
    copy.clear();
    begin = offset;
  }

  @Override
  void ask() {
    FetchRequest request =
        new FetchRequest(
            log.id,
            copy.isEmpty() ? begin : copy.lastKey() + 1,
            1 << random.nextInt(18),
            sendsEpoch && !copy.isEmpty() ? copy.lastEntry().getValue().epoch() : LeaderEpochs.NONE,
            skips);
    long seenStart = log.seenStart;
    int seenEpoch = log.seenEpoch;
    await(
        world.engine.fetch(request),
        outcome -> {
          if (outcome instanceof FetchOutcome.Batches batches) {
            checkNeverGoesBack(batches.history(), seenStart, seenEpoch);
            append(request, passOver(request, batches.lost()), batches);
          } else if (outcome instanceof FetchOutcome.Cede cede) {
            checkNeverGoesBack(cede.history(), seenStart, seenEpoch);
            ceded(passOver(request, cede.lost()), cede);
          } else if (outcome instanceof FetchOutcome.Purged purged) {
            assertThat(skips).isFalse();
            purged(request, purged.startOffset());
          } else if (outcome instanceof FetchOutcome.Diverged diverged) {
            truncate(diverged.divergence());
          }
          answersLeft += world.stormy || outcome instanceof FetchOutcome.Batches ? 0 : 1;
          world.after(outcome instanceof FetchOutcome.Batches ? 0 : 1500, this::next);
        });
  }

  /** A log that has been evicted from a small share is known afresh, as after a restart. */
  private void checkNeverGoesBack(History history, long seenStart, int seenEpoch) {
    int epoch = history.leaderEpochs().latestEpoch();
    if (world.shareBytes == World.AMPLE_SHARE_BYTES) {
      assertThat(history.startOffset().orElse(0))
          .as("start offset")
          .isGreaterThanOrEqualTo(seenStart);
      assertThat(Math.max(0, epoch)).as("leader epoch").isGreaterThanOrEqualTo(seenEpoch);
    }
    log.seenStart = Math.max(log.seenStart, history.startOffset().orElse(0));
    log.seenEpoch = Math.max(log.seenEpoch, epoch);
  }

  private long passOver(FetchRequest request, OffsetRange lost) {
    if (lost == null) {
      return request.offset();
    }
    assertThat(skips).isTrue();
    assertThat(lost.first()).isEqualTo(request.offset());
    purged(request, lost.last() + 1);
    return begin;
  }

  private void purged(FetchRequest request, long startOffset) {
    assertThat(startOffset)
        .as("purged, though never deleted")
        .isGreaterThan(request.offset())
        .isLessThanOrEqualTo(log.purgedBelow);
    restartAt(startOffset);
  }

  private void append(FetchRequest request, long offset, FetchOutcome.Batches answer) {
    NavigableMap<Long, Batch> expected =
        log.batches(answer.history().leaderEpochs().latestEpoch())
            .subMap(offset, true, answer.nextOffset(), false);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    expected.values().forEach(batch -> bytes.writeBytes(batch.bytes()));
    assertThat(Arrays.mismatch(world.take(answer.bytes()), bytes.toByteArray()))
        .as("the first wrong byte, from offset %d", offset)
        .isEqualTo(-1);
    assertThat(expected.lastKey() + 1).isEqualTo(answer.nextOffset());
    assertThat(expected.size() == 1 || bytes.size() <= request.maxBytes())
        .as("within maxBytes")
        .isTrue();
    copy.putAll(expected);
  }

  private void ceded(long offset, FetchOutcome.Cede cede) {
    int epoch = cede.history().leaderEpochs().latestEpoch();
    assertThat(log.batches(Math.max(0, epoch)).subMap(offset, cede.nextOffset()))
        .as("skipped by ceding")
        .isEmpty();
    if (!world.stormy && epoch == log.epoch() && cede.nextOffset() >= log.endOffset()) {
      done = true;
      if (sendsEpoch) {
        long from = Math.max(begin, log.purgedBelow);
        assertThat(copy.tailMap(from))
            .as("the surviving history")
            .isEqualTo(log.batches(epoch).tailMap(from));
      }
    }
  }

  private void truncate(Divergence at) {
    boolean truncated =
        copy.values()
            .removeIf(batch -> batch.lastOffset() >= at.endOffset() || batch.epoch() > at.epoch());
    assertThat(truncated).as("told to truncate nothing").isTrue();
    begin = Math.min(begin, at.endOffset());
  }
}
