package dev.outrider.collections;

import java.util.LinkedHashMap;
import java.util.Map;

/** Forgets its least recently used entry when it is full, and iterates from that one on. */
public final class LruMap<K, V> extends LinkedHashMap<K, V> {
  private final int maxEntries;

  public LruMap(int maxEntries) {
    super(16, 0.75f, true);
    this.maxEntries = maxEntries;
  }

  @Override
  protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
    return size() > maxEntries;
  }
}
