package dev.outrider.metastore;

import dev.outrider.download.RetryingStore;
import dev.outrider.download.Slots;
import dev.outrider.format.Manifest;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Downloads a segment's whole indexes object while its manifest is still on the way, which spares a
 * seek one of its three round trips. Only the manifest tells the object's size, so that is guessed
 * from the seek before. A guess that fails costs a request, and the indexes are then read as usual.
 */
final class IndexGuesses {
  private static final int MIN_BYTES = 256 << 10;

  /** A budget with less room than this would guess wrong too often. */
  private static final int USEFUL_BYTES = 32 << 10;

  /**
   * A guessed GET is not hedged. So after the manifest has come, it gets only this much longer, or
   * twice the manifest's time.
   */
  private static final Duration MIN_PATIENCE = Duration.ofMillis(250);

  private final RetryingStore store;
  private final EventLoop loop;
  private final Slots slots;
  private final long roomBytes;
  private long lastBytes;

  /** Guesses are made only while less than {@code roomBytes} of the slots are taken. */
  IndexGuesses(RetryingStore store, EventLoop loop, Slots slots, long roomBytes) {
    this.store = store;
    this.loop = loop;
    this.slots = slots;
    this.roomBytes = roomBytes;
    this.lastBytes = roomBytes / 4;
  }

  /** Returns bytes that nothing has checked yet, or null if the object is not expected to fit. */
  @Nullable CompletableFuture<byte[]> beside(CompletableFuture<Manifest> manifest, String key) {
    long maxBytes = Math.min(roomBytes / 2, Math.max(MIN_BYTES, 2 * lastBytes));
    boolean fits =
        maxBytes >= USEFUL_BYTES && lastBytes <= maxBytes && slots.taken() + maxBytes <= roomBytes;
    Futures.then(manifest, known -> lastBytes = known.indexesBytes(), failure -> {});
    if (!fits) {
      return null;
    }
    long beganNanos = loop.nanoTime();
    CompletableFuture<byte[]> guess = new CompletableFuture<>();
    Slots.Ticket ticket = slots.ticket(maxBytes);
    ticket.enter(
        Priority.DEMAND,
        () -> {
          CompletableFuture<byte[]> get = store.readAll(key, (int) maxBytes);
          Futures.then(get, guess::complete, guess::completeExceptionally);
          // The bytes wait on the heap for the manifest.
          Futures.then(
              CompletableFuture.allOf(get, manifest),
              both -> ticket.close(),
              failure -> ticket.close());
        });
    Futures.then(manifest, known -> limit(guess, loop.nanoTime() - beganNanos), failure -> {});
    return guess;
  }

  private void limit(CompletableFuture<byte[]> guess, long manifestNanos) {
    Cancellable timer =
        loop.schedule(
            Duration.ofNanos(Math.max(MIN_PATIENCE.toNanos(), 2 * manifestNanos)),
            () -> guess.completeExceptionally(new TimeoutException()));
    Futures.then(guess, bytes -> timer.cancel(), failure -> timer.cancel());
  }
}
