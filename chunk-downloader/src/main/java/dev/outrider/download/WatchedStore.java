package dev.outrider.download;

import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The store as the attempts at one request use it. It knows how much of a range has arrived. */
final class WatchedStore implements ObjectStore {
  private final ObjectStore store;
  private @Nullable RangeSink last;

  WatchedStore(ObjectStore store) {
    this.store = store;
  }

  /** Ends the last ranged GET, and returns the bytes that it received. A second call returns 0. */
  int takeReceivedBytes() {
    int bytes = last == null ? 0 : last.seal();
    last = null;
    return bytes;
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    last = sink;
    return store.read(key, position, sink);
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return store.readAll(key, maxBytes);
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    return store.list(prefix, startAfter, token);
  }
}
