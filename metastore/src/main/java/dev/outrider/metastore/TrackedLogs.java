package dev.outrider.metastore;

import dev.outrider.format.LogId;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** The logs that have been read lately, of which there may be only so many. */
final class TrackedLogs {
  /** How long after its last read a log counts. */
  private static final long TRACKED_NANOS = Duration.ofMinutes(1).toNanos();

  private final int maxLogs;
  private final Map<LogId, Long> readNanos = new LinkedHashMap<>(16, 0.75f, true);

  TrackedLogs(int maxLogs) {
    this.maxLogs = maxLogs;
  }

  /** Notes a read, or throws {@link OverloadedException} if the log would be one too many. */
  void admit(LogId log, long nowNanos) {
    Iterator<Long> oldest = readNanos.values().iterator();
    while (oldest.hasNext() && nowNanos - oldest.next() > TRACKED_NANOS) {
      oldest.remove();
    }
    if (readNanos.size() >= maxLogs && !readNanos.containsKey(log)) {
      throw new OverloadedException(
          maxLogs + " other logs have been read in the last minute (metastore.logs.max)");
    }
    readNanos.put(log, nowNanos);
  }
}
