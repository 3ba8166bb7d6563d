package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.kafka.OutriderRemoteStorageManager;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.SyntheticSegment;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentId;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadataUpdate;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentState;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** For each test, a plugin to call as a broker does, on a bucket behind the model. */
abstract class PluginFixture {
  static final TopicIdPartition PARTITION = new TopicIdPartition(Uuid.randomUuid(), 0, "ledger");
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;

  @TempDir Path folder;
  @AutoClose S3Model model;
  Bucket bucket;
  Map<String, String> sidecarSettings;
  Sidecar sidecar;
  final OutriderRemoteStorageManager plugin = new OutriderRemoteStorageManager();

  record Segment(RemoteLogSegmentMetadata metadata, LogSegmentData data) {
    byte[] bytes() throws IOException {
      return Files.readAllBytes(data.logSegment());
    }
  }

  @BeforeAll
  static void startS3() {
    s3 = new EmbeddedS3(root);
  }

  @BeforeEach
  void createBucket() throws IOException {
    model = new S3Model(s3);
    bucket = s3.newBucket().behind(model);
    sidecarSettings = bucket.sidecarSettings();
  }

  @AfterEach
  void stop() {
    plugin.close();
    if (sidecar != null) {
      sidecar.close();
    }
  }

  void startSidecar() {
    sidecar = Sidecar.start(Settings.load(new Sources(null, null, Map.of(), sidecarSettings)));
    // Its probe's requests must not mingle with those that a test counts or fails.
    sidecar.awaitVerdict();
  }

  static long jmx(String attribute) throws Exception {
    return jmx("Plugin", attribute);
  }

  static long jmx(String type, String attribute) throws Exception {
    return ((Number)
            ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName("dev.outrider:type=" + type), attribute))
        .longValue();
  }

  void configure(boolean withSidecar, Map<String, String> more) throws Exception {
    Map<String, String> settings = bucket.pluginSettings();
    if (withSidecar) {
      startSidecar();
      settings.put("sidecar.url", sidecar.dataUrl().toString());
    }
    settings.putAll(more);
    plugin.configure(settings);
  }

  static RemoteLogSegmentMetadata metadata(long start, long end, long size) {
    return metadata(new RemoteLogSegmentId(PARTITION, Uuid.randomUuid()), start, end, size);
  }

  static RemoteLogSegmentMetadata metadata(RemoteLogSegmentId id, long start, long end, long size) {
    return new RemoteLogSegmentMetadata(id, start, end, 1, 1, 1, (int) size, Map.of(0, start));
  }

  /** A segment of a real broker's partition folder. */
  static Segment fixture(long start, long next) throws IOException {
    Path partition = Checkout.resolve("testing/testkit/fixtures/kafka-log-dirs/ledger-0");
    Function<String, Path> file = suffix -> partition.resolve("%020d.%s".formatted(start, suffix));
    return new Segment(
        metadata(start, next - 1, Files.size(file.apply("log"))),
        new LogSegmentData(
            file.apply("log"),
            file.apply("index"),
            file.apply("timeindex"),
            Optional.of(file.apply("txnindex")).filter(Files::exists),
            partition.resolve("%020d.snapshot".formatted(next)),
            ByteBuffer.wrap(Files.readAllBytes(partition.resolve("leader-epoch-checkpoint")))));
  }

  /** A segment without indexes, of one-record batches. */
  Segment synthetic(int batches, int valueBytes) throws IOException {
    return segmentOf(
        folder, new SyntheticSegment("", 0, 0).append(batches, 1, valueBytes).bytes(), batches);
  }

  static Segment segmentOf(Path folder, byte[] bytes, long endOffset) throws IOException {
    Path log = Files.write(folder.resolve("log"), bytes);
    Path empty = Files.write(folder.resolve("empty"), new byte[0]);
    return new Segment(
        metadata(0, endOffset, Files.size(log)),
        new LogSegmentData(log, empty, empty, Optional.empty(), empty, ByteBuffer.allocate(0)));
  }

  /**
   * Uploads partitions that each have the same segments, of batches of about 16 KiB, and forgets
   * the requests that this took.
   */
  List<List<Segment>> tier(int partitions, int segments, int batches) throws Exception {
    List<List<Segment>> logs =
        Stream.<List<Segment>>generate(ArrayList::new).limit(partitions).toList();
    Path empty = Files.write(folder.resolve("empty"), new byte[0]);
    for (long start = 0; start < (long) segments * batches; start += batches) {
      SyntheticSegment made = new SyntheticSegment("", start, 0).append(batches, 1, 16_000);
      Path log = Files.write(folder.resolve(start + ".log"), made.bytes());
      Path index = Files.write(folder.resolve(start + ".index"), made.offsetIndex());
      for (int partition = 0; partition < partitions; partition++) {
        Segment segment =
            new Segment(
                metadata(
                    new RemoteLogSegmentId(partition(partition), Uuid.randomUuid()),
                    start,
                    made.endOffset(),
                    Files.size(log)),
                new LogSegmentData(
                    log, index, empty, Optional.empty(), empty, ByteBuffer.allocate(0)));
        logs.get(partition).add(copy(segment));
      }
    }
    model.resetCounts();
    return logs;
  }

  static TopicIdPartition partition(int number) {
    return new TopicIdPartition(PARTITION.topicId(), number, PARTITION.topic());
  }

  /** Returns the live threads of the kinds that an engine or a client of the sidecar starts. */
  static Set<Thread> engineThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("(vert\\.?x|outrider|aws-java-sdk-Netty).*"))
        .collect(Collectors.toSet());
  }

  long storedBytes() throws IOException {
    long bytes = 0;
    for (String key : Folders.files(bucket.folder())) {
      bytes += Files.size(bucket.folder().resolve(key));
    }
    return bytes;
  }

  Segment copy(Segment segment) throws Exception {
    return copy(plugin, segment);
  }

  /** Returns the segment with any custom metadata, as the broker would keep it. */
  static Segment copy(RemoteStorageManager plugin, Segment segment) throws Exception {
    RemoteLogSegmentMetadata metadata = segment.metadata();
    return new Segment(
        metadata.createWithUpdates(
            new RemoteLogSegmentMetadataUpdate(
                metadata.remoteLogSegmentId(),
                1,
                plugin.copyLogSegmentData(metadata, segment.data()),
                RemoteLogSegmentState.COPY_SEGMENT_FINISHED,
                1)),
        segment.data());
  }

  static void assertReadsBack(RemoteStorageManager plugin, Segment segment) throws Exception {
    RemoteLogSegmentMetadata metadata = segment.metadata();
    LogSegmentData data = segment.data();
    byte[] bytes = segment.bytes();
    for (int from : new int[] {bytes.length - 1, 30_001, 0}) {
      assertThat(plugin.fetchLogSegment(metadata, from).readAllBytes())
          .isEqualTo(Arrays.copyOfRange(bytes, from, bytes.length));
    }
    assertThat(plugin.fetchLogSegment(metadata, 7, 20_000))
        .hasBinaryContent(Arrays.copyOfRange(bytes, 7, 20_001));
    assertThat(plugin.fetchIndex(metadata, IndexType.OFFSET))
        .hasBinaryContent(Files.readAllBytes(data.offsetIndex()));
    assertThat(plugin.fetchIndex(metadata, IndexType.TIMESTAMP))
        .hasBinaryContent(Files.readAllBytes(data.timeIndex()));
    assertThat(plugin.fetchIndex(metadata, IndexType.PRODUCER_SNAPSHOT))
        .hasBinaryContent(Files.readAllBytes(data.producerSnapshotIndex()));
    assertThat(plugin.fetchIndex(metadata, IndexType.LEADER_EPOCH))
        .hasBinaryContent(data.leaderEpochIndex().array());
    if (data.transactionIndex().isPresent()) {
      assertThat(plugin.fetchIndex(metadata, IndexType.TRANSACTION))
          .hasBinaryContent(Files.readAllBytes(data.transactionIndex().get()));
    } else {
      assertThatThrownBy(() -> plugin.fetchIndex(metadata, IndexType.TRANSACTION))
          .isInstanceOf(RemoteResourceNotFoundException.class);
    }
  }

  Path stored(String suffix) throws IOException {
    return bucket
        .folder()
        .resolve(
            Folders.files(bucket.folder()).stream()
                .filter(key -> key.endsWith(suffix))
                .findFirst()
                .orElseThrow());
  }
}
