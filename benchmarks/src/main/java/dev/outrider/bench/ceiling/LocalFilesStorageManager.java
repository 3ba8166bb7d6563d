package dev.outrider.bench.ceiling;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.ByteRange;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;

/**
 * Reads uncompressed segments from the bucket's folder: the most that Kafka's remote reads allow.
 */
public final class LocalFilesStorageManager implements RemoteStorageManager {
  private static final BucketLayout LAYOUT = new BucketLayout("");
  private Path folder = Path.of("");

  @Override
  public void configure(Map<String, ?> configs) {
    folder = Path.of(String.valueOf(configs.get("folder")));
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start)
      throws RemoteStorageException {
    try {
      return Channels.newInputStream(
          FileChannel.open(file(metadata, ObjectKind.LOG)).position(start));
    } catch (IOException e) {
      throw new RemoteStorageException(e);
    }
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start, int end)
      throws RemoteStorageException {
    throw new RemoteStorageException("the broker's fetches are open-ended");
  }

  @Override
  public InputStream fetchIndex(RemoteLogSegmentMetadata metadata, IndexType type)
      throws RemoteStorageException {
    try {
      Manifest manifest =
          Manifest.parse(
              key(metadata),
              Files.readAllBytes(file(metadata, ObjectKind.MANIFEST)),
              KeyRing.EMPTY);
      ByteRange range = manifest.indexes().get(IndexKind.valueOf(type.name()));
      if (range == null) {
        throw new RemoteResourceNotFoundException("no " + type + " index");
      }
      return new ByteArrayInputStream(
          Files.readAllBytes(file(metadata, ObjectKind.INDEXES)),
          (int) range.from(),
          range.length());
    } catch (IOException e) {
      throw new RemoteStorageException(e);
    }
  }

  @Override
  public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(
      RemoteLogSegmentMetadata metadata, LogSegmentData data) throws RemoteStorageException {
    throw new RemoteStorageException("the ceiling only reads");
  }

  @Override
  public void deleteLogSegmentData(RemoteLogSegmentMetadata metadata)
      throws RemoteStorageException {
    throw new RemoteStorageException("the ceiling only reads");
  }

  @Override
  public void close() {}

  private Path file(RemoteLogSegmentMetadata metadata, ObjectKind kind) {
    return folder.resolve(LAYOUT.key(key(metadata), kind));
  }

  private static SegmentKey key(RemoteLogSegmentMetadata metadata) {
    TopicIdPartition of = metadata.topicIdPartition();
    return new SegmentKey(
        new PartitionId(of.topic(), of.topicId().toString(), of.partition()),
        metadata.startOffset(),
        metadata.remoteLogSegmentId().id().toString());
  }
}
