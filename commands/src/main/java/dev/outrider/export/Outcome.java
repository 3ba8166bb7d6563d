package dev.outrider.export;

import dev.outrider.format.PartitionId;
import java.nio.file.Path;
import java.util.List;

/** What became of one partition. */
public sealed interface Outcome {
  PartitionId partition();

  Path folder();

  /**
   * The folder is complete.
   *
   * @param lastOffset the last tiered offset, or one less than the first if there is none
   * @param endOffset the offset that a broker will give the next record
   */
  record Finished(
      PartitionId partition,
      Path folder,
      long firstOffset,
      long lastOffset,
      long endOffset,
      long bytes,
      List<Skipped> skipped,
      List<Undecided> undecided)
      implements Outcome {}

  /** The export cannot pass something in the bucket, or an earlier run has skipped it. */
  record Stopped(PartitionId partition, Path folder, String reason) implements Outcome {}
}
