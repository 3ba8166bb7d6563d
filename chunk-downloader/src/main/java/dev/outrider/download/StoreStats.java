package dev.outrider.download;

/** What was asked of the object store, counted on the loop. */
public final class StoreStats {
  public long gets;
  public long lists;
  public long retries;
  public long throttles;
  public long hedges;
  public long downloadedBytes;
}
