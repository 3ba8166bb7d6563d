package dev.outrider.port;

import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;

/**
 * What a fetch gets of one partition. Whoever has it must close it or send it.
 *
 * @param aborted null unless the client reads only what is committed
 * @param mark what to remember once it has been sent; null with an error
 */
record Portion(
    Errors error,
    Bounds bounds,
    @Nullable Batches batches,
    @Nullable List<AbortedTransaction> aborted,
    Marks.@Nullable Mark mark)
    implements AutoCloseable {
  static Portion without(Errors error, Bounds bounds) {
    return new Portion(error, bounds, null, null, null);
  }

  /** Returns it as a part of an answer, which then owns its records. */
  FetchResponseData.PartitionData toAnswer(int partition) {
    return new FetchResponseData.PartitionData()
        .setPartitionIndex(partition)
        .setErrorCode(error.code())
        .setLogStartOffset(bounds.start())
        .setHighWatermark(bounds.highWatermark())
        .setLastStableOffset(bounds.lastStable())
        .setAbortedTransactions(aborted)
        .setRecords(batches == null ? MemoryRecords.EMPTY : batches);
  }

  int bytes() {
    return batches == null ? 0 : batches.sizeInBytes();
  }

  @Override
  public void close() {
    if (batches != null) {
      batches.close();
    }
  }
}
