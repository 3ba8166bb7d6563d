package dev.outrider.engine.ahead;

import static java.util.Objects.requireNonNull;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.Budget;
import dev.outrider.engine.StreamStatus;
import dev.outrider.engine.pages.Target;
import dev.outrider.engine.pages.Wait;
import dev.outrider.format.Boundary;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the stream of each read, and opens and ends streams. The plugin says who reads. Any other
 * client's read belongs to the stream that it continues.
 */
public final class FetchStreams {
  /** A reader that is back within so many idle timeouts finds its place, if memory allows. */
  private static final int LIFETIME_TIMEOUTS = 20;

  /** A reader that is silent for this long makes way for one that has come after it. */
  private static final Duration SILENCE = Duration.ofSeconds(1);

  private static final class OfPartition {
    final List<FetchStream> streams = new ArrayList<>();
    long seekNanos;
  }

  public final Agenda agenda;
  public final Shortage shortage;
  private final EngineParts parts;
  private final Turns turns;
  private final Map<PartitionId, OfPartition> byPartition = new HashMap<>();

  /** Each stream with the id of its reader, if that is known. */
  private final Map<FetchStream, OptionalLong> leastRecentFirst = new LinkedHashMap<>();

  public FetchStreams(EngineParts parts, Budget budget, Supplier<Duration> latency) {
    EventLoop loop = parts.loop();
    this.parts = parts;
    this.agenda = new Agenda(loop, new ReadClock(loop, latency), parts.workingSet());
    this.turns = new Turns(loop, agenda.limitBytes());
    this.shortage = new Shortage(loop, budget, parts.workingSet()::isBackedByDisk);
  }

  /** Waits until a read of a broker's fetch may go on. */
  public Wait<Turns.Turn> awaitTurn(
      FetchStream stream, Manifest manifest, BrokerFetch fetch, long position) {
    agenda.update(stream);
    return turns.await(stream, manifest, fetch, position);
  }

  /**
   * Returns the stream to which a read belongs, if any. A fetch that the broker has given up, and
   * that its successor has overtaken, belongs to none.
   */
  public @Nullable FetchStream find(Manifest manifest, long position, @Nullable BrokerFetch fetch) {
    FetchStream stream = closest(manifest, position, fetch);
    return stream != null && fetch != null && turns.isOutdated(stream, manifest, fetch)
        ? null
        : stream;
  }

  private @Nullable FetchStream closest(
      Manifest manifest, long position, @Nullable BrokerFetch fetch) {
    OptionalLong reader = readerOf(fetch);
    FetchStream closest = null;
    long least = Long.MAX_VALUE;
    for (FetchStream stream : of(manifest.key().partition())) {
      if (reader.equals(leastRecentFirst.get(stream))) {
        long distance = fetch == null ? stream.distanceTo(manifest, position) : 0;
        closest = distance < least ? stream : closest;
        least = Math.min(distance, least);
      }
    }
    return closest;
  }

  private static OptionalLong readerOf(@Nullable BrokerFetch fetch) {
    return fetch == null ? OptionalLong.empty() : OptionalLong.of(fetch.reader());
  }

  /** {@code isAnnounced} says whether the stream has heard that its reader is back. */
  public void served(Read read, boolean isAnnounced) {
    BrokerFetch fetch = read.fetch();
    if (!parts.options().enabled()) {
      return;
    }
    FetchStream stream = closest(read.manifest(), read.range().from(), fetch);
    if (stream == null) {
      open(read, fetch);
    } else if (fetch == null || !turns.isOutdated(stream, read.manifest(), fetch)) {
      if (fetch == null && !isAnnounced) {
        stream.pace().fetchBegan();
      }
      shortage.served(stream);
      Manifest wrongGuess = stream.advance(read);
      if (wrongGuess != null) {
        parts.counts().wrongGuesses++;
        parts.workingSet().drop(wrongGuess.key(), run -> !run.wasRead());
      }
      leastRecentFirst.put(stream, requireNonNull(leastRecentFirst.remove(stream)));
      agenda.update(stream);
    }
  }

  /** Returns a boundary shortly before a target that some stream has passed, if there is one. */
  public @Nullable Boundary landmark(Manifest manifest, Target target) {
    return of(manifest.key().partition()).stream()
        .filter(stream -> stream.segment().equals(manifest.key()))
        .map(stream -> stream.place().landmark(target))
        .filter(Objects::nonNull)
        .max(Comparator.comparingLong(Boundary::position))
        .orElse(null);
  }

  public boolean isIn(SegmentKey segment) {
    return of(segment.partition()).stream().anyMatch(stream -> stream.segment().equals(segment));
  }

  private void open(Read first, @Nullable BrokerFetch fetch) {
    if (leastRecentFirst.size() >= parts.options().maxStreams()) {
      // Only a silent stream gives way, or a crowd would keep replacing its own streams.
      FetchStream oldest = leastRecentFirst.keySet().iterator().next();
      if (!oldest.pace().seemsGoneAfter(SILENCE)) {
        parts.counts().streamsRefused++;
        return;
      }
      close(oldest);
    }
    FetchStream stream = new FetchStream(parts, agenda, first);
    OfPartition partition =
        byPartition.computeIfAbsent(first.manifest().key().partition(), id -> new OfPartition());
    partition.streams.add(stream);
    partition.seekNanos = parts.loop().nanoTime();
    leastRecentFirst.put(stream, readerOf(fetch));
    if (fetch != null) {
      turns.opened(stream, first.manifest(), fetch);
    }
    agenda.update(stream);
    parts.counts().streamsOpened++;
  }

  private void close(FetchStream stream) {
    turns.remove(stream);
    shortage.ended(stream);
    stream.close();
    agenda.remove(stream);
    leastRecentFirst.remove(stream);
    PartitionId partition = stream.segment().partition();
    if (of(partition).remove(stream) && of(partition).isEmpty()) {
      byPartition.remove(partition);
    }
  }

  /**
   * Takes idle streams off the agenda, and ends those that a seek has left behind. A seek shows as
   * a new stream on the partition, after which an old one falls silent. One that has been read only
   * once may just be slow, and has no downloads to call off.
   */
  public void expire() {
    for (FetchStream stream : List.copyOf(leastRecentFirst.keySet())) {
      Pace pace = stream.pace();
      long sinceSeekNanos =
          parts.loop().nanoTime()
              - requireNonNull(byPartition.get(stream.segment().partition())).seekNanos;
      boolean isLeftBehind =
          stream.isSequential()
              && sinceSeekNanos < pace.awayNanos()
              && pace.seemsGoneAfter(SILENCE);
      boolean isOver =
          pace.awayNanos() / LIFETIME_TIMEOUTS > parts.options().streamIdleTimeout().toNanos();
      if (isLeftBehind || (stream.isIdle() && (isOver || stream.isDownloading()))) {
        close(stream);
      } else if (stream.isIdle()) {
        agenda.remove(stream);
      }
    }
    turns.expire();
    shortage.review(leastRecentFirst.keySet(), turns);
  }

  /**
   * Ends a partition's streams in segments that are {@code gone}, and revises the others' guesses.
   */
  public void revise(PartitionId partition, Predicate<SegmentKey> gone) {
    for (FetchStream stream : List.copyOf(of(partition))) {
      if (gone.test(stream.segment())) {
        close(stream);
      } else {
        stream.revise(gone);
      }
    }
  }

  public void close() {
    List.copyOf(leastRecentFirst.keySet()).forEach(this::close);
  }

  public List<StreamStatus> statuses() {
    return leastRecentFirst.keySet().stream()
        .filter(agenda.streams()::contains)
        .map(FetchStream::status)
        .toList();
  }

  private List<FetchStream> of(PartitionId partition) {
    OfPartition known = byPartition.get(partition);
    return known == null ? List.of() : known.streams;
  }
}
