package dev.outrider.export;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.SegmentKey;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.Segment;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.DoubleConsumer;
import java.util.stream.Collectors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Brings one folder up to what the bucket holds of its partition. */
final class PartitionExport implements Closeable {
  private final TopicExport export;
  private final ExportFolder folder;
  private final Journal journal;
  private final Source source;
  private final DoubleConsumer progress;

  /** Null until there is something to write, so that a finished folder is left as it is. */
  private @Nullable LogWriter writer;

  /** The segment that the last batches came from. */
  private @Nullable SegmentKey segment;

  /** The leader epochs that the bucket showed last. */
  private LeaderEpochs shown = LeaderEpochs.EMPTY;

  /** From here on the bucket has only records that a leader known to the journal replaced. */
  private long outdatedFrom = Long.MAX_VALUE;

  private long position;
  private long lastOffset;

  PartitionExport(TopicExport export, ExportFolder folder, DoubleConsumer progress) {
    this.export = export;
    this.folder = folder;
    this.journal = folder.journal();
    this.source = new Source(export.bucket(), journal.partition);
    this.progress = progress;
  }

  Outcome run() throws IOException {
    try {
      begin(source.history());
      while (position <= lastOffset) {
        take(source.at(position));
        progress.accept(
            Math.min(
                1, (position - journal.startOffset) / (lastOffset + 1.0 - journal.startOffset)));
      }
      if (writer != null) {
        writer.finish(position);
      }
    } catch (Stop stop) {
      return new Outcome.Stopped(
          journal.partition, folder.path(), String.valueOf(stop.getMessage()));
    }
    long markers =
        journal.undecided.stream().filter(it -> it.markerOffset() >= journal.nextOffset).count();
    return new Outcome.Finished(
        journal.partition,
        folder.path(),
        journal.startOffset,
        journal.nextOffset - 1,
        journal.nextOffset + markers,
        journal.bytes + journal.closingBytes,
        List.copyOf(journal.skipped),
        List.copyOf(journal.undecided));
  }

  private void begin(History history) throws IOException, Stop {
    if (!export.skipHoles() && !journal.skipped.isEmpty()) {
      throw new Stop(
          "an earlier run skipped the offsets "
              + journal.skipped.stream().map(Skipped::offsets).collect(Collectors.joining(", "))
              + "; add --skip-holes to accept that, or export into another folder");
    }
    boolean isRedecided = !journal.undecided.isEmpty() && export.decision() != journal.decision;
    if (isRedecided && journal.undecided.get(0).markerOffset() < journal.nextOffset) {
      throw decidedEarlier("export into another folder");
    }
    source.refuseUnsupported(history);
    if (!export.skipHoles()) {
      refuseHiddenDamage(history);
    }
    long start = source.offsetOf(export.from().apply(history), history, journal.startOffset);
    if (journal.nextOffset == journal.startOffset) {
      folder.cutBack(journal.nextOffset);
      journal.beginAt(start);
    } else if (start < journal.startOffset) {
      throw new Stop(
          "this export was begun at offset %2$d, and would now begin at %1$d; give the same --from as before, if any, or export into another folder"
              .formatted(start, journal.startOffset));
    }
    position = journal.nextOffset;
    follow(history);
    if (writer == null && (!folder.isFinished() || position <= lastOffset)) {
      resumeBy(position);
    } else if (writer == null && isRedecided) {
      if (export.decision() == null) {
        throw decidedEarlier("choose the other");
      }
      // The markers are in a segment of their own, which is all that this takes back.
      resumeBy(position);
    }
  }

  private Stop decidedEarlier(String otherwise) {
    return new Stop(
        "an earlier run chose to %s the transactions of %s; add --undecided %s to accept that, or %s"
            .formatted(
                journal.decision.label(),
                journal.undecided.stream()
                    .map(
                        it ->
                            "producer %d from offset %d"
                                .formatted(it.producerId(), it.firstOffset()))
                    .collect(Collectors.joining(", ")),
                journal.decision.label(),
                otherwise));
  }

  /** No read comes across a damaged manifest while another segment holds its offsets. */
  private static void refuseHiddenDamage(History history) throws Stop {
    for (Segment segment : history.segments()) {
      if (segment.isUnreadable()
          && history.locate(segment.startOffset()) instanceof Location.Held) {
        throw new Stop(
            "the manifest of "
                + segment.key()
                + " is damaged, so it is unknown whether that segment replaces the others at its"
                + " offsets; restore it and run this again, or add --skip-holes to use the others");
      }
    }
  }

  /** Compares the bucket's leaders with those of the exported records, and sets how far to go. */
  private void follow(History history) throws IOException {
    shown = history.leaderEpochs();
    long parting = firstDifference(journal.epochs, shown, journal.startOffset);
    if (shown.latestEpoch() < journal.epochs.latestEpoch()) {
      outdatedFrom = parting;
    } else {
      outdatedFrom = Long.MAX_VALUE;
      journal.epochs = shown;
      journal.tieredOffset =
          Math.max(
              Math.min(journal.tieredOffset, parting - 1), history.reconciledOffset().orElse(-1));
      if (parting < position) {
        export.listener().replaced(journal.partition, parting);
        resumeBy(parting);
      }
    }
    lastOffset = Math.max(journal.tieredOffset, lastUnreadable(history));
  }

  /** Where retention has left either side without an epoch, there is nothing to compare. */
  private static long firstDifference(LeaderEpochs one, LeaderEpochs other, long from) {
    for (long at = from;
        at < Long.MAX_VALUE;
        at = Math.min(one.nextChange(at), other.nextChange(at))) {
      if (one.epochAt(at) != other.epochAt(at)
          && one.epochAt(at) != LeaderEpochs.NONE
          && other.epochAt(at) != LeaderEpochs.NONE) {
        return at;
      }
    }
    return Long.MAX_VALUE;
  }

  /** The reconciled offset leaves out a last segment whose manifest cannot be read. */
  private static long lastUnreadable(History history) {
    long beyond = history.reconciledOffset().orElse(-1) + 1;
    return history.segments().stream()
        .filter(Segment::isUnreadable)
        .mapToLong(Segment::startOffset)
        .reduce(history.locate(beyond) instanceof Location.Unreadable ? beyond : -1, Math::max);
  }

  private void resumeBy(long offset) throws IOException {
    close();
    folder.cutBack(offset);
    writer = new LogWriter(folder, export.decision());
    position = journal.nextOffset;
    segment = null;
  }

  private void take(Source.Step step) throws IOException, Stop {
    if (!step.history().leaderEpochs().equals(shown)) {
      follow(step.history());
    } else if (position >= outdatedFrom) {
      lose(Long.MAX_VALUE, "the bucket has lost the segments of their leader");
    } else if (step instanceof Source.Batches batches) {
      write(batches);
    } else if (step instanceof Source.Compacted compacted) {
      position = Math.min(compacted.nextOffset(), outdatedFrom);
    } else if (step instanceof Source.Lost lost) {
      lose(lost.nextOffset(), lost.reason());
    }
  }

  private void write(Source.Batches batches) throws IOException, Stop {
    LogWriter out = requireNonNull(writer);
    ByteBuffer bytes = batches.bytes();
    int at = 0;
    for (RecordBatch batch : MemoryRecords.readableRecords(bytes.duplicate()).batches()) {
      if (batch.lastOffset() >= outdatedFrom) {
        position = outdatedFrom;
        return;
      }
      long baseOffset = batch.baseOffset();
      if (baseOffset < out.nextOffset()) {
        throw new Stop(
            "the batch at offsets %d-%d overlaps what has been exported; export into another folder"
                .formatted(baseOffset, batch.lastOffset()));
      }
      if (at == 0
          && batches.history().locate(batch.lastOffset()) instanceof Location.Held held
          && !held.segment().key().equals(segment)) {
        segment = held.segment().key();
        out.rollBefore(baseOffset);
      }
      out.append(batch, baseOffset, bytes.slice(at, batch.sizeInBytes()));
      at += batch.sizeInBytes();
      position = batch.nextOffset();
    }
  }

  private void lose(long nextOffset, String reason) throws IOException, Stop {
    Skipped lost = new Skipped(position, Math.min(nextOffset - 1, lastOffset), reason);
    if (!export.skipHoles()) {
      LogWriter out = requireNonNull(writer);
      out.rollBefore(out.nextOffset());
      throw new Stop(
          "the offsets "
              + lost.offsets()
              + " cannot be read: "
              + reason
              + "; restore them and run this again, or add --skip-holes to go on without them");
    }
    journal.skipped.add(lost);
    position = lost.lastOffset() + 1;
  }

  @Override
  public void close() throws IOException {
    if (writer != null) {
      writer.close();
    }
  }
}
