package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.CustomFields;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentInfo;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.metrics.CountedStore;
import dev.outrider.kafka.metrics.PluginStats;
import dev.outrider.kafka.metrics.SegmentStats;
import dev.outrider.kafka.read.EngineSetup;
import dev.outrider.kafka.read.EngineSource;
import dev.outrider.kafka.read.Fetches;
import dev.outrider.kafka.read.NotYetException;
import dev.outrider.kafka.read.SegmentReads;
import dev.outrider.kafka.read.SegmentStream;
import dev.outrider.kafka.read.SidecarClient;
import dev.outrider.kafka.read.SidecarSource;
import dev.outrider.kafka.read.Whereabouts;
import dev.outrider.kafka.upload.SegmentStore;
import dev.outrider.setup.Release;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSettings;
import io.netty.util.internal.PlatformDependent;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The class to name in the broker's {@code remote.log.storage.manager.class.name}. */
public final class OutriderRemoteStorageManager implements RemoteStorageManager {
  private static final Logger LOG = LoggerFactory.getLogger(OutriderRemoteStorageManager.class);

  /** How long the sidecar must have served every read before the engine gives its memory back. */
  private static final Duration ENGINE_LINGER = Duration.ofSeconds(30);

  private record Parts(
      BucketLayout layout,
      Store bucket,
      SegmentStore store,
      SegmentReads source,
      Whereabouts whereabouts,
      EngineSource engine,
      @Nullable SidecarClient sidecar,
      PluginStats stats) {}

  private final Fetches fetches = new Fetches(System::nanoTime);
  private volatile @Nullable Parts parts;

  /** The broker calls this, and then {@link #configure}. */
  public OutriderRemoteStorageManager() {}

  /**
   * Checks the settings. It waits for no connection, so neither the store nor the sidecar need be
   * up.
   */
  @Override
  public void configure(Map<String, ?> configs) {
    LOG.info("Outrider {} is starting", Release.version());
    try {
      start(new PluginSettings(configs));
    } catch (LinkageError e) {
      throw new KafkaException(
          "Outrider's jars clash with others, or some are missing ("
              + e
              + "). They need a folder of their own, named by remote.log.storage.manager.class.path=FOLDER/*, and must not be in Kafka's libs or on its CLASSPATH",
          e);
    }
  }

  private void start(PluginSettings settings) {
    BucketLayout layout = new BucketLayout(settings.keyPrefix());
    KeyRing keys =
        new KeyRing(settings.privateKeys(settings.get(PluginSettings.KEY_PAIRS), LOG::warn));
    EngineSetup setup = EngineSetup.of(settings, layout, keys, PlatformDependent.maxDirectMemory());
    PluginStats stats = new PluginStats();
    Optional<String> bare = settings.bareSidecar();
    bare.ifPresent(
        why -> LOG.warn("Reading inside the broker, and not through the sidecar: {}", why));
    stats.sidecarUnusable = bare.isPresent();
    CountedStore bucket = new CountedStore(open(settings.store()));
    SegmentStore store;
    SidecarClient sidecar;
    try {
      store = new SegmentStore(bucket.writer(), layout, keys, settings);
      sidecar =
          settings.sidecarUrl() == null || bare.isPresent()
              ? null
              : new SidecarClient(settings, settings.store().bucket(), layout.prefix());
    } catch (RuntimeException e) {
      bucket.close();
      throw e;
    }
    ScheduledExecutorService keeper = newKeeper();
    EngineSource engine = new EngineSource(setup, bucket, stats, keeper);
    close();
    stats.register(bucket, setup.options().budget().totalBytes(), sidecar);
    SegmentReads source =
        new SegmentReads(
            sidecar == null ? engine : new SidecarSource(sidecar, engine, layout, stats),
            sidecar == null ? setup.recentBytes() : SidecarSource.RECENT_BYTES,
            stats.reads,
            System::nanoTime);
    if (sidecar == null) {
      engine.start();
    }
    Runnable tidy =
        () -> {
          source.expire();
          if (sidecar != null && !sidecar.isAway()) {
            engine.stopIfUnusedFor(ENGINE_LINGER);
          }
        };
    var unused = keeper.scheduleWithFixedDelay(tidy, 1, 1, TimeUnit.SECONDS);
    parts =
        new Parts(
            layout,
            bucket,
            store,
            source,
            new Whereabouts(settings, source),
            engine,
            sidecar,
            stats);
  }

  @Override
  public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(
      RemoteLogSegmentMetadata metadata, LogSegmentData data) throws RemoteStorageException {
    SegmentKey segment = keyOf(metadata);
    try (SegmentStats.Call call = parts().stats().segments.upload(segment.partition().topic())) {
      SegmentInfo info =
          new SegmentInfo(
              segment,
              metadata.endOffset(),
              metadata.maxTimestampMs(),
              metadata.brokerId(),
              metadata.eventTimestampMs(),
              LeaderEpochs.of(metadata.segmentLeaderEpochs()));
      SegmentStore.Copy copy = parts().store().copy(info, metadata.segmentSizeInBytes(), data);
      CustomFields kept = copy.kept();
      parts().source().notice(StoredSegment.of(segment, parts().layout(), kept), true);
      call.stored(copy.storedBytes());
      call.succeeded(metadata.segmentSizeInBytes());
      return kept.equals(CustomFields.NONE)
          ? Optional.empty()
          : Optional.of(new RemoteLogSegmentMetadata.CustomMetadata(kept.encode()));
    } catch (IOException | RuntimeException | Error e) {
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
          : parts()
              .whereabouts()
              .read(
                  segment,
                  keptOf(metadata),
                  stored ->
                      new SegmentStream(
                          parts().source(),
                          fetches,
                          stored,
                          segmentBytes,
                          startPosition,
                          endPosition + 1L));
    } catch (NotYetException e) {
      RemoteStorageException notYet = new RemoteStorageException(segment + ": " + e.getMessage());
      notYet.setStackTrace(new StackTraceElement[0]);
      throw notYet;
    } catch (IOException | RuntimeException | Error e) {
      throw Failures.afterPause(
          readFailure("cannot read " + segment + " at position " + startPosition, e));
    }
  }

  @Override
  public InputStream fetchIndex(RemoteLogSegmentMetadata metadata, IndexType type)
      throws RemoteStorageException {
    SegmentKey segment = keyOf(metadata);
    IndexKind kind = kindOf(type);
    Optional<InputStream> index;
    try {
      index =
          parts()
              .whereabouts()
              .read(segment, keptOf(metadata), stored -> parts().source().index(stored, kind));
    } catch (IOException | RuntimeException | Error e) {
      String what = "cannot read the " + kind.routeName() + " index of " + segment;
      // The broker would keep a transaction index that is not found as "nothing was aborted".
      throw Failures.afterPause(
          kind == IndexKind.TRANSACTION ? failure(what, e) : readFailure(what, e));
    }
    return index.orElseThrow(
        () ->
            new RemoteResourceNotFoundException(
                segment + " has no " + kind.routeName() + " index"));
  }

  @Override
  public void deleteLogSegmentData(RemoteLogSegmentMetadata metadata)
      throws RemoteStorageException {
    SegmentKey segment = keyOf(metadata);
    try (SegmentStats.Call call = parts().stats().segments.delete(segment.partition().topic())) {
      for (StoredSegment stored : parts().whereabouts().of(segment, keptOf(metadata))) {
        parts().store().delete(stored);
        parts().source().notice(stored, false);
      }
      call.succeeded(metadata.segmentSizeInBytes());
    } catch (IOException | RuntimeException | Error e) {
      throw failure("cannot delete " + segment, e);
    }
  }

  @Override
  public void close() {
    Parts closing = parts;
    parts = null;
    if (closing != null) {
      // First, so that the MBeans go even if something else fails to close.
      closing.stats().close();
      if (closing.sidecar() != null) {
        closing.sidecar().close();
      }
      closing.engine().close();
      closing.bucket().close();
    }
  }

  /**
   * The broker's threads will not do for starting an engine. They get interrupted, and while they
   * read from a stream their context class loader, in which Vert.x looks for its parts, is not the
   * plugin's.
   */
  private static ScheduledExecutorService newKeeper() {
    return Executors.newSingleThreadScheduledExecutor(
        task -> {
          Thread thread = new Thread(task, "outrider-keeper");
          thread.setContextClassLoader(OutriderRemoteStorageManager.class.getClassLoader());
          thread.setDaemon(true);
          return thread;
        });
  }

  private static Store open(StoreSettings settings) {
    try {
      settings.check();
      return settings.open();
    } catch (SettingsException e) {
      throw new ConfigException(e.getMessage());
    }
  }

  private Parts parts() {
    return requireNonNull(parts, "the plugin is closed, or has not been configured");
  }

  private static RemoteStorageException failure(String what, Throwable cause) {
    return new RemoteStorageException(Failures.explain(what, cause), cause);
  }

  private static RemoteStorageException readFailure(String what, Throwable cause) {
    return cause instanceof FileNotFoundException
        ? new RemoteResourceNotFoundException(Failures.explain(what, cause), cause)
        : failure(what, cause);
  }

  private static CustomFields keptOf(RemoteLogSegmentMetadata metadata) {
    return metadata
        .customMetadata()
        .map(custom -> CustomFields.parse(custom.value()))
        .orElse(CustomFields.NONE);
  }

  private static SegmentKey keyOf(RemoteLogSegmentMetadata metadata) {
    TopicIdPartition partition = metadata.topicIdPartition();
    PartitionId partitionId =
        new PartitionId(partition.topic(), partition.topicId().toString(), partition.partition());
    return new SegmentKey(
        partitionId, metadata.startOffset(), metadata.remoteLogSegmentId().id().toString());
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
