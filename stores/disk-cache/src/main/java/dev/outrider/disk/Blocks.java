package dev.outrider.disk;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.ObjectKind;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The blocks in the folder, and the order in which they go.
 *
 * <p>Those that have long been unused go first. Otherwise the topic that holds most gives way, with
 * its partition that holds most. So a large replay pushes out its own trail, and not what others
 * have. Within a partition, blocks that have been read from the disk may keep half of the room.
 */
final class Blocks {
  /** Together they take about 25 MiB of heap. */
  private static final int MAX_BLOCKS = 100_000;

  /** A group that is an hour behind another still finds its blocks. */
  private static final Duration STALE = Duration.ofHours(2);

  /** A segment's folder, and its entry in the cache's. */
  private static final int SEGMENT_BYTES = Block.UNIT_BYTES + 256;

  private static final class OfTopic {
    final Map<Integer, OfPartition> partitions = new LinkedHashMap<>();
    long bytes;
  }

  /** Its sets have the least recently used first. */
  private static final class OfPartition {
    final Map<SegmentName, OfSegment> segments = new LinkedHashMap<>();
    final Set<Block> unread = new LinkedHashSet<>();
    final Set<Block> read = new LinkedHashSet<>();
    long bytes;
    long readBytes;
  }

  /** By their first position. All have one revision, and those of one object do not overlap. */
  private record OfSegment(
      long revision, NavigableMap<Long, Block> log, NavigableMap<Long, Block> indexes) {
    NavigableMap<Long, Block> of(ObjectKind kind) {
      return kind == ObjectKind.LOG ? log : indexes;
    }

    Stream<Block> all() {
      return Stream.concat(log.values().stream(), indexes.values().stream());
    }
  }

  private final Map<String, OfTopic> topics = new LinkedHashMap<>();
  private final Set<Block> leastRecentFirst = new LinkedHashSet<>();
  private long usedBytes;

  long usedBytes() {
    return usedBytes;
  }

  private @Nullable OfPartition partitionOf(String topic, int number) {
    OfTopic ofTopic = topics.get(topic);
    return ofTopic == null ? null : ofTopic.partitions.get(number);
  }

  private @Nullable OfSegment segmentOf(SegmentName name) {
    OfPartition partition = partitionOf(name.topic(), name.partition());
    return partition == null ? null : partition.segments.get(name);
  }

  /**
   * Returns the blocks that have any of an object's bytes {@code from} up to {@code to}, in order.
   */
  List<Block> within(Block.Source source, long from, long to) {
    OfSegment segment = segmentOf(source.segment());
    if (segment == null || segment.revision() != source.revision()) {
      return List.of();
    }
    NavigableMap<Long, Block> blocks = segment.of(source.kind());
    Map.Entry<Long, Block> before = blocks.floorEntry(from);
    return List.copyOf(
        blocks
            .subMap(before != null && before.getValue().to > from ? before.getKey() : from, to)
            .values());
  }

  boolean covers(Block.Source source, long from, long to) {
    return within(source, from, to).stream()
            .mapToLong(block -> Math.min(to, block.to) - Math.max(from, block.from))
            .sum()
        == to - from;
  }

  List<Block> of(SegmentName name) {
    OfSegment segment = segmentOf(name);
    return segment == null ? List.of() : segment.all().toList();
  }

  /** Returns the blocks of a segment, if they are of another revision. */
  List<Block> outdatedBy(Block.Source source) {
    OfSegment segment = segmentOf(source.segment());
    return segment == null || segment.revision() == source.revision()
        ? List.of()
        : segment.all().toList();
  }

  List<SegmentName> segmentsOf(String topic, int number) {
    OfPartition partition = partitionOf(topic, number);
    return partition == null ? List.of() : List.copyOf(partition.segments.keySet());
  }

  /** It must overlap no other, and no other revision of its segment may be here. */
  void add(Block block) {
    SegmentName name = block.source.segment();
    OfTopic topic = topics.computeIfAbsent(name.topic(), key -> new OfTopic());
    OfPartition partition =
        topic.partitions.computeIfAbsent(name.partition(), key -> new OfPartition());
    usedBytes += partition.segments.containsKey(name) ? 0 : SEGMENT_BYTES;
    partition
        .segments
        .computeIfAbsent(
            name, key -> new OfSegment(block.source.revision(), new TreeMap<>(), new TreeMap<>()))
        .of(block.source.kind())
        .put(block.from, block);
    partition.unread.add(block);
    leastRecentFirst.add(block);
    partition.bytes += block.costBytes;
    topic.bytes += block.costBytes;
    usedBytes += block.costBytes;
  }

  boolean has(Block block) {
    return leastRecentFirst.contains(block);
  }

  void used(Block block, long nowMillis) {
    if (leastRecentFirst.remove(block)) {
      SegmentName name = block.source.segment();
      OfPartition partition = requireNonNull(partitionOf(name.topic(), name.partition()));
      partition.readBytes += partition.unread.remove(block) ? block.costBytes : 0;
      partition.read.remove(block);
      partition.read.add(block);
      leastRecentFirst.add(block);
      block.usedMillis = nowMillis;
    }
  }

  /** Returns whether it was here. */
  boolean remove(Block block) {
    if (!leastRecentFirst.remove(block)) {
      return false;
    }
    SegmentName name = block.source.segment();
    OfTopic topic = requireNonNull(topics.get(name.topic()));
    OfPartition partition = requireNonNull(topic.partitions.get(name.partition()));
    OfSegment segment = requireNonNull(partition.segments.get(name));
    segment.of(block.source.kind()).remove(block.from);
    partition.unread.remove(block);
    partition.readBytes -= partition.read.remove(block) ? block.costBytes : 0;
    partition.bytes -= block.costBytes;
    topic.bytes -= block.costBytes;
    usedBytes -= block.costBytes;
    if (segment.log().isEmpty() && segment.indexes().isEmpty()) {
      partition.segments.remove(name);
      usedBytes -= SEGMENT_BYTES;
    }
    if (partition.bytes == 0) {
      topic.partitions.remove(name.partition());
    }
    if (topic.bytes == 0) {
      topics.remove(name.topic());
    }
    return true;
  }

  @Nullable Block unusedSince(long millis) {
    Block oldest = leastRecentFirst.isEmpty() ? null : leastRecentFirst.iterator().next();
    return oldest != null && oldest.usedMillis < millis ? oldest : null;
  }

  /** Returns the next block to go, or null if all fit. */
  @Nullable Block beyond(long limitBytes, long nowMillis) {
    if (leastRecentFirst.isEmpty()
        || (usedBytes <= limitBytes && leastRecentFirst.size() <= MAX_BLOCKS)) {
      return null;
    }
    Block stale = unusedSince(nowMillis - STALE.toMillis());
    if (stale != null) {
      return stale;
    }
    OfTopic topic = Collections.max(topics.values(), Comparator.comparingLong(one -> one.bytes));
    OfPartition partition =
        Collections.max(topic.partitions.values(), Comparator.comparingLong(one -> one.bytes));
    return (partition.readBytes > partition.bytes / 2 ? partition.read : partition.unread)
        .iterator()
        .next();
  }
}
