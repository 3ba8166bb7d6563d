package dev.outrider.simulator;

import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.SegmentWriter;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;

/** What one log really holds, and the broker that tiers it, deletes from it and loses elections. */
final class ModelPartition {
  /** A batch, or offsets that compaction has emptied. */
  private record Slot(long baseOffset, int records, int valueBytes, boolean compacted) {}

  /** One line of history. An unclean election starts another from a prefix of it. */
  private static final class Line {
    final TreeMap<Integer, Long> epochs = new TreeMap<>();
    final List<Slot> slots = new ArrayList<>();
    final TreeMap<Long, Batch> batches = new TreeMap<>();
    long end;
  }

  /** A segment whose upload is complete. */
  static final class Tiered {
    final SegmentKey key;
    final SyntheticSegment source;
    final byte[] bytes;
    final DamagedIndex index;
    private long lastCurrentOffset;
    boolean deleted;

    /** With a {@code damage} other than null, the offset index is drawn from that. */
    Tiered(PartitionId partition, SyntheticSegment source, Random damage) {
      this.key = SegmentKey.parse(partition, source.name());
      this.source = source;
      this.bytes = source.bytes();
      this.index =
          damage == null
              ? DamagedIndex.none(source)
              : DamagedIndex.draw(source, bytes.length, damage);
      this.lastCurrentOffset = source.endOffset();
    }

    /** Returns its objects, which may be compressed. */
    Map<String, byte[]> objects(World world) {
      Map<String, byte[]> objects = source.objects();
      boolean compresses = world.compresses && bytes.length > 0 && world.random.nextBoolean();
      if (compresses || !Arrays.equals(index.stored(), source.offsetIndex())) {
        String manifestKey = source.key(".rsm-manifest");
        Manifest plain = Manifest.parse(key, objects.get(manifestKey), KeyRing.EMPTY);
        ChunkIndex chunks = compresses ? compress(objects, world.random) : plain.chunks();
        objects.put(
            manifestKey,
            new Manifest(plain.info(), chunks, replaceIndex(objects, plain), null).toJson());
      }
      world.expose(this, !compresses && !index.misleads());
      return objects;
    }

    private ChunkIndex compress(Map<String, byte[]> objects, Random random) {
      ByteArrayOutputStream log = new ByteArrayOutputStream();
      try {
        ChunkIndex chunks =
            new SegmentWriter(MAX_CHUNK_BYTES >> random.nextInt(4), true, null)
                .writeLog(new ByteArrayInputStream(bytes), log);
        objects.put(source.key(".log"), log.toByteArray());
        return chunks;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private Map<IndexKind, ByteRange> replaceIndex(Map<String, byte[]> objects, Manifest plain) {
      ByteRange epochs = plain.indexes().get(IndexKind.LEADER_EPOCH);
      int size = index.stored().length;
      objects.compute(
          source.key(".indexes"),
          (name, sound) ->
              ByteBuffer.allocate(size + epochs.length())
                  .put(index.stored())
                  .put(sound, (int) epochs.from(), epochs.length())
                  .array());
      Map<IndexKind, ByteRange> ranges = new HashMap<>(plain.indexes());
      ranges.put(IndexKind.OFFSET, new ByteRange(0, size));
      ranges.put(IndexKind.LEADER_EPOCH, new ByteRange(size, size + epochs.length()));
      return ranges;
    }
  }

  static final int MAX_CHUNK_BYTES = 8192;

  final PartitionId id;
  final List<Tiered> segments = new ArrayList<>();

  /** No offset from here on has been in a deleted segment. */
  long purgedBelow;

  /** No offset before this has been lost in an election. */
  long lowestReplaced = Long.MAX_VALUE;

  /** The highest that the sidecar has reported, below which it must not go again. */
  long seenStart;

  int seenEpoch;

  private final World world;
  private final Random random;
  private final Map<Integer, Line> lineOfEpoch = new HashMap<>();

  /**
   * If not null, the size of every batch. Then a body that is shifted by one passes more checks.
   */
  private final Slot uniform;

  private Line line = new Line();
  private int tieredSlots;
  private int serial;
  private boolean busy;

  ModelPartition(World world, int partition) {
    this.world = world;
    this.random = world.random;
    this.id = new PartitionId("t", "A".repeat(22), partition);
    this.uniform = random.nextInt(3) == 0 ? drawSlot() : null;
    beginEpoch();
    for (int i = random.nextInt(6); i >= 0; i--) {
      Tiered segment = nextSegment();
      world.store.objects.putAll(segment.objects(world));
      segments.add(segment);
    }
  }

  int epoch() {
    return line.epochs.lastKey();
  }

  long endOffset() {
    return line.end;
  }

  boolean isBusy() {
    return busy;
  }

  /** Returns, by last offset, the batches of the history in which an epoch began. */
  NavigableMap<Long, Batch> batches(int epoch) {
    return lineOfEpoch.get(epoch).batches;
  }

  /** Does one thing that a broker might, unless the last is still under way. */
  void act() {
    if (busy) {
      return;
    }
    switch (random.nextInt(8)) {
      case 0, 1 -> retain();
      case 2 -> {
        beginEpoch();
        upload();
      }
      case 3 -> {
        loseTail();
        beginEpoch();
        upload();
      }
      default -> upload();
    }
  }

  private void beginEpoch() {
    int epoch = lineOfEpoch.size();
    line.epochs.put(epoch, line.end);
    lineOfEpoch.put(epoch, line);
  }

  /** Elects a replica that lacks some of what was tiered. */
  private void loseTail() {
    int kept = line.slots.size() - 1 - random.nextInt(25);
    if (kept < 1 || line.slots.get(kept).baseOffset() <= purgedBelow) {
      return;
    }
    Line old = line;
    line = new Line();
    line.end = old.slots.get(kept).baseOffset();
    lowestReplaced = Math.min(lowestReplaced, line.end);
    line.slots.addAll(old.slots.subList(0, kept));
    line.batches.putAll(old.batches.headMap(line.end));
    line.epochs.putAll(old.epochs);
    line.epochs.values().removeIf(start -> start >= line.end);
    tieredSlots = kept;
    segments.forEach(
        segment -> segment.lastCurrentOffset = Math.min(segment.lastCurrentOffset, line.end - 1));
  }

  private Slot drawSlot() {
    int records = 1 + random.nextInt(4);
    int valueBytes = random.nextInt(1 + (world.maxValueBytes >> random.nextInt(5))) / records;
    return new Slot(line.end, records, valueBytes, false);
  }

  private Tiered nextSegment() {
    for (int i = random.nextInt(12); i >= 0; i--) {
      Slot size = uniform == null ? drawSlot() : uniform;
      line.slots.add(new Slot(line.end, size.records(), size.valueBytes(), random.nextInt(6) == 0));
      line.end += size.records();
    }
    // Another leader's segments have other boundaries, so they overlap.
    int from = tieredSlots;
    while (from > 0
        && line.slots.get(from - 1).baseOffset() >= purgedBelow
        && random.nextInt(4) == 0) {
      from--;
    }
    SyntheticSegment segment =
        new SyntheticSegment(id.toString(), line.slots.get(from).baseOffset(), serial++);
    line.epochs.forEach(segment::epoch);
    for (Slot slot : line.slots.subList(from, line.slots.size())) {
      if (slot.compacted()) {
        segment.skip(slot.records());
      } else {
        segment.append(1, slot.records(), slot.valueBytes());
      }
    }
    segment.batches().forEach(batch -> line.batches.putIfAbsent(batch.lastOffset(), batch));
    tieredSlots = line.slots.size();
    return new Tiered(id, segment, random.nextInt(3) == 0 ? random : null);
  }

  private void upload() {
    Tiered segment = nextSegment();
    List<Runnable> steps = new ArrayList<>();
    segment
        .objects(world)
        .forEach((key, bytes) -> steps.add(() -> world.store.objects.put(key, bytes)));
    steps.add(() -> segments.add(segment));
    steps.add(() -> world.maybeNotice(segment.key));
    run(steps.iterator());
  }

  /** Deletes the oldest segments, the objects of each in any order. */
  private void retain() {
    long cut = Math.min(line.end - 1, purgedBelow + random.nextInt(60));
    List<Runnable> steps = new ArrayList<>();
    for (Tiered segment :
        segments.stream()
            .sorted(Comparator.comparingLong(each -> each.key.startOffset()))
            .toList()) {
      if (!segment.deleted && segment.key.startOffset() < cut && segment.lastCurrentOffset < cut) {
        segment.deleted = true;
        purgedBelow = Math.max(purgedBelow, segment.source.endOffset() + 1);
        List<String> keys = new ArrayList<>(segment.source.objects().keySet());
        Collections.shuffle(keys, random);
        keys.forEach(key -> steps.add(() -> world.store.objects.remove(key)));
        steps.add(() -> world.maybeNotice(segment.key));
      }
    }
    run(steps.iterator());
  }

  private void run(Iterator<Runnable> steps) {
    busy = steps.hasNext();
    if (busy) {
      world.after(
          200,
          () -> {
            steps.next().run();
            run(steps);
          });
    }
  }
}
