package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.RawKafka;
import dev.outrider.testkit.S3Fault;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.FetchResponse;
import org.junit.jupiter.api.Test;

/** What must hold of the relay beside every version of the broker. */
abstract class RelayContract extends RelayFixture {
  @Test
  void everyClientGetsTheBrokersRecordsAndTheBrokerDownloadsNone() throws Exception {
    Random random = new Random(2);
    SeededTopics topics = new SeededTopics(direct, version(), random);
    List<TopicPartition> partitions = topics.tier(broker);
    for (String topic : List.of("mixed", "compacted")) {
      direct.alter(
          topic,
          Map.of(
              "local.retention.ms",
              "-2",
              KafkaClients.segmentBytesSetting(version()),
              "100000000"));
    }
    topics.produce(partitions);

    for (String isolation : ISOLATIONS) {
      Map<TopicPartition, List<KafkaPortIT.Row>> expected =
          read(direct, isolation, 1 << 20, startsOf(partitions, one -> 0));
      Map<TopicPartition, Long> ends = new HashMap<>();
      for (TopicPartition partition : partitions) {
        ends.put(partition, direct.offset(partition, OffsetSpec.latest()));
        assertThat(direct.offset(partition, OffsetSpec.earliestLocal()))
            .isBetween(1000L, ends.get(partition) - 500);
      }
      brokersStore.resetCounts();
      double before = delivered();
      for (int fetchBytes : new int[] {1, 3000, 1 << 20}) {
        for (int seek = 0; seek < 2; seek++) {
          // Partitions that start apart are tiered and hot in the same fetches.
          Map<TopicPartition, Long> from =
              startsOf(partitions, seek == 0 ? one -> 0 : one -> random.nextLong(ends.get(one)));
          Map<TopicPartition, List<KafkaPortIT.Row>> got =
              read(relayed, isolation, fetchBytes, from);
          from.forEach(
              (partition, offset) ->
                  assertThat(got.get(partition))
                      .as("%s, %s, from %d in %d bytes", partition, isolation, offset, fetchBytes)
                      .isEqualTo(
                          expected.get(partition).stream()
                              .filter(row -> row.offset() >= offset)
                              .toList()));
        }
      }
      for (String topic : List.of("mixed", "compacted")) {
        assertThat(kcat(topic, isolation))
            .containsExactlyInAnyOrderElementsOf(
                partitions.stream()
                    .filter(one -> one.topic().equals(topic))
                    .flatMap(one -> expected.get(one).stream())
                    .map(Object::toString)
                    .toList());
      }
      assertThat(brokersStore.requests(request -> request.gets(".log"))).isEmpty();
      assertThat(delivered() - before).isGreaterThan(1_000_000);
    }
  }

  private static Map<TopicPartition, Long> startsOf(
      List<TopicPartition> partitions, ToLongFunction<TopicPartition> offsets) {
    Map<TopicPartition, Long> starts = new LinkedHashMap<>();
    partitions.forEach(partition -> starts.put(partition, offsets.applyAsLong(partition)));
    return starts;
  }

  private Map<TopicPartition, List<KafkaPortIT.Row>> read(
      KafkaClients kafka, String isolation, int fetchBytes, Map<TopicPartition, Long> from)
      throws Exception {
    Map<TopicPartition, List<KafkaPortIT.Row>> rows = new HashMap<>();
    try (KafkaConsumer<byte[], byte[]> consumer =
        kafka.consumer(
            Map.of(
                "isolation.level",
                isolation,
                "max.partition.fetch.bytes",
                fetchBytes,
                "fetch.max.wait.ms",
                10))) {
      consumer.assign(from.keySet());
      from.forEach(consumer::seek);
      from.keySet().forEach(partition -> rows.put(partition, new ArrayList<>()));
      Map<TopicPartition, Long> ends = new HashMap<>();
      for (TopicPartition partition : from.keySet()) {
        ends.put(partition, direct.offset(partition, OffsetSpec.latest()));
      }
      long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
      while (!ends.isEmpty()) {
        assertThat(deadline - System.nanoTime()).as("time left for %s", ends).isPositive();
        consumer
            .poll(Duration.ofMillis(20))
            .forEach(
                record ->
                    rows.get(new TopicPartition(record.topic(), record.partition()))
                        .add(KafkaPortIT.Row.of(record)));
        ends.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue());
      }
    }
    return rows;
  }

  private List<String> kcat(String topic, String isolation) throws Exception {
    String command =
        "kcat -C -e -q -b 127.0.0.1:%d -t %s -X isolation.level=%s -X fetch.message.max.bytes=5000 -X fetch.wait.max.ms=10"
            + " -X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN -X sasl.username=admin -X sasl.password=secret -f";
    return Program.run(
            folder,
            Stream.concat(
                    Stream.of(command.formatted(port, topic, isolation).split(" ")),
                    Stream.of("%p %o %T %k %s\\n"))
                .toArray())
        .succeeded()
        .lines()
        .toList();
  }

  @Test
  void withoutALoginOrTheRightToReadNoRecordIsSentAlsoInMidReplay() throws Exception {
    List<TopicPartition> partitions = tiered("secret", 1);
    FetchRequestData fetch = fetchOf(partitions, one -> 0);
    sidecarsStore.resetCounts();
    try (RawKafka stranger = RawKafka.to(port)) {
      assertThatThrownBy(() -> stranger.ask(fetch, 13)).isInstanceOf(IOException.class);
    }
    try (KafkaClients wrong = new KafkaClients("127.0.0.1:" + port, loginOf("admin", "wrong"))) {
      assertThatThrownBy(() -> wrong.admin().listTopics().names().get())
          .hasCauseInstanceOf(SaslAuthenticationException.class);
    }
    try (RawKafka reader = raw("reader")) {
      assertRefused(reader.ask(fetch, 13), Errors.TOPIC_AUTHORIZATION_FAILED);
    }
    assertThat(sidecarsStore.requests(request -> request.toString().contains("secret"))).isEmpty();

    grant("reader", "*", "secret", AclOperation.DESCRIBE);
    try (RawKafka reader = raw("reader")) {
      assertRefused(settled(reader, fetch, 13), Errors.TOPIC_AUTHORIZATION_FAILED);
    }
    for (int version : new int[] {11, 13}) {
      AclBinding read = grant("reader", "*", "secret", AclOperation.READ);
      try (RawKafka reader = raw("reader")) {
        assertServedFromTheBucket(reader, fetch, version);
        withdraw(read);
        assertRefused(settled(reader, fetch, version), Errors.TOPIC_AUTHORIZATION_FAILED);
      }
    }
  }

  /** Asks until the answer has records or an error. */
  private static ApiMessage settled(RawKafka client, FetchRequestData fetch, int version)
      throws IOException {
    for (int tries = 0; ; tries++) {
      ApiMessage answer = client.ask(fetch, version);
      if (tries == 20
          || onlyPartOf(answer).errorCode() != 0
          || FetchResponse.recordsSize(onlyPartOf(answer)) > 0) {
        return answer;
      }
    }
  }

  private void assertServedFromTheBucket(RawKafka client, FetchRequestData fetch, int version)
      throws IOException {
    brokersStore.resetCounts();
    assertThat(FetchResponse.recordsSize(onlyPartOf(settled(client, fetch, version)))).isPositive();
    assertThat(brokersStore.requests(request -> request.gets(".log"))).isEmpty();
  }

  private static void assertRefused(ApiMessage answer, Errors error) {
    assertThat(Errors.forCode(onlyPartOf(answer).errorCode())).isEqualTo(error);
    assertThat(FetchResponse.recordsSize(onlyPartOf(answer))).isZero();
  }

  @Test
  void deletedRecordsAreNotSentThoughTheBucketStillHasThem() throws Exception {
    List<TopicPartition> partitions = tiered("trimmed", 1);
    FetchRequestData fetch = fetchOf(partitions, one -> 0);
    try (RawKafka client = raw("admin")) {
      assertServedFromTheBucket(client, fetch, 13);
      direct
          .admin()
          .deleteRecords(Map.of(partitions.get(0), RecordsToDelete.beforeOffset(20)))
          .all()
          .get();
      assertRefused(settled(client, fetch, 13), Errors.OFFSET_OUT_OF_RANGE);
    }
    try (RawKafka client = raw("admin")) {
      FetchRequestData atStart = fetchOf(partitions, one -> 20);
      assertServedFromTheBucket(client, atStart, 13);
      assertThat(onlyPartOf(settled(client, atStart, 13)))
          .extracting(
              one -> one.logStartOffset(),
              one -> one.highWatermark(),
              one -> one.lastStableOffset())
          .containsExactly(20L, 200L, 200L);
    }
  }

  @Test
  void aFetchForAnotherLeaderEpochIsRefused() throws Exception {
    FetchRequestData fetch = fetchOf(tiered("fenced", 1), one -> 0);
    try (RawKafka client = raw("admin")) {
      assertServedFromTheBucket(client, fetch, 13);
      fetch.topics().get(0).partitions().get(0).setCurrentLeaderEpoch(1000);
      assertRefused(settled(client, fetch, 13), Errors.UNKNOWN_LEADER_EPOCH);
    }
  }

  @Test
  void aNameNeverBringsTheRecordsOfADeletedTopic() throws Exception {
    List<TopicPartition> partitions = tiered("again", 1);
    FetchRequestData fetch = fetchOf(partitions, one -> 0).setMaxWaitMs(0);
    brokersStore.faults(
        request ->
            request.method().equals("GET")
                ? S3Fault.NONE
                : new S3Fault.Refuse(403, "AccessDenied"));
    try (RawKafka byName = raw("admin");
        RawKafka byId = raw("admin")) {
      assertServedFromTheBucket(byName, fetch, 12);
      assertServedFromTheBucket(byId, fetch, 13);
      direct.admin().deleteTopics(List.of("again")).all().get();
      direct.create(new NewTopic("again", 1, (short) 1));
      produce(direct, partitions, 1, Map.of());

      assertThat(((MemoryRecords) onlyPartOf(settled(byName, fetch, 12)).records()).records())
          .hasSize(1);
      assertRefused(settled(byId, fetch, 13), Errors.UNKNOWN_TOPIC_ID);
    }
  }

  @Test
  void aTransactionWhoseMarkerIsNotTieredIsLeftToTheBroker() throws Exception {
    TopicPartition partition = tiered("undecided", 1).get(0);
    try (KafkaProducer<byte[], byte[]> producer =
        direct.producer(Map.of("transactional.id", "undecided"))) {
      producer.initTransactions();
      producer.beginTransaction();
      send(producer, partition, 200);
      producer.abortTransaction();
    }
    Await.until(
        "a part of it is tiered", () -> direct.offset(partition, OffsetSpec.latestTiered()) > 300);
    assertThat(direct.offset(partition, OffsetSpec.latestTiered())).isLessThan(400);

    double before = forwarded("bucket");
    assertThat(all(relayed, partition)).hasSize(200).isEqualTo(all(direct, partition));
    assertThat(forwarded("bucket")).isGreaterThan(before);

    before = delivered();
    assertThat(Consumers.readAll(relayed, partition, "read_uncommitted")).hasSize(400);
    assertThat(delivered() - before).as("what is both tiered and local").isGreaterThan(300_000);
  }

  @Test
  void oneAnswerHasTieredAndHotPartitionsAndEachTopicOnce() throws Exception {
    List<TopicPartition> partitions = new ArrayList<>(tiered("left", 2));
    partitions.addAll(tiered("right", 2));
    partitions.addAll(direct.create(new NewTopic("hot".repeat(83), 1, (short) 1)));
    produce(direct, partitions, 5, Map.of());
    FetchRequestData fetch = fetchOf(partitions, one -> one.partition() == 0 ? 0 : 200);
    brokersStore.resetCounts();
    for (int version = 10; version <= 17; version++) {
      try (RawKafka client = raw("admin")) {
        int asked = version;
        Set<String> served = new HashSet<>();
        Await.until(
            "each partition has had records",
            () -> {
              var topics = ((FetchResponseData) client.ask(fetch, asked)).responses();
              assertThat(topics)
                  .extracting(topic -> topic.partitions().size())
                  .containsExactlyInAnyOrder(2, 2, 1);
              topics.forEach(
                  topic ->
                      topic
                          .partitions()
                          .forEach(
                              one -> {
                                assertThat(one.errorCode()).isZero();
                                for (var batch : ((MemoryRecords) one.records()).batches()) {
                                  batch.ensureValid();
                                  assertThat(batch.baseOffset() >= 200)
                                      .isEqualTo(one.partitionIndex() == 1);
                                  served.add(
                                      topic.topic() + topic.topicId() + one.partitionIndex());
                                }
                              }));
              return served.size() == partitions.size();
            });
      }
    }
    assertThat(brokersStore.requests(request -> request.gets(".log"))).isEmpty();
  }

  @Test
  void aConsumerThatTailsKeepsItsSessionAndAsksNothingOfTheStoreUntilItSeeksBack()
      throws Exception {
    List<TopicPartition> partitions = tiered("tailed", 1);
    TopicPartition partition = partitions.get(0);
    List<String> history = all(direct, partition);
    sidecarsStore.resetCounts();
    try (RawKafka client = raw("admin")) {
      FetchRequestData fetch = fetchOf(partitions, one -> 200).setMaxWaitMs(0).setSessionEpoch(0);
      assertThat(((FetchResponseData) client.ask(fetch, 13)).sessionId()).isNotZero();
    }
    try (KafkaConsumer<byte[], byte[]> consumer = Consumers.at(relayed, partition, 200, Map.of())) {
      for (int end = 201; end < 204; end++) {
        produce(relayed, partitions, 1, Map.of());
        assertThat(Consumers.readTo(consumer, end)).hasSize(1);
      }
      assertThat(sidecarsStore.requests(request -> request.toString().contains("tailed")))
          .isEmpty();

      brokersStore.resetCounts();
      consumer.seek(partition, 0);
      assertThat(Consumers.readTo(consumer, 203))
          .hasSize(203)
          .startsWith(history.toArray(String[]::new));
      assertThat(brokersStore.requests(request -> request.gets(".log"))).isEmpty();
      assertThat(metric(consumer.metrics(), "connection-close-total")).isZero();
    }
  }

  static double metric(Map<MetricName, ? extends Metric> metrics, String name) {
    return metrics.values().stream()
        .filter(one -> one.metricName().name().equals(name))
        .mapToDouble(one -> (Double) one.metricValue())
        .max()
        .orElseThrow();
  }
}
