package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.download.s3.S3ObjectStore;
import dev.outrider.e2e.PluginFixture.Segment;
import dev.outrider.kafka.OutriderRemoteStorageManager;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.LocalStack;
import dev.outrider.testkit.SyntheticSegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/**
 * What Outrider needs of an S3 server. It runs on S3Proxy, and with {@code -Plocalstack} on
 * LocalStack.
 */
@Tag("s3")
class S3ContractIT {
  @TempDir static Path root;
  @AutoClose static AutoCloseable server;
  @AutoClose static S3Client admin;
  static URI endpoint;

  @TempDir Path folder;
  @AutoClose S3ObjectStore store;
  @AutoClose final OutriderRemoteStorageManager plugin = new OutriderRemoteStorageManager();
  Bucket bucket;

  @BeforeAll
  static void startServer() throws Exception {
    if ("localstack".equals(System.getProperty("outrider.s3.server"))) {
      LocalStack localStack = new LocalStack(root.resolve("localstack.log"));
      server = localStack;
      endpoint = localStack.endpoint();
      if (OS.LINUX.isCurrentOs() && System.getenv("LOCALSTACK_ENDPOINT") == null) {
        // This would be refused if it had bound every interface.
        new ServerSocket(endpoint.getPort(), 1, InetAddress.getAllByName("127.0.0.2")[0]).close();
      }
      assertThat(Http.get(endpoint.resolve("/_localstack/info")).body())
          .asString(UTF_8)
          .containsPattern("\"version\": *\"4\\.");
    } else {
      EmbeddedS3 s3 = new EmbeddedS3(root);
      server = s3;
      endpoint = s3.endpoint();
    }
    admin =
        S3Client.builder()
            .httpClientBuilder(Apache5HttpClient.builder())
            .endpointOverride(endpoint)
            .region(Region.of(EmbeddedS3.REGION))
            .forcePathStyle(true)
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .build();
  }

  @BeforeEach
  void createBucket() {
    bucket = new Bucket("outrider-" + UUID.randomUUID(), folder, endpoint);
    admin.createBucket(create -> create.bucket(bucket.name()));
    store = open(bucket.name());
  }

  /** A server that was not started here keeps nothing either. */
  @AfterEach
  void deleteBucket() {
    keys().forEach(key -> admin.deleteObject(delete -> delete.bucket(bucket.name()).key(key)));
    admin.deleteBucket(delete -> delete.bucket(bucket.name()));
  }

  private static S3ObjectStore open(String name) {
    return new S3ObjectStore(new S3ObjectStore.Options(name, EmbeddedS3.REGION, endpoint, true, 8));
  }

  private void put(String key, byte[] bytes) {
    admin.putObject(put -> put.bucket(bucket.name()).key(key), RequestBody.fromBytes(bytes));
  }

  private List<String> keys() {
    return admin.listObjectsV2Paginator(list -> list.bucket(bucket.name())).contents().stream()
        .map(S3Object::key)
        .toList();
  }

  private CompletableFuture<byte[]> read(String key, int from, int length) {
    byte[] bytes = new byte[length];
    return store
        .read(key, from, new RangeSink(List.of(ByteBuffer.wrap(bytes)), 0, length))
        .thenApply(sink -> bytes);
  }

  private static void failsAs(StoreException.Kind kind, CompletableFuture<?> request) {
    assertThatThrownBy(request::join)
        .cause()
        .isInstanceOfSatisfying(StoreException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }

  @Test
  void downloadsRangesAndNeverTakesAShortObjectForAShortRead() {
    byte[] object = new byte[300_000];
    new Random(1).nextBytes(object);
    put("a b/object", object);

    assertThat(read("a b/object", 5, 200_000).join())
        .isEqualTo(Arrays.copyOfRange(object, 5, 200_005));
    assertThat(read("a b/object", 0, object.length).join()).isEqualTo(object);
    assertThat(store.readAll("a b/object", object.length).join()).isEqualTo(object);
    failsAs(StoreException.Kind.WRONG_SIZE, read("a b/object", object.length - 5, 6));
    failsAs(StoreException.Kind.WRONG_SIZE, read("a b/object", object.length, 1));
    failsAs(StoreException.Kind.WRONG_SIZE, store.readAll("a b/object", object.length - 1));
  }

  @Test
  void aMissingBucketIsNotAMissingObject() {
    failsAs(StoreException.Kind.NOT_FOUND, read("absent", 0, 1));
    try (S3ObjectStore elsewhere = open(bucket.name() + "-absent")) {
      failsAs(StoreException.Kind.REFUSED, elsewhere.readAll("absent", 1));
      assertThatThrownBy(elsewhere.list("", "", null)::join)
          .hasMessageContaining("the bucket does not exist");
    }
  }

  @Test
  void listsInOrderAndInPagesFromAKey() {
    List<String> keys = IntStream.range(0, 1060).mapToObj("log/%04d"::formatted).toList();
    Stream.concat(keys.stream(), Stream.of("log-other/0"))
        .parallel()
        .forEach(key -> put(key, new byte[1]));

    ObjectStore.Page first = store.list("log/", "log/0049", null).join();
    ObjectStore.Page second = store.list("log/", "log/0049", first.nextToken()).join();
    assertThat(Stream.concat(first.objects().stream(), second.objects().stream()))
        .isEqualTo(
            keys.subList(50, 1060).stream()
                .map(key -> new ObjectStore.ListedObject(key, 1))
                .toList());
    assertThat(second.nextToken()).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "true"})
  void uploadsInPartsOverwritesAndDeletesTwice(String checksums) throws Exception {
    Map<String, String> settings = bucket.pluginSettings();
    settings.putAll(
        Map.of(
            "storage.s3.multipart.upload.part.size",
            "5242880",
            "storage.aws.checksum.check.enabled",
            checksums));
    plugin.configure(settings);
    Segment segment =
        PluginFixture.segmentOf(
            folder, new SyntheticSegment("", 0, 0).append(4, 1, 3_000_000).bytes(), 4);
    PluginFixture.copy(plugin, PluginFixture.copy(plugin, segment));

    assertThat(keys()).hasSize(3);
    PluginFixture.assertReadsBack(plugin, segment);
    plugin.deleteLogSegmentData(segment.metadata());
    plugin.deleteLogSegmentData(segment.metadata());
    assertThat(keys()).isEmpty();
  }

  @Test
  void aBrokerTiersATopicAndReplaysItThroughTheSidecar() throws Exception {
    try (ForkedSidecar sidecar =
            new ForkedSidecar(folder.resolve("sidecar"), bucket.sidecarSettings());
        ForkedBroker broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM)) {
      Map<String, String> settings = bucket.pluginSettings();
      settings.putAll(Map.of("sidecar.url", sidecar.dataUrl().toString()));
      broker.configurePlugin(settings);
      broker.start();
      try (KafkaClients kafka = new KafkaClients(broker.bootstrapServers())) {
        Numbered.create(kafka, "replay", 1, 6000, 1000).produce().awaitOnlyRemote().checkAll();
        assertThat(sidecar.metric("outrider_delivered_bytes_total")).isGreaterThan(6_000_000);
      }
    }
  }
}
