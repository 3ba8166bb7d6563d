package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three brokers, each behind a sidecar with TLS. The first is also the controller and has Kafka's
 * internal topics, so that either of the others can die.
 */
@Tag("slow")
class RelayFaultsIT {
  private static final List<TopicPartition> PARTITIONS =
      IntStream.range(0, 3).mapToObj(i -> new TopicPartition("events", i)).toList();
  private static final TopicPartition UNCLEAN = new TopicPartition("unclean", 0);

  @TempDir Path root;
  @AutoClose EmbeddedS3 s3;
  @AutoClose S3Model store;
  @AutoClose KafkaClients direct;
  @AutoClose KafkaClients relayed;
  private final Map<Integer, ForkedBroker> brokers = new TreeMap<>();
  private final Map<Integer, ForkedSidecar> sidecars = new TreeMap<>();
  private final Map<Integer, Map<String, String>> settings = new TreeMap<>();

  @AfterEach
  void stop() {
    sidecars.values().forEach(ForkedSidecar::close);
    brokers.values().forEach(ForkedBroker::close);
  }

  private void startCluster() throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(root.resolve("s3")));
    store = new S3Model(s3);
    Bucket bucket = s3.newBucket().behind(store);
    KeyFiles certificate = KeyFiles.certificate(root, "relay");
    for (int id = 1; id <= 3; id++) {
      Path folder = root.resolve("node-" + id);
      ForkedBroker broker =
          id == 1 ? new ForkedBroker(folder, Consumers.QUICK_JVM) : brokers.get(1).peer(folder, id);
      brokers.put(id, broker);
      Map<String, String> plugin = bucket.pluginSettings();
      plugin.remove("sidecar.token.file");
      plugin.put("sidecar.url", "unix://" + root.resolve("run-" + id + "/data.sock"));
      broker.configurePlugin(plugin);
      int port = FreePorts.next();
      broker.addRelayedListener("PLAINTEXT", port);
      settings.put(
          id,
          Map.of(
              "--broker-config",
              broker.writeSettings().toString(),
              "kafka.listener",
              "REPLAY",
              "admin.port",
              "0",
              "http.tls.certificate.file",
              certificate.publicPart().toString(),
              "http.tls.key.file",
              certificate.privateKey().toString()));
      startSidecar(id);
      broker.start();
      if (id == 1) {
        direct = new KafkaClients(broker.bootstrapServers());
        relayed =
            new KafkaClients(
                "127.0.0.1:" + port,
                Map.of(
                    "security.protocol",
                    "SSL",
                    "ssl.truststore.type",
                    "PEM",
                    "ssl.truststore.location",
                    certificate.publicPart().toString()));
        direct.admin().listConsumerGroupOffsets("first").all().get();
        Await.until(
            "the internal topics are on the controller",
            () ->
                direct
                    .admin()
                    .listTopics(new ListTopicsOptions().listInternal(true))
                    .names()
                    .get()
                    .contains("__remote_log_metadata"));
      }
    }
  }

  private void startSidecar(int id) throws Exception {
    sidecars.put(id, new ForkedSidecar(root.resolve("node-" + id), settings.get(id)));
  }

  private void assign(TopicPartition partition, Integer... replicas) throws Exception {
    direct
        .admin()
        .alterPartitionReassignments(
            Map.of(partition, Optional.of(new NewPartitionReassignment(List.of(replicas)))))
        .all()
        .get();
    Await.until(
        "the replicas have moved",
        () -> direct.admin().listPartitionReassignments().reassignments().get().isEmpty());
    elect(partition, ElectionType.PREFERRED, replicas[0]);
  }

  private void elect(TopicPartition partition, ElectionType type, int leader) throws Exception {
    Await.until(
        "broker " + leader + " leads",
        () -> {
          direct.admin().electLeaders(type, Set.of(partition)).partitions().get();
          Node node =
              direct
                  .admin()
                  .describeTopics(List.of(partition.topic()))
                  .allTopicNames()
                  .get()
                  .get(partition.topic())
                  .partitions()
                  .get(partition.partition())
                  .leader();
          return node != null && node.id() == leader;
        });
  }

  private double sum(String metric) throws IOException {
    double sum = 0;
    for (ForkedSidecar sidecar : sidecars.values()) {
      sum += sidecar.metric(metric);
    }
    return sum;
  }

  @Test
  void aGroupGetsTheBrokersRecordsThroughEveryFault() throws Exception {
    startCluster();
    direct.create(
        new NewTopic("events", Map.of(0, List.of(2, 3), 1, List.of(3, 1), 2, List.of(1, 2)))
            .configs(KafkaClients.tiered(300_000)));
    RelayFixture.produce(direct, PARTITIONS, 3000, Map.of());
    direct.awaitOnlyRemote(PARTITIONS);
    direct.alter("events", Map.of("local.retention.ms", "30000"));

    try (Replayers group = new Replayers();
        Bystander bystander = new Bystander()) {
      group.readMore();
      assign(PARTITIONS.get(0), 3, 2);
      group.readMore();
      assign(PARTITIONS.get(1), 2, 1);
      group.readMore();

      int closed = bystander.closedConnections();
      sidecars.get(2).close();
      bystander.awaitProgress();
      startSidecar(2);
      group.readMore();
      assertThat(bystander.closedConnections()).isEqualTo(closed);

      brokers.get(3).close();
      group.readMore();
      brokers.get(3).start();
      assign(PARTITIONS.get(0), 3, 2);

      store.faults(request -> new S3Fault.Drop());
      sidecars.get(1).close();
      startSidecar(1);
      Await.until(
          "a read is left to the broker",
          () -> {
            group.poll();
            return sidecars.get(1).metric("outrider_kafka_forwarded_total{reason=\"slow\"}")
                    + sidecars.get(1).metric("outrider_kafka_forwarded_total{reason=\"bucket\"}")
                > 0;
          });
      bystander.awaitProgress();
      store.faults(request -> S3Fault.NONE);

      group.readUntil(3000 + bystander.stop());
      for (TopicPartition partition : PARTITIONS) {
        assertThat(group.rows.get(partition.partition()))
            .isEqualTo(RelayFixture.all(direct, partition));
      }
      assertThat(sum("outrider_kafka_requests_total{api=\"fetch\",outcome=\"ok\"}"))
          .isGreaterThan(100);
    }
    anUncleanElectionIsNotHiddenByTheBucket();
  }

  private void anUncleanElectionIsNotHiddenByTheBucket() throws Exception {
    List<TopicPartition> one =
        direct.create(
            new NewTopic(UNCLEAN.topic(), Map.of(0, List.of(3, 2)))
                .configs(KafkaClients.tiered(100_000)));
    RelayFixture.produce(direct, one, 250, Map.of());
    direct.awaitOnlyRemote(one);
    brokers.get(2).stop();
    RelayFixture.produce(direct, one, 400, Map.of());
    direct.awaitOnlyRemote(one);
    assertThat(RelayFixture.all(relayed, UNCLEAN)).hasSize(650);

    // The new leader's records stay local, while the bucket has the lost ones at their offsets.
    direct.alter(
        UNCLEAN.topic(), Map.of("local.retention.ms", "-2", "internal.segment.bytes", "100000000"));
    brokers.get(3).stop();
    brokers.get(2).start();
    elect(UNCLEAN, ElectionType.UNCLEAN, 2);
    RelayFixture.produce(direct, one, 500, Map.of());
    List<String> surviving = RelayFixture.all(direct, UNCLEAN);
    assertThat(RelayFixture.all(relayed, UNCLEAN)).hasSize(750).isEqualTo(surviving);
    assertThat(sidecars.get(2).metric("outrider_kafka_forwarded_total{reason=\"history\"}"))
        .isPositive();

    direct.alter(UNCLEAN.topic(), Map.of("local.retention.ms", "1000"));
    direct.awaitOnlyRemote(one);
    assertThat(RelayFixture.all(relayed, UNCLEAN)).isEqualTo(surviving);
  }

  /** Two members of a group, which read only when they are told to. */
  private final class Replayers implements AutoCloseable {
    final List<List<String>> rows =
        List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    private final List<KafkaConsumer<byte[], byte[]>> members = new ArrayList<>();

    Replayers() {
      for (int i = 0; i < 2; i++) {
        members.add(
            relayed.consumer(
                Map.of(
                    "group.id",
                    "replay",
                    "auto.offset.reset",
                    "earliest",
                    "isolation.level",
                    "read_committed",
                    "max.partition.fetch.bytes",
                    20_000,
                    "max.poll.records",
                    20)));
        members.get(i).subscribe(List.of("events"));
      }
    }

    /** A rebalance may repeat records, but not change or skip one. */
    void poll() {
      for (KafkaConsumer<byte[], byte[]> member : members) {
        for (ConsumerRecord<byte[], byte[]> record : member.poll(Duration.ofMillis(20))) {
          List<String> known = rows.get(record.partition());
          String row = Rows.of(record.partition(), record.offset(), record.key(), record.value());
          if (record.offset() == known.size()) {
            known.add(row);
          }
          assertThat(known.get((int) record.offset())).isEqualTo(row);
        }
      }
    }

    /** Reads on in every partition, and stays in what is tiered. */
    void readMore() throws Exception {
      int[] before = rows.stream().mapToInt(List::size).toArray();
      IntPredicate isDone = number -> rows.get(number).size() >= before[number] + 200;
      Await.until(
          "each partition has gone on",
          () -> {
            members.forEach(
                member ->
                    member.pause(
                        member.assignment().stream()
                            .filter(one -> isDone.test(one.partition()))
                            .toList()));
            poll();
            return IntStream.range(0, 3).allMatch(isDone);
          });
      members.forEach(member -> member.resume(member.assignment()));
    }

    void readUntil(int count) throws Exception {
      Await.until(
          "the group has reached the end",
          () -> {
            for (int i = 0; i < 20; i++) {
              poll();
            }
            return rows.stream().allMatch(known -> known.size() >= count);
          });
    }

    @Override
    public void close() {
      members.forEach(KafkaConsumer::close);
    }
  }

  /** Writes to every partition and tails them, on the brokers' own listener. */
  private final class Bystander implements AutoCloseable {
    private final KafkaProducer<byte[], byte[]> producer = direct.producer(Map.of());
    private final KafkaConsumer<byte[], byte[]> tail = direct.consumer(Map.of());
    private final AtomicInteger rounds = new AtomicInteger();
    private final CompletableFuture<Void> running;
    private volatile boolean isStopping;

    Bystander() {
      tail.assign(PARTITIONS);
      PARTITIONS.forEach(partition -> tail.seek(partition, 3000));
      running = CompletableFuture.runAsync(this::run, task -> new Thread(task).start());
    }

    private void run() {
      while (!isStopping) {
        PARTITIONS.forEach(partition -> RelayFixture.send(producer, partition, 1));
        int end = 3001 + rounds.get();
        while (PARTITIONS.stream().anyMatch(partition -> tail.position(partition) < end)
            && !isStopping) {
          tail.poll(Duration.ofMillis(100));
        }
        rounds.incrementAndGet();
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
      }
    }

    void awaitProgress() throws Exception {
      int before = rounds.get();
      Await.until("the other clients go on", () -> running.isDone() || rounds.get() > before + 3);
      assertThat(running).isNotDone();
    }

    int closedConnections() {
      return (int) RelayContract.metric(producer.metrics(), "connection-close-total");
    }

    /** Returns how many records it has added to each partition. */
    int stop() {
      isStopping = true;
      running.join();
      return rounds.get();
    }

    @Override
    public void close() {
      isStopping = true;
      producer.close(Duration.ZERO);
      running.whenComplete((done, failure) -> tail.close()).exceptionally(failure -> null).join();
    }
  }
}
