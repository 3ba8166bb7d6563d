package dev.outrider.download;

import dev.outrider.loop.Cancellable;
import dev.outrider.memory.Priority;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Bytes of an object on their way into memory, in one or more ranges. */
public final class Download implements Cancellable {
  private final List<Range> ranges;
  private final CompletableFuture<Download> done = new CompletableFuture<>();
  private int rangesLeft;
  private Priority priority;

  Download(List<Range> ranges, Priority priority) {
    this.ranges = ranges;
    this.rangesLeft = ranges.size();
    this.priority = priority;
    ranges.forEach(range -> range.enter(priority, this::rangeLanded, this::rangeFailed));
  }

  /** Completes on the loop, unless the download is cancelled first. */
  public CompletableFuture<Download> done() {
    return done;
  }

  /** Returns, once it is done, the positions at which the bodies of its GETs began, in order. */
  public List<Long> bodyStarts() {
    return ranges.stream().flatMap(range -> range.bodyStarts.stream()).sorted().distinct().toList();
  }

  public Priority priority() {
    return priority;
  }

  /** Says that a reader is now blocked on it. */
  public void promote() {
    if (priority == Priority.PREFETCH) {
      priority = Priority.DEMAND;
      ranges.forEach(Range::promote);
    }
  }

  /** Stops it. When this returns, nothing writes to its memory any more. */
  @Override
  public void cancel() {
    // Back to front, so that a freed slot does not start a range that is about to be cancelled.
    for (int i = ranges.size() - 1; i >= 0; i--) {
      ranges.get(i).stop();
    }
  }

  private void rangeLanded() {
    if (--rangesLeft == 0) {
      done.complete(this);
    }
  }

  private void rangeFailed(Throwable failure) {
    cancel();
    done.completeExceptionally(failure);
  }
}
