package dev.outrider.export;

import dev.outrider.format.PartitionId;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.RecordScan;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.setup.Modes;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Exports partitions into one folder, one after another.
 *
 * @param decision without one, a partition that needs it stops
 */
public record TopicExport(
    BucketReader bucket,
    Path parent,
    Function<History, Start> from,
    boolean skipHoles,
    @Nullable Decision decision,
    Listener listener) {
  /** Hears how the export is going. */
  public interface Listener {
    /** The part of the whole that is done, from 0 to 1. */
    void progressed(double fraction);

    /** Before any record is written: about how much disk is still needed, and how much is free. */
    void planned(long neededBytes, long freeBytes);

    /** A newer leader's records have replaced exported ones, which are written again. */
    void replaced(PartitionId partition, long fromOffset);

    void ended(Outcome outcome);
  }

  /** At most, with Kafka's 20 bytes of index entries for each 4 KiB. */
  private static final double INDEXES_PER_BYTE = 20.0 / 4096;

  /**
   * Returns an outcome for each partition. One that stops does not keep the others from finishing.
   *
   * @throws ExportException if a folder is not this export's, or cannot be written
   */
  public List<Outcome> run(List<PartitionId> partitions) {
    try {
      Map<PartitionId, Long> exported = claim(partitions);
      listener.planned(
          neededBytes(partitions, exported), Files.getFileStore(parent).getUsableSpace());
      List<Outcome> outcomes = new ArrayList<>();
      for (PartitionId partition : partitions) {
        int done = outcomes.size();
        Outcome outcome;
        try (ExportFolder folder = ExportFolder.open(parent, partition);
            PartitionExport export =
                new PartitionExport(
                    this, folder, part -> listener.progressed((done + part) / partitions.size()))) {
          outcome = export.run();
        }
        outcomes.add(outcome);
        listener.ended(outcome);
      }
      return outcomes;
    } catch (IOException e) {
      // The JDK's commonest failures have only a path for a message.
      boolean bare = e instanceof FileSystemException failure && failure.getReason() == null;
      throw new ExportException(
          "cannot write to "
              + parent
              + ": "
              + (bare ? e.getClass().getSimpleName() + ": " : "")
              + e.getMessage()
              + "; once that is put right, the same command resumes",
          e);
    }
  }

  /**
   * Records take what they took on the broker's disk. A part of a segment counts by its offsets.
   */
  private long neededBytes(List<PartitionId> partitions, Map<PartitionId, Long> exported) {
    AtomicLong bytes = new AtomicLong();
    bucket.histories(
        partitions,
        (partition, loading) -> {
          History history = loading.get();
          Start start = from.apply(history);
          long first = exported.getOrDefault(partition, 0L);
          if (start instanceof Start.AtOffset at) {
            first = Math.max(first, at.offset());
          } else if (start instanceof Start.AtTime at) {
            first = Math.max(first, RecordScan.offsetBefore(bucket, history, at.timestampMs()));
          } else if (start instanceof Start.End) {
            return;
          }
          for (Location.Held held : history.timeline()) {
            double offsets = held.segment().endOffset() + 1.0 - held.segment().startOffset();
            long left = Math.max(0, held.lastOffset() + 1 - Math.max(first, held.firstOffset()));
            bytes.addAndGet(
                (long) (held.segment().segmentBytes() * (left / offsets) * (1 + INDEXES_PER_BYTE)));
          }
        });
    return bytes.get();
  }

  /**
   * Refuses before any work is done, and leaves a sign of each partition that is still to come.
   * Returns the offset up to which each has been exported.
   */
  private Map<PartitionId, Long> claim(List<PartitionId> partitions) throws IOException {
    if (Files.exists(parent) && !Files.isDirectory(parent)) {
      throw new ExportException(parent + " is not a folder");
    }
    if (Files.exists(parent.resolve("meta.properties"))) {
      throw new ExportException(
          parent
              + " is a broker's log directory, where the broker would set the export aside as"
              + " stray; export into another folder on the same disk");
    }
    for (PartitionId partition : partitions) {
      ExportFolder.refuseOthers(parent, partition);
    }
    Files.createDirectories(parent, Modes.of(parent, ExportFolder.MODE));
    Map<PartitionId, Long> exported = new HashMap<>();
    for (PartitionId partition : partitions) {
      try (ExportFolder folder = ExportFolder.open(parent, partition)) {
        Journal journal = folder.journal();
        exported.put(partition, journal.nextOffset > journal.startOffset ? journal.nextOffset : 0);
      }
    }
    return exported;
  }
}
