package dev.outrider.export;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.Crc32C;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that have records and no marker yet, and their form as Kafka's producer
 * snapshot. A broker rebuilds a segment's transaction index from the snapshot before it, and does
 * not tier a segment without the snapshot after it. Other producers are left out: none of them can
 * write to the new cluster.
 */
final class OpenTransactions {
  private static final short SNAPSHOT_VERSION = 1;
  private static final int CRC_AT = 2;
  private static final int CHECKED_FROM = 6;
  private static final int HEADER_BYTES = 10;
  private static final int ENTRY_BYTES = 46;
  private static final int NO_COORDINATOR_EPOCH = -1;

  /** All but the producer's id and {@code firstOffset} describe its latest batch. */
  record Transaction(
      long producerId,
      short producerEpoch,
      int lastSequence,
      long lastOffset,
      int offsetDelta,
      long timestampMs,
      long firstOffset) {}

  /** By producer id, in order of first offset. */
  private final Map<Long, Transaction> open = new LinkedHashMap<>();

  /** Begins or continues the transaction of a transactional batch of records. */
  void add(RecordBatch batch) {
    Transaction before = open.get(batch.producerId());
    open.put(
        batch.producerId(),
        new Transaction(
            batch.producerId(),
            batch.producerEpoch(),
            batch.lastSequence(),
            batch.lastOffset(),
            (int) (batch.lastOffset() - batch.baseOffset()),
            batch.maxTimestamp(),
            before == null ? batch.baseOffset() : before.firstOffset()));
  }

  /** Returns null if none of the transaction's records were exported. */
  @Nullable Transaction end(long producerId) {
    return open.remove(producerId);
  }

  /** Returns the offset below which every transaction has ended. */
  long stableOffset(long endOffset) {
    return open.isEmpty() ? endOffset : open.values().iterator().next().firstOffset();
  }

  List<Transaction> all() {
    return List.copyOf(open.values());
  }

  void writeSnapshot(Path file) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(HEADER_BYTES + ENTRY_BYTES * open.size());
    bytes.putShort(SNAPSHOT_VERSION).putInt(0).putInt(open.size());
    for (Transaction each : open.values()) {
      bytes.putLong(each.producerId()).putShort(each.producerEpoch()).putInt(each.lastSequence());
      bytes.putLong(each.lastOffset()).putInt(each.offsetDelta()).putLong(each.timestampMs());
      bytes.putInt(NO_COORDINATOR_EPOCH).putLong(each.firstOffset());
    }
    NewFile.write(file, bytes.putInt(CRC_AT, crcOf(bytes.array())).array());
  }

  /** Takes in a snapshot that {@link #writeSnapshot} wrote. */
  void readSnapshot(Path file) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
    if (bytes.limit() < HEADER_BYTES || bytes.getInt(CRC_AT) != crcOf(bytes.array())) {
      throw new ExportException(file + " is damaged; export into another folder");
    }
    for (int at = HEADER_BYTES; at < bytes.limit(); at += ENTRY_BYTES) {
      bytes.position(at);
      Transaction each =
          new Transaction(
              bytes.getLong(),
              bytes.getShort(),
              bytes.getInt(),
              bytes.getLong(),
              bytes.getInt(),
              bytes.getLong(),
              bytes.getLong(at + ENTRY_BYTES - Long.BYTES));
      open.put(each.producerId(), each);
    }
  }

  private static int crcOf(byte[] snapshot) {
    return (int) Crc32C.compute(snapshot, CHECKED_FROM, snapshot.length - CHECKED_FROM);
  }
}
