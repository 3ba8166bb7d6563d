package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.S3Request;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentId;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;

/** The engine inside the plugin, with no sidecar. */
class PluginAloneIT extends PluginFixture {
  @Test
  void fourZstdPartitionsAreDownloadedAboutOnce() throws Exception {
    configure(false, Map.of("compression.enabled", "true"));
    List<List<Segment>> logs = tier(4, 2, 1300);
    model.latency(S3Latency.TYPICAL);
    assertThat(Replayer.replay(plugin, logs)).isGreaterThan(150L << 20);
    assertThat((double) model.bytesSent() / storedBytes()).isBetween(0.99, 1.15);
    assertThat(jmx("EngineMemoryBytes")).isBetween(1L, 96L << 20);
  }

  /** The objects are links to one file, which has batches as far as anything can be read ahead. */
  @Test
  @Tag("slow")
  void sixteenPartitionsOfGibibyteSegmentsAreDownloadedAboutOnce() throws Exception {
    SyntheticSegment made = new SyntheticSegment("any", 0, 0).append(12_000, 1, 16_000);
    Map<String, byte[]> objects = made.objects();
    Path log = Files.write(bucket.folder().resolve("shared"), objects.get(made.key(".log")));
    try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "rw")) {
      file.setLength(1 << 30);
    }
    JsonObject manifest = new JsonObject(Buffer.buffer(objects.get(made.key(".rsm-manifest"))));
    manifest
        .getJsonObject("chunkIndex")
        .put("originalFileSize", 1 << 30)
        .put("finalTransformedChunkSize", 4096);
    List<List<Segment>> logs = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      Path partition =
          Files.createDirectories(
              bucket.folder().resolve("ledger-" + PARTITION.topicId() + "/" + i));
      Files.createLink(partition.resolve(made.name() + ".log"), log);
      Files.write(partition.resolve(made.name() + ".indexes"), objects.get(made.key(".indexes")));
      Files.writeString(partition.resolve(made.name() + ".rsm-manifest"), manifest.encode());
      RemoteLogSegmentId id =
          new RemoteLogSegmentId(partition(i), Uuid.fromString(made.name().substring(21)));
      logs.add(
          List.of(
              new Segment(
                  metadata(id, 0, made.endOffset(), 1 << 30),
                  new LogSegmentData(
                      log, log, log, Optional.empty(), log, ByteBuffer.allocate(0)))));
    }
    configure(false, Map.of());
    model.latency(S3Latency.TYPICAL);
    long readBytes = Replayer.replay(plugin, logs, 96 << 20);
    assertThat((double) model.bytesSent() / readBytes).isBetween(1.0, 1.15);
  }

  private void awaitReadAheadOfThreeFetches(List<Segment> log, String suffix, long position)
      throws Exception {
    Replayer reader = new Replayer(plugin, log);
    for (int i = 0; i < 3; i++) {
      reader.fetch();
    }
    Await.until(
        "it reads ahead",
        () ->
            !model.requests(request -> request.gets(suffix) && request.to() > position).isEmpty());
  }

  @Test
  void readsAheadIntoTheNextSegment() throws Exception {
    configure(false, Map.of());
    List<Segment> log = tier(1, 2, 220).get(0);
    awaitReadAheadOfThreeFetches(log, log.get(1).metadata().remoteLogSegmentId().id() + ".log", 0);
  }

  @Test
  void withoutTheRightToListItReadsAheadWithinASegment() throws Exception {
    configure(false, Map.of());
    List<List<Segment>> logs = tier(1, 2, 600);
    model.faults(
        request -> request.isList() ? new S3Fault.Refuse(403, "AccessDenied") : S3Fault.NONE);
    awaitReadAheadOfThreeFetches(logs.get(0), ".log", 5 << 20);
    assertThat(Replayer.replay(plugin, logs)).isGreaterThan(19_000_000);
    assertThat(model.requests(S3Request::isList)).hasSizeBetween(1, 5);
  }

  @Test
  void readsAheadInASegmentUnderAnEarlierPrefix() throws Exception {
    configure(
        false, Map.of("key.prefix", "old/", "custom.metadata.fields.include", "OBJECT_PREFIX"));
    List<List<Segment>> logs = tier(1, 2, 600);
    configure(false, Map.of("key.prefix", "new/"));
    awaitReadAheadOfThreeFetches(logs.get(0), ".log", 5 << 20);
    assertThat(Replayer.replay(plugin, logs)).isGreaterThan(19_000_000);
    assertThat(model.requests(request -> request.gets("")))
        .allMatch(request -> request.key().startsWith("old/"));
  }

  @Test
  void aReplayGetsEachByteFromTheEngineOnceAndSeveralFetchesAtATime() throws Exception {
    configure(false, Map.of());
    List<List<Segment>> logs = tier(1, 1, 2600);

    long readBytes = Replayer.replay(plugin, logs);

    Await.until("the engine has reported", () -> jmx("Engine", "DeliveredBytes") >= readBytes);
    assertThat(jmx("Engine", "DeliveredBytes")).isLessThan(readBytes + 300_000);
    assertThat(jmx("Engine", "Hits") + jmx("Engine", "Misses")).isLessThan(readBytes >> 20);
  }

  @Test
  void withoutReadAheadNoRangeIsAskedForEarly() throws Exception {
    configure(false, Map.of("prefetch.enabled", "false"));
    Replayer reader = new Replayer(plugin, tier(1, 1, 1000).get(0));

    for (int i = 0; i < 4; i++) {
      reader.fetch();
    }

    Await.until("the engine has reported", () -> jmx("Engine", "DeliveredBytes") >= 4 << 20);
    assertThat(model.requests(request -> request.gets(".log")))
        .allMatch(request -> request.to() < 5 << 20);
  }

  @Test
  void whatWasAskedForEarlyGoesWithItsSegment() throws Exception {
    configure(false, Map.of());
    List<Segment> log = tier(1, 1, 1000).get(0);
    Replayer reader = new Replayer(plugin, log);
    for (int i = 0; i < 3; i++) {
      reader.fetch();
    }

    plugin.deleteLogSegmentData(log.get(0).metadata());

    assertThatThrownBy(reader::fetch).isInstanceOf(RemoteStorageException.class);
  }

  @Test
  void theEngineStartsBeforeTheFirstReadAndTakesNoPagesUntilThen() throws Exception {
    Set<Thread> before = engineThreads();

    configure(false, Map.of());

    Await.until(
        "its loop runs",
        () ->
            engineThreads().stream()
                .anyMatch(
                    thread -> !before.contains(thread) && thread.getName().contains("eventloop")));
    assertThat(jmx("EngineMemoryBytes")).isZero();
  }

  @Test
  void aLoneFetchOfSeveralRangesStartsNoPrefetch() throws Exception {
    configure(false, Map.of());
    Segment segment = tier(1, 1, 1000).get(0).get(0);
    try (InputStream stream = plugin.fetchLogSegment(segment.metadata(), 0)) {
      assertThat(stream.readNBytes(new byte[3 << 20], 0, 3 << 20)).isEqualTo(3 << 20);
    }
    assertThat(model.requests(request -> request.gets(".log")))
        .allMatch(request -> request.to() < 4 << 20);
  }

  @Test
  void aSegmentsThreeIndexesCostOneRoundTrip() throws Exception {
    configure(false, Map.of());
    Segment segment = copy(fixture(435, 673));
    model.latency(S3Latency.fixed(Duration.ofMillis(300)));
    plugin.fetchIndex(segment.metadata(), IndexType.OFFSET).close();
    model.resetCounts();
    assertThat(plugin.fetchIndex(segment.metadata(), IndexType.TIMESTAMP))
        .hasBinaryContent(Files.readAllBytes(segment.data().timeIndex()));
    assertThat(plugin.fetchIndex(segment.metadata(), IndexType.TRANSACTION))
        .hasBinaryContent(Files.readAllBytes(segment.data().transactionIndex().orElseThrow()));
    assertThat(model.requests(request -> request.gets(""))).isEmpty();
  }

  @Test
  void interruptedReadsAndStreamsLeftOpenHoldNothingOfTheBudget() throws Exception {
    configure(false, Map.of("prefetch.memory.budget", "2MiB"));
    List<List<Segment>> logs = tier(1, 1, 1000);
    RemoteLogSegmentMetadata metadata = logs.get(0).get(0).metadata();
    List<InputStream> open = new ArrayList<>();
    for (int position = 0; position < 15_000_000; position += 500_000) {
      open.add(plugin.fetchLogSegment(metadata, position));
      Thread.currentThread().interrupt();
      try {
        open.add(plugin.fetchLogSegment(metadata, (position + 8_000_000) % 15_000_000));
      } catch (RemoteStorageException expected) {
        assertThat(expected).hasMessageContaining("interrupted");
      }
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(Replayer.replay(plugin, logs)).isEqualTo(metadata.segmentSizeInBytes());
    assertThat(jmx("EngineMemoryBytes")).isLessThanOrEqualTo(2 << 20);
    assertThat(open.get(0).readNBytes(100_000))
        .isEqualTo(Arrays.copyOf(logs.get(0).get(0).bytes(), 100_000));
  }

  @Test
  void closingFailsAWaitingReadAndEndsEveryThread() throws Exception {
    Set<Thread> before = engineThreads();
    configure(false, Map.of());
    Segment segment = copy(fixture(0, 221));
    model.faults(
        request -> request.gets(".log") ? new S3Fault.Hold(new CountDownLatch(1)) : S3Fault.NONE);
    CompletableFuture<?> read =
        CompletableFuture.runAsync(
            () ->
                assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0))
                    .isInstanceOf(RemoteStorageException.class)
                    .hasMessageNotContaining("within"));
    Await.until("it waits", () -> !model.requests(request -> request.gets(".log")).isEmpty());
    assertThat(engineThreads())
        .filteredOn(thread -> !before.contains(thread))
        .isNotEmpty()
        .allMatch(Thread::isDaemon);
    plugin.close();
    read.join();
    Await.until("its threads have ended", () -> before.containsAll(engineThreads()));
  }

  /** Gives the key that the test's S3 server knows, or with {@link #wrong} another. */
  public static final class Provider implements AwsCredentialsProvider {
    static volatile boolean wrong;

    @Override
    public AwsCredentials resolveCredentials() {
      return AwsBasicCredentials.create(EmbeddedS3.KEY, wrong ? "hunter2" : EmbeddedS3.KEY);
    }
  }

  /** The environment has the right key, so a read that ignored the setting would succeed. */
  @Test
  void readsWithThePluginsCredentialsOfEachKind() throws Exception {
    bucket = s3.newBucket();
    configure(false, Map.of());
    Segment segment = copy(fixture(435, 673));
    Path file = folder.resolve("aws");
    for (String secret : List.of("hunter2", EmbeddedS3.KEY)) {
      Provider.wrong = secret.equals("hunter2");
      Files.writeString(
          file, "aws.access.key.id=" + EmbeddedS3.KEY + "\naws.secret.access.key=" + secret);
      for (Map<String, String> settings :
          List.of(
              Map.of(
                  "storage.aws.access.key.id",
                  EmbeddedS3.KEY,
                  "storage.aws.secret.access.key",
                  secret),
              Map.of("storage.aws.credentials.file", file.toString()),
              Map.of("storage.aws.credentials.provider.class", Provider.class.getName()))) {
        configure(false, settings);
        if (Provider.wrong) {
          assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0))
              .hasMessageContaining("the credentials are wrong")
              .hasMessageNotContaining(secret);
        } else {
          assertReadsBack(plugin, segment);
        }
      }
    }
  }

  @Test
  void anAttemptEndsAtThePluginsTimeout() throws Exception {
    configure(false, Map.of());
    Segment segment = copy(fixture(0, 221));
    configure(
        false,
        Map.of(
            "storage.s3.api.call.attempt.timeout", "200", "storage.s3.api.call.timeout", "2000"));
    model.faults(request -> new S3Fault.Hold(new CountDownLatch(1)));
    assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0))
        .hasMessageContaining("within 200 ms");
  }
}
