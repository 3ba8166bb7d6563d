package dev.outrider.port;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.metastore.Divergence;
import dev.outrider.metastore.History;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** Reads a partition by its name, where no broker vouches for a topic's id or its history. */
record NamedReads(Topics topics, PartitionReads reads, Marks marks) {
  /** Never fails: a failure is a portion with an error. */
  CompletableFuture<Portion> read(PartitionReads.Ask ask) {
    return topics
        .find(ask.named().topic(), ask.named().partition())
        .thenCompose(
            found ->
                found.isEmpty()
                    ? completedFuture(
                        Portion.without(Errors.UNKNOWN_TOPIC_OR_PARTITION, Bounds.UNKNOWN))
                    : reads.read(ask, found.get(), history -> admit(ask, history)))
        .exceptionally(unlisted -> Portion.without(Errors.KAFKA_STORAGE_ERROR, Bounds.UNKNOWN));
  }

  private CompletableFuture<History> admit(PartitionReads.Ask ask, History history) {
    marks
        .find(ask.caller(), ask.named(), ask.offset())
        .ifPresent(mark -> checkFollows(mark, history, ask));
    return completedFuture(history);
  }

  private static void checkFollows(Marks.Mark mark, History history, PartitionReads.Ask ask) {
    PartitionId before = mark.partition();
    if (!before.equals(history.partition()) && ask.offset() > 0) {
      throw new Faults.Stop(
          "recreated",
          "the topic was created again while a client read it; the one that it was reading at offset %d is now %s-%s"
              .formatted(ask.offset(), before.topic(), before.topicId()));
    }
    Divergence divergence =
        mark.epoch() == LeaderEpochs.NONE ? null : history.divergence(mark.epoch(), mark.next());
    if (divergence != null && divergence.endOffset() < ask.offset()) {
      throw new Faults.Stop(
          "diverged",
          "an unclean election has replaced the offsets %d-%d, which a client has read; it can go on from %1$d"
              .formatted(divergence.endOffset(), ask.offset() - 1));
    }
  }
}
