package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.S3Fault;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads and writes of the plugin, with a real sidecar and S3 server. */
class PluginIT extends PluginFixture {
  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void readsBackEveryByteAndIndexThatItWrote(boolean withSidecar, String compress)
      throws Exception {
    configure(withSidecar, Map.of("compression.enabled", compress, "chunk.size", "10000"));
    for (Segment segment : List.of(fixture(435, 673), fixture(673, 899))) {
      copy(copy(segment));
      RemoteLogSegmentMetadata metadata = segment.metadata();
      assertReadsBack(plugin, segment);
      assertThat(plugin.fetchLogSegment(metadata, segment.bytes().length)).isEmpty();
      plugin.deleteLogSegmentData(metadata);
      plugin.deleteLogSegmentData(metadata);
      assertThat(Folders.files(bucket.folder())).isEmpty();
      assertThatThrownBy(() -> plugin.fetchLogSegment(metadata, 0))
          .isExactlyInstanceOf(RemoteResourceNotFoundException.class);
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
  void goesOnByItselfAtTheSameByteWhenTheSidecarDiesAndReturnsToItLater() throws Exception {
    Map<String, String> settings = bucket.sidecarSettings();
    Segment segment = synthetic(80, 100_000);
    ByteArrayOutputStream read = new ByteArrayOutputStream();
    InputStream stream;
    try (ForkedSidecar first = new ForkedSidecar(folder, settings)) {
      settings.put("http.port", Integer.toString(first.dataUrl().getPort()));
      configure(false, Map.of("sidecar.url", first.dataUrl().toString()));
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
