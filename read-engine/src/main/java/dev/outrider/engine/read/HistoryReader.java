package dev.outrider.engine.read;

import dev.outrider.engine.ahead.EngineParts;
import dev.outrider.format.PartitionId;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;

/** Finds which segment holds each offset of a partition. */
public final class HistoryReader extends Reader<History> {
  private final PartitionId partition;

  public HistoryReader(EngineParts parts, PartitionId partition) {
    super(parts);
    this.partition = partition;
  }

  @Override
  void begin() {
    await(metastore.history(partition, Metastore.Freshness.WHOLE), this::answer);
  }
}
