package dev.outrider.inspect;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.PartitionId;
import dev.outrider.metastore.OffsetRange;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Asks the leaders of partitions which offsets they take to be in the bucket. */
final class TieredOffsets {
  /** The partitions that have no leader, or one that does not say. */
  final Set<String> unanswered = new TreeSet<>();

  private final Admin admin;

  TieredOffsets(Admin admin) {
    this.admin = admin;
  }

  Map<PartitionId, OffsetRange> of(List<PartitionId> partitions, Set<PartitionId> inBucket)
      throws InterruptedException {
    Map<PartitionId, Long> last = ask(partitions, OffsetSpec.latestTiered());
    last.entrySet().removeIf(entry -> entry.getValue() < 0 && !inBucket.contains(entry.getKey()));
    // A new leader does not know its last tiered offset at once, but it knows what its disk lacks.
    ask(List.copyOf(last.keySet()), OffsetSpec.earliestLocal())
        .forEach((partition, local) -> last.merge(partition, local - 1, Math::max));
    Map<PartitionId, OffsetRange> tiered = new HashMap<>();
    ask(last.keySet(), OffsetSpec.earliest())
        .forEach(
            (partition, first) -> {
              long lastOffset = requireNonNull(last.get(partition));
              if (first <= lastOffset) {
                tiered.put(partition, new OffsetRange(first, lastOffset));
              }
            });
    return tiered;
  }

  Map<PartitionId, Long> ask(Collection<PartitionId> partitions, OffsetSpec which)
      throws InterruptedException {
    ListOffsetsResult answers =
        admin.listOffsets(
            partitions.stream()
                .collect(Collectors.toMap(TieredOffsets::partitionOf, partition -> which)));
    Map<PartitionId, Long> offsets = new HashMap<>();
    for (PartitionId partition : partitions) {
      try {
        offsets.put(partition, answers.partitionResult(partitionOf(partition)).get().offset());
      } catch (ExecutionException e) {
        unanswered.add(partitionOf(partition).toString());
      }
    }
    return offsets;
  }

  private static TopicPartition partitionOf(PartitionId partition) {
    return new TopicPartition(partition.topic(), partition.number());
  }
}
