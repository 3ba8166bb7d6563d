package dev.outrider.engine.read;

import dev.outrider.format.LogId;
import dev.outrider.loop.EventLoop;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Metastore;

/** Finds which segment holds each offset of a partition. */
public final class HistoryReader extends Reader<History> {
  private final Metastore metastore;
  private final LogId log;

  public HistoryReader(EventLoop loop, Metastore metastore, LogId log) {
    super(loop);
    this.metastore = metastore;
    this.log = log;
  }

  @Override
  void begin() {
    await(metastore.history(log, Metastore.Freshness.WHOLE), this::answer);
  }
}
