package dev.outrider.engine.pages;

import dev.outrider.loop.EventLoop;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.metastore.TooLargeException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one exception to the budget. Whatever Kafka has tiered must stay readable by the broker, so
 * there a batch, chunk or index that can never fit gets room beside the budget. There is room for
 * one at a time, and only while it is being read.
 */
public final class Overdraft {
  private static final Logger LOG = LoggerFactory.getLogger(Overdraft.class);

  /** An attempt to repay evicts what nobody claims, such as a download that awaits a retry. */
  private static final Duration REPAY_INTERVAL = Duration.ofSeconds(5);

  private final MemoryBroker memory;
  private final EventLoop loop;
  private final long maxBytes;
  private boolean isOwed;
  private long triedNanos;

  Overdraft(MemoryBroker memory, EventLoop loop, long maxBytes) {
    this.memory = memory;
    this.loop = loop;
    this.maxBytes = maxBytes;
  }

  /** Returns whether there is now room for what was too large. */
  public boolean take(TooLargeException tooLarge) {
    long bytes = tooLarge.neededBytes();
    if (bytes > maxBytes) {
      return false;
    }
    if (bytes > takenBytes()) {
      LOG.info("Taking {} MiB more for a while, because {}", bytes >> 20, tooLarge.getMessage());
    }
    memory.overdraw(bytes);
    isOwed = true;
    triedNanos = loop.nanoTime();
    return true;
  }

  public long takenBytes() {
    return memory.limitBytes() - memory.capacityBytes();
  }

  void repayIfDue() {
    if (isOwed && loop.nanoTime() - triedNanos > REPAY_INTERVAL.toNanos()) {
      triedNanos = loop.nanoTime();
      isOwed = !memory.repay();
    }
  }
}
