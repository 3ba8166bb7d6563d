package dev.outrider.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.disk.DiskCache;
import dev.outrider.download.RangeDownloader;
import dev.outrider.download.RetryingStore;
import dev.outrider.download.StoreStats;
import dev.outrider.engine.ahead.EngineParts;
import dev.outrider.engine.ahead.FetchStreams;
import dev.outrider.engine.ahead.IndexWalks;
import dev.outrider.engine.pages.Counts;
import dev.outrider.engine.pages.Load;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.engine.read.Bottleneck;
import dev.outrider.engine.read.HistoryReader;
import dev.outrider.engine.read.IndexReader;
import dev.outrider.engine.read.OffsetReader;
import dev.outrider.engine.read.PositionReader;
import dev.outrider.engine.read.Reader;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Slabs;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;
import dev.outrider.metastore.OverloadedException;
import dev.outrider.metastore.Segment;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Every way to read a bucket, over one cache and one budget. Each method must be called on the
 * event loop, where its future completes too. {@link FailureKind} sorts the failures. Whoever
 * receives a lease must close it, on the loop.
 */
public final class ReadEngine implements AutoCloseable {
  /** How often idle streams and stale data are looked for. */
  private static final Duration TICK = Duration.ofMillis(250);

  private final EventLoop loop;
  private final PrefetchOptions options;
  private final Counts counts;
  private final RetryingStore store;
  private final RangeDownloader downloader;
  private final @Nullable DiskCache disk;
  private final Metastore metastore;
  private final WorkingSet workingSet;
  private final FetchStreams streams;
  private final IndexWalks walks;
  private final EngineParts parts;
  private final Set<Reader<?>> readers = new LinkedHashSet<>();
  private final Cancellable ticker;
  private boolean closed;

  /** Wires an engine. It owns neither the store nor the loop. */
  public static ReadEngine open(
      EngineOptions options,
      ObjectStore store,
      EventLoop loop,
      RandomGenerator random,
      Slabs slabs) {
    checkOn(loop);
    return new ReadEngine(options, store, loop, random, slabs);
  }

  private ReadEngine(
      EngineOptions all, ObjectStore bucket, EventLoop loop, RandomGenerator random, Slabs slabs) {
    this.loop = loop;
    options = all.prefetch();
    BucketLayout layout = all.layout();
    store = new RetryingStore(bucket, loop, random, all.requestTimeout(), all.patience());
    counts = new Counts(loop);
    store.onDownloaded((key, bytes) -> counts.downloaded(layout.parse(key), bytes));
    downloader = new RangeDownloader(store, loop, all.downloads());
    disk =
        all.disk() == null
            ? null
            : new DiskCache(
                all.disk(),
                layout,
                loop,
                all.budget().diskBytes(),
                all.budget().pageBytes(),
                slabs);
    Metastore.Options limits =
        new Metastore.Options(
            all.budget().metadataBytes(), all.maxPartitions(), all.refreshInterval());
    metastore = new Metastore(store, layout, all.keys(), loop, limits, this::historyChanged);
    workingSet =
        new WorkingSet(
            all.budget(),
            slabs,
            new Load.Source(downloader, layout, loop, disk),
            metastore,
            counts);
    parts = new EngineParts(loop, options, metastore, workingSet, counts);
    streams = new FetchStreams(parts, all.budget(), downloader::refillLatency);
    walks = new IndexWalks(parts, streams::isIn);
    ticker = loop.every(TICK, this::tick);
  }

  /** Reads whole batches by offset. */
  public CompletableFuture<FetchOutcome> fetch(FetchRequest request) {
    return start(new OffsetReader(parts, streams, request), null);
  }

  /** Reads bytes of the segment that is named, whatever else the bucket holds. */
  public CompletableFuture<RangeOutcome> read(RangeRequest request) {
    CompletableFuture<RangeOutcome> read =
        start(new PositionReader(parts, streams, request), request.deadline());
    Futures.then(
        read,
        outcome -> {},
        failure -> {
          if (StoreException.isNotFound(failure)) {
            dropFromDisk(request.segment());
          }
        });
    return read;
  }

  /**
   * Reads an index, which is empty only if the manifest says that there is none. This starts no
   * stream: brokers walk indexes without reading.
   *
   * @param deadline as in {@link RangeRequest}
   */
  public CompletableFuture<Optional<Lease>> index(
      SegmentKey segment, IndexKind kind, @Nullable Deadline deadline) {
    return start(new IndexReader(parts, walks, segment, kind), deadline);
  }

  public CompletableFuture<History> describe(PartitionId partition) {
    return start(new HistoryReader(parts, partition), null);
  }

  /** Takes the plugin's hint that it uploaded or deleted a segment. */
  public void notice(SegmentKey segment) {
    checkOn(loop);
    metastore.notice(segment);
    streams.revise(segment.partition(), segment::equals);
    workingSet.drop(segment, run -> true);
    workingSet.indexes.forget(segment);
    workingSet.damages.forget(segment);
    dropFromDisk(segment);
  }

  private void dropFromDisk(SegmentKey segment) {
    if (disk != null) {
      disk.drop(segment);
    }
  }

  public List<StreamStatus> streams() {
    checkOn(loop);
    return streams.statuses();
  }

  /** Lets a command look into the bucket without reading records. */
  public Metastore metastore() {
    checkOn(loop);
    return metastore;
  }

  public EngineStats stats() {
    checkOn(loop);
    StoreStats asked = store.stats();
    return new EngineStats(
        new EngineStats.Reads(
            counts.hits, counts.misses, counts.deliveredBytes, workingSet.wastedBytes()),
        new EngineStats.Streams(
            streams.agenda.streams().size(),
            streams.shortage.starved(),
            counts.streamsOpened,
            counts.streamsRefused,
            counts.wrongGuesses),
        workingSet.stats(metastore.heapBytes(), streams.shortage.neededBudgetBytes()),
        new EngineStats.Store(
            asked.gets,
            asked.lists,
            asked.retries,
            asked.throttles,
            asked.hedges,
            asked.downloadedBytes,
            downloader.getsInFlight()),
        disk == null ? DiskCache.Stats.OFF : disk.stats(),
        counts.topics());
  }

  /** Returns what sets the pace of replay at this moment, or nothing if nothing is replaying. */
  public Optional<Limit> limit() {
    checkOn(loop);
    return Bottleneck.find(readers, streams.agenda, store, counts);
  }

  /**
   * Fails the reads that wait, and calls off the downloads. The memory is freed once the last lease
   * has been closed and the last worker has finished, for which the loop must still run.
   */
  @Override
  public void close() {
    checkOn(loop);
    closed = true;
    ticker.cancel();
    List.copyOf(readers).forEach(reader -> reader.abort(closing()));
    walks.close();
    streams.close();
    workingSet.close();
    if (disk != null) {
      disk.close();
    }
  }

  private <T> CompletableFuture<T> start(Reader<T> reader, @Nullable Deadline deadline) {
    checkOn(loop);
    if (closed) {
      return failedFuture(closing());
    }
    readers.add(reader);
    Deadline own = new Deadline(options.readTimeout(), "prefetch.read.timeout");
    boolean isSooner = deadline != null && deadline.timeout().compareTo(own.timeout()) < 0;
    CompletableFuture<T> result =
        reader.start(isSooner ? requireNonNull(deadline) : own, store::trouble);
    Futures.then(
        result,
        outcome -> readers.remove(reader),
        failure -> {
          readers.remove(reader);
          // A caller that cancels its future gives up the read, as its deadline would.
          if (result.isCancelled()) {
            reader.abort(failure);
          }
        });
    return result;
  }

  private void historyChanged(History history) {
    for (Reader<?> reader : List.copyOf(readers)) {
      if (reader instanceof OffsetReader byOffset
          && byOffset.partition().equals(history.partition())) {
        byOffset.historyChanged(history);
      }
    }
    streams.revise(
        history.partition(), segment -> history.lastOffsetOf(segment) < segment.startOffset());
    workingSet.dropOutdated(history);
    if (disk != null) {
      disk.keepOnly(
          history.partition(), () -> history.segments().stream().map(Segment::key).toList());
    }
  }

  private void tick() {
    streams.expire();
    walks.expire();
    workingSet.expire(options.streamIdleTimeout());
  }

  private static OverloadedException closing() {
    return new OverloadedException("the engine is closing");
  }

  /** The engine has no locks, so a call from another thread would corrupt it silently. */
  private static void checkOn(EventLoop loop) {
    if (!loop.isCurrent()) {
      throw new IllegalStateException("the engine was called off its event loop");
    }
  }
}
