package dev.outrider.export;

import dev.outrider.format.PartitionId;
import dev.outrider.inspect.BucketReader;
import dev.outrider.setup.Modes;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Exports partitions into one folder, one after another. */
public final class TopicExport {
  /** Hears how the export is going. */
  public interface Listener {
    /** The part of the whole that is done, from 0 to 1. */
    void progressed(double fraction);

    /** A newer leader's records have replaced exported ones, which are written again. */
    void replaced(PartitionId partition, long fromOffset);

    void ended(Outcome outcome);
  }

  private final BucketReader bucket;
  private final Path parent;
  private final boolean skipHoles;
  private final @Nullable Decision decision;
  private final Listener listener;

  /** Without a {@code decision}, a partition that needs one stops. */
  public TopicExport(
      BucketReader bucket,
      Path parent,
      boolean skipHoles,
      @Nullable Decision decision,
      Listener listener) {
    this.decision = decision;
    this.bucket = bucket;
    this.parent = parent;
    this.skipHoles = skipHoles;
    this.listener = listener;
  }

  /**
   * Returns an outcome for each log. One that stops does not keep the others from finishing.
   *
   * @throws ExportException if a folder is not this export's, or cannot be written
   */
  public List<Outcome> run(List<PartitionId> partitions) {
    try {
      claim(partitions);
      List<Outcome> outcomes = new ArrayList<>();
      for (PartitionId partition : partitions) {
        int done = outcomes.size();
        Outcome outcome;
        try (ExportFolder folder = ExportFolder.open(parent, partition);
            PartitionExport export =
                new PartitionExport(
                    new Source(bucket, partition),
                    folder,
                    skipHoles,
                    decision,
                    part -> listener.progressed((done + part) / partitions.size()),
                    offset -> listener.replaced(partition, offset))) {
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

  /** Refuses before any work is done, and leaves a sign of each partition that is still to come. */
  private void claim(List<PartitionId> partitions) throws IOException {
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
    for (PartitionId partition : partitions) {
      ExportFolder.open(parent, partition).close();
    }
  }
}
