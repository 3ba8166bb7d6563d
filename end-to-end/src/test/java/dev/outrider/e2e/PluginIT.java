package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.config.Settings;
import dev.outrider.kafka.OutriderRemoteStorageManager;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.SyntheticSegment;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentId;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The plugin, called as a broker calls it, with a real sidecar and S3 server. */
class PluginIT {
  private static final TopicIdPartition PARTITION =
      new TopicIdPartition(Uuid.randomUuid(), 0, "ledger");
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;

  @TempDir Path folder;
  @AutoClose S3Model model;
  Bucket bucket;
  Sidecar sidecar;
  final OutriderRemoteStorageManager plugin = new OutriderRemoteStorageManager();

  private record Segment(RemoteLogSegmentMetadata metadata, LogSegmentData data) {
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
  }

  @AfterEach
  void stop() {
    plugin.close();
    if (sidecar != null) {
      sidecar.close();
    }
  }

  private void configure(boolean withSidecar, Map<String, String> more) throws Exception {
    Map<String, String> settings = bucket.pluginSettings();
    if (withSidecar) {
      sidecar = Sidecar.start(Settings.load(null, Map.of(), bucket.sidecarSettings()));
      settings.put("sidecar.url", sidecar.dataUrl().toString());
      settings.put("sidecar.timeout.ms", "60000");
    }
    settings.putAll(more);
    plugin.configure(settings);
  }

  private static RemoteLogSegmentMetadata metadata(long start, long end, long size) {
    return new RemoteLogSegmentMetadata(
        new RemoteLogSegmentId(PARTITION, Uuid.randomUuid()),
        start,
        end,
        1,
        1,
        1,
        (int) size,
        Map.of(0, start));
  }

  /** A segment of a real broker's partition folder. */
  private static Segment fixture(long start, long next) throws IOException {
    Path partition = Checkout.resolve("testkit/fixtures/kafka-log-dirs/ledger-0");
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
  private Segment synthetic(int batches, int valueBytes) throws IOException {
    Path log =
        Files.write(
            folder.resolve("log"),
            new SyntheticSegment("", 0, 0).append(batches, 1, valueBytes).bytes());
    Path empty = Files.write(folder.resolve("empty"), new byte[0]);
    return new Segment(
        metadata(0, batches, Files.size(log)),
        new LogSegmentData(log, empty, empty, Optional.empty(), empty, ByteBuffer.allocate(0)));
  }

  private Segment copy(Segment segment) throws Exception {
    plugin.copyLogSegmentData(segment.metadata(), segment.data());
    return segment;
  }

  private Path stored(String suffix) throws IOException {
    return bucket
        .folder()
        .resolve(
            Folders.files(bucket.folder()).stream()
                .filter(key -> key.endsWith(suffix))
                .findFirst()
                .orElseThrow());
  }

  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void readsBackEveryByteAndIndexThatItWrote(boolean withSidecar, String compress)
      throws Exception {
    configure(withSidecar, Map.of("compression.enabled", compress, "chunk.size", "10000"));
    for (Segment segment : List.of(fixture(435, 673), fixture(673, 899))) {
      copy(copy(segment));
      RemoteLogSegmentMetadata metadata = segment.metadata();
      LogSegmentData data = segment.data();
      byte[] bytes = segment.bytes();
      for (int from : new int[] {bytes.length, bytes.length - 1, 30_001, 0}) {
        assertThat(plugin.fetchLogSegment(metadata, from))
            .hasBinaryContent(Arrays.copyOfRange(bytes, from, bytes.length));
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
      plugin.deleteLogSegmentData(metadata);
      plugin.deleteLogSegmentData(metadata);
      assertThat(Folders.files(bucket.folder())).isEmpty();
      assertThatThrownBy(() -> plugin.fetchLogSegment(metadata, 0))
          .isExactlyInstanceOf(RemoteStorageException.class);
      assertThatThrownBy(() -> plugin.fetchIndex(metadata, IndexType.TRANSACTION))
          .isExactlyInstanceOf(RemoteStorageException.class);
    }
    if (withSidecar) {
      assertThat(Prometheus.scrape(sidecar.adminUrl(), "outrider_delivered_bytes_total"))
          .isGreaterThan(130_000);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void uploadsALargeSegmentInPartsAndReadsBatchesLargerThanARange(boolean withSidecar)
      throws Exception {
    configure(withSidecar, Map.of("storage.s3.multipart.upload.part.size", "5242880"));
    Segment segment = copy(synthetic(4, 3_000_000));
    assertThat(model.requests(request -> request.query().contains("partNumber"))).hasSize(3);
    assertThat(plugin.fetchLogSegment(segment.metadata(), 0).readAllBytes())
        .isEqualTo(segment.bytes());
  }

  @Test
  void aFailedUploadLeavesNoSegmentAndCanBeRetried() throws Exception {
    configure(false, Map.of("storage.s3.multipart.upload.part.size", "5242880"));
    Segment segment = synthetic(3, 3_000_000);
    model.fail(
        100,
        request -> request.query().contains("partNumber=2"),
        new S3Fault.Refuse(403, "AccessDenied"));
    assertThatThrownBy(() -> copy(segment)).isInstanceOf(RemoteStorageException.class);
    assertThat(Folders.files(bucket.folder())).isEmpty();
    model.faults(request -> S3Fault.NONE);
    assertThat(plugin.fetchLogSegment(copy(segment).metadata(), 0).readAllBytes())
        .isEqualTo(segment.bytes());
  }

  @Test
  void anEmptiedSegmentHasNoLogObjectAndReadsAsEmpty() throws Exception {
    configure(true, Map.of("compression.enabled", "true"));
    Segment segment = copy(synthetic(0, 0));
    assertThat(Folders.files(bucket.folder())).hasSize(2).noneMatch(key -> key.endsWith(".log"));
    assertThat(plugin.fetchLogSegment(segment.metadata(), 0)).isEmpty();
    assertThat(plugin.fetchIndex(segment.metadata(), IndexType.OFFSET)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void damageIsAnExceptionAndNeverAnEarlyEndOfStream(boolean withSidecar, boolean truncate)
      throws Exception {
    configure(withSidecar, Map.of());
    Segment segment = copy(synthetic(30, 100_000));
    byte[] damaged = segment.bytes();
    damaged[2_500_000] ^= 1;
    Files.write(stored(".log"), truncate ? Arrays.copyOf(damaged, 2_500_000) : damaged);
    ByteArrayOutputStream read = new ByteArrayOutputStream();
    InputStream stream = plugin.fetchLogSegment(segment.metadata(), 0);
    assertThatThrownBy(() -> stream.transferTo(read)).isInstanceOf(IOException.class);
    assertThat(read.toByteArray())
        .isNotEmpty()
        .isEqualTo(Arrays.copyOf(segment.bytes(), read.size()));
  }

  @Test
  void directReadsRetryACutBodyAWholeObjectAndAFlippedByte() throws Exception {
    configure(false, Map.of());
    Segment segment = copy(synthetic(20, 100_000));
    for (S3Fault fault :
        List.of(new S3Fault.CutBody(), new S3Fault.WholeObject(), new S3Fault.FlipByte(99))) {
      model.fail(1, request -> request.gets(".log"), fault);
      assertThat(plugin.fetchLogSegment(segment.metadata(), 0).readAllBytes())
          .isEqualTo(segment.bytes());
    }
  }

  @Test
  void aSilentS3OrSidecarMeetsADeadline() throws Exception {
    Segment segment = fixture(0, 221);
    try (ServerSocket silent = new ServerSocket(0, 10, InetAddress.getLoopbackAddress())) {
      configure(
          false,
          Map.of(
              "sidecar.url",
              "http://127.0.0.1:" + silent.getLocalPort(),
              "sidecar.timeout.ms",
              "200"));
      assertThat(plugin.fetchLogSegment(copy(segment).metadata(), 0))
          .hasBinaryContent(segment.bytes());
    }
    configure(false, Map.of("storage.s3.api.call.timeout", "300"));
    model.faults(request -> new S3Fault.Hold(new CountDownLatch(1)));
    assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0))
        .isInstanceOf(RemoteStorageException.class);
    assertThatThrownBy(() -> plugin.deleteLogSegmentData(segment.metadata()))
        .isInstanceOf(RemoteStorageException.class);
  }

  @Test
  void anInterruptedCallLeavesTheConnectionToTheOthers() throws Exception {
    configure(true, Map.of());
    Segment segment = copy(fixture(0, 221));
    for (int i = 0; i < 300; i++) {
      Thread.currentThread().interrupt();
      try {
        plugin.fetchIndex(segment.metadata(), IndexType.OFFSET);
      } catch (RemoteStorageException expected) {
        assertThat(expected).hasCauseInstanceOf(InterruptedIOException.class);
      }
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(plugin.fetchLogSegment(segment.metadata(), 0)).hasBinaryContent(segment.bytes());
    assertThat(Prometheus.scrape(sidecar.adminUrl(), "outrider_delivered_bytes_total"))
        .isEqualTo(segment.bytes().length);
  }

  @Test
  void goesOnFromS3AtTheSameByteWhenTheSidecarDiesAndReturnsToItLater() throws Exception {
    Map<String, String> settings = bucket.sidecarSettings();
    Segment segment = synthetic(80, 100_000);
    ByteArrayOutputStream read = new ByteArrayOutputStream();
    InputStream stream;
    try (ForkedSidecar first = new ForkedSidecar(folder, settings)) {
      settings.put("http.port", Integer.toString(first.dataUrl().getPort()));
      configure(
          false, Map.of("sidecar.url", first.dataUrl().toString(), "sidecar.timeout.ms", "60000"));
      stream = plugin.fetchLogSegment(copy(segment).metadata(), 0);
      read.writeBytes(stream.readNBytes(2_500_001));
      assertThat(first.metric("outrider_delivered_bytes_total")).isGreaterThan(2_500_000);
    }
    stream.transferTo(read);
    assertThat(read.toByteArray()).isEqualTo(segment.bytes());

    try (ForkedSidecar second = new ForkedSidecar(folder, settings)) {
      Await.until(
          "the plugin is back at the sidecar",
          () -> {
            assertThat(plugin.fetchLogSegment(segment.metadata(), 0).readAllBytes())
                .isEqualTo(segment.bytes());
            return second.metric("outrider_delivered_bytes_total") > 0;
          });
    }
  }
}
