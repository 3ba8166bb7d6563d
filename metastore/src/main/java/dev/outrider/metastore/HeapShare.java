package dev.outrider.metastore;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The budget's share for metadata, in sections that cannot push each other out. Each section is
 * sure of its weight's part, and may use what the others leave. Within one, the least recently used
 * goes first: a policy that favours frequent use would refuse what lookahead has just loaded.
 */
final class HeapShare {
  private record Entry<V>(V value, long bytes) {}

  final class Section<K, V> {
    private final int weight;
    private final Map<K, Entry<V>> entries = new LinkedHashMap<>(16, 0.75f, true);
    private long bytes;

    private Section(int weight) {
      this.weight = weight;
    }

    @Nullable V get(K key) {
      Entry<V> entry = entries.get(key);
      return entry == null ? null : entry.value();
    }

    void put(K key, V value, long valueBytes) {
      remove(key);
      entries.put(key, new Entry<>(value, valueBytes));
      bytes += valueBytes;
      while (usedBytes() > capacityBytes) {
        Collections.max(sections, Comparator.comparingDouble(Section::fullness)).evict();
      }
    }

    void remove(K key) {
      Entry<V> entry = entries.remove(key);
      bytes -= entry == null ? 0 : entry.bytes();
    }

    int size() {
      return entries.size();
    }

    private double fullness() {
      return (double) bytes / weight;
    }

    private void evict() {
      remove(entries.keySet().iterator().next());
    }
  }

  private final long capacityBytes;
  private final List<Section<?, ?>> sections = new ArrayList<>();

  HeapShare(long capacityBytes) {
    this.capacityBytes = capacityBytes;
  }

  <K, V> Section<K, V> section(int weight) {
    Section<K, V> section = new Section<>(weight);
    sections.add(section);
    return section;
  }

  long usedBytes() {
    return sections.stream().mapToLong(section -> section.bytes).sum();
  }
}
