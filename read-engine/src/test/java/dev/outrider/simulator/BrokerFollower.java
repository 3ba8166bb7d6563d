package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.format.IndexKind;
import dev.outrider.store.StoreException;
import java.util.Arrays;

/**
 * Reads as a broker does: a segment's index, then its bytes with steps back, then the next segment.
 */
final class BrokerFollower extends Follower {
  private int index;
  private int position;
  private boolean hasIndex;

  BrokerFollower(World world, ModelLog log, int answers) {
    super(world, log, answers);
    seek();
  }

  @Override
  void seek() {
    enter(random.nextInt(log.segments.size()));
    position = random.nextInt(log.segments.get(index).bytes.length + 1);
  }

  private void enter(int next) {
    index = next % log.segments.size();
    position = 0;
    hasIndex = false;
  }

  @Override
  boolean accepts(Throwable failure) {
    boolean deleted = StoreException.isNotFound(failure) && log.segments.get(index).deleted;
    enter(index + 1);
    return deleted;
  }

  @Override
  void ask() {
    if (hasIndex && position == log.segments.get(index).bytes.length) {
      enter(index + 1);
    }
    ModelLog.Tiered segment = log.segments.get(index);
    if (!hasIndex) {
      await(
          world.engine.index(segment.key, IndexKind.OFFSET, null),
          answer -> {
            byte[] read = world.take(answer.orElseThrow());
            if (!world.garbledIndexes.contains(segment.source.key(".indexes"))) {
              assertThat(read).isEqualTo(segment.index.loadable());
            }
            hasIndex = true;
            next();
          });
      return;
    }
    await(
        world.engine.read(new RangeRequest(segment.key, position, 256 << random.nextInt(10))),
        outcome -> {
          byte[] read = world.take(((RangeOutcome.Bytes) outcome).bytes());
          assertThat(read.length).isPositive();
          assertThat(
                  Arrays.mismatch(
                      read, Arrays.copyOfRange(segment.bytes, position, position + read.length)))
              .as("the first wrong byte, from position %d", position)
              .isEqualTo(-1);
          position += read.length - (random.nextBoolean() ? 0 : random.nextInt(read.length));
          next();
        });
  }
}
