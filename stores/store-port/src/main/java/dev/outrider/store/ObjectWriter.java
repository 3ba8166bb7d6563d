package dev.outrider.store;

import java.util.concurrent.CompletableFuture;

/**
 * Writes to one bucket. Each call is a single attempt, which may be repeated after a failure. It
 * may compute digests on the caller's thread, but must not wait. Its future completes on any
 * thread, fails with {@link StoreException}, and may be cancelled to abort the request.
 *
 * <p>An object appears whole or not at all, and replaces any other of its key.
 */
public interface ObjectWriter {
  /** An object that is written in parts, one after another. */
  interface Upload {
    /** Sends a part of {@link #partBytes} bytes. */
    CompletableFuture<Void> send(Part part);

    /** Sends the last part, which is not empty, and makes the object appear. */
    CompletableFuture<Void> commit(Part last);

    /** Discards what was sent. */
    CompletableFuture<Void> abort();
  }

  int partBytes();

  /** Writes an object of at most {@link #partBytes} bytes, which may be empty. */
  CompletableFuture<Void> put(String key, Part whole);

  CompletableFuture<Upload> begin(String key);

  /** Deletes an object, if there is one. */
  CompletableFuture<Void> delete(String key);
}
