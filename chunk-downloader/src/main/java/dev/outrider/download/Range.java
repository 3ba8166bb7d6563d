package dev.outrider.download;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One ranged GET. A retry resumes where the body was cut. A hedge writes the same bytes to the same
 * memory as the GET that it races, so it needs no budget of its own. If their bytes differ, the
 * range starts over.
 */
final class Range {
  /** How far the first racer's attempt, if one was under way, had come at some moment. */
  private record Glance(@Nullable RangeSink attempt, int writtenBytes, long nanos) {}

  private final Download download;
  private final RangeDownloader downloader;
  private final int from;
  final int to;
  private final Slots.Ticket ticket;
  private final List<Racer> racers = new ArrayList<>(2);

  /** Where in the object each response that has written something began. */
  final List<Long> bodyStarts = new ArrayList<>(1);

  private RangeSink.Race writes = new RangeSink.Race();
  private Cancellable hedgeTimer = Cancellable.NOTHING;
  private boolean blocksReader;
  private long startedNanos;
  private Glance last = new Glance(null, 0, 0);

  /** Covers the bytes {@code from} to {@code to} of a download's memory. */
  Range(Download download, int from, int to) {
    this.download = download;
    this.downloader = download.downloader;
    this.from = from;
    this.to = to;
    this.ticket = downloader.slots.ticket(1);
  }

  void enter(Priority priority) {
    this.blocksReader = priority == Priority.DEMAND;
    ticket.enter(priority, this::start);
  }

  void promote() {
    blocksReader = true;
    if (racers.isEmpty()) {
      // It is still in line, or has landed.
      ticket.promote();
    } else {
      hedgeTimer = downloader.scheduleHedge(startedNanos, this::hedge);
    }
  }

  private void stopRacers() {
    hedgeTimer.cancel();
    racers.forEach(Racer::stop);
    racers.clear();
  }

  void stop() {
    stopRacers();
    ticket.close();
    downloader.slotFreed();
  }

  private void start() {
    startedNanos = downloader.loop.nanoTime();
    race(from, true, download::rangeFailed);
    last = glance();
    if (blocksReader) {
      hedgeTimer = downloader.scheduleHedge(startedNanos, this::hedge);
    }
  }

  /** Races the first GET if it has been silent or has trickled since the last glance at it. */
  private void hedge() {
    Glance before = last;
    last = glance();
    RangeSink attempt = last.attempt();
    if (attempt != null
        && attempt.equals(before.attempt())
        && downloader.isWorthRacing(
            last.writtenBytes() - before.writtenBytes(),
            last.nanos() - before.nanos(),
            attempt.length() - last.writtenBytes())
        && downloader.takeHedge()) {
      // The first GET has its own retries, and it alone decides that the range has failed.
      race(racers.get(0).next + last.writtenBytes(), false, failure -> {});
    } else {
      hedgeTimer = downloader.scheduleHedge(last.nanos(), this::hedge);
    }
  }

  private Glance glance() {
    RangeSink attempt = racers.get(0).sink;
    return new Glance(attempt, attempt == null ? 0 : attempt.written(), downloader.loop.nanoTime());
  }

  private void race(int next, boolean retried, Consumer<Throwable> onLost) {
    Racer racer = new Racer(next);
    racers.add(racer);
    RetryingStore.Call<RangeSink> call = downloader.store.call(download.key, retried, racer);
    racer.call = call;
    Futures.then(call.result, sink -> finished(), onLost);
  }

  private void finished() {
    stopRacers();
    if (writes.hasClashed()) {
      writes = new RangeSink.Race();
      bodyStarts.clear();
      start();
    } else {
      downloader.landed(to - from, downloader.loop.nanoTime() - startedNanos);
      stop();
      download.rangeLanded(this);
    }
  }

  private final class Racer implements RetryingStore.Request<RangeSink> {
    private Cancellable call = Cancellable.NOTHING;
    private @Nullable RangeSink sink;
    private int next;

    Racer(int next) {
      this.next = next;
    }

    @Override
    public Duration admit() {
      seal();
      // An attempt can fail after its last byte, and an empty range cannot be asked for.
      next = Math.min(next, to - 1);
      return downloader.bandwidth.charge(to - next);
    }

    @Override
    public CompletableFuture<RangeSink> send(ObjectStore store) {
      downloader.store.stats().gets++;
      sink = new RangeSink(download.views, next, to, writes);
      return store.read(download.key, download.position + next, sink);
    }

    void stop() {
      call.cancel();
      seal();
    }

    private void seal() {
      if (sink != null) {
        int written = sink.seal();
        downloader.store.downloaded(download.key, written);
        if (written > 0) {
          bodyStarts.add(download.position + next);
        }
        next += written;
        sink = null;
      }
    }
  }
}
