package dev.outrider.metastore;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The budget's share for listings and footers, which gives up the least recently used first. A
 * policy that favours frequent use would refuse exactly the footers that lookahead has just loaded.
 */
final class HeapShare {
  private record Entry(Object value, long bytes) {}

  private final long capacityBytes;
  private final Map<Object, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);
  private long usedBytes;

  HeapShare(long capacityBytes) {
    this.capacityBytes = capacityBytes;
  }

  long capacityBytes() {
    return capacityBytes;
  }

  long usedBytes() {
    return usedBytes;
  }

  <T> @Nullable T get(Object key, Class<T> type) {
    Entry entry = entries.get(key);
    return entry == null ? null : type.cast(entry.value());
  }

  void put(Object key, Object value, long bytes) {
    remove(key);
    entries.put(key, new Entry(value, bytes));
    usedBytes += bytes;
    while (usedBytes > capacityBytes) {
      remove(entries.keySet().iterator().next());
    }
  }

  /** Corrects the size of an entry, unless it has been evicted or replaced. */
  void resize(Object key, Object value, long bytes) {
    if (value.equals(get(key, Object.class))) {
      put(key, value, bytes);
    }
  }

  void remove(Object key) {
    Entry entry = entries.remove(key);
    if (entry != null) {
      usedBytes -= entry.bytes();
    }
  }
}
