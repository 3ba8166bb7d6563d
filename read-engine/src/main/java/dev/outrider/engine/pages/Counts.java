package dev.outrider.engine.pages;

import dev.outrider.engine.EngineStats;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What readers got and what was wasted. {@link EngineStats} says what each means. */
public final class Counts {
  private static final int MAX_TOPICS = 200;

  /** Stands for all further topics. A topic's name cannot have brackets. */
  private static final String OTHER = "(other)";

  public long hits;
  public long misses;
  public long deliveredBytes;
  long discardedBytes;
  public long wrongGuesses;
  public long streamsOpened;
  public long streamsRefused;
  private final EventLoop loop;
  private long deliveredNanos;

  /**
   * Bytes by topic, for a bounded number of topics. A topic gets its name with its first byte, so
   * one that the bucket does not hold never does. It keeps the name, since a count must not fall.
   */
  private final Map<String, EngineStats.Topic> topics =
      new HashMap<>(Map.of(OTHER, new EngineStats.Topic(0, 0)));

  public Counts(EventLoop loop) {
    this.loop = loop;
  }

  void delivered(PartitionId partition, long bytes) {
    deliveredBytes += bytes;
    deliveredNanos = loop.nanoTime();
    add(partition.topic(), new EngineStats.Topic(bytes, 0));
  }

  /** An object that is no part of the layout, and so is null, has no known topic. */
  public void downloaded(BucketLayout.@Nullable SegmentObject object, long bytes) {
    add(
        object == null ? OTHER : object.segment().partition().topic(),
        new EngineStats.Topic(0, bytes));
  }

  private void add(String topic, EngineStats.Topic more) {
    boolean named = topics.containsKey(topic) || topics.size() - 1 < MAX_TOPICS;
    topics.merge(named ? topic : OTHER, more, EngineStats.Topic::plus);
  }

  public Map<String, EngineStats.Topic> topics() {
    return Map.copyOf(topics);
  }

  public boolean deliveredWithin(Duration time) {
    return deliveredBytes > 0 && loop.nanoTime() - deliveredNanos < time.toNanos();
  }
}
