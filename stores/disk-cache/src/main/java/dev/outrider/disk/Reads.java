package dev.outrider.disk;

import dev.outrider.download.Slots;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The reads of the disk, which stop for a while when one fails or hangs. */
final class Reads {
  private static final int THREADS = 4;
  private static final Duration REST = Duration.ofSeconds(10);

  final Disk disk;
  final Writer writer;
  final Slots slots = new Slots(THREADS);
  final Set<BlockRead> open = new LinkedHashSet<>();
  long hitBytes;
  private boolean isResting;
  private long failedNanos;

  Reads(Disk disk, Writer writer) {
    this.disk = disk;
    this.writer = writer;
  }

  BlockRead start(
      Block.Source source, String object, long position, List<ByteBuffer> views, int length) {
    BlockRead read = new BlockRead(this, source, object, position, views, length);
    open.add(read);
    read.begin();
    return read;
  }

  /** After a failure, it also waits until every thread is back. */
  boolean isAvailable() {
    isResting &= slots.taken() > 0 || disk.loop.nanoTime() - failedNanos < REST.toNanos();
    return !isResting;
  }

  /** Leaves all that are under way to the store. */
  void failed(String how) {
    if (!isResting) {
      disk.failed(how);
    }
    isResting = true;
    failedNanos = disk.loop.nanoTime();
    List.copyOf(open).forEach(BlockRead::finish);
  }
}
