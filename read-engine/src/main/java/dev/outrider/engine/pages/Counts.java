package dev.outrider.engine.pages;

import dev.outrider.engine.EngineStats;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import java.time.Duration;

/** What readers got and what was wasted. {@link EngineStats} says what each means. */
public final class Counts {
  public final TopicBytes topics = new TopicBytes();
  public long hits;
  public long misses;
  public long deliveredBytes;
  long discardedBytes;
  public long wrongGuesses;
  public long streamsOpened;
  public long streamsRefused;
  private final EventLoop loop;
  private long deliveredNanos;

  public Counts(EventLoop loop) {
    this.loop = loop;
  }

  void delivered(PartitionId partition, long bytes) {
    deliveredBytes += bytes;
    deliveredNanos = loop.nanoTime();
    topics.delivered(partition, bytes);
  }

  public boolean deliveredWithin(Duration time) {
    return deliveredBytes > 0 && loop.nanoTime() - deliveredNanos < time.toNanos();
  }
}
