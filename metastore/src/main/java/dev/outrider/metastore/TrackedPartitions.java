package dev.outrider.metastore;

import dev.outrider.format.PartitionId;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** The partitions that have been read lately, of which there may be only so many. */
final class TrackedPartitions {
  /** How long after its last read a partition counts. */
  private static final long TRACKED_NANOS = Duration.ofMinutes(1).toNanos();

  private final int maxPartitions;
  private final Map<PartitionId, Long> readNanos = new LinkedHashMap<>(16, 0.75f, true);

  TrackedPartitions(int maxPartitions) {
    this.maxPartitions = maxPartitions;
  }

  /** Notes a read, or throws {@link OverloadedException} if the partition would be one too many. */
  void admit(PartitionId partition, long nowNanos) {
    Iterator<Long> oldest = readNanos.values().iterator();
    while (oldest.hasNext() && nowNanos - oldest.next() > TRACKED_NANOS) {
      oldest.remove();
    }
    if (readNanos.size() >= maxPartitions && !readNanos.containsKey(partition)) {
      throw new OverloadedException(
          maxPartitions + " other logs have been read in the last minute (metastore.logs.max)");
    }
    readNanos.put(partition, nowNanos);
  }
}
