package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.format.IndexKind;
import dev.outrider.loop.Futures;
import dev.outrider.store.StoreException;
import java.util.Arrays;

/**
 * Reads as a broker does: a segment's index, then its bytes with steps back, then the next segment.
 * Most say whose fetch they read for. Any answer may be late, and its fetch is then repeated.
 */
final class BrokerFollower extends Follower {
  private final long reader = random.nextLong(Long.MAX_VALUE);
  private final boolean namesFetches = random.nextInt(4) > 0;
  private final int usualFetchBytes = 1024 << random.nextInt(12);
  private int fetchStart;
  private int index;
  private int position;
  private boolean hasIndex;
  private int seeks;

  BrokerFollower(World world, ModelPartition log, int answers) {
    super(world, log, answers);
    seek();
  }

  @Override
  void seek() {
    enter(random.nextInt(log.segments.size()));
    position = random.nextInt(log.segments.get(index).bytes.length + 1);
    fetchStart = position;
    seeks++;
  }

  private void enter(int next) {
    index = next % log.segments.size();
    position = 0;
    fetchStart = 0;
    hasIndex = false;
  }

  @Override
  boolean accepts(Throwable failure) {
    boolean deleted = StoreException.isNotFound(failure) && log.segments.get(index).deleted;
    // That is the right answer too, or a reader of mostly deleted segments would run out of time.
    answersLeft -= deleted && !world.stormy ? 1 : 0;
    enter(index + 1);
    return deleted;
  }

  @Override
  void ask() {
    if (hasIndex && position == log.segments.get(index).bytes.length) {
      enter(index + 1);
    }
    ModelPartition.Tiered segment = log.segments.get(index);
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
    // The plugin takes a seek for another reader, but a wrong name must do no harm either.
    BrokerFetch fetch =
        namesFetches
            ? new BrokerFetch(reader + seeks / 2, fetchStart, fetchStart + (long) usualFetchBytes)
            : null;
    RangeRequest request =
        new RangeRequest(segment.key, position, 256 << random.nextInt(10), false, fetch, null);
    if (world.stormy && random.nextInt(15) == 0) {
      // The broker gives up on this read, which goes on all the same.
      Futures.speculate(
          world
              .engine
              .read(request)
              .thenAccept(late -> ((RangeOutcome.Bytes) late).bytes().close()));
      position = fetchStart;
      world.after(600, this::next);
      return;
    }
    await(
        world.engine.read(request),
        outcome -> {
          byte[] read = world.take(((RangeOutcome.Bytes) outcome).bytes());
          assertThat(read.length).isPositive();
          assertThat(
                  Arrays.mismatch(
                      read, Arrays.copyOfRange(segment.bytes, position, position + read.length)))
              .as("the first wrong byte, from position %d", position)
              .isEqualTo(-1);
          position += read.length - (random.nextBoolean() ? 0 : random.nextInt(read.length));
          if (position >= fetchStart + usualFetchBytes) {
            fetchStart = position;
          }
          next();
        });
  }
}
