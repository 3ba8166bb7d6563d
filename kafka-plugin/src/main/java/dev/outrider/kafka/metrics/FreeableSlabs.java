package dev.outrider.kafka.metrics;

import dev.outrider.memory.Slabs;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Direct memory that goes back to the system when it is freed. The JDK's own would wait for a
 * collection of the old generation, which a broker may not have for days.
 */
public final class FreeableSlabs implements Slabs {
  private long allocatedBytes;

  @Override
  public Slab allocate(int bytes) {
    ByteBuf memory = Unpooled.directBuffer(bytes, bytes);
    count(bytes);
    return new Slab(
        memory.nioBuffer(0, bytes),
        () -> {
          memory.release();
          count(-bytes);
        });
  }

  private synchronized void count(int bytes) {
    allocatedBytes += bytes;
    notifyAll();
  }

  public synchronized long allocatedBytes() {
    return allocatedBytes;
  }

  /** Returns whether every slab was freed in time. */
  public synchronized boolean awaitFreed(Duration patience) throws InterruptedException {
    long deadlineNanos = System.nanoTime() + patience.toNanos();
    while (allocatedBytes > 0 && deadlineNanos - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
    }
    return allocatedBytes == 0;
  }
}
