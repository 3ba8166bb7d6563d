package dev.outrider.port;

import dev.outrider.collections.LruMap;
import dev.outrider.format.PartitionId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * What each client was last sent of each partition. Up to the versions that this port speaks, a
 * fetch names neither its topic's id nor the epoch of what it has read. Only these marks tell that
 * a fetch continues a topic that has since been replaced, or records that an election has replaced.
 */
final class Marks {
  /** Together under 20 MiB of heap. The fetch that follows a forgotten mark is not checked. */
  private static final int MAX_PARTITIONS = 40_000;

  /** Several consumers on one host may have the same {@code client.id}. */
  private static final int MAX_PER_PARTITION = 4;

  /** A client was sent the offsets {@code from} up to {@code next}, the last in this epoch. */
  record Mark(PartitionId partition, long from, long next, int epoch) {}

  private record Key(Caller caller, TopicPartition named) {}

  /** In each list the newest is first. */
  private final Map<Key, List<Mark>> marks = new LruMap<>(MAX_PARTITIONS);

  /** Returns the mark that a client at this offset goes on from, if any. */
  Optional<Mark> find(Caller caller, TopicPartition named, long offset) {
    List<Mark> known = marks.getOrDefault(new Key(caller, named), List.of());
    return Stream.concat(
            known.stream().filter(mark -> mark.next() == offset),
            known.stream().filter(mark -> mark.from() < offset && offset < mark.next()))
        .findFirst();
  }

  void add(Caller caller, TopicPartition named, Mark sent) {
    List<Mark> known = marks.computeIfAbsent(new Key(caller, named), key -> new ArrayList<>(1));
    Mark last =
        known.stream()
            .filter(mark -> mark.next() == sent.from() && mark.partition().equals(sent.partition()))
            .findFirst()
            .orElse(null);
    if (last != null && sent.next() == sent.from()) {
      return;
    }
    known.remove(last);
    // The answer may be lost, and then the client asks from the end of the last one again.
    known.add(
        0,
        last == null
            ? sent
            : new Mark(
                sent.partition(),
                sent.from() - 1,
                sent.next(),
                Math.max(last.epoch(), sent.epoch())));
    if (known.size() > MAX_PER_PARTITION) {
      known.remove(MAX_PER_PARTITION);
    }
  }
}
