package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.S3Fault;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Whatever stops an upload or a delete is said, and nothing else stops one. */
class PluginUploadsIT extends PluginFixture {
  private static final String QUICK = "-XX:TieredStopAtLevel=1";

  @Test
  @Tag("slow")
  void sixUploadsWithPartsOf50MibFitInAHeapOf256() throws Exception {
    Map<String, String> settings = bucket.pluginSettings();
    settings.put("storage.s3.multipart.upload.part.size", Integer.toString(50 << 20));
    Path log = synthetic(53, 1 << 20).data().logSegment();
    assertThat(
            Uploader.run(
                    folder, List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"), log, 6, settings)
                .succeeded())
        .hasLineCount(6);
    assertThat(Folders.files(bucket.folder())).hasSize(18);
  }

  @Test
  void aPartThatCannotFitStopsTheStartByName() {
    String name = "storage.s3.multipart.upload.part.size";
    assertThatThrownBy(() -> configure(false, Map.of(name, Integer.toString(900 << 20))))
        .hasMessageContainingAll(name, "heap");
  }

  @Test
  @Tag("slow")
  void withoutZstdCompressionIsRefusedAtTheStartAndEncryptionWorks() throws Exception {
    List<String> options = List.of(QUICK, "-DZstdTempFolder=" + folder.resolve("absent"));
    Path log = synthetic(3, 1000).data().logSegment();
    Map<String, String> settings = bucket.pluginSettings();
    settings.putAll(KeyFiles.rsa(folder, "k").pluginSettings("k"));
    assertThat(Uploader.run(folder, options, log, 1, settings).succeeded()).hasLineCount(1);

    settings.put("compression.enabled", "true");
    assertThat(Uploader.run(folder, options, log, 1, settings).err())
        .contains("ConfigException: rsm.config.compression.enabled needs zstd", "absent");
  }

  @Test
  void customMetadataPastTheBrokersDefaultGetsOneWarning() throws Exception {
    Map<String, String> settings = bucket.pluginSettings();
    settings.put("custom.metadata.fields.include", "REMOTE_SIZE,OBJECT_PREFIX,OBJECT_KEY");
    settings.put("key.prefix", "a-prefix-that-is-long-enough-to-pass-the-limit/");
    Program run =
        Uploader.run(folder, List.of(QUICK), synthetic(3, 1000).data().logSegment(), 3, settings);
    run.succeeded();
    assertThat(run.err()).containsOnlyOnce("remote.log.metadata.custom.metadata.max.bytes");
  }

  @Test
  void noErrorLeavesThePluginAsItIs() throws Exception {
    configure(false, Map.of());
    Segment segment = fixture(0, 221);
    RemoteLogSegmentMetadata broken =
        new RemoteLogSegmentMetadata(
            segment.metadata().remoteLogSegmentId(), 0, 220, 1, 1, 1, 100, Map.of(0, 0L)) {
          @Override
          public long maxTimestampMs() {
            throw new OutOfMemoryError("as a test");
          }

          @Override
          public Optional<CustomMetadata> customMetadata() {
            throw new NoClassDefFoundError("as a test");
          }
        };
    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            () -> plugin.copyLogSegmentData(broken, segment.data()),
            () -> plugin.fetchLogSegment(broken, 0),
            () -> plugin.fetchIndex(broken, IndexType.OFFSET),
            () -> plugin.deleteLogSegmentData(broken))) {
      assertThatThrownBy(call)
          .isExactlyInstanceOf(RemoteStorageException.class)
          .hasMessageContaining("Error: as a test");
    }
    assertReadsBack(plugin, copy(fixture(435, 673)));
  }

  @Test
  void aDeleteOnAnInterruptedThreadIsSentAndKeepsTheInterrupt() throws Exception {
    configure(false, Map.of());
    Segment segment = copy(fixture(0, 221));
    Thread.currentThread().interrupt();
    try {
      plugin.deleteLogSegmentData(segment.metadata());
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(Folders.files(bucket.folder())).isEmpty();
  }

  @Test
  void eachRequestOfAnUploadOutlastsAnExpiredToken() throws Exception {
    configure(false, Map.of("storage.s3.multipart.upload.part.size", "5242880"));
    Set<String> refused = ConcurrentHashMap.newKeySet();
    model.faults(
        request ->
            request.method().equals("PUT") && refused.add(request.key() + request.query())
                ? new S3Fault.Refuse(400, "ExpiredToken")
                : S3Fault.NONE);
    assertReadsBack(plugin, copy(synthetic(6, 1 << 20)));
    assertThat(refused).hasSize(4);
  }

  @Test
  void anUploadAReadAndADeleteEachOutlastThreeSecondsOfThrottling() throws Exception {
    configure(false, Map.of("storage.s3.multipart.upload.part.size", "5242880"));
    Map<String, Long> firstNanos = new ConcurrentHashMap<>();
    model.faults(
        request -> {
          boolean chosen =
              request.key().endsWith(".log")
                  && !request.query().matches(".*(uploads|partNumber=1).*");
          return chosen
                  && !request.method().equals("POST")
                  && System.nanoTime()
                          - firstNanos.computeIfAbsent(
                              request.method(), method -> System.nanoTime())
                      < 3_000_000_000L
              ? new S3Fault.Refuse(503, "SlowDown")
              : S3Fault.NONE;
        });
    Segment segment = copy(synthetic(6, 1 << 20));
    assertReadsBack(plugin, segment);
    plugin.deleteLogSegmentData(segment.metadata());

    assertThat(firstNanos).containsOnlyKeys("PUT", "GET", "DELETE");
    assertThat(model.requests(request -> request.query().contains("partNumber=1"))).hasSize(1);
    assertThat(Folders.files(bucket.folder())).isEmpty();
  }
}
