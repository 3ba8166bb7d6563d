package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.Relay;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.S3Request;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.Node;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Faults of real processes, under one plugin build on each Kafka version. Every offset and payload
 * is compared.
 */
@Tag("slow")
@ParameterizedClass
@ValueSource(strings = {"4.4", "3.9"})
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BrokerFaultsIT {
  private static final String DELIVERED = "outrider_delivered_bytes_total";

  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  @AutoClose static S3Model model;
  static Bucket bucket;
  static ForkedBroker broker;
  static KafkaClients kafka;
  static Map<String, String> pluginSettings;
  static int sidecarPort;
  static Numbered data;
  static Numbered probe;

  @Parameter String version;
  @TempDir Path folder;

  @AutoClose("shutdownNow")
  final ExecutorService threads = Executors.newCachedThreadPool();

  final CountDownLatch release = new CountDownLatch(1);
  ForkedSidecar sidecar;

  @BeforeAll
  static void startS3() throws IOException {
    s3 = new EmbeddedS3(Files.createDirectory(root.resolve("s3")));
    model = new S3Model(s3);
  }

  @BeforeParameterizedClassInvocation
  static void startBrokerWithoutASidecar(String version) throws Exception {
    bucket = s3.newBucket().behind(model);
    sidecarPort = FreePorts.next();
    pluginSettings = bucket.pluginSettings();
    pluginSettings.put("sidecar.url", "http://127.0.0.1:" + sidecarPort);
    // A hedge is a second download on purpose, and some tests look for accidental ones.
    pluginSettings.put("prefetch.hedge.enabled", "false");
    broker =
        new ForkedBroker(
            root.resolve(version),
            List.of(
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:+ExitOnOutOfMemoryError"));
    broker.useVersion(version);
    broker.configurePlugin(pluginSettings);
    broker.start();
    assertThat(root.resolve(version + "/broker.log"))
        .content()
        .contains("Kafka version: " + version);
    kafka = new KafkaClients(broker.bootstrapServers());
    probe = Numbered.create(kafka, "probe", 1, 10, 100).produce();
    data = Numbered.create(kafka, "data", 4, 24_000, 1000).produce().awaitOnlyRemote();
    probe.awaitOnlyRemote();
  }

  @AfterParameterizedClassInvocation
  static void stopBroker() {
    kafka.close();
    broker.close();
  }

  @AfterEach
  void calmDown() {
    release.countDown();
    model.faults(request -> S3Fault.NONE);
    model.latency(S3Latency.NONE);
    if (sidecar != null) {
      sidecar.close();
    }
  }

  /** Starts a cold sidecar, and waits until the plugin has found it. */
  private void startSidecar(Map<String, String> more) throws Exception {
    Map<String, String> settings = bucket.sidecarSettings();
    settings.put("http.port", Integer.toString(sidecarPort));
    settings.putAll(more);
    sidecar = new ForkedSidecar(folder, settings);
    awaitPluginIsBack();
  }

  private void awaitPluginIsBack() throws Exception {
    double before = sidecar.metric(DELIVERED);
    Await.until(
        "the plugin reads from the sidecar",
        () -> {
          probe.checkAll();
          return sidecar.metric(DELIVERED) > before;
        });
    model.resetCounts();
  }

  private void checkAllThroughTheSidecar(Numbered topic) throws IOException {
    double before = sidecar.metric(DELIVERED);
    topic.checkAll();
    // The plugin may still hold the ranges that it read last.
    assertThat(sidecar.metric(DELIVERED) - before)
        .isGreaterThan(0.5 * topic.records() * topic.valueBytes());
  }

  @Test
  @Order(1)
  void aSidecarThatIsAbsentAtStartIsFoundLater() throws Exception {
    data.checkAll();
    startSidecar(Map.of());
    checkAllThroughTheSidecar(data);
  }

  @Test
  void aSidecarKilledInMidResponseIsStoodInForUntilItRestarts() throws Exception {
    int hiddenPort = FreePorts.next();
    try (Relay relay = new Relay(sidecarPort, hiddenPort)) {
      startSidecar(Map.of("http.port", Integer.toString(hiddenPort)));
      relay.hangAfter(6_500_001);
      Future<?> replay = threads.submit(data::checkAll);
      Await.until("a response is half sent", relay::isHanging);
      sidecar.close();
      replay.get();
    }
    startSidecar(Map.of());
    checkAllThroughTheSidecar(data);
  }

  @Test
  void aFrozenSidecarIsStoodInForUntilItThaws() throws Exception {
    startSidecar(Map.of());
    try (KafkaConsumer<byte[], byte[]> consumer = data.consumer()) {
      data.check(consumer, 0, 2000);
      try (AutoCloseable frozen = sidecar.freeze()) {
        data.check(consumer, consumer.position(data.partition()), data.records());
      }
    }
    awaitPluginIsBack();
  }

  @Test
  void withS3SlowerThanTheBrokerWaitsTheConsumerAdvancesAndNothingIsDownloadedTwice()
      throws Exception {
    Numbered cold = Numbered.create(kafka, "cold", 4, 16_000, 1000).produce().awaitOnlyRemote();
    // A hedge is a second download on purpose.
    startSidecar(Map.of("prefetch.hedge.enabled", "false"));
    model.latency(S3Latency.fixed(Duration.ofMillis(700)));
    checkAllThroughTheSidecar(cold);

    assertNothingWasDownloadedTwice("cold");
  }

  /** The broker discards a read that takes over 500 ms, so only kept bytes let it get anywhere. */
  @ParameterizedTest
  @CsvSource({"700,1", "300,4"})
  void withoutASidecarTheConsumerAdvancesOnSuchAnS3Too(int storeMillis, int fetchMib)
      throws Exception {
    String name = "alone" + storeMillis;
    Numbered cold = Numbered.create(kafka, name, 5, 24_000, 1000).produce().awaitOnlyRemote();
    model.resetCounts();
    model.latency(S3Latency.fixed(Duration.ofMillis(storeMillis)));
    try (KafkaConsumer<byte[], byte[]> consumer =
        Consumers.at(
            kafka, cold.partition(), 0, Map.of("max.partition.fetch.bytes", fetchMib << 20))) {
      cold.check(consumer, 0, cold.records());
    }
    assertNothingWasDownloadedTwice(name);
    assertThat(root.resolve(version + "/broker.log"))
        .content()
        .contains("Reading ahead inside the broker");
  }

  private static void assertNothingWasDownloadedTwice(String topic) {
    Predicate<S3Request> ofTopic =
        request -> request.gets("") && request.key().startsWith(topic + "-");
    assertThat(model.requests(ofTopic)).hasSizeGreaterThan(12);
    assertThat(model.repeatedGets(ofTopic)).isEmpty();
  }

  @Test
  void anOutageOfS3HoldsTheConsumerAndDoesNotFailTheHealthCheck() throws Exception {
    startSidecar(Map.of());
    model.faults(request -> new S3Fault.Drop());
    Future<?> replay = threads.submit(data::checkAll);
    Await.until(
        "reads have failed",
        () ->
            sidecar.metric("outrider_requests_total{outcome=\"store_unavailable\",route=\"range\"}")
                    + sidecar.metric(
                        "outrider_requests_total{outcome=\"store_unavailable\",route=\"index\"}")
                > 1);
    assertThat(Http.get(sidecar.adminUrl().resolve("/healthz")).statusCode()).isEqualTo(200);
    assertThat(replay).isNotDone();
    model.faults(request -> S3Fault.NONE);
    replay.get();
  }

  static Stream<S3Fault> unrulyAnswers() {
    return Stream.of(
        new S3Fault.Refuse(503, "SlowDown"), new S3Fault.CutBody(), new S3Fault.WholeObject());
  }

  @ParameterizedTest
  @MethodSource("unrulyAnswers")
  void everyOtherAnswerOfS3BeingUnrulyIsInvisibleWithOrWithoutTheSidecar(S3Fault fault)
      throws Exception {
    startSidecar(Map.of());
    AtomicInteger requests = new AtomicInteger();
    model.faults(
        request ->
            request.gets(".log") && requests.getAndIncrement() % 2 == 0 ? fault : S3Fault.NONE);
    checkAllThroughTheSidecar(data);
    assertThat(sidecar.metric("outrider_s3_retries_total")).isPositive();
    sidecar.close();
    try (KafkaConsumer<byte[], byte[]> consumer = data.consumer()) {
      data.check(consumer, 0, 5000);
    }
  }

  @Test
  void slowAndFailingIndexReadsNeverShowAnAbortedRecord() throws Exception {
    Numbered topic = Numbered.create(kafka, "ledger", 1, 0, 0);
    List<Sent> committed = new ArrayList<>();
    try (KafkaProducer<byte[], byte[]> producer =
        kafka.producer(Map.of("transactional.id", "ledger"))) {
      producer.initTransactions();
      // Every other transaction is aborted, and some end in a later segment than they began in.
      for (int round = 0; round < 9; round++) {
        producer.beginTransaction();
        List<Sent> sent = new ArrayList<>();
        for (int i = 0; i < 600; i++) {
          sent.add(Sent.by(producer, topic.partition(), round + "-" + i, 1000, null));
        }
        producer.flush();
        if (round % 2 == 0) {
          producer.commitTransaction();
          committed.addAll(sent);
        } else {
          producer.abortTransaction();
        }
      }
    }
    topic.awaitOnlyRemote();
    startSidecar(Map.of());
    List<S3Fault> faults =
        List.of(
            new S3Fault.Refuse(404, "NoSuchKey"),
            new S3Fault.CutBody(),
            new S3Fault.Refuse(403, "AccessDenied"),
            new S3Fault.Drop(),
            new S3Fault.Refuse(404, "NoSuchKey"));
    Map<String, AtomicInteger> attempts = new ConcurrentHashMap<>();
    model.latency(S3Latency.fixed(Duration.ofMillis(150)));
    model.faults(
        request -> {
          int attempt =
              attempts.computeIfAbsent(request.key(), key -> new AtomicInteger()).getAndIncrement();
          return request.gets(".indexes") && attempt < 2 * faults.size()
              ? faults.get(attempt % faults.size())
              : S3Fault.NONE;
        });

    assertThat(Consumers.readAll(kafka, topic.partition(), "read_committed"))
        .isEqualTo(Sent.rows(committed, topic.partition()));
    assertThat(model.requests(request -> request.gets(".indexes")))
        .hasSizeGreaterThan(10 * faults.size());
  }

  @Test
  void aNewReplicaBootstrapsFromTieredData() throws Exception {
    Numbered moved = Numbered.create(kafka, "moved", 1, 3000, 1000).produce().awaitOnlyRemote();
    startSidecar(Map.of());
    try (ForkedBroker second = broker.peer(folder.resolve("second"), 2)) {
      second.configurePlugin(pluginSettings);
      second.start();
      moveTo(moved, 2);
      assertThat(sidecar.metric("outrider_requests_total{outcome=\"ok\",route=\"index\"}"))
          .isGreaterThanOrEqualTo(2);
      assertThat(kafka.offset(moved.partition(), OffsetSpec.earliestLocal()))
          .as("it copied no tiered record")
          .isEqualTo(3000);
      checkAllThroughTheSidecar(moved);
      kafka.admin().deleteTopics(List.of("moved")).all().get();
      second.stop();
    }
  }

  private static void moveTo(Numbered topic, int brokerId) throws Exception {
    kafka
        .admin()
        .alterPartitionReassignments(
            Map.of(topic.partition(), Optional.of(new NewPartitionReassignment(List.of(brokerId)))))
        .all()
        .get();
    String name = topic.partition().topic();
    Await.until(
        "broker " + brokerId + " leads",
        () -> {
          Node leader =
              kafka
                  .admin()
                  .describeTopics(List.of(name))
                  .allTopicNames()
                  .get()
                  .get(name)
                  .partitions()
                  .get(0)
                  .leader();
          return leader != null && leader.id() == brokerId;
        });
  }

  @Test
  void anUploadInterruptedByACrashIsRetried() throws Exception {
    startSidecar(Map.of());
    Predicate<S3Request> secondIndexes =
        request ->
            request.method().equals("PUT")
                && request.key().matches("interrupted-.*/0*[1-9][0-9]*-[^/]*\\.indexes");
    model.faults(request -> secondIndexes.test(request) ? new S3Fault.Hold(release) : S3Fault.NONE);
    Numbered topic = Numbered.create(kafka, "interrupted", 1, 4000, 1000).produce();
    Await.until("an upload is half done", () -> !model.requests(secondIndexes).isEmpty());
    broker.close();
    String abandoned = model.requests(secondIndexes).get(0).key();
    assertThat(bucket.folder().resolve(abandoned.replace(".indexes", ".log"))).exists();
    assertThat(bucket.folder().resolve(abandoned.replace(".indexes", ".rsm-manifest")))
        .doesNotExist();
    model.faults(request -> S3Fault.NONE);
    broker.start();

    topic.awaitOnlyRemote();
    checkAllThroughTheSidecar(topic);
  }

  @Test
  void aSegmentOfAGibibyteIsUploadedFromAQuarterOfThatInHeap() throws Exception {
    startSidecar(Map.of());
    Numbered large =
        Numbered.create(kafka, "large", 1024, 4300, 250_000).produce().awaitOnlyRemote();
    Path log =
        bucket
            .folder()
            .resolve(
                Folders.files(bucket.folder()).stream()
                    .filter(key -> key.matches("large-.*/0{20}-.*\\.log"))
                    .findFirst()
                    .orElseThrow());
    assertThat(Files.size(log)).isGreaterThan(1023L << 20);
    checkAllThroughTheSidecar(large);
    kafka.admin().deleteTopics(List.of("large")).all().get();
    Await.until("it is deleted", () -> !Files.exists(log));
  }

  @Test
  void readersWithFarTooLittleMemorySeekersAndAStuckClientDoNotStopEachOther() throws Exception {
    startSidecar(Map.of("prefetch.memory.budget", "8MiB", "http.write.timeout", "1h"));
    List<Future<?>> readers = new ArrayList<>();
    try (Socket stuck = Http.stuck(sidecar.dataUrl(), data.route() + "/fetch?offset=0")) {
      for (int i = 0; i < 10; i++) {
        int first = 1500 * i;
        Random random = new Random(i);
        readers.add(threads.submit(() -> read(IntStream.of(first), 9000)));
        readers.add(threads.submit(() -> read(random.ints(5, 0, data.records() - 10), 10)));
      }
      for (Future<?> reader : readers) {
        reader.get();
      }
      assertThat(sidecar.metric("outrider_requests_total{outcome=\"ok\",route=\"fetch\"}"))
          .as("answers to the stuck client")
          .isBetween(1.0, 29.0);
    }
    assertThat(sidecar.metric(DELIVERED)).isGreaterThan(24_000_000);
    assertThat(sidecar.metric("outrider_requests_total{outcome=\"overloaded\",route=\"range\"}"))
        .isZero();
  }

  private static void read(IntStream offsets, int records) {
    try (KafkaConsumer<byte[], byte[]> consumer = data.consumer()) {
      offsets.forEach(offset -> data.check(consumer, offset, offset + records));
    }
  }

  @Test
  void sigtermLetsARequestInFlightFinish() throws Exception {
    startSidecar(Map.of());
    URI fetch = sidecar.dataUrl().resolve(data.route() + "/fetch?offset=0");
    model.faults(request -> request.gets(".log") ? new S3Fault.Hold(release) : S3Fault.NONE);
    var answer = threads.submit(() -> Http.get(fetch));
    Await.until("it is waiting", () -> !model.requests(request -> request.gets(".log")).isEmpty());
    Future<Integer> status = threads.submit(sidecar::stop);
    Await.until(
        "it is stopping",
        () -> Http.get(sidecar.adminUrl().resolve("/readyz")).statusCode() == 503);
    release.countDown();

    assertThat(KafkaBatches.rows(0, answer.get().body()))
        .startsWith(Rows.of(0, 0, null, data.valueAt(0)));
    assertThat(status.get()).isZero();
  }
}
