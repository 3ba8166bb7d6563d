package dev.outrider.export;

import java.nio.ByteBuffer;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.Crc32C;

/** Replaces the two fields of a batch's header that mean something else in another cluster. */
final class Restamping {
  /**
   * A new topic's first epoch. Followers refuse batches of an epoch above their leader's, and
   * consumers wait for a leader that has reached it.
   */
  static final int LEADER_EPOCH = 0;

  /**
   * A new cluster counts producer ids from 0 again, and would take a new producer's batches for an
   * old one's duplicates. No cluster counts this far. It is added rather than set, so that the ids
   * of a topic that is restored twice stay apart.
   */
  static final long PRODUCER_ID_SHIFT = 1_000_000_000_000_000L;

  private static final int EPOCH_AT = 12;
  private static final int CRC_AT = 17;
  private static final int CHECKED_FROM = 21;
  private static final int PRODUCER_ID_AT = 43;

  private Restamping() {}

  /** Changes {@code bytes}, which are those of the verified {@code batch}, and so the batch too. */
  static void apply(RecordBatch batch, ByteBuffer bytes) {
    if (batch.magic() < RecordBatch.MAGIC_VALUE_V2) {
      return;
    }
    bytes.putInt(EPOCH_AT, LEADER_EPOCH);
    if (batch.hasProducerId()) {
      bytes.putLong(PRODUCER_ID_AT, Math.addExact(batch.producerId(), PRODUCER_ID_SHIFT));
      bytes.putInt(CRC_AT, (int) Crc32C.compute(bytes, CHECKED_FROM, bytes.limit() - CHECKED_FROM));
    }
  }
}
