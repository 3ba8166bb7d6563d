package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.Token;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two brokers, each with its own sidecar, hold a partition. A third node is the controller and has
 * Kafka's internal topics, so that either of the two can die.
 */
@Tag("slow")
class LeaderChangeIT {
  private static final TopicPartition PARTITION = new TopicPartition("replicated", 0);
  @TempDir Path root;
  @AutoClose EmbeddedS3 s3;
  @AutoClose ForkedBroker controller;
  @AutoClose ForkedBroker two;
  @AutoClose ForkedBroker three;
  @AutoClose ForkedSidecar sidecarOfTwo;
  @AutoClose ForkedSidecar sidecarOfThree;
  @AutoClose KafkaClients kafka;
  private final List<Sent> surviving = new ArrayList<>();

  private void startCluster() throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(root.resolve("s3")));
    Bucket bucket = s3.newBucket();
    controller = new ForkedBroker(root.resolve("1"), Consumers.QUICK_JVM);
    controller.configurePlugin(bucket.pluginSettings());
    controller.start();
    kafka = new KafkaClients(controller.bootstrapServers());
    Await.until(
        "the remote-log metadata topic is on the controller",
        () ->
            kafka
                .admin()
                .listTopics(new ListTopicsOptions().listInternal(true))
                .names()
                .get()
                .contains("__remote_log_metadata"));
    sidecarOfTwo = new ForkedSidecar(root.resolve("2"), bucket.sidecarSettings());
    sidecarOfThree = new ForkedSidecar(root.resolve("3"), bucket.sidecarSettings());
    two = join(2, bucket, sidecarOfTwo);
    three = join(3, bucket, sidecarOfThree);
  }

  private ForkedBroker join(int id, Bucket bucket, ForkedSidecar sidecar) throws Exception {
    ForkedBroker broker = controller.peer(root.resolve(Integer.toString(id)), id);
    Map<String, String> plugin = bucket.pluginSettings();
    plugin.putAll(Map.of("sidecar.url", sidecar.dataUrl().toString()));
    broker.configurePlugin(plugin);
    broker.start();
    return broker;
  }

  private List<Sent> produceAndTier(String name, int records) throws Exception {
    List<Sent> sent;
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
      sent =
          IntStream.range(0, records)
              .mapToObj(i -> Sent.by(producer, PARTITION, name + i, 1000, null))
              .toList();
    }
    kafka.awaitOnlyRemote(List.of(PARTITION));
    return sent;
  }

  private void elect(ElectionType type, int leader) throws Exception {
    Await.until(
        "broker " + leader + " leads",
        () -> {
          // It is refused until the candidate is up, and again once it has won.
          kafka.admin().electLeaders(type, Set.of(PARTITION)).partitions().get();
          var node =
              kafka
                  .admin()
                  .describeTopics(List.of(PARTITION.topic()))
                  .allTopicNames()
                  .get()
                  .get(PARTITION.topic())
                  .partitions()
                  .get(0)
                  .leader();
          return node != null && node.id() == leader;
        });
  }

  private void assertConsumersSeeTheSurvivingHistory(ForkedSidecar ofLeader) throws Exception {
    double before = ofLeader.metric("outrider_delivered_bytes_total");
    assertThat(Consumers.readAll(kafka, PARTITION, "read_uncommitted"))
        .isEqualTo(Sent.rows(surviving, PARTITION));
    assertThat(ofLeader.metric("outrider_delivered_bytes_total") - before)
        .isGreaterThan(surviving.size() * 1000.0 / 2);
  }

  private List<String> fetchAll(ForkedSidecar sidecar, String log) throws IOException {
    List<String> rows = new ArrayList<>();
    for (String offset = "0"; ; ) {
      var answer =
          (HttpURLConnection)
              sidecar.dataUrl().resolve(log + "/fetch?offset=" + offset).toURL().openConnection();
      answer.setRequestProperty("Authorization", Token.AUTHORIZATION);
      if (answer.getResponseCode() == 204) {
        return rows;
      }
      rows.addAll(KafkaBatches.rows(0, answer.getInputStream().readAllBytes()));
      offset = answer.getHeaderField("Outrider-Next-Offset");
    }
  }

  @Test
  void consumersSeeExactlyTheSurvivingHistoryAfterACleanAndAnUncleanElection() throws Exception {
    startCluster();
    kafka.create(
        new NewTopic(PARTITION.topic(), Map.of(0, List.of(2, 3)))
            .configs(KafkaClients.tiered(100_000)));
    String log =
        "/v1/logs/replicated-"
            + kafka
                .admin()
                .describeTopics(List.of("replicated"))
                .allTopicNames()
                .get()
                .get("replicated")
                .topicId()
            + "/0";
    surviving.addAll(produceAndTier("first-", 250));
    assertConsumersSeeTheSurvivingHistory(sidecarOfTwo);

    kafka
        .admin()
        .alterPartitionReassignments(
            Map.of(PARTITION, Optional.of(new NewPartitionReassignment(List.of(3, 2)))))
        .all()
        .get();
    elect(ElectionType.PREFERRED, 3);
    surviving.addAll(produceAndTier("second-", 250));
    assertConsumersSeeTheSurvivingHistory(sidecarOfThree);

    two.stop();
    produceAndTier("lost-", 400);
    assertThat(fetchAll(sidecarOfThree, log)).hasSize(900);
    three.stop();
    two.start();
    elect(ElectionType.UNCLEAN, 2);
    surviving.addAll(produceAndTier("third-", 150));

    assertConsumersSeeTheSurvivingHistory(sidecarOfTwo);
    assertThat(fetchAll(sidecarOfTwo, log)).isEqualTo(Sent.rows(surviving, PARTITION));
    Await.until(
        "the other sidecar, which got no notice, follows",
        () -> fetchAll(sidecarOfThree, log).equals(Sent.rows(surviving, PARTITION)));
  }
}
