package dev.outrider.download;

import dev.outrider.buffers.Cursor;
import dev.outrider.loop.Cancellable;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The ranges of one object that are kept nearer than the store. What they supply is no request: it
 * counts neither as bandwidth nor as latency. Positions are in the object.
 */
public interface KeptRanges {
  /** The bytes {@code from} up to {@code to}, which once came in one response. */
  record Filled(long from, long to) {}

  /** A search for kept bytes. Once it is cancelled, it writes nothing and does not complete. */
  interface Fill extends Cancellable {
    /**
     * Completes on the loop with what has been written, in order and without overlap. It never
     * fails.
     */
    CompletableFuture<List<Filled>> done();

    /** Says that a reader is blocked on it. */
    void promote();
  }

  /** Writes what is kept from a position on into the joined {@code views}. */
  Fill fill(long position, List<ByteBuffer> views, int length);

  /** Returns whether all of a range is kept, and is likely to stay longer than in memory. */
  boolean has(long position, int length);

  /** Offers the bytes of one response, which are valid only during the call. */
  void keep(long position, Cursor bytes);
}
