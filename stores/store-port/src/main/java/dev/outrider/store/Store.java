package dev.outrider.store;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An open bucket, container or folder. */
public interface Store extends ObjectStore, AutoCloseable {
  ObjectWriter writer();

  /**
   * Lists the uploads under a prefix that have not ended, as one attempt like {@link #list}. A
   * store that cannot show them fails as {@code REFUSED}, and says what becomes of them.
   */
  default CompletableFuture<ListedUpload.Page> listUploads(String prefix, @Nullable String token) {
    return CompletableFuture.failedFuture(
        new StoreException(StoreException.Kind.REFUSED, "this store does not show them"));
  }

  /**
   * Deletes an object as its writer does, and finds out whether the store keeps it as an earlier
   * version, which can take one more request.
   */
  default CompletableFuture<Boolean> deleteLeavesAVersion(String key) {
    return Attempt.map(writer().delete(key), deleted -> false);
  }

  /** Ends its requests, connections and threads. */
  @Override
  void close();
}
