package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.LogId;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.memory.Priority;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Matches reads to streams by log and position, ends streams, and takes memory back from them. */
final class FetchStreams {
  /** A stream is idle once it has been silent for this long, and for much longer than usual. */
  private static final long MIN_IDLE_NANOS = Duration.ofSeconds(1).toNanos();

  private static final int IDLE_READ_INTERVALS = 4;

  private static final class OfLog {
    final List<FetchStream> streams = new ArrayList<>();
    long seekNanos;
  }

  private final Parts parts;
  private final ExtentLoads loads;
  private final Scheduler scheduler;
  private final Map<LogId, OfLog> byLog = new HashMap<>();
  private final Set<FetchStream> leastRecentFirst = new LinkedHashSet<>();

  FetchStreams(Parts parts, ExtentLoads loads, Scheduler scheduler) {
    this.parts = parts;
    this.loads = loads;
    this.scheduler = scheduler;
  }

  void served(FetchStream.Read read) {
    if (!parts.options().enabled()) {
      return;
    }
    FetchStream stream = closest(read.manifest(), read.range().from());
    if (stream == null && !makeRoom()) {
      parts.stats().streamsRefused++;
      return;
    }
    if (stream == null) {
      stream = open(read);
    } else {
      stream.advance(read);
      leastRecentFirst.remove(stream);
    }
    leastRecentFirst.add(stream);
    if (stream.isSequential()) {
      scheduler.share(stream);
    }
  }

  /** Tells the stream at this position, if any, that its reader is blocked until further notice. */
  Cancellable stalled(Manifest manifest, long position) {
    FetchStream stream = closest(manifest, position);
    if (stream == null) {
      return Cancellable.NOTHING;
    }
    scheduler.share(stream);
    return stream.stall();
  }

  private @Nullable FetchStream closest(Manifest manifest, long position) {
    FetchStream closest = null;
    long least = Long.MAX_VALUE;
    for (FetchStream stream : of(manifest.key().log())) {
      long distance = stream.distanceTo(manifest, position);
      if (distance < least) {
        closest = stream;
        least = distance;
      }
    }
    return closest;
  }

  /**
   * At the limit only an idle stream gives way, or a crowd would keep replacing its own streams.
   */
  private boolean makeRoom() {
    if (size() >= parts.options().maxStreams() && isIdle(leastRecentFirst.iterator().next())) {
      close(leastRecentFirst.iterator().next());
    }
    return size() < parts.options().maxStreams();
  }

  private FetchStream open(FetchStream.Read first) {
    FetchStream stream = new FetchStream(parts, loads, scheduler::wake, first);
    OfLog log = byLog.computeIfAbsent(first.manifest().key().log(), id -> new OfLog());
    log.streams.add(stream);
    log.seekNanos = stream.readNanos();
    parts.stats().streamsOpened++;
    return stream;
  }

  private void close(FetchStream stream) {
    stream.close();
    scheduler.unshare(stream);
    leastRecentFirst.remove(stream);
    LogId log = stream.segment().log();
    if (of(log).remove(stream) && of(log).isEmpty()) {
      byLog.remove(log);
    }
  }

  /**
   * Ends the streams that have timed out, and those left behind by a seek. Reads carry no identity,
   * so a seek is a new stream on the log after which an old one falls idle.
   */
  void expire() {
    for (FetchStream stream : List.copyOf(leastRecentFirst)) {
      boolean sought =
          requireNonNull(byLog.get(stream.segment().log())).seekNanos - stream.readNanos() > 0;
      if (stream.idleNanos() > parts.options().streamIdleTimeout().toNanos()
          || (sought && isIdle(stream))) {
        close(stream);
      } else if (isIdle(stream)) {
        scheduler.unshare(stream);
      }
    }
  }

  /** Ends a log's streams in segments that are {@code gone}, and revises the others' guesses. */
  void revise(LogId log, Predicate<SegmentKey> gone) {
    for (FetchStream stream : List.copyOf(of(log))) {
      if (gone.test(stream.segment())) {
        close(stream);
      } else {
        stream.revise(gone);
      }
    }
  }

  /** Frees consumed data, then idle streams' and then, for demand only, the data needed last. */
  void reclaim(Priority priority, BooleanSupplier enough) {
    loads.reclaim(enough);
    for (FetchStream stream : leastRecentFirst) {
      if (enough.getAsBoolean()) {
        return;
      }
      if (stream.hasClaims() && isIdle(stream)) {
        stream.pause();
        loads.reclaim(enough);
      }
    }
    while (priority == Priority.DEMAND && !enough.getAsBoolean()) {
      Optional<FetchStream> furthest =
          leastRecentFirst.stream()
              .filter(FetchStream::hasClaims)
              .max(Comparator.comparingDouble(FetchStream::secondsAhead));
      if (furthest.isEmpty()) {
        return;
      }
      furthest.get().shed();
      loads.reclaim(enough);
    }
  }

  int size() {
    return leastRecentFirst.size();
  }

  List<StreamStatus> statuses() {
    return leastRecentFirst.stream().map(stream -> stream.status(scheduler.shareBytes())).toList();
  }

  private static boolean isIdle(FetchStream stream) {
    return stream.idleNanos()
        > Math.max(MIN_IDLE_NANOS, IDLE_READ_INTERVALS * stream.readIntervalNanos());
  }

  private List<FetchStream> of(LogId log) {
    OfLog known = byLog.get(log);
    return known == null ? List.of() : known.streams;
  }
}
