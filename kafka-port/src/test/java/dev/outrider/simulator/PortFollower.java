package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.port.SimulatedPort;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;

/**
 * Reads through the Kafka port as a consumer does, which names only an offset. All that it has got
 * since its last seek must be one unbroken stretch of one history.
 */
final class PortFollower extends Follower {
  private static final int LENGTH_AT = 8;
  private static final int LAST_DELTA_AT = 23;
  private static final int COUNT_AT = 57;

  private final SimulatedPort port;
  private final boolean readsCommitted;
  private final Map<Long, ByteBuffer> copy = new TreeMap<>();
  private int seeks;
  private long begin;
  private long position;

  PortFollower(World world, ModelPartition log, int answers) {
    super(world, log, answers);
    port = new SimulatedPort(world.engine, world.loop);
    readsCommitted = random.nextBoolean();
  }

  @Override
  void seek() {
    restartAt(random.nextLong(log.endOffset() + 3));
  }

  private void restartAt(long offset) {
    copy.clear();
    seeks++;
    begin = offset;
    position = offset;
  }

  @Override
  void ask() {
    await(
        port.fetch("client-" + seeks, log.id, position, 1 << random.nextInt(18), readsCommitted),
        got -> {
          world.record(got.error().code());
          long before = position;
          if (got.error() == Errors.NONE) {
            take(got);
            done |= !world.stormy && got.end() >= log.endOffset() && position >= got.end();
          } else {
            refused(got);
          }
          // After the storm it cannot finish by being put off.
          answersLeft += world.stormy || position > before ? 0 : 1;
          world.after(position > before ? 0 : 1500, this::next);
        });
  }

  private void take(SimulatedPort.Got got) {
    ByteBuffer all =
        ByteBuffer.allocate(got.views().stream().mapToInt(ByteBuffer::remaining).sum());
    got.views().forEach(all::put);
    got.sent().run();
    for (int at = 0; at < all.capacity(); ) {
      ByteBuffer batch = all.slice(at, LENGTH_AT + Integer.BYTES + all.getInt(at + LENGTH_AT));
      long last = batch.getLong(0) + batch.getInt(LAST_DELTA_AT);
      assertThat(last).as("a batch that it has had").isGreaterThanOrEqualTo(position);
      if (batch.getInt(COUNT_AT) > 0) {
        copy.put(last, batch);
      }
      position = last + 1;
      at += batch.capacity();
    }
    assertThat(IntStream.rangeClosed(0, log.epoch()).anyMatch(this::isOf))
        .as("the offsets %d up to %d are of one history", begin, position)
        .isTrue();
  }

  private boolean isOf(int epoch) {
    return copy.equals(
        log.batches(epoch).subMap(begin, position).entrySet().stream()
            .collect(
                Collectors.toMap(
                    Map.Entry::getKey, batch -> ByteBuffer.wrap(batch.getValue().bytes()))));
  }

  /** Retention deletes a long segment before a short one within it, which leaves a true hole. */
  private boolean isLeftByRetention(SimulatedPort.Got got) {
    return got.cause().startsWith("missing_extent") && position < log.purgedBelow;
  }

  private void refused(SimulatedPort.Got got) {
    lastFailure = new AssertionError(got.error() + " at " + position + ", " + got.cause());
    if (got.error() == Errors.OFFSET_OUT_OF_RANGE) {
      assertThat(got.start())
          .as("purged, though never deleted")
          .isGreaterThan(position)
          .isLessThanOrEqualTo(log.purgedBelow);
      restartAt(got.start());
    } else if (got.cause().startsWith("diverged")) {
      assertThat(log.lowestReplaced).as(got.cause()).isLessThan(position);
      seek();
    } else if (got.error() == Errors.UNKNOWN_TOPIC_OR_PARTITION) {
      done |= log.segments.stream().allMatch(segment -> segment.deleted);
    } else if (world.faultPercent == 0
        && !isLeftByRetention(got)
        && !world.isCrowded
        && !got.cause().startsWith("overloaded")) {
      throw new AssertionError("a failure that no fault explains", lastFailure);
    }
  }
}
