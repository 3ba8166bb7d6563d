package dev.outrider.export;

import dev.outrider.export.OpenTransactions.Transaction;
import dev.outrider.inspect.Transactions;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Appends batches to a folder from its checkpoint on, and makes one at each segment's end. */
final class LogWriter implements Closeable {
  private final ExportFolder folder;
  private final Journal journal;
  private final @Nullable Decision decision;
  private final OpenTransactions transactions = new OpenTransactions();

  /** It begins at the journal's next offset, and has no files until it has a batch. */
  private LocalSegment segment;

  private long nextOffset;

  /** The folder must just have been cut back. */
  LogWriter(ExportFolder folder, @Nullable Decision decision) throws IOException {
    this.decision = decision;
    this.folder = folder;
    journal = folder.journal();
    nextOffset = journal.nextOffset;
    segment = new LocalSegment(folder.path(), nextOffset);
    if (nextOffset > journal.startOffset) {
      transactions.readSnapshot(LogFile.PRODUCER_SNAPSHOT.in(folder.path(), nextOffset));
    }
  }

  /** Returns the lowest offset at which a batch may begin. */
  long nextOffset() {
    return nextOffset;
  }

  /** Begins a new segment at this offset, unless the current one is empty. */
  void rollBefore(long offset) throws IOException {
    if (!isSegmentEmpty()) {
      checkpoint(offset);
    }
  }

  /** Appends a batch, whose {@code bytes} it changes. */
  void append(RecordBatch batch, long baseOffset, ByteBuffer bytes) throws IOException, Stop {
    if (!segment.hasRoomFor(batch.lastOffset(), bytes.remaining())) {
      checkpoint(baseOffset);
    }
    Restamping.apply(batch, bytes);
    ControlRecordType marker = Transactions.markedBy(batch);
    boolean ends = marker != ControlRecordType.UNKNOWN;
    List<Transaction> interrupted =
        !ends
            ? List.of()
            : transactions.all().stream()
                .filter(open -> journal.hasSkippedAfter(open.firstOffset()))
                .toList();
    Transaction ended = ends ? transactions.end(batch.producerId()) : null;
    if (ended != null && interrupted.contains(ended)) {
      // Its own marker may have been skipped, and then this one is a later transaction's. If it is
      // an abort, some of these records are known to be aborted, and none may be shown.
      Decision chosen = decide(interrupted, "were open where offsets were skipped");
      end(
          ended,
          marker == ControlRecordType.ABORT ? Decision.ABORT : chosen,
          baseOffset,
          batch.producerEpoch(),
          batch.maxTimestamp());
    } else {
      segment.append(batch.lastOffset(), batch.maxTimestamp(), bytes);
      if (ended != null && marker == ControlRecordType.ABORT) {
        indexAborted(ended, baseOffset);
      } else if (batch.isTransactional() && !batch.isControlBatch()) {
        transactions.add(batch);
      }
    }
    nextOffset = batch.nextOffset();
  }

  /**
   * Completes the folder. What follows the tiered offsets has segments of its own, which a later
   * run drops if the bucket has grown: the markers of transactions that are still open, and an
   * empty segment that makes the broker go on at the right offset.
   */
  void finish(long endOffset) throws IOException, Stop {
    if (endOffset > journal.nextOffset) {
      checkpoint(endOffset);
    }
    long offset = endOffset;
    List<Transaction> unended = transactions.all();
    for (Transaction open : unended) {
      Decision chosen =
          decide(unended, "have no tiered end; Kafka had decided each, usually as a commit");
      transactions.end(open.producerId());
      end(open, chosen, offset++, open.producerEpoch(), open.timestampMs());
    }
    if (offset > endOffset) {
      segment.seal();
      beginSegment(offset);
    }
    segment.seal();
    folder.finish();
  }

  private boolean isSegmentEmpty() {
    return nextOffset == journal.nextOffset;
  }

  private void checkpoint(long offset) throws IOException {
    // A broker's search by time can end at an empty segment, so only the last may be one.
    if (!isSegmentEmpty()) {
      segment.seal();
    }
    beginSegment(offset);
    folder.checkpoint(offset);
  }

  private void beginSegment(long offset) throws IOException {
    transactions.writeSnapshot(LogFile.PRODUCER_SNAPSHOT.in(folder.path(), offset));
    segment = new LocalSegment(folder.path(), offset);
    nextOffset = offset;
  }

  /** Either guess can be wrong: one shows aborted records, and the other hides committed ones. */
  private Decision decide(List<Transaction> inDoubt, String why) throws Stop {
    if (decision == null) {
      throw new Stop(
          "these transactions %s: %s; choose with --undecided commit or --undecided abort"
              .formatted(
                  why,
                  inDoubt.stream()
                      .map(
                          it ->
                              "producer %d at offsets %d-%d"
                                  .formatted(
                                      it.producerId() - Restamping.PRODUCER_ID_SHIFT,
                                      it.firstOffset(),
                                      it.lastOffset()))
                      .collect(Collectors.joining(", "))));
    }
    journal.decision = decision;
    return decision;
  }

  private void end(
      Transaction ended, Decision outcome, long offset, short producerEpoch, long timestampMs)
      throws IOException {
    MemoryRecords marker =
        MemoryRecords.withEndTransactionMarker(
            offset,
            timestampMs,
            Restamping.LEADER_EPOCH,
            ended.producerId(),
            producerEpoch,
            new EndTransactionMarker(
                outcome == Decision.COMMIT ? ControlRecordType.COMMIT : ControlRecordType.ABORT,
                0));
    segment.append(offset, timestampMs, marker.buffer());
    if (outcome == Decision.ABORT) {
      indexAborted(ended, offset);
    }
    journal.undecided.add(
        new Undecided(
            ended.producerId() - Restamping.PRODUCER_ID_SHIFT,
            ended.firstOffset(),
            offset,
            outcome));
  }

  private void indexAborted(Transaction ended, long markerOffset) throws IOException {
    segment.aborted(
        ended.producerId(),
        ended.firstOffset(),
        markerOffset,
        transactions.stableOffset(markerOffset + 1));
  }

  @Override
  public void close() throws IOException {
    segment.close();
  }
}
