package dev.outrider.engine.read;

import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;

/** Finds which segment holds each offset of a partition. */
public final class HistoryReader extends Reader<History> {
  private final Metastore metastore;
  private final PartitionId partition;

  public HistoryReader(EventLoop loop, Metastore metastore, PartitionId partition) {
    super(loop);
    this.metastore = metastore;
    this.partition = partition;
  }

  @Override
  void begin() {
    await(metastore.history(partition, Metastore.Freshness.WHOLE), this::answer);
  }
}
