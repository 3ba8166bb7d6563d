package dev.outrider.engine.pages;

import dev.outrider.engine.EngineStats;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.PartitionId;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Bytes by topic, for a bounded number of topics. A topic gets its name with its first byte, so one
 * that the bucket does not hold never does. It keeps the name, since a count must not fall.
 */
public final class TopicBytes {
  static final int MAX_TOPICS = 200;

  /** Stands for all further topics. A topic's name cannot have brackets. */
  static final String OTHER = "(other)";

  private final Map<String, EngineStats.Topic> byName =
      new HashMap<>(Map.of(OTHER, new EngineStats.Topic(0, 0)));

  void delivered(PartitionId partition, long bytes) {
    add(partition.topic(), new EngineStats.Topic(bytes, 0));
  }

  /** An object that is no part of the layout, and so is null, has no known topic. */
  public void downloaded(BucketLayout.@Nullable SegmentObject object, long bytes) {
    add(
        object == null ? OTHER : object.segment().partition().topic(),
        new EngineStats.Topic(0, bytes));
  }

  private void add(String topic, EngineStats.Topic more) {
    boolean named = byName.containsKey(topic) || byName.size() - 1 < MAX_TOPICS;
    byName.merge(named ? topic : OTHER, more, EngineStats.Topic::plus);
  }

  public Map<String, EngineStats.Topic> snapshot() {
    return Map.copyOf(byName);
  }
}
