package dev.outrider.engine.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.cache.Run;
import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.engine.ahead.FetchStream;
import dev.outrider.engine.ahead.FetchStreams;
import dev.outrider.engine.ahead.Read;
import dev.outrider.engine.pages.Counts;
import dev.outrider.engine.pages.Target;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.Metastore;
import org.jspecify.annotations.Nullable;

/** Reads bytes of the one segment that a broker has named. It never consults a listing. */
public final class PositionReader extends SegmentReader<RangeOutcome> {
  private final Metastore metastore;
  private final SegmentKey segment;
  private final long from;
  private final @Nullable BrokerFetch fetch;

  public PositionReader(
      EventLoop loop,
      PrefetchOptions options,
      Metastore metastore,
      WorkingSet workingSet,
      FetchStreams streams,
      Counts counts,
      RangeRequest request) {
    super(
        loop,
        options,
        workingSet,
        streams,
        counts,
        request.lone() ? Read.Kind.LONE : Read.Kind.BY_POSITION,
        request.fetch(),
        request.maxBytes());
    this.metastore = metastore;
    this.segment = request.segment();
    this.from = request.position();
    this.fetch = request.fetch();
  }

  @Override
  void begin() {
    await(
        metastore.manifest(segment),
        manifest -> {
          if (from >= manifest.segmentBytes()) {
            answer(new RangeOutcome.PastEnd(manifest.segmentBytes()));
          } else {
            takeTurn(manifest);
          }
        });
  }

  private void takeTurn(Manifest manifest) {
    Runnable read =
        () ->
            find(
                manifest, new Target.AtPosition(from), run -> serve(manifest, requireNonNull(run)));
    FetchStream stream = fetch == null ? null : streams.find(manifest, from, fetch);
    if (stream == null) {
      read.run();
    } else {
      await(
          () -> streams.awaitTurn(stream, manifest, requireNonNull(fetch), from),
          turn -> read.run());
    }
  }

  private void serve(Manifest manifest, Run first) {
    long limit = from + maxBytes;
    long end = first.end().position();
    while (end < limit) {
      Run next = workingSet.runAt(manifest, end);
      if (next == null) {
        break;
      }
      end = next.end().position();
    }
    Lease bytes = deliver(manifest, new ByteRange(from, Math.min(end, limit)));
    answer(new RangeOutcome.Bytes(bytes, manifest.segmentBytes()));
  }
}
