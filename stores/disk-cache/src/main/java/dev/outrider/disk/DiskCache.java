package dev.outrider.disk;

import dev.outrider.buffers.Cursor;
import dev.outrider.collections.LruMap;
import dev.outrider.download.KeptRanges;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Slabs;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Keeps what the store has sent, so that it need not be downloaded again. It runs on the loop. */
public final class DiskCache implements AutoCloseable {
  /** They end when they have been idle for a minute. */
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "outrider-disk");
            thread.setDaemon(true);
            return thread;
          });

  /** A download lasts seconds, so this many drops reach back further than any. */
  private static final int MAX_DROPS = 10_000;

  /**
   * Where and how much to keep.
   *
   * @param retention how long a block stays unused
   * @param bucket the store and its bucket, as in {@code s3://name/}
   * @param threads must start each task at once
   */
  public record Options(
      Path path,
      long budgetBytes,
      Duration retention,
      String bucket,
      Executor threads,
      InstantSource clock) {
    public Options(Path path, long budgetBytes, Duration retention, String bucket) {
      this(path, budgetBytes, retention, bucket, THREADS, InstantSource.system());
    }
  }

  /**
   * The cache's figures.
   *
   * @param droppedBytes downloaded and not written, because the disk was behind or failing
   * @param memoryBytes what waits to be written
   */
  public record Stats(
      long budgetBytes,
      long usedBytes,
      long hitBytes,
      long droppedBytes,
      long failures,
      long memoryBytes) {
    public static final Stats OFF = new Stats(0, 0, 0, 0, 0, 0);
  }

  private final Options options;
  private final BucketLayout layout;
  private final Disk disk;
  private final Writer writer;
  private final Reads reads;

  /** A smaller cache would lose chunks that memory could have kept, so nobody counts on it. */
  private final boolean outlastsMemory;

  /** The number of each segment's last drop. A download that began before it is not kept. */
  private final Map<SegmentName, Long> lastDrops = new LruMap<>(MAX_DROPS);

  private long drops;

  /**
   * It touches the disk only on other threads.
   *
   * @param memoryBytes hold what waits to be written
   * @param pageBytes the engine's other memory
   */
  public DiskCache(
      Options options,
      BucketLayout layout,
      EventLoop loop,
      long memoryBytes,
      long pageBytes,
      Slabs slabs) {
    outlastsMemory = options.budgetBytes() >= 2 * pageBytes;
    this.options = options;
    this.layout = layout;
    disk = new Disk(loop, options);
    writer =
        new Writer(
            disk,
            options.budgetBytes(),
            new MemoryBroker(memoryBytes, slabs, loop, (priority, enough) -> {}));
    reads = new Reads(disk, writer);
  }

  /** Returns what is kept of a segment's log or indexes, for one download. */
  public KeptRanges of(Manifest manifest, ObjectKind kind) {
    Block.Source source = new Block.Source(nameOf(manifest.key()), kind, manifest.revision());
    String object = options.bucket() + layout.key(manifest.key(), kind);
    long dropsBefore = drops;
    return new KeptRanges() {
      @Override
      public Fill fill(long position, List<ByteBuffer> views, int length) {
        return reads.start(source, object, position, views, length);
      }

      @Override
      public boolean has(long position, int length) {
        Blocks known = writer.known();
        return known != null && isKeeping() && known.covers(source, position, position + length);
      }

      @Override
      public void keep(long position, Cursor bytes) {
        if (lastDrops.getOrDefault(source.segment(), 0L) <= dropsBefore) {
          writer.write(source, object, position, bytes);
        }
      }
    };
  }

  private SegmentName nameOf(SegmentKey segment) {
    return SegmentName.of(options.bucket() + layout.prefix(), segment);
  }

  /** Forgets a segment that is deleted, rewritten or damaged. Its next download asks the store. */
  public void drop(SegmentKey segment) {
    SegmentName name = nameOf(segment);
    lastDrops.put(name, ++drops);
    writer.drop(name);
  }

  /** Forgets those segments of a partition that are not among the ones that it now has. */
  public void keepOnly(PartitionId partition, Supplier<List<SegmentKey>> present) {
    Blocks known = writer.known();
    if (known == null) {
      return;
    }
    String topic = SegmentName.topicOf(options.bucket() + layout.prefix(), partition);
    List<SegmentName> kept = known.segmentsOf(topic, partition.number());
    if (!kept.isEmpty()) {
      Set<Long> starts = kept.stream().map(SegmentName::startOffset).collect(Collectors.toSet());
      Set<SegmentName> names =
          present.get().stream()
              .filter(key -> starts.contains(key.startOffset()))
              .map(this::nameOf)
              .collect(Collectors.toSet());
      kept.stream().filter(name -> !names.contains(name)).forEach(writer::drop);
    }
  }

  /** Returns whether what is downloaded now is likely to be found here later. */
  public boolean isKeeping() {
    return outlastsMemory && writer.known() != null && reads.isAvailable();
  }

  public Stats stats() {
    return new Stats(
        options.budgetBytes(),
        writer.usedBytes(),
        reads.hitBytes,
        writer.droppedBytes(),
        disk.failures(),
        writer.memoryBytes());
  }

  /** The engine must have cancelled its downloads. What has not been written yet is dropped. */
  @Override
  public void close() {
    writer.close();
  }
}
