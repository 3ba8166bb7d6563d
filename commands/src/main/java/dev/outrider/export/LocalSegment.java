package dev.outrider.export;

import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.apache.kafka.common.record.internal.RecordBatch;

/** A segment being written, with the indexes that a broker's recovery would build for it. */
final class LocalSegment implements Closeable {
  /** Kafka's default {@code index.interval.bytes}. */
  private static final int INDEX_INTERVAL_BYTES = 4096;

  private static final short ABORTED_VERSION = 0;

  private final Path folder;
  private final long baseOffset;
  private final Map<LogFile, NewFile> files = new EnumMap<>(LogFile.class);
  private int sizeBytes;
  private int indexedPosition;
  private long maxTimestampMs = RecordBatch.NO_TIMESTAMP;
  private long offsetOfMaxTimestamp;
  private long indexedTimestampMs = RecordBatch.NO_TIMESTAMP;

  LocalSegment(Path folder, long baseOffset) {
    this.folder = folder;
    this.baseOffset = baseOffset;
  }

  /** The indexes hold positions, and offsets from the segment's base, in four bytes. */
  boolean hasRoomFor(long lastOffset, int batchBytes) {
    return lastOffset - baseOffset <= Integer.MAX_VALUE
        && batchBytes <= Integer.MAX_VALUE - sizeBytes;
  }

  void append(long lastOffset, long timestampMs, ByteBuffer batch) throws IOException {
    if (timestampMs > maxTimestampMs) {
      maxTimestampMs = timestampMs;
      offsetOfMaxTimestamp = lastOffset;
    }
    if (sizeBytes - indexedPosition > INDEX_INTERVAL_BYTES) {
      DataOutputStream index = out(LogFile.OFFSET_INDEX);
      index.writeInt(Math.toIntExact(lastOffset - baseOffset));
      index.writeInt(sizeBytes);
      indexedPosition = sizeBytes;
      indexTime();
    }
    out(LogFile.RECORDS)
        .write(batch.array(), batch.arrayOffset() + batch.position(), batch.remaining());
    sizeBytes += batch.remaining();
  }

  /** Notes a transaction that the batch just appended has aborted. */
  void aborted(long producerId, long firstOffset, long markerOffset, long stableOffset)
      throws IOException {
    DataOutputStream index = out(LogFile.TRANSACTION_INDEX);
    index.writeShort(ABORTED_VERSION);
    index.writeLong(producerId);
    index.writeLong(firstOffset);
    index.writeLong(markerOffset);
    index.writeLong(stableOffset);
  }

  /** Completes the files, syncs them and closes them. */
  void seal() throws IOException {
    // A broker takes the last entry for the segment's largest timestamp.
    indexTime();
    out(LogFile.RECORDS);
    out(LogFile.OFFSET_INDEX);
    out(LogFile.TIME_INDEX);
    for (NewFile file : files.values()) {
      file.sync();
    }
    close();
  }

  private void indexTime() throws IOException {
    if (maxTimestampMs > indexedTimestampMs) {
      DataOutputStream index = out(LogFile.TIME_INDEX);
      index.writeLong(maxTimestampMs);
      index.writeInt(Math.toIntExact(offsetOfMaxTimestamp - baseOffset));
      indexedTimestampMs = maxTimestampMs;
    }
  }

  private DataOutputStream out(LogFile kind) throws IOException {
    NewFile file = files.get(kind);
    if (file == null) {
      file = new NewFile(kind.in(folder, baseOffset));
      files.put(kind, file);
    }
    return file.out;
  }

  @Override
  public void close() throws IOException {
    for (NewFile file : files.values()) {
      file.close();
    }
  }
}
