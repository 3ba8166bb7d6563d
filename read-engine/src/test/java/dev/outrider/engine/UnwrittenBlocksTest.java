package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.format.ObjectKind;
import dev.outrider.memory.Slabs;
import dev.outrider.virtual.Shape;
import dev.outrider.virtual.VirtualBucket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the disk cache has taken, while its disk is still writing it. */
class UnwrittenBlocksTest {
  private final VirtualBucket bucket =
      new VirtualBucket(new Shape(8 << 20, 16_000, 16_000, 4 << 20), 1);
  private ReadEngine engine;
  private int slabs;

  @BeforeEach
  void readOnce(@TempDir Path disk) {
    bucket.disk = disk;
    engine =
        bucket.open(
            256 << 20,
            bytes -> {
              slabs++;
              return new Slabs.Slab(ByteBuffer.allocateDirect(bytes), () -> slabs--);
            });
    bucket.loop.runFor(Duration.ofSeconds(1));
    bucket.diskAccess = Duration.ofSeconds(5);
    read(0);
    bucket.diskAccess = Duration.ofMillis(2);
  }

  private void read(long position) {
    CompletableFuture<RangeOutcome> read =
        engine.read(new RangeRequest(bucket.segment(0, 0), position, 1 << 20, true, null, null));
    assertThat(bucket.loop.runUntil(read::isDone, Duration.ofSeconds(1))).isTrue();
    ((RangeOutcome.Bytes) read.join()).bytes().close();
  }

  @Test
  void aChunkIsReadAgainWithoutItsFileOrAGet() {
    read(1_100_000);
    assertThat(engine.stats().disk().hitBytes()).isGreaterThan(1 << 20);
    assertThat(bucket.count(ObjectKind.LOG)).isOne();
  }

  @Test
  void theMemoryOfADroppedBlockOutlastsItsWriteEvenIfTheEngineCloses() {
    engine.notice(bucket.segment(0, 0));
    engine.close();
    bucket.loop.runFor(Duration.ofSeconds(1));
    assertThat(slabs).isOne();
    bucket.loop.runFor(Duration.ofSeconds(5));
    assertThat(slabs).isZero();
  }
}
