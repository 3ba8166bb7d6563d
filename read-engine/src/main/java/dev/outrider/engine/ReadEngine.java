package dev.outrider.engine;

import dev.outrider.cache.BatchCache;
import dev.outrider.download.ChunkDownloader;
import dev.outrider.download.ObjectStore;
import dev.outrider.download.RetryingStore;
import dev.outrider.download.StoreStats;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Slabs;
import dev.outrider.metastore.BucketMetastore;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The read path: every way to read a bucket, over one cache and one budget. */
public final class ReadEngine implements AutoCloseable {
  /** How many requests to the store it sends at once, at most, beside its downloads. */
  public static final int MAX_METADATA_REQUESTS = BucketMetastore.MAX_REQUESTS;

  /** How often idle streams and stale data are looked for. */
  private static final Duration TICK = Duration.ofMillis(250);

  /** Long enough for a second consumer to catch up, if memory lets consumed data stay that long. */
  private static final Duration CACHE_EXPIRY = Duration.ofMinutes(10);

  private final Parts parts;
  private final ExtentLoads loads;
  private final FetchStreams streams;
  private final Map<LogId, Set<OffsetReader>> offsetReaders = new HashMap<>();

  private final RetryingStore store;
  private Cancellable ticker;

  /** Wires an engine. It owns neither the store nor the loop, and must be opened on that loop. */
  public static ReadEngine open(
      EngineOptions options,
      ObjectStore store,
      EventLoop loop,
      RandomGenerator random,
      Slabs slabs) {
    return new ReadEngine(options, store, loop, random, slabs);
  }

  private ReadEngine(
      EngineOptions all, ObjectStore bucket, EventLoop loop, RandomGenerator random, Slabs slabs) {
    PrefetchOptions options = all.prefetch();
    BucketLayout layout = all.layout();
    store = new RetryingStore(bucket, loop, random, all.requestTimeout());
    MemoryBroker memory = new MemoryBroker(all.budget().pageBytes(), slabs, loop);
    ChunkDownloader downloader = new ChunkDownloader(store, loop, all.downloads());
    Metastore metastore =
        new BucketMetastore(
            store,
            layout,
            all.keys(),
            loop,
            new BucketMetastore.Options(
                all.budget().metadataBytes(), all.maxLogs(), all.refreshInterval()));
    BatchCache cache = new BatchCache(CACHE_EXPIRY, loop::nanoTime);
    parts =
        new Parts(options, loop, memory, cache, downloader, metastore, layout, new PrefetchStats());
    loads = new ExtentLoads(parts);
    Scheduler scheduler = new Scheduler(parts);
    streams = new FetchStreams(parts, loads, scheduler);
    memory.reclaimWith(streams::reclaim);
    memory.onRoom(scheduler::resume);
    metastore.onChange(this::historyChanged);
    ticker = loop.schedule(TICK, this::tick);
  }

  /** Reads whole batches by offset. */
  public CompletableFuture<FetchOutcome> fetch(FetchRequest request) {
    OffsetReader reader = new OffsetReader(parts, loads, streams, request);
    Set<OffsetReader> readers =
        offsetReaders.computeIfAbsent(request.log(), log -> new LinkedHashSet<>());
    readers.add(reader);
    return reader
        .start()
        .whenComplete(
            (outcome, failure) -> {
              if (readers.remove(reader) && readers.isEmpty()) {
                offsetReaders.remove(request.log());
              }
            });
  }

  /** Reads at least one and at most {@code maxBytes} bytes of a segment. */
  public CompletableFuture<RangeOutcome> read(RangeRequest request) {
    return new PositionReader(
            parts, loads, streams, request.segment(), request.position(), request.maxBytes())
        .start();
  }

  /**
   * Reads an index, which is empty only if the manifest says that there is none. The receiver must
   * close the lease. This starts no stream: brokers walk indexes without reading.
   */
  public CompletableFuture<Optional<Lease>> index(
      SegmentKey segment, IndexKind kind, @Nullable Duration patience) {
    return new IndexReader(parts, kind).start(segment);
  }

  public CompletableFuture<History> describe(LogId log) {
    return byDeadline(parts.metastore().history(log, Metastore.Freshness.WHOLE));
  }

  /** Takes the plugin's hint that it uploaded or deleted a segment. */
  public void notice(SegmentKey segment) {
    streams.revise(segment.log(), segment::equals);
    loads.drop(segment, run -> true);
    parts.metastore().notice(segment);
  }

  public List<StreamStatus> streams() {
    return streams.statuses();
  }

  /** Lets a command look into the bucket without reading records. */
  public Metastore metastore() {
    return parts.metastore();
  }

  /** Lists the bucket, which shows that its settings and rights are sound. */
  public CompletableFuture<?> probe() {
    // Past every key of the layout, so that the page is empty.
    return store.list(parts.layout().prefix(), parts.layout().prefix() + "~", null);
  }

  public EngineStats stats() {
    PrefetchStats counts = parts.stats();
    BatchCache cache = parts.cache();
    StoreStats asked = store.stats();
    return new EngineStats(
        new EngineStats.Reads(
            counts.hits,
            counts.misses,
            counts.deliveredBytes,
            counts.discardedBytes + cache.evictedUnreadBytes()),
        new EngineStats.Streams(
            streams.size(), 0, counts.streamsOpened, counts.streamsRefused, counts.wrongGuesses),
        new EngineStats.Memory(
            parts.memory().usedBytes(),
            loads.inFlightBytes(),
            cache.cachedBytes(),
            cache.unreadBytes(),
            parts.metastore().heapBytes(),
            parts.memory().waiting(),
            0),
        new EngineStats.Store(
            asked.gets(),
            asked.lists(),
            asked.retries(),
            asked.throttles(),
            asked.hedges(),
            asked.downloadedBytes(),
            parts.downloader().getsInFlight()));
  }

  /** Stops. Its memory is freed once the last lease has been closed. */
  @Override
  public void close() {
    ticker.cancel();
    streams.reclaim(Priority.DEMAND, () -> false);
    parts.memory().close();
  }

  private void historyChanged(History history) {
    List.copyOf(offsetReaders.getOrDefault(history.log(), Set.of()))
        .forEach(reader -> reader.historyChanged(history));
    streams.revise(history.log(), segment -> history.lastOffsetOf(segment) < segment.startOffset());
    for (SegmentKey segment : parts.cache().segments()) {
      if (segment.log().equals(history.log())) {
        long lastOffset = history.lastOffsetOf(segment);
        parts
            .cache()
            .evictIf(
                segment, run -> run.start().nextOffset() > lastOffset && loads.isUnclaimed(run));
      }
    }
  }

  private <T> CompletableFuture<T> byDeadline(CompletableFuture<T> shared) {
    CompletableFuture<T> own = shared.copy();
    Cancellable timer =
        parts
            .loop()
            .schedule(
                parts.options().readTimeout(),
                () -> own.completeExceptionally(ExtentReader.timeout(parts.options(), false)));
    return own.whenComplete((value, failure) -> timer.cancel());
  }

  private void tick() {
    ticker = parts.loop().schedule(TICK, this::tick);
    streams.expire();
    loads.expire();
    // Streams may have become idle, which makes their memory reclaimable.
    parts.memory().reconsider();
  }
}
