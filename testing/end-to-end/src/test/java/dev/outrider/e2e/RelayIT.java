package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.RawKafka;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.S3Fault;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The relay beside the newest broker, with what does not depend on the broker's version. */
@Tag("slow")
class RelayIT extends RelayContract {
  @Override
  String version() {
    return "4.4";
  }

  @Test
  void whatTheSidecarCannotReadComesFromTheBroker() throws Exception {
    List<TopicPartition> partitions = tiered("faulty", 4);
    CountDownLatch never = new CountDownLatch(1);
    List<S3Fault> faults =
        List.of(
            new S3Fault.Refuse(404, "NoSuchKey"),
            new S3Fault.FlipByte(20_000),
            new S3Fault.Refuse(403, "AccessDenied"),
            new S3Fault.Hold(never));
    for (TopicPartition partition : partitions) {
      S3Fault fault = faults.get(partition.partition());
      sidecarsStore.faults(
          request ->
              request.gets(".log") && !request.key().contains("/00000000000000000000-")
                  ? fault
                  : S3Fault.NONE);
      double before = forwarded("bucket") + forwarded("slow");
      assertThat(all(relayed, partition))
          .as("%s", fault)
          .hasSize(200)
          .isEqualTo(all(direct, partition));
      assertThat(forwarded("bucket") + forwarded("slow")).as("%s", fault).isGreaterThan(before);
    }
    never.countDown();
  }

  @Test
  void producersTransactionsGroupsAndNewLoginsPass() throws Exception {
    direct
        .admin()
        .alterUserScramCredentials(
            List.of(
                new UserScramCredentialUpsertion(
                    "admin",
                    new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096),
                    "secret")))
        .all()
        .get();
    List<TopicPartition> partitions = tiered("passing", 1);
    TopicPartition partition = partitions.get(0);
    relayed.alter(
        "passing", Map.of("max.message.bytes", "10000000", "internal.segment.bytes", "100000000"));
    produce(relayed, partitions, 3000, Map.of("acks", "0"));
    Await.until(
        "all that was sent before the close has come",
        () -> direct.offset(partition, OffsetSpec.latest()) == 3200);
    try (KafkaProducer<byte[], byte[]> producer =
        relayed.producer(Map.of("transactional.id", "passing", "max.request.size", 10_000_000))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("passing", new byte[1], new byte[6_000_000])).get();
      producer.commitTransaction();
    }
    List<String> expected = all(direct, partition);
    assertThat(expected).hasSize(3201);

    Map<String, String> scram =
        Map.of(
            "security.protocol",
            "SASL_PLAINTEXT",
            "sasl.mechanism",
            "SCRAM-SHA-256",
            "sasl.jaas.config",
            ScramLoginModule.class.getName() + " required username=admin password=secret;");
    for (String protocol : List.of("classic", "consumer")) {
      try (KafkaClients kafka = new KafkaClients("127.0.0.1:" + port, scram);
          KafkaConsumer<byte[], byte[]> consumer =
              kafka.consumer(
                  Map.of(
                      "group.id",
                      protocol,
                      "group.protocol",
                      protocol,
                      "auto.offset.reset",
                      "earliest"))) {
        consumer.subscribe(List.of("passing"));
        List<String> rows = new ArrayList<>();
        Await.until(
            "it has read all and logged in again",
            () -> {
              consumer
                  .poll(Duration.ofMillis(100))
                  .forEach(
                      record ->
                          rows.add(Rows.of(0, record.offset(), record.key(), record.value())));
              return rows.size() >= expected.size()
                  && metric(consumer.metrics(), "successful-reauthentication-total") > 0;
            });
        consumer.commitSync();
        assertThat(rows).isEqualTo(expected);
        assertThat(
                direct
                    .admin()
                    .listConsumerGroupOffsets(protocol)
                    .partitionsToOffsetAndMetadata()
                    .get()
                    .get(partition)
                    .offset())
            .isGreaterThan(3200);
      }
    }
  }

  @Test
  void aShareGroupPasses() throws Exception {
    List<TopicPartition> partitions = relayed.create(new NewTopic("queue", 1, (short) 1));
    Map<String, Object> settings = new HashMap<>(loginOf("admin", "secret"));
    settings.putAll(Map.of("bootstrap.servers", "127.0.0.1:" + port, "group.id", "workers"));
    try (KafkaShareConsumer<byte[], byte[]> consumer =
            new KafkaShareConsumer<>(
                settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        KafkaProducer<byte[], byte[]> producer = relayed.producer(Map.of())) {
      consumer.subscribe(List.of("queue"));
      Await.until(
          "it has a record",
          () -> {
            send(producer, partitions.get(0), 1);
            return !consumer.poll(Duration.ofMillis(200)).isEmpty();
          });
      assertThat(consumer.commitSync().values()).containsExactly(Optional.empty());
    }
  }

  @Test
  void aThrottledClientIsToldSoAndGetsNoRecordsMeanwhile() throws Exception {
    FetchRequestData fetch = fetchOf(tiered("throttled", 1), one -> 0);
    grant("slow", "*", "throttled", AclOperation.READ);
    direct
        .admin()
        .alterClientQuotas(
            List.of(
                new ClientQuotaAlteration(
                    new ClientQuotaEntity(Map.of(ClientQuotaEntity.USER, "slow")),
                    List.of(new ClientQuotaAlteration.Op("consumer_byte_rate", 500.0)))))
        .all()
        .get();
    try (RawKafka client = raw("slow")) {
      int served = 0;
      FetchResponseData answer = (FetchResponseData) client.ask(fetch, 13);
      for (; answer.throttleTimeMs() == 0 && served < 5000; served++) {
        answer = (FetchResponseData) client.ask(fetch, 13);
      }
      assertThat(served).isPositive();
      assertThat(answer.throttleTimeMs()).isPositive();
      assertThat(answer.responses()).isEmpty();
    }
  }

  @Test
  void checkGoesTheWholeWayAndFailsWhereAnAclNamesAHost() throws Exception {
    tiered("checked", 1);
    Path login =
        Files.write(
            folder.resolve("login.properties"),
            loginOf("admin", "secret").entrySet().stream().map(Object::toString).toList());
    assertThat(check("--command-config=" + login).succeeded())
        .containsPattern("ok +kafka +it relays to")
        .containsPattern("ok +acls")
        .containsPattern("ok +replay .* from the bucket");

    AclBinding byHost = grant("reader", "192.0.2.7", "checked", AclOperation.READ);
    Program failed = check("--command-config=" + login);
    withdraw(byHost);
    assertThat(failed.status()).isEqualTo(1);
    assertThat(failed.out()).containsPattern("failed +acls .*192.0.2.7 for User:reader on checked");

    Files.write(
        login, loginOf("reader", "secret").entrySet().stream().map(Object::toString).toList());
    assertThat(check("--command-config=" + login).out())
        .containsPattern("failed +acls +they cannot be read");
  }
}
