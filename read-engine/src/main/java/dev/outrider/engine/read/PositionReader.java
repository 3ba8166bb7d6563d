package dev.outrider.engine.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.cache.Run;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.engine.ahead.EngineParts;
import dev.outrider.engine.ahead.FetchStream;
import dev.outrider.engine.ahead.FetchStreams;
import dev.outrider.engine.ahead.Read;
import dev.outrider.engine.pages.Target;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;

/** Reads bytes of the one segment that a broker has named. It never consults a listing. */
public final class PositionReader extends SegmentReader<RangeOutcome> {
  private final SegmentKey segment;
  private final long from;

  public PositionReader(EngineParts parts, FetchStreams streams, RangeRequest request) {
    super(
        parts,
        streams,
        request.lone() ? Read.Kind.LONE : Read.Kind.BY_POSITION,
        request.fetch(),
        request.maxBytes());
    this.segment = request.segment();
    this.from = request.position();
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
