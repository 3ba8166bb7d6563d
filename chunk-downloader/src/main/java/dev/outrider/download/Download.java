package dev.outrider.download;

import dev.outrider.loop.Cancellable;
import dev.outrider.memory.Priority;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One range of an object on its way into memory, as one or more chunks. */
public final class Download implements Cancellable {
  private final List<Chunk> chunks;
  private final CompletableFuture<Download> done = new CompletableFuture<>();
  private int chunksLeft;
  private Priority priority;

  Download(List<Chunk> chunks, Priority priority) {
    this.chunks = chunks;
    this.chunksLeft = chunks.size();
    this.priority = priority;
    chunks.forEach(chunk -> chunk.enter(priority, this::chunkLanded, this::chunkFailed));
  }

  /** Completes on the loop, unless the download is cancelled first. */
  public CompletableFuture<Download> done() {
    return done;
  }

  /** Returns, once it is done, the positions at which the bodies of its GETs began, in order. */
  public List<Long> bodyStarts() {
    return chunks.stream().flatMap(chunk -> chunk.bodyStarts.stream()).sorted().distinct().toList();
  }

  public Priority priority() {
    return priority;
  }

  /** Says that a reader is now blocked on it. */
  public void promote() {
    if (priority == Priority.PREFETCH) {
      priority = Priority.DEMAND;
      chunks.forEach(Chunk::promote);
    }
  }

  /** Stops it. When this returns, nothing writes to its memory any more. */
  @Override
  public void cancel() {
    // Back to front, so that a freed slot does not start a chunk that is about to be cancelled.
    for (int i = chunks.size() - 1; i >= 0; i--) {
      chunks.get(i).stop();
    }
  }

  private void chunkLanded() {
    if (--chunksLeft == 0) {
      done.complete(this);
    }
  }

  private void chunkFailed(Throwable failure) {
    cancel();
    done.completeExceptionally(failure);
  }
}
