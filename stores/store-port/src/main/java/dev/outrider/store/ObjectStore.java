package dev.outrider.store;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One bucket. Each call is a single attempt that must not block. Its future completes on any
 * thread, fails with {@link StoreException}, and may be cancelled to abort the request.
 */
public interface ObjectStore {
  /** {@code written} is by the store's clock, and null if the store does not say. */
  record ListedObject(String key, long sizeBytes, @Nullable Instant written) {
    public ListedObject(String key, long sizeBytes) {
      this(key, sizeBytes, null);
    }
  }

  /** A page of a listing, in key order. It may be empty and yet have a next. */
  record Page(List<ListedObject> objects, @Nullable String nextToken) {}

  /** Fills the sink with the bytes from {@code position} on, and returns it. */
  CompletableFuture<RangeSink> read(String key, long position, RangeSink sink);

  /** Returns a small range that is not empty. */
  default CompletableFuture<byte[]> read(String key, long position, int length) {
    byte[] bytes = new byte[length];
    return Attempt.map(
        read(key, position, new RangeSink(List.of(ByteBuffer.wrap(bytes)), 0, length)),
        sink -> bytes);
  }

  /** Returns a whole object, unless it is larger than {@code maxBytes}. */
  CompletableFuture<byte[]> readAll(String key, int maxBytes);

  /** Lists the keys under a prefix that sort after {@code startAfter}. */
  CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token);
}
