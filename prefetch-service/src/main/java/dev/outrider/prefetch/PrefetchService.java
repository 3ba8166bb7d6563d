package dev.outrider.prefetch;

import dev.outrider.cache.BatchCache;
import dev.outrider.download.Cancellable;
import dev.outrider.download.ChunkDownloader;
import dev.outrider.download.EventLoop;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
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

/** The read path: every way to read a bucket, over one cache and one budget. */
public final class PrefetchService {
  /** How often idle streams and stale data are looked for. */
  private static final Duration TICK = Duration.ofMillis(250);

  /** Long enough for a second consumer to catch up, if memory lets consumed data stay that long. */
  private static final Duration CACHE_EXPIRY = Duration.ofMinutes(10);

  private final Parts parts;
  private final ExtentLoads loads;
  private final FetchStreams streams;
  private final Map<LogId, Set<OffsetReader>> offsetReaders = new HashMap<>();

  public PrefetchService(
      PrefetchOptions options,
      EventLoop loop,
      MemoryBroker memory,
      ChunkDownloader downloader,
      Metastore metastore,
      BucketLayout layout) {
    BatchCache cache = new BatchCache(CACHE_EXPIRY, loop::nanoTime);
    parts =
        new Parts(options, loop, memory, cache, downloader, metastore, layout, new PrefetchStats());
    loads = new ExtentLoads(parts);
    Scheduler scheduler = new Scheduler(parts);
    streams = new FetchStreams(parts, loads, scheduler);
    memory.reclaimWith(streams::reclaim);
    memory.onRoom(scheduler::resume);
    downloader.onRoom(scheduler::resume);
    metastore.onChange(this::historyChanged);
    loop.schedule(TICK, this::tick);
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
  public CompletableFuture<RangeOutcome> read(SegmentKey segment, long position, long maxBytes) {
    return new PositionReader(parts, loads, streams, segment, position, maxBytes).start();
  }

  /**
   * Reads an index, which is empty only if the manifest says that there is none. The receiver must
   * close the lease. This starts no stream: brokers walk indexes without reading.
   */
  public CompletableFuture<Optional<Lease>> index(SegmentKey segment, IndexKind kind) {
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

  public int streamCount() {
    return streams.size();
  }

  public PrefetchStats stats() {
    return parts.stats();
  }

  /** Returns the bytes that were downloaded, and dropped before any reader was given them. */
  public long wastedBytes() {
    return parts.stats().discardedBytes + parts.cache().evictedUnreadBytes();
  }

  public long cachedBytes() {
    return parts.cache().cachedBytes();
  }

  /** Returns the cached bytes that no reader has touched yet. */
  public long unreadBytes() {
    return parts.cache().unreadBytes();
  }

  public long inFlightBytes() {
    return loads.inFlightBytes();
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
    parts.loop().schedule(TICK, this::tick);
    streams.expire();
    loads.expire();
    // Streams may have become idle, which makes their memory reclaimable.
    parts.memory().reconsider();
  }
}
