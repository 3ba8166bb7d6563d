package dev.outrider.engine;

import dev.outrider.format.PartitionId;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * A random bucket for one log, and the plain list of batches that a reader must get from it. It has
 * compaction gaps, emptied, overlapping, lost and unfinished segments, and abandoned histories.
 */
final class RandomPartition {
  static final PartitionId PARTITION = new PartitionId("t", "A".repeat(22), 0);

  /** A batch of the surviving history, or offsets that were compacted away. */
  private record Slot(long baseOffset, int records, int valueBytes, boolean compacted) {}

  final Map<String, byte[]> objects = new HashMap<>();
  final List<SyntheticSegment> readable = new ArrayList<>();

  /** The surviving batches by last offset. */
  final TreeMap<Long, Batch> batches = new TreeMap<>();

  /** The offsets that some readable segment answers for. */
  final TreeSet<Long> covered = new TreeSet<>();

  private final Random random;
  private final List<Slot> slots = new ArrayList<>();
  private final TreeMap<Integer, Long> epochs = new TreeMap<>(Map.of(0, 0L));
  private int serial;

  RandomPartition(Random random, int maxValueBytes) {
    this.random = random;
    long offset = 0;
    int count = 5 + random.nextInt(120);
    for (int i = 0; i < count; i++) {
      if (i > 0 && random.nextInt(20) == 0) {
        abandonHistory(i, offset);
        epochs.put(epochs.lastKey() + 2, offset);
      }
      int records = 1 + random.nextInt(4);
      slots.add(
          new Slot(
              offset,
              records,
              random.nextInt(1 + (maxValueBytes >> random.nextInt(6))) / records,
              random.nextInt(5) == 0));
      offset += records;
    }
    for (int next = 0; next < count; ) {
      int from = random.nextInt(3) == 0 ? Math.max(0, next - random.nextInt(5)) : next;
      int to = Math.min(count, next + 1 + random.nextInt(20));
      // The last one stays, because a bucket cannot know of a leader whose every segment is lost.
      tier(build(from, to), to < count && random.nextInt(8) == 0);
      next = to;
    }
  }

  /** Adds what a leader tiered past the offset at which the next one took over without it. */
  private void abandonHistory(int slot, long offset) {
    if (random.nextBoolean()) {
      SyntheticSegment lost = start(offset);
      if (random.nextBoolean()) {
        lost.epoch(epochs.lastKey() + 1, offset);
      }
      objects.putAll(lost.append(1 + random.nextInt(slot), 3, 77).objects());
    }
  }

  private SyntheticSegment start(long offset) {
    SyntheticSegment segment = new SyntheticSegment(PARTITION.toString(), offset, serial++);
    epochs.forEach(segment::epoch);
    return segment;
  }

  private SyntheticSegment build(int from, int to) {
    SyntheticSegment segment = start(slots.get(from).baseOffset());
    for (Slot slot : slots.subList(from, to)) {
      if (slot.compacted()) {
        segment.skip(slot.records());
      } else {
        segment.append(1, slot.records(), slot.valueBytes());
      }
    }
    return segment;
  }

  private void tier(SyntheticSegment segment, boolean broken) {
    objects.putAll(segment.objects());
    if (broken) {
      objects.remove(segment.key(random.nextBoolean() ? ".indexes" : ".rsm-manifest"));
      return;
    }
    readable.add(segment);
    segment.batches().forEach(batch -> batches.put(batch.lastOffset(), batch));
    LongStream.rangeClosed(segment.startOffset(), segment.endOffset()).forEach(covered::add);
  }

  /** Returns the first offset from this one on that no readable segment answers for. */
  long coveredUntil(long offset) {
    return LongStream.iterate(offset, next -> next + 1)
        .filter(next -> !covered.contains(next))
        .findFirst()
        .orElseThrow();
  }
}
