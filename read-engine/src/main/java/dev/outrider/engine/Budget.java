package dev.outrider.engine;

/**
 * How the memory budget is divided.
 *
 * @param pageBytes off the heap: segment bytes and indexes being downloaded, cached or sent
 * @param metadataBytes on the heap: manifests, thinned offset indexes, listings and histories
 * @param overdraftBytes the largest batch, chunk or index that may be read beside the pages, if it
 *     can never fit in them
 */
public record Budget(long pageBytes, long metadataBytes, long overdraftBytes) {
  private static final int METADATA_DIVISOR = 8;

  public Budget(long pageBytes, long metadataBytes) {
    this(pageBytes, metadataBytes, 0);
  }

  /** Divides {@code prefetch.memory.budget}. */
  public static Budget of(long totalBytes) {
    return new Budget(totalBytes - totalBytes / METADATA_DIVISOR, totalBytes / METADATA_DIVISOR);
  }

  /** Returns the least {@code prefetch.memory.budget} that has this much in pages. */
  public static long totalFor(long pageBytes) {
    return pageBytes + pageBytes / (METADATA_DIVISOR - 1) + 1;
  }

  public long totalBytes() {
    return pageBytes + metadataBytes;
  }
}
