package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.RawKafka;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.Token;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * A broker with logins and ACLs, and a sidecar that relays one of its listeners. Each has a way of
 * its own to the bucket, so that a test sees which of them has read, and can fail one alone.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RelayFixture {
  static final List<String> ISOLATIONS = List.of("read_uncommitted", "read_committed");

  /** The first has every right. The others have those that a test grants. */
  private static final List<String> USERS = List.of("admin", "reader", "slow");

  int port;
  Path folder;
  @AutoClose EmbeddedS3 s3;
  @AutoClose S3Model brokersStore;
  @AutoClose S3Model sidecarsStore;
  @AutoClose ForkedBroker broker;
  @AutoClose ForkedSidecar sidecar;
  @AutoClose KafkaClients direct;
  @AutoClose KafkaClients relayed;
  Map<String, String> sidecarSettings;

  abstract String version();

  @BeforeAll
  void start(@TempDir Path root) throws Exception {
    folder = root;
    port = FreePorts.next();
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    brokersStore = new S3Model(s3);
    sidecarsStore = new S3Model(s3);
    broker = new ForkedBroker(folder.resolve("broker"), Consumers.QUICK_JVM);
    broker.useVersion(version());
    Map<String, String> plugin = s3.newBucket().behind(brokersStore).pluginSettings();
    plugin.put("prefetch.enabled", "false");
    broker.configurePlugin(plugin);
    broker.addRelayedListener("SASL_PLAINTEXT", port);
    String listener = "listener.name.replay.";
    broker.set(listener + "sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256");
    broker.set(
        listener + "plain.sasl.jaas.config",
        PlainLoginModule.class.getName()
            + " required"
            + USERS.stream().map(user -> " user_" + user + "=secret").collect(Collectors.joining())
            + ";");
    broker.set(
        listener + "scram-sha-256.sasl.jaas.config",
        ScramLoginModule.class.getName() + " required;");
    broker.set(listener + "scram-sha-256.connections.max.reauth.ms", "4000");
    broker.set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    broker.set("super.users", "User:ANONYMOUS;User:admin");
    broker.set("group.initial.rebalance.delay.ms", "0");
    broker.set("share.coordinator.state.topic.replication.factor", "1");
    broker.set("share.coordinator.state.topic.min.isr", "1");
    broker.set("share.coordinator.state.topic.num.partitions", "1");
    broker.start();
    sidecarSettings =
        Map.of(
            "--broker-config", broker.writeSettings().toString(),
            "kafka.listener", "replay",
            "s3.endpoint", sidecarsStore.endpoint().toString(),
            "http.port", Integer.toString(FreePorts.next()),
            "http.token.file", Token.file(),
            "admin.port", Integer.toString(FreePorts.next()));
    sidecar = new ForkedSidecar(folder.resolve("sidecar"), sidecarSettings);
    direct = new KafkaClients(broker.bootstrapServers());
    relayed = as("admin");
  }

  @AfterEach
  void mendTheStores() {
    brokersStore.faults(request -> S3Fault.NONE);
    sidecarsStore.faults(request -> S3Fault.NONE);
  }

  static Map<String, String> loginOf(String user, String password) {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config",
            PlainLoginModule.class.getName()
                + " required username="
                + user
                + " password="
                + password
                + ";");
  }

  KafkaClients as(String user) {
    return new KafkaClients("127.0.0.1:" + port, loginOf(user, "secret"));
  }

  RawKafka raw(String user) throws IOException {
    return RawKafka.to(port).logIn(user, "secret");
  }

  /**
   * Returns a topic's partitions, each with 200 records of 1,000 bytes that only the bucket has.
   */
  List<TopicPartition> tiered(String topic, int count) throws Exception {
    Map<String, String> settings = new HashMap<>(KafkaClients.tiered(version(), 50_000));
    settings.remove("local.retention.ms");
    List<TopicPartition> partitions =
        direct.create(new NewTopic(topic, count, (short) 1).configs(settings));
    produce(direct, partitions, 200, Map.of());
    direct.alter(topic, Map.of("local.retention.ms", "1000"));
    direct.awaitOnlyRemote(partitions);
    direct.alter(topic, Map.of("local.retention.ms", "-2"));
    return partitions;
  }

  static void produce(
      KafkaClients kafka,
      List<TopicPartition> partitions,
      int records,
      Map<String, Object> settings) {
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(settings)) {
      partitions.forEach(partition -> send(producer, partition, records));
    }
  }

  static void send(KafkaProducer<byte[], byte[]> producer, TopicPartition to, int records) {
    for (int i = 0; i < records; i++) {
      var unused =
          producer.send(
              new ProducerRecord<>(
                  to.topic(),
                  to.partition(),
                  UUID.randomUUID().toString().getBytes(UTF_8),
                  new byte[1000]));
    }
    producer.flush();
  }

  static List<String> all(KafkaClients kafka, TopicPartition partition) throws Exception {
    return Consumers.readAll(kafka, partition, "read_committed");
  }

  /** Returns a fetch from the start of some partitions, in any version. */
  FetchRequestData fetchOf(List<TopicPartition> partitions, ToLongFunction<TopicPartition> offsets)
      throws Exception {
    FetchRequestData fetch = new FetchRequestData().setMaxWaitMs(30_000).setMinBytes(1);
    for (String name : partitions.stream().map(TopicPartition::topic).distinct().toList()) {
      Uuid id =
          direct.admin().describeTopics(List.of(name)).allTopicNames().get().get(name).topicId();
      fetch
          .topics()
          .add(
              new FetchRequestData.FetchTopic()
                  .setTopic(name)
                  .setTopicId(id)
                  .setPartitions(
                      partitions.stream()
                          .filter(one -> one.topic().equals(name))
                          .map(
                              one ->
                                  new FetchRequestData.FetchPartition()
                                      .setPartition(one.partition())
                                      .setFetchOffset(offsets.applyAsLong(one))
                                      .setPartitionMaxBytes(20_000))
                          .toList()));
    }
    return fetch;
  }

  static FetchResponseData.PartitionData onlyPartOf(ApiMessage answer) {
    return ((FetchResponseData) answer).responses().get(0).partitions().get(0);
  }

  AclBinding grant(String user, String host, String topic, AclOperation operation)
      throws Exception {
    AclBinding acl =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL),
            new AccessControlEntry("User:" + user, host, operation, AclPermissionType.ALLOW));
    direct.admin().createAcls(List.of(acl)).all().get();
    Await.until(
        "the broker has the ACL",
        () -> !direct.admin().describeAcls(acl.toFilter()).values().get().isEmpty());
    return acl;
  }

  void withdraw(AclBinding acl) throws Exception {
    direct.admin().deleteAcls(List.of(acl.toFilter())).all().get();
    Await.until(
        "the ACL is gone",
        () -> direct.admin().describeAcls(acl.toFilter()).values().get().isEmpty());
  }

  double forwarded(String reason) throws IOException {
    return sidecar.metric("outrider_kafka_forwarded_total{reason=\"" + reason + "\"}");
  }

  double delivered() throws IOException {
    return sidecar.metric("outrider_delivered_bytes_total");
  }

  Program check(String... more) throws Exception {
    List<String> arguments = new ArrayList<>(List.of("check"));
    sidecarSettings.forEach(
        (key, value) -> arguments.add((key.startsWith("--") ? "" : "--set=") + key + "=" + value));
    arguments.addAll(List.of(more));
    return Launcher.run(folder, "dev.outrider.cli.Main", arguments.toArray(String[]::new));
  }
}
