package dev.outrider.kafka.read;

import dev.outrider.format.IndexKind;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.kafka.metrics.ReadStats;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.function.LongSupplier;

/** All reads of the broker. It hides the round trip to the engine, wherever that runs. */
public final class SegmentReads {
  private final Transport transport;
  private final ReadStats stats;
  private final RecentRanges recent;
  private final EarlyIndexes indexes;

  /** {@code recentBytes} is the heap for ranges that are kept or asked for ahead. */
  public SegmentReads(
      Transport transport, long recentBytes, ReadStats stats, LongSupplier nanoTime) {
    this.transport = transport;
    this.stats = stats;
    this.recent = new RecentRanges(transport::range, recentBytes, nanoTime);
    this.indexes = new EarlyIndexes(transport, nanoTime);
  }

  /** Closing the bytes lets their memory be used again. */
  Transport.Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    return stats.countRange(() -> recent.read(segment, ask));
  }

  public Optional<InputStream> index(StoredSegment segment, IndexKind kind) throws IOException {
    return stats.countIndex(
        () -> {
          Transport.Asked<Optional<InputStream>> index = indexes.ask(segment, kind);
          if (kind == IndexKind.OFFSET) {
            recent.approaching(segment);
          }
          try {
            return index.await();
          } catch (IOException | RuntimeException | Error e) {
            index.release();
            indexes.forget(segment.key());
            throw e;
          }
        });
  }

  public void notice(StoredSegment segment, boolean exists) {
    recent.forget(segment.key());
    indexes.forget(segment.key());
    transport.notice(segment, exists);
  }

  /** Drops what was asked for in vain. Call it about once a second. */
  public void expire() {
    recent.expire();
    indexes.expire();
  }
}
