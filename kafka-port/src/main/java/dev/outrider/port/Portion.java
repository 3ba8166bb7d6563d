package dev.outrider.port;

import java.util.List;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.protocol.Errors;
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
