package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.Boundary;
import dev.outrider.format.LogId;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.metastore.Metastore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Matches reads to streams by log and position, and opens and ends streams. */
final class FetchStreams {
  private static final class OfLog {
    final List<FetchStream> streams = new ArrayList<>();
    long seekNanos;
  }

  private final EventLoop loop;
  private final PrefetchOptions options;
  private final WorkingSet workingSet;
  private final Allotment allotment;
  private final Scheduler scheduler;
  private final Counts counts;
  private final Function<Read, FetchStream> newStream;
  private final Map<LogId, OfLog> byLog = new HashMap<>();
  private final Set<FetchStream> leastRecentFirst = new LinkedHashSet<>();

  FetchStreams(
      EventLoop loop,
      PrefetchOptions options,
      Metastore metastore,
      WorkingSet workingSet,
      Allotment allotment,
      Supplier<Duration> refillLatency,
      Counts counts) {
    this.loop = loop;
    this.options = options;
    this.workingSet = workingSet;
    this.allotment = allotment;
    this.counts = counts;
    this.scheduler = new Scheduler(loop, workingSet);
    this.newStream =
        first ->
            new FetchStream(
                loop,
                options,
                metastore,
                workingSet,
                refillLatency,
                scheduler::wake,
                allotment.newTurns(),
                first);
  }

  void served(Read read) {
    if (!options.enabled()) {
      return;
    }
    FetchStream stream = closest(read.extent(), read.range().from());
    if (stream == null && !makeRoom()) {
      counts.streamsRefused++;
      return;
    }
    if (stream == null) {
      stream = open(read);
    } else {
      Manifest wrongGuess = stream.advance(read);
      if (wrongGuess != null) {
        counts.wrongGuesses++;
        workingSet.drop(wrongGuess.key(), run -> !run.wasRead());
      }
      leastRecentFirst.remove(stream);
    }
    leastRecentFirst.add(stream);
    allotment.update(stream);
  }

  /** Tells a stream that its reader is blocked until further notice. */
  Cancellable stalled(FetchStream stream, Read.Kind kind) {
    allotment.update(stream);
    return stream.stall(kind, loop.nanoTime());
  }

  /** Returns the stream to which a read at this position belongs, if any. */
  @Nullable FetchStream closest(Manifest extent, long position) {
    FetchStream closest = null;
    long least = Long.MAX_VALUE;
    for (FetchStream stream : of(extent.key().log())) {
      long distance = stream.distanceTo(extent, position);
      if (distance < least) {
        closest = stream;
        least = distance;
      }
    }
    return closest;
  }

  /** Returns a boundary shortly before a target that some stream has passed, if there is one. */
  @Nullable Boundary landmark(Manifest extent, Target target) {
    return of(extent.key().log()).stream()
        .map(stream -> stream.landmark(extent, target))
        .filter(Objects::nonNull)
        .max(Comparator.comparingLong(Boundary::position))
        .orElse(null);
  }

  boolean isIn(SegmentKey segment) {
    return of(segment.log()).stream().anyMatch(stream -> stream.segment().equals(segment));
  }

  /**
   * At the limit only an idle stream gives way, or a crowd would keep replacing its own streams.
   */
  private boolean makeRoom() {
    if (size() >= options.maxStreams() && leastRecentFirst.iterator().next().isIdle()) {
      close(leastRecentFirst.iterator().next());
    }
    return size() < options.maxStreams();
  }

  private FetchStream open(Read first) {
    FetchStream stream = newStream.apply(first);
    OfLog log = byLog.computeIfAbsent(first.extent().key().log(), id -> new OfLog());
    log.streams.add(stream);
    log.seekNanos = stream.visits().servedNanos();
    counts.streamsOpened++;
    return stream;
  }

  private void close(FetchStream stream) {
    stream.close();
    allotment.remove(stream);
    scheduler.remove(stream);
    leastRecentFirst.remove(stream);
    LogId log = stream.segment().log();
    if (of(log).remove(stream) && of(log).isEmpty()) {
      byLog.remove(log);
    }
  }

  /**
   * Ends the streams that have timed out, and those left behind by a seek. Reads carry no identity,
   * so a seek is a new stream on the log after which an old one falls idle. One that has been read
   * only once may just be slow, and has no downloads to call off.
   */
  void expire() {
    for (FetchStream stream : List.copyOf(leastRecentFirst)) {
      Visits visits = stream.visits();
      boolean sought =
          requireNonNull(byLog.get(stream.segment().log())).seekNanos - visits.servedNanos() > 0;
      if (visits.awayNanos() > options.streamIdleTimeout().toNanos()
          || (sought && stream.isSequential() && stream.isIdle())) {
        close(stream);
      } else if (stream.isIdle()) {
        allotment.rest(stream);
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

  void close() {
    List.copyOf(leastRecentFirst).forEach(this::close);
  }

  int size() {
    return leastRecentFirst.size();
  }

  List<FetchStream> blocked() {
    return leastRecentFirst.stream().filter(stream -> stream.visits().isBlocked()).toList();
  }

  List<StreamStatus> statuses() {
    return leastRecentFirst.stream().map(FetchStream::status).toList();
  }

  private List<FetchStream> of(LogId log) {
    OfLog known = byLog.get(log);
    return known == null ? List.of() : known.streams;
  }
}
