package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.LogId;
import dev.outrider.format.SegmentInfo;
import dev.outrider.format.SegmentKey;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.jspecify.annotations.Nullable;

/** The class to name in the broker's {@code remote.log.storage.manager.class.name}. */
public final class OutriderRemoteStorageManager implements RemoteStorageManager {
  private record Parts(
      S3Bucket bucket, SegmentStore store, SegmentSource source, @Nullable SidecarClient sidecar) {}

  private volatile @Nullable Parts parts;

  /** The broker calls this, and then {@link #configure}. */
  public OutriderRemoteStorageManager() {}

  /** Checks the settings. It connects to nothing, so neither S3 nor the sidecar need be up. */
  @Override
  public void configure(Map<String, ?> configs) {
    PluginSettings settings = new PluginSettings(configs);
    URI sidecarUrl =
        settings.url(PluginSettings.SIDECAR_URL, "http://[^/@?#]+", "http://127.0.0.1:9480");
    BucketLayout layout =
        new BucketLayout(Objects.requireNonNullElse(settings.text(PluginSettings.KEY_PREFIX), ""));
    S3Bucket bucket = new S3Bucket(settings);
    SegmentSource direct = new DirectSource(bucket, layout);
    Duration timeout = Duration.ofMillis(settings.number(PluginSettings.SIDECAR_TIMEOUT));
    SidecarClient sidecar = sidecarUrl == null ? null : new SidecarClient(sidecarUrl, timeout);
    close();
    parts =
        new Parts(
            bucket,
            new SegmentStore(bucket, layout, settings),
            sidecar == null ? direct : new SidecarSource(sidecar, direct),
            sidecar);
  }

  @Override
  public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(
      RemoteLogSegmentMetadata metadata, LogSegmentData data) throws RemoteStorageException {
    SegmentKey segment = keyOf(metadata);
    try {
      SegmentInfo info =
          new SegmentInfo(
              segment,
              metadata.endOffset(),
              metadata.maxTimestampMs(),
              metadata.brokerId(),
              metadata.eventTimestampMs(),
              LeaderEpochs.of(metadata.segmentLeaderEpochs()));
      parts().store().copy(info, metadata.segmentSizeInBytes(), data);
      parts().source().notice(segment, true);
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      throw failure("cannot upload " + segment, e);
    }
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int startPosition)
      throws RemoteStorageException {
    return fetchLogSegment(metadata, startPosition, Integer.MAX_VALUE);
  }

  /** Reads up to and including {@code endPosition}. */
  @Override
  public InputStream fetchLogSegment(
      RemoteLogSegmentMetadata metadata, int startPosition, int endPosition)
      throws RemoteStorageException {
    SegmentKey segment = keyOf(metadata);
    int segmentBytes = metadata.segmentSizeInBytes();
    try {
      if (startPosition < 0 || endPosition < startPosition) {
        throw new IllegalArgumentException(startPosition + " to " + endPosition + " is no range");
      }
      // A segment that compaction emptied ends here too, and the broker goes on to the next one.
      return startPosition == segmentBytes
          ? InputStream.nullInputStream()
          : new SegmentStream(
              parts().source(), segment, segmentBytes, startPosition, endPosition + 1L);
    } catch (IOException | RuntimeException e) {
      throw RetryPause.before(
          failure("cannot read " + segment + " at position " + startPosition, e));
    }
  }

  @Override
  public InputStream fetchIndex(RemoteLogSegmentMetadata metadata, IndexType type)
      throws RemoteStorageException {
    SegmentKey segment = keyOf(metadata);
    IndexKind kind = kindOf(type);
    InputStream index;
    try {
      index = parts().source().index(segment, kind);
    } catch (IOException | RuntimeException e) {
      throw RetryPause.before(
          failure("cannot read the " + kind.routeName() + " index of " + segment, e));
    }
    if (index == null) {
      throw new RemoteResourceNotFoundException(segment + " has no " + kind.routeName() + " index");
    }
    return index;
  }

  @Override
  public void deleteLogSegmentData(RemoteLogSegmentMetadata metadata)
      throws RemoteStorageException {
    SegmentKey segment = keyOf(metadata);
    try {
      parts().store().delete(segment);
      parts().source().notice(segment, false);
    } catch (RuntimeException e) {
      throw failure("cannot delete " + segment, e);
    }
  }

  @Override
  public void close() {
    Parts closing = parts;
    parts = null;
    if (closing != null) {
      if (closing.sidecar() != null) {
        closing.sidecar().close();
      }
      closing.bucket().close();
    }
  }

  private Parts parts() {
    return requireNonNull(parts, "the plugin is closed, or has not been configured");
  }

  private static RemoteStorageException failure(String what, Exception cause) {
    return new RemoteStorageException(what + ": " + cause.getMessage(), cause);
  }

  private static SegmentKey keyOf(RemoteLogSegmentMetadata metadata) {
    TopicIdPartition partition = metadata.topicIdPartition();
    LogId log = new LogId(partition.topic(), partition.topicId().toString(), partition.partition());
    return new SegmentKey(
        log, metadata.startOffset(), metadata.remoteLogSegmentId().id().toString());
  }

  private static IndexKind kindOf(IndexType type) {
    return switch (type) {
      case OFFSET -> IndexKind.OFFSET;
      case TIMESTAMP -> IndexKind.TIMESTAMP;
      case PRODUCER_SNAPSHOT -> IndexKind.PRODUCER_SNAPSHOT;
      case LEADER_EPOCH -> IndexKind.LEADER_EPOCH;
      case TRANSACTION -> IndexKind.TRANSACTION;
    };
  }
}
