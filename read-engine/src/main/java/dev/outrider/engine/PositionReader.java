package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.cache.Run;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;

/** Reads bytes of the one segment that a broker has named. It never consults a listing. */
final class PositionReader extends ExtentReader<RangeOutcome> {
  private final SegmentKey segment;
  private final long from;

  PositionReader(
      Parts parts,
      ExtentLoads loads,
      FetchStreams streams,
      SegmentKey segment,
      long from,
      long maxBytes) {
    super(parts, loads, streams, maxBytes);
    this.segment = segment;
    this.from = from;
  }

  @Override
  void begin() {
    await(
        parts.metastore().manifest(segment),
        manifest -> {
          if (from >= manifest.segmentBytes()) {
            answer(new RangeOutcome.PastEnd(manifest.segmentBytes()));
          } else {
            find(
                manifest, new Target.AtPosition(from), run -> serve(manifest, requireNonNull(run)));
          }
        });
  }

  private void serve(Manifest manifest, Run first) {
    long limit = from + maxBytes;
    long end = first.end().position();
    while (end < limit) {
      Run next = parts.cache().at(segment, end);
      if (next == null) {
        break;
      }
      end = next.end().position();
    }
    Lease bytes = deliver(manifest, first, new ByteRange(from, Math.min(end, limit)));
    answer(new RangeOutcome.Bytes(bytes, manifest.segmentBytes()));
  }
}
