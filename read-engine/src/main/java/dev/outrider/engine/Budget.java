package dev.outrider.engine;

/**
 * How the memory budget is divided.
 *
 * @param pageBytes off the heap: segment bytes and indexes being downloaded, cached or sent
 * @param metadataBytes on the heap: manifests, thinned offset indexes, listings and histories
 * @param overdraftBytes the largest batch, chunk or index that may be read beside the pages, if it
 *     can never fit in them
 * @param diskBytes off the heap: what waits to be written to the disk cache
 */
public record Budget(long pageBytes, long metadataBytes, long overdraftBytes, long diskBytes) {
  private static final int METADATA_DIVISOR = 8;

  /** In the default budget, that is four of the largest ranges. */
  private static final int DISK_DIVISOR = 6;

  private static final long MAX_DISK_BYTES = 128 << 20;

  public Budget(long pageBytes, long metadataBytes) {
    this(pageBytes, metadataBytes, 0, 0);
  }

  /** Divides {@code prefetch.memory.budget}. */
  public static Budget of(long totalBytes) {
    return new Budget(totalBytes - totalBytes / METADATA_DIVISOR, totalBytes / METADATA_DIVISOR);
  }

  /** Returns the least {@code prefetch.memory.budget} that has this much in pages. */
  public static long totalFor(long pageBytes) {
    return pageBytes + pageBytes / (METADATA_DIVISOR - 1) + 1;
  }

  /** Sets a part of the pages aside for the disk cache's writes. */
  public Budget withDisk() {
    long bytes = Math.min(pageBytes / DISK_DIVISOR, MAX_DISK_BYTES);
    return new Budget(pageBytes - bytes, metadataBytes, overdraftBytes, bytes);
  }

  public long totalBytes() {
    return pageBytes + metadataBytes + diskBytes;
  }
}
