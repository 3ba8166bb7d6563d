package dev.outrider.inspect;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.LogId;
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

  Map<LogId, OffsetRange> of(List<LogId> logs, Set<LogId> inBucket) throws InterruptedException {
    Map<LogId, Long> last = ask(logs, OffsetSpec.latestTiered());
    last.entrySet().removeIf(entry -> entry.getValue() < 0 && !inBucket.contains(entry.getKey()));
    // A new leader does not know its last tiered offset at once, but it knows what its disk lacks.
    ask(List.copyOf(last.keySet()), OffsetSpec.earliestLocal())
        .forEach((log, local) -> last.merge(log, local - 1, Math::max));
    Map<LogId, OffsetRange> tiered = new HashMap<>();
    ask(last.keySet(), OffsetSpec.earliest())
        .forEach(
            (log, first) -> {
              long lastOffset = requireNonNull(last.get(log));
              if (first <= lastOffset) {
                tiered.put(log, new OffsetRange(first, lastOffset));
              }
            });
    return tiered;
  }

  Map<LogId, Long> ask(Collection<LogId> logs, OffsetSpec which) throws InterruptedException {
    ListOffsetsResult answers =
        admin.listOffsets(
            logs.stream().collect(Collectors.toMap(TieredOffsets::partitionOf, log -> which)));
    Map<LogId, Long> offsets = new HashMap<>();
    for (LogId log : logs) {
      try {
        offsets.put(log, answers.partitionResult(partitionOf(log)).get().offset());
      } catch (ExecutionException e) {
        unanswered.add(partitionOf(log).toString());
      }
    }
    return offsets;
  }

  private static TopicPartition partitionOf(LogId log) {
    return new TopicPartition(log.topic(), log.partition());
  }
}
