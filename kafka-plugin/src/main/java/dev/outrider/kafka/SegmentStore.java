package dev.outrider.kafka;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.ByteRange;
import dev.outrider.format.IndexKind;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PieceIndex;
import dev.outrider.format.SegmentInfo;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.SegmentWriter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.jspecify.annotations.Nullable;

/** Puts segments into the bucket and takes them out. */
final class SegmentStore {
  private final S3Bucket bucket;
  private final BucketLayout layout;
  private final int pieceBytes;
  private final boolean compress;

  SegmentStore(S3Bucket bucket, BucketLayout layout, PluginSettings settings) {
    this.bucket = bucket;
    this.layout = layout;
    this.pieceBytes = settings.number(PluginSettings.CHUNK_SIZE);
    this.compress = settings.flag(PluginSettings.COMPRESSION);
  }

  /** The manifest goes last, so a segment that has one is whole. */
  void copy(SegmentInfo info, int segmentBytes, LogSegmentData data) throws IOException {
    PieceIndex pieces;
    try (InputStream segment = Files.newInputStream(data.logSegment());
        Upload log = bucket.upload(layout.key(info.key(), ObjectKind.LOG))) {
      pieces = SegmentWriter.writeLog(segment, pieceBytes, compress, log);
      if (pieces.segmentBytes() < segmentBytes) {
        throw new IOException(
            data.logSegment()
                + " has "
                + pieces.segmentBytes()
                + " bytes, expected "
                + segmentBytes);
      }
      if (pieces.segmentBytes() > 0) {
        log.complete();
      }
    }
    Map<IndexKind, ByteRange> ranges;
    try (Upload indexes = bucket.upload(layout.key(info.key(), ObjectKind.INDEXES))) {
      ranges = SegmentWriter.writeIndexes(kind -> open(data, kind), indexes);
      indexes.complete();
    }
    try (Upload manifest = bucket.upload(layout.key(info.key(), ObjectKind.MANIFEST))) {
      manifest.write(new Manifest(info, pieces, ranges).toJson());
      manifest.complete();
    }
  }

  private static @Nullable InputStream open(LogSegmentData data, IndexKind kind)
      throws IOException {
    return switch (kind) {
      case OFFSET -> Files.newInputStream(data.offsetIndex());
      case TIMESTAMP -> Files.newInputStream(data.timeIndex());
      case PRODUCER_SNAPSHOT -> Files.newInputStream(data.producerSnapshotIndex());
      case LEADER_EPOCH -> new BuffersStream(List.of(data.leaderEpochIndex()));
      case TRANSACTION ->
          data.transactionIndex().isEmpty()
              ? null
              : Files.newInputStream(data.transactionIndex().get());
    };
  }

  /** The manifest goes first, so that no reader finds a segment that is only half there. */
  void delete(SegmentKey segment) {
    for (ObjectKind kind : List.of(ObjectKind.MANIFEST, ObjectKind.INDEXES, ObjectKind.LOG)) {
      bucket.delete(layout.key(segment, kind));
    }
  }
}
