package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.format.ByteRange;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** An engine on one segment with the indexes that a test gives it. Every read checks its bytes. */
final class SegmentRig {
  /** From here on all offsets, and so all keys, have as many digits, and batches one size. */
  static final long START = 1000;

  final SimulatedLoop loop = new SimulatedLoop();
  final SimulatedStore store = new SimulatedStore(loop);
  final SyntheticSegment segment;
  private final SegmentKey key;
  private final byte[] bytes;
  private final ReadEngine engine;

  SegmentRig(SyntheticSegment segment, byte[] offsetIndex, byte[] timeIndex, int rangeBytes) {
    this.segment = segment;
    this.key = SegmentKey.parse(RandomPartition.PARTITION, segment.name());
    this.bytes = segment.bytes();
    store.objects.putAll(segment.objects());
    Manifest plain =
        Manifest.parse(key, store.objects.get(segment.key(".rsm-manifest")), KeyRing.EMPTY);
    int size = offsetIndex.length + timeIndex.length;
    Map<IndexKind, ByteRange> ranges = new HashMap<>(plain.indexes());
    ranges.put(IndexKind.OFFSET, new ByteRange(0, offsetIndex.length));
    ranges.put(IndexKind.TIMESTAMP, new ByteRange(offsetIndex.length, size));
    ranges.put(IndexKind.LEADER_EPOCH, new ByteRange(0, 0));
    store.objects.put(
        segment.key(".indexes"), ByteBuffer.allocate(size).put(offsetIndex).put(timeIndex).array());
    store.objects.put(
        segment.key(".rsm-manifest"),
        new Manifest(plain.info(), plain.chunks(), ranges, null).toJson());
    Duration thirty = Duration.ofSeconds(30);
    PrefetchOptions prefetch =
        new PrefetchOptions(
            true, 4L * rangeBytes, 8L * rangeBytes, rangeBytes, rangeBytes, 4, 16, thirty, thirty);
    engine = Engines.open(store, loop, new Budget(512 << 10, 1 << 20), prefetch, 8);
  }

  static SyntheticSegment emptySegment() {
    return new SyntheticSegment(RandomPartition.PARTITION.toString(), START, 0);
  }

  /** Returns the offset to go on from. */
  long fetch(long offset, int maxBytes) {
    FetchOutcome.Batches answer =
        (FetchOutcome.Batches)
            loop.await(
                engine.fetch(
                    new FetchRequest(
                        RandomPartition.PARTITION, offset, maxBytes, LeaderEpochs.NONE, false)));
    Batch first =
        segment.batches().stream().filter(b -> b.lastOffset() >= offset).findFirst().orElseThrow();
    check(first.position(), answer.bytes());
    return answer.nextOffset();
  }

  /** Returns the position to go on from. */
  int read(int position, int maxBytes) {
    RangeOutcome answer = loop.await(engine.read(new RangeRequest(key, position, maxBytes)));
    return check(position, ((RangeOutcome.Bytes) answer).bytes());
  }

  void replay(boolean byOffset, int maxBytes) {
    for (long at = byOffset ? START : 0;
        at < (byOffset ? segment.endOffset() + 1 : bytes.length); ) {
      at = byOffset ? fetch(at, maxBytes) : read((int) at, maxBytes);
    }
  }

  byte[] index(IndexKind kind) {
    return take(loop.await(engine.index(key, kind, null)).orElseThrow());
  }

  long gets(String suffix) {
    return store.count(request -> request.key().endsWith(suffix));
  }

  private int check(int position, Lease answer) {
    byte[] read = take(answer);
    assertThat(Arrays.mismatch(read, Arrays.copyOfRange(bytes, position, position + read.length)))
        .as("the first wrong byte, from position %d", position)
        .isEqualTo(-1);
    return position + read.length;
  }

  private static byte[] take(Lease lease) {
    try (lease) {
      ByteBuffer copy = ByteBuffer.allocate(lease.length());
      lease.views().forEach(copy::put);
      return copy.array();
    }
  }
}
