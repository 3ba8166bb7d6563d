package dev.outrider.download;

/** What was asked of the object store, counted on the loop. */
public final class StoreStats {
  long gets;
  long lists;
  long retries;
  long throttles;
  long hedges;
  long downloadedBytes;

  public long gets() {
    return gets;
  }

  public long lists() {
    return lists;
  }

  public long retries() {
    return retries;
  }

  public long throttles() {
    return throttles;
  }

  public long hedges() {
    return hedges;
  }

  public long downloadedBytes() {
    return downloadedBytes;
  }
}
