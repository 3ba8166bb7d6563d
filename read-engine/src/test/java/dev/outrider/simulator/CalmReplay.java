package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedStore;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.format.ByteRange;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.Sorted;
import dev.outrider.loop.Futures;
import dev.outrider.testkit.SyntheticSegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/**
 * A broker replays fresh logs to their end without any fault, and what that costs is bounded. If
 * the readers fit in the budget, each byte is downloaded once. If not, the cost is compared with
 * downloading each answer by itself. The same bounds hold with a gap before every batch.
 */
final class CalmReplay {
  /** A hedge is allowed for one GET in twenty, and downloads overlap by a batch's prefix. */
  private static final double ONCE = 1.1;

  /**
   * With room for about one batch, its start is downloaded for its length and may be reclaimed
   * before the rest is granted, and answers are cut short. Most seeds stay below 1.
   */
  private static final double ON_DEMAND = 2;

  private record Segment(SyntheticSegment source, Manifest manifest, byte[] bytes) {}

  private final World world;
  private final int fetchBytes;
  private final boolean compacted;
  private int reading;
  private int segmentsRead;
  private long storedBytes;
  private long onDemandBytes;
  private long batchesFetched;

  private CalmReplay(World world) {
    this.world = world;
    this.fetchBytes = world.maxValueBytes << world.random.nextInt(4) >> 1;
    this.compacted = world.random.nextInt(3) == 0;
  }

  static void run(World world) {
    new CalmReplay(world).run();
  }

  private void run() {
    int readers = 1 + world.random.nextInt(4);
    world.store.requests.clear();
    for (reading = 0; reading < readers; reading++) {
      List<Segment> log = tier(new PartitionId("calm", "A".repeat(22), reading));
      world.after(100, () -> fetch(log, 0));
    }
    // One GET at a time, of a few KiB, can take longer than that. Their number is bounded below.
    while (!world.loop.runUntil(() -> reading == 0, Duration.ofMinutes(10))) {
      assertThat(segmentsRead).as("segments read in ten minutes").isPositive();
      segmentsRead = 0;
    }

    List<SimulatedStore.Request> gets =
        world.store.requests.stream().filter(request -> request.key().endsWith(".log")).toList();
    long bytes = gets.stream().mapToLong(SimulatedStore.Request::length).sum();
    long workingBytes =
        fetchBytes
            + 3L * world.maxValueBytes
            + 4L * world.rangeBytes
            + 4L * ModelPartition.MAX_CHUNK_BYTES;
    boolean fits = world.budgetBytes >= 2L * readers * workingBytes;
    assertThat(bytes)
        .as("bytes downloaded in a calm replay of %d", storedBytes)
        .isLessThanOrEqualTo((long) (fits ? ONCE * storedBytes : ON_DEMAND * onDemandBytes));
    assertThat((long) gets.size())
        .as("GETs in a calm replay")
        .isLessThanOrEqualTo(batchesFetched + bytes * 8 / world.rangeBytes);
  }

  private List<Segment> tier(PartitionId id) {
    List<Segment> log = new ArrayList<>();
    for (long offset = 0; log.size() < 3; ) {
      SyntheticSegment source = new SyntheticSegment(id.toString(), offset, 0);
      for (int batch = 0; batch < 16; batch++) {
        source.skip(compacted ? 1 : 0);
        source.append(1, 1, world.random.nextInt(world.maxValueBytes / 2, world.maxValueBytes));
      }
      ModelPartition.Tiered tiered = new ModelPartition.Tiered(id, source, null);
      Map<String, byte[]> objects = tiered.objects(world);
      world.store.objects.putAll(objects);
      storedBytes += objects.get(source.key(".log")).length;
      log.add(
          new Segment(
              source,
              Manifest.parse(tiered.key, objects.get(source.key(".rsm-manifest")), KeyRing.EMPTY),
              tiered.bytes));
      offset = source.endOffset() + 1;
    }
    return log;
  }

  /** Starts a batch early, as the offset index has a broker do, and takes whole batches only. */
  private void fetch(List<Segment> log, int batch) {
    if (log.isEmpty()) {
      reading--;
      return;
    }
    segmentsRead += batch == 0 && log.size() < 3 ? 1 : 0;
    Segment segment = log.get(0);
    List<SyntheticSegment.Batch> batches = segment.source().batches();
    IntUnaryOperator position =
        i -> i < batches.size() ? batches.get(i).position() : segment.bytes().length;
    int from = position.applyAsInt(Math.max(0, batch - 1));
    int to =
        Math.min(
            segment.bytes().length,
            Math.max(position.applyAsInt(batch + 1), position.applyAsInt(batch) + fetchBytes));
    IntUnaryOperator batchAt =
        at -> Sorted.countWhile(batches.size(), i -> position.applyAsInt(i + 1) <= at);
    // An answer has a quarter of the budget at most. Each takes a download from an index entry, and
    // of at least the smallest GET, to the end of the last batch that it cuts.
    for (int at = from; at < to; at += (int) (world.budgetBytes / 4)) {
      int end = (int) Math.min(to, at + world.budgetBytes / 4);
      int first =
          batchAt.applyAsInt(Math.max(0, position.applyAsInt(batchAt.applyAsInt(at)) - 4096));
      int last = batchAt.applyAsInt(Math.max(end, at + world.rangeBytes / 4)) + 1;
      onDemandBytes +=
          segment
              .manifest()
              .chunks()
              .stored(new ByteRange(position.applyAsInt(first), position.applyAsInt(last)))
              .length();
      batchesFetched += last - first;
    }
    int next = batchAt.applyAsInt(to);
    read(
        segment,
        from,
        to,
        () ->
            fetch(next < batches.size() ? log : log.subList(1, log.size()), next % batches.size()));
  }

  private void read(Segment segment, int from, int to, Runnable then) {
    Futures.then(
        world.engine.read(new RangeRequest(segment.manifest().key(), from, to - from)),
        outcome ->
            world.after(
                5,
                () -> {
                  byte[] bytes = world.take(((RangeOutcome.Bytes) outcome).bytes());
                  assertThat(
                          Arrays.mismatch(
                              bytes, 0, bytes.length, segment.bytes(), from, from + bytes.length))
                      .as("the first wrong byte")
                      .isEqualTo(-1);
                  if (from + bytes.length < to) {
                    read(segment, from + bytes.length, to, then);
                  } else {
                    then.run();
                  }
                }),
        failure ->
            world.loop.execute(
                () -> {
                  throw new AssertionError("a read of the calm replay failed", failure);
                }));
  }
}
