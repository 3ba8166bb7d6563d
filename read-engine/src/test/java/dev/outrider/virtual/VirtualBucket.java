package dev.outrider.virtual;

import dev.outrider.disk.DiskCache;
import dev.outrider.download.RangeDownloader;
import dev.outrider.download.SimulatedLoop;
import dev.outrider.engine.Budget;
import dev.outrider.engine.EngineOptions;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Slabs;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectStore.Page;
import dev.outrider.store.Patience;
import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Any number of partitions with the same virtual segments, behind a modelled S3 on a simulated
 * clock.
 */
public final class VirtualBucket implements ObjectStore {
  public static final long MIB = 1 << 20;
  private static final BucketLayout LAYOUT = new BucketLayout("");
  private static final long BYTES_PER_SECOND = 90 * MIB;
  private static final List<ObjectKind> IN_KEY_ORDER =
      List.of(ObjectKind.INDEXES, ObjectKind.LOG, ObjectKind.MANIFEST);

  /** A request, with the bytes that it got or gets before any cancel. A listing has no kind. */
  public record Request(ObjectKind kind, LongSupplier bytes) {}

  public final SimulatedLoop loop = new SimulatedLoop();
  public final Shape shape;
  public final int segments;
  public final List<Request> requests = new ArrayList<>();
  private final Random random = new Random(1);

  /** By default lognormal, with a median of 30 ms and a 99th percentile of 150 ms. */
  public Supplier<Duration> firstByte =
      () -> Duration.ofNanos((long) (30e6 * Math.exp(0.69 * random.nextGaussian())));

  public int throttlePercent;
  public boolean deniesListing;

  /** Where the next engine keeps its disk cache, if anywhere. */
  public Path disk;

  public long diskBytes = 8L << 30;
  public Duration diskAccess = Duration.ofMillis(2);

  public VirtualBucket(Shape shape, int segments) {
    this.shape = shape;
    this.segments = segments;
  }

  /** Opens an engine with the sidecar's default settings, apart from the budget. */
  public ReadEngine open(long budgetBytes, Slabs slabs) {
    Duration ten = Duration.ofSeconds(10);
    Duration thirty = Duration.ofSeconds(30);
    PrefetchOptions prefetch =
        new PrefetchOptions(true, 4 * MIB, 256 * MIB, 256 << 10, 8 << 20, 4, 4096, thirty, thirty);
    RangeDownloader.Options downloads = new RangeDownloader.Options(128, 8 << 20, 0, true);
    return ReadEngine.open(
        new EngineOptions(
            LAYOUT,
            KeyRing.EMPTY,
            disk == null ? Budget.of(budgetBytes) : Budget.of(budgetBytes).withDisk(),
            prefetch,
            downloads,
            ten,
            Patience.of(prefetch.readTimeout()),
            20_000,
            ten,
            disk == null
                ? null
                : new DiskCache.Options(
                    disk,
                    diskBytes,
                    Duration.ofDays(1),
                    "virtual://",
                    task -> loop.schedule(diskAccess, task),
                    InstantSource.system())),
        this,
        loop,
        random,
        slabs);
  }

  public SegmentKey segment(int partition, int index) {
    return new SegmentKey(
        new PartitionId("t", "A".repeat(22), partition), index * shape.offsets(), "B".repeat(22));
  }

  public long downloadedBytes() {
    return requests.stream().mapToLong(request -> request.bytes().getAsLong()).sum();
  }

  /** Counts the GETs of one kind of object or, for null, the listings. */
  public long count(ObjectKind kind) {
    return requests.stream().filter(request -> request.kind() == kind).count();
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    BucketLayout.SegmentObject object = LAYOUT.parse(key);
    return answer(
        object.kind(),
        sink.length(),
        () -> {
          sink.write(
              object.kind() == ObjectKind.LOG
                  ? ByteBuffer.wrap(
                      shape.stored(object.segment().startOffset(), position, sink.length()))
                  : ByteBuffer.wrap(shape.indexes(), (int) position, sink.length()));
          return sink;
        });
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    BucketLayout.SegmentObject object = LAYOUT.parse(key);
    byte[] bytes =
        object.kind() == ObjectKind.MANIFEST
            ? shape.manifest(object.segment())
            : shape.indexes().clone();
    if (bytes.length > maxBytes) {
      return answer(
          object.kind(),
          0,
          () -> {
            throw new StoreException(StoreException.Kind.WRONG_SIZE, "too large");
          });
    }
    return answer(object.kind(), bytes.length, () -> bytes);
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, String token) {
    int partition = PartitionId.parse(prefix.substring(0, prefix.length() - 1)).number();
    IntFunction<String> keyAt = i -> LAYOUT.key(segment(partition, i / 3), IN_KEY_ORDER.get(i % 3));
    String after = token == null ? startAfter : token;
    int first = Sorted.countWhile(3 * segments, i -> keyAt.apply(i).compareTo(after) <= 0);
    int end = Math.min(3 * segments, first + 1000);
    long[] sizes = {shape.indexes().length, shape.storedBytes(), 600};
    return answer(
        null,
        0,
        () -> {
          if (deniesListing) {
            throw new StoreException(StoreException.Kind.REFUSED, "access denied");
          }
          return new Page(
              IntStream.range(first, end)
                  .mapToObj(i -> new ListedObject(keyAt.apply(i), sizes[i % 3]))
                  .toList(),
              end < 3 * segments ? keyAt.apply(end - 1) : null);
        });
  }

  private <T> CompletableFuture<T> answer(ObjectKind kind, long bytes, Supplier<T> body) {
    Duration silence = firstByte.get();
    Duration time = silence.plusNanos(bytes * 1_000_000_000 / BYTES_PER_SECOND);
    long firstByteNanos = loop.nanoTime() + silence.toNanos();
    boolean throttled = random.nextInt(100) < throttlePercent;
    AtomicLong sentBytes = new AtomicLong(bytes);
    requests.add(new Request(kind, sentBytes::get));
    CompletableFuture<T> result = new CompletableFuture<>();
    Futures.then(
        result,
        value -> {},
        cancelled ->
            sentBytes.set(
                Math.max(
                    0,
                    Math.min(
                        bytes,
                        (loop.nanoTime() - firstByteNanos) * BYTES_PER_SECOND / 1_000_000_000))));
    loop.schedule(
        time,
        () -> {
          try {
            if (throttled) {
              throw new StoreException(StoreException.Kind.THROTTLED, "slow down");
            } else if (!result.isCancelled()) {
              result.complete(body.get());
            }
          } catch (StoreException e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }
}
