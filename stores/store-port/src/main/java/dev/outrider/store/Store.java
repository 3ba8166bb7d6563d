package dev.outrider.store;

/** An open bucket, container or folder. */
public interface Store extends ObjectStore, AutoCloseable {
  ObjectWriter writer();

  /** Ends its requests, connections and threads. */
  @Override
  void close();
}
