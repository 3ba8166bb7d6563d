package dev.outrider.engine;

import dev.outrider.format.LogId;
import dev.outrider.loop.EventLoop;
import java.time.Duration;

/** What readers got and what was wasted. {@link EngineStats} says what each means. */
final class Counts {
  final TopicBytes topics = new TopicBytes();
  long hits;
  long misses;
  long deliveredBytes;
  long discardedBytes;
  long wrongGuesses;
  long streamsOpened;
  long streamsRefused;
  private final EventLoop loop;
  private long deliveredNanos;

  Counts(EventLoop loop) {
    this.loop = loop;
  }

  void delivered(LogId log, long bytes) {
    deliveredBytes += bytes;
    deliveredNanos = loop.nanoTime();
    topics.delivered(log, bytes);
  }

  boolean deliveredWithin(Duration time) {
    return deliveredBytes > 0 && loop.nanoTime() - deliveredNanos < time.toNanos();
  }
}
