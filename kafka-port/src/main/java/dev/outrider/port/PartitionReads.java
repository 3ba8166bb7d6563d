package dev.outrider.port;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.Metastore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Reads one partition for a fetch. */
record PartitionReads(ReadEngine engine, Transactions transactions, Faults faults) {
  /** A fetch's question about one partition, which it names as its client does. */
  record Ask(
      Caller caller, TopicPartition named, long offset, int maxBytes, boolean readCommitted) {
    static Ask of(
        Caller caller,
        FetchRequestData request,
        String topic,
        FetchRequestData.FetchPartition one) {
      return new Ask(
          caller,
          new TopicPartition(topic, one.partition()),
          one.fetchOffset(),
          one.partitionMaxBytes(),
          request.isolationLevel() != IsolationLevel.READ_UNCOMMITTED.id());
    }

    Ask within(long bytes) {
      return new Ask(
          caller, named, offset, (int) Math.max(1, Math.min(maxBytes, bytes)), readCommitted);
    }
  }

  /**
   * Never fails: a failure is a portion with an error. {@code admit} may replace the partition's
   * recent history by a newer one, or fail.
   */
  CompletableFuture<Portion> read(
      Ask ask, PartitionId partition, Function<History, CompletableFuture<History>> admit) {
    return completedFuture(partition)
        .thenCompose(id -> engine.metastore().history(id, Metastore.Freshness.RECENT))
        .thenCompose(admit)
        .thenCompose(
            history ->
                transactions
                    .bounds(history, ask.readCommitted())
                    .thenCompose(bounds -> new Read(ask, history, bounds).begin()))
        .exceptionally(
            failure -> Portion.without(faults.report(partition, failure), Bounds.UNKNOWN));
  }

  /** One read, of which everything is judged by the same history. */
  private final class Read {
    private final Ask ask;
    private final History history;
    private final Bounds bounds;

    Read(Ask ask, History history, Bounds bounds) {
      this.ask = ask;
      this.history = history;
      this.bounds = bounds;
    }

    CompletableFuture<Portion> begin() {
      if (ask.offset() < bounds.start()) {
        return completedFuture(Portion.without(Errors.OFFSET_OUT_OF_RANGE, bounds));
      }
      // The engine would list the partition again for each read at its end, as often as every
      // second.
      boolean isAtEnd =
          ask.offset() >= bounds.limit()
              && !(ask.offset() >= bounds.highWatermark()
                  && history.locate(ask.offset()) instanceof Location.Unreadable);
      return isAtEnd
          ? completedFuture(portion(null, ask.offset(), LeaderEpochs.NONE, List.of()))
          : fetch(bounds.limit(), null);
    }

    /** {@code aborted} is of the offsets before {@code limit}, if those are known already. */
    private CompletableFuture<Portion> fetch(
        long limit, @Nullable List<AbortedTransaction> aborted) {
      return engine
          .fetch(
              new FetchRequest(
                  history.partition(), ask.offset(), ask.maxBytes(), LeaderEpochs.NONE, false))
          .thenCompose(
              outcome -> {
                if (outcome instanceof FetchOutcome.Batches read) {
                  return served(read, limit, aborted);
                } else if (outcome instanceof FetchOutcome.Cede cede) {
                  return completedFuture(
                      isCurrent(cede.history())
                          ? skipTo(Math.min(cede.nextOffset(), limit))
                          : nothing());
                } else if (outcome instanceof FetchOutcome.MissingSegment missing) {
                  throw Faults.Stop.hole(missing.hole().first(), missing.hole().last());
                }
                long start = ((FetchOutcome.Purged) outcome).startOffset();
                long end = Math.max(start, bounds.highWatermark());
                Bounds left = new Bounds(start, end, -1, bounds.lastEpoch());
                return completedFuture(Portion.without(Errors.OFFSET_OUT_OF_RANGE, left));
              });
    }

    /** If a new leader's segments have come meanwhile, the next fetch starts over with them. */
    private boolean isCurrent(History later) {
      return later.leaderEpochs().latestEpoch() == history.leaderEpochs().latestEpoch();
    }

    private CompletableFuture<Portion> served(
        FetchOutcome.Batches read, long limit, @Nullable List<AbortedTransaction> known) {
      Lease lease = read.bytes();
      BatchBytes batches = new BatchBytes(lease.views());
      int length = 0;
      int epoch = LeaderEpochs.NONE;
      long next = ask.offset();
      boolean hasTransactions = false;
      for (;
          length < batches.length() && batches.lastOffset(length) < limit;
          length += (int) batches.size(length)) {
        next = batches.lastOffset(length) + 1;
        epoch = batches.leaderEpoch(length);
        hasTransactions |= batches.isTransactional(length);
      }
      if (length == 0 || !isCurrent(read.history())) {
        // A first batch that begins at the limit or later follows offsets that compaction has
        // removed.
        boolean followsGap =
            length == 0 && batches.offsetField(0) >= limit && isCurrent(read.history());
        lease.close();
        return completedFuture(followsGap ? skipTo(limit) : nothing());
      }
      CompletableFuture<List<AbortedTransaction>> aborted =
          known != null || !hasTransactions || !ask.readCommitted()
              ? completedFuture(requireNonNullElse(known, List.of()))
              : transactions.aborted(history, ask.offset(), next);
      if (aborted.isDone() && !aborted.isCompletedExceptionally()) {
        return completedFuture(portion(Batches.of(lease, length), next, epoch, aborted.join()));
      }
      // Indexes need memory too, and a reader that waits for memory must hold none.
      lease.close();
      long end = next;
      return aborted.thenCompose(list -> fetch(end, list));
    }

    private Portion skipTo(long offset) {
      long next = Math.min(offset, ask.offset() + Integer.MAX_VALUE);
      return next <= ask.offset()
          ? nothing()
          : portion(
              Batches.empty(ask.offset(), next - 1),
              next,
              history.leaderEpochs().epochAt(next - 1),
              List.of());
    }

    private Portion nothing() {
      return Portion.without(Errors.NONE, Bounds.UNKNOWN);
    }

    private Portion portion(
        @Nullable Batches batches, long next, int epoch, List<AbortedTransaction> aborted) {
      return new Portion(
          Errors.NONE,
          bounds,
          batches,
          ask.readCommitted() ? aborted : null,
          new Marks.Mark(history.partition(), ask.offset(), next, epoch));
    }
  }
}
