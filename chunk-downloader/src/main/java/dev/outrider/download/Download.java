package dev.outrider.download;

import dev.outrider.buffers.Cursor;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Priority;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Bytes of an object on their way into memory, in one or more ranges. */
public final class Download implements Cancellable {
  final RangeDownloader downloader;
  final String key;
  final long position;
  final List<ByteBuffer> views;
  private final int length;
  private final @Nullable KeptRanges kept;
  private final List<Range> ranges = new ArrayList<>();
  private final List<Long> keptStarts = new ArrayList<>();
  private KeptRanges.@Nullable Fill fill;
  private final CompletableFuture<Download> done = new CompletableFuture<>();
  private int rangesLeft;
  private Priority priority;

  Download(
      RangeDownloader downloader,
      String key,
      long position,
      Lease into,
      Priority priority,
      @Nullable KeptRanges kept) {
    this.downloader = downloader;
    this.key = key;
    this.position = position;
    this.views = into.views();
    this.length = into.length();
    this.priority = priority;
    this.kept = kept;
    if (kept == null) {
      getAllBut(List.of());
      return;
    }
    fill = kept.fill(position, views, length);
    if (priority == Priority.DEMAND) {
      fill.promote();
    }
    Futures.then(fill.done(), this::getAllBut, this::rangeFailed);
  }

  private void getAllBut(List<KeptRanges.Filled> filled) {
    int from = 0;
    for (KeptRanges.Filled part : filled) {
      addRanges(from, (int) (part.from() - position));
      keptStarts.add(part.from());
      from = (int) (part.to() - position);
    }
    addRanges(from, length);
    rangesLeft = ranges.size();
    ranges.forEach(range -> range.enter(priority));
    if (ranges.isEmpty() && !filled.isEmpty()) {
      done.complete(this);
    }
  }

  private void addRanges(int from, int to) {
    for (int at = from, end; at < to; at = end) {
      end = at + Math.min(downloader.options.maxRangeBytes(), to - at);
      ranges.add(new Range(this, at, end));
    }
  }

  /** Completes on the loop, unless the download is cancelled first. */
  public CompletableFuture<Download> done() {
    return done;
  }

  /** Returns, once it is done, the positions at which the bodies of its GETs began, in order. */
  public List<Long> bodyStarts() {
    return Stream.concat(
            keptStarts.stream(), ranges.stream().flatMap(range -> range.bodyStarts.stream()))
        .sorted()
        .distinct()
        .toList();
  }

  /** Returns whether its bytes could be had again without a request. */
  public boolean isKept() {
    return kept != null && kept.has(position, length);
  }

  public Priority priority() {
    return priority;
  }

  /** Says that a reader is now blocked on it. */
  public void promote() {
    if (priority == Priority.PREFETCH) {
      priority = Priority.DEMAND;
      ranges.forEach(Range::promote);
      if (fill != null) {
        fill.promote();
      }
    }
  }

  /** Stops it. When this returns, nothing writes to its memory any more. */
  @Override
  public void cancel() {
    if (fill != null) {
      fill.cancel();
    }
    // Back to front, so that a freed slot does not start a range that is about to be cancelled.
    for (int i = ranges.size() - 1; i >= 0; i--) {
      ranges.get(i).stop();
    }
  }

  void rangeLanded(Range range) {
    if (kept != null) {
      // Each body apart, since one may be displaced while another is where it belongs.
      long end = position + range.to;
      for (long start : new TreeSet<>(range.bodyStarts).descendingSet()) {
        kept.keep(start, Cursor.of(views, start - position, end - position));
        end = start;
      }
    }
    if (--rangesLeft == 0) {
      done.complete(this);
    }
  }

  void rangeFailed(Throwable failure) {
    cancel();
    done.completeExceptionally(failure);
  }
}
