package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.SyntheticSegment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loses a cluster, and follows docs/restore.md to get its topic back in a new one. */
@Tag("slow")
class RestoreIT {
  private static final String TOPIC = "orders";

  /** The old cluster writes this one, with transactions. */
  private static final TopicPartition PRODUCED = new TopicPartition(TOPIC, 0);

  /** This one is made up: a late start, a hole, an unclean election and high leader epochs. */
  private static final TopicPartition WORN = new TopicPartition(TOPIC, 1);

  private static final List<TopicPartition> BOTH = List.of(PRODUCED, WORN);

  /** Of this topic only an empty log and a tail are restored. */
  private static final String EVENTS = "events";

  private static final List<TopicPartition> TAILS =
      List.of(new TopicPartition(EVENTS, 0), new TopicPartition(EVENTS, 1));

  private static final String ALL = "read_uncommitted";
  private static final String COMMITTED = "read_committed";

  private record Seen(long offset, long timestampMs, String row) {}

  private record View(TopicPartition partition, String isolation) {}

  @TempDir Path root;
  @AutoClose EmbeddedS3 s3;
  @AutoClose S3Model model;
  @AutoClose ForkedBroker broker;
  @AutoClose ForkedBroker follower;
  @AutoClose KafkaClients kafka;
  private Bucket bucket;
  private Map<String, String> plugin;
  private final Map<View, List<Seen>> expected = new HashMap<>();

  @Test
  void aNewClusterServesTheSameRecordsAndGoesOnFromThere() throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(root.resolve("s3")));
    model = new S3Model(s3);
    bucket = s3.newBucket().behind(model);
    plugin = bucket.pluginSettings();
    plugin.putAll(KeyFiles.rsa(root, "k").pluginSettings("k"));
    plugin.putAll(Map.of("compression.enabled", "true", "chunk.size", "16384"));
    startCluster("old");
    kafka.create(new NewTopic(TOPIC, 2, (short) 1).configs(KafkaClients.tiered(50_000)));
    String oldFolder = folderOf(TOPIC);
    long tieredEnd = tierTransactionsAndLoseTheLastCommit(oldFolder);
    tierAWornPartition(oldFolder);
    kafka.create(new NewTopic(EVENTS, 2, (short) 1).configs(KafkaClients.tiered(50_000)));
    RelayFixture.produce(kafka, TAILS, 200, Map.of());
    kafka.awaitOnlyRemote(TAILS);
    String oldEvents = folderOf(EVENTS);
    List<List<String>> history =
        List.of(RelayFixture.all(kafka, TAILS.get(0)), RelayFixture.all(kafka, TAILS.get(1)));
    kafka.close();
    broker.close();
    Folders.delete(broker.logDir());

    Path export = root.resolve("export");
    Program exported =
        Launcher.run(
            root,
            "dev.outrider.cli.Main",
            "export",
            "--undecided=abort",
            TOPIC,
            "--skip-holes",
            "--to=" + export,
            "--broker-config=" + root.resolve("old/server.properties"));
    exported.succeeded();
    assertThat(exported.err()).contains("aborted the transaction", "skipped the offsets 1100-1199");

    String creation = command("export", EVENTS, "--from=end", "--to=" + export).err();
    command("export", EVENTS, "--from=150", "--partition=1", "--to=" + export).succeeded();

    startCluster("new");
    createAsPrinted(creation);
    kafka.create(new NewTopic(TOPIC, 2, (short) 1).configs(Map.of("retention.ms", "-1")));
    broker.stop();
    swapFoldersAsTheManualSays(export);
    broker.start();
    RelayFixture.produce(kafka, TAILS, 100, Map.of());
    assertEveryOffsetIsInThePortOrTheCluster(oldEvents, history);
    assertThat(kafka.offset(PRODUCED, OffsetSpec.latest())).isEqualTo(tieredEnd + 1);
    assertThat(kafka.offset(WORN, OffsetSpec.earliest())).isEqualTo(1000);
    assertConsumersSeeWhatIsExpected();

    goOnProducing(tieredEnd + 1);
    assertConsumersSeeWhatIsExpected();

    // A follower has only the batches to go by, and builds its own indexes from them.
    follower = broker.peer(root.resolve("follower"), 2);
    follower.configurePlugin(plugin);
    follower.start();
    reassign(List.of(2, 1));
    assertConsumersSeeWhatIsExpected();

    // The first broker uploads the very files that the export wrote.
    reassign(List.of(1, 2));
    CountDownLatch uploads = new CountDownLatch(1);
    model.faults(
        request ->
            request.method().equals("PUT") && request.key().endsWith(".rsm-manifest")
                ? new S3Fault.Hold(uploads)
                : S3Fault.NONE);
    for (String topic : List.of(TOPIC, EVENTS)) {
      kafka.alter(topic, Map.of("remote.storage.enable", "true", "local.retention.ms", "1000"));
    }
    String newFolder = folderOf(TOPIC);
    Await.until(
        "an upload is half done",
        () ->
            !model
                .requests(request -> request.key().matches(".*" + newFolder + ".*rsm-manifest"))
                .isEmpty());
    assertThat(prune().succeeded())
        .contains(
            "kept: no-manifest: " + newFolder, "kept: deleted-topic: " + oldFolder, "Deleted: 0");
    assertThat(command("verify", newFolder, "--holds=" + oldFolder).status()).isOne();
    uploads.countDown();
    kafka.awaitOnlyRemote(BOTH);
    kafka.awaitOnlyRemote(TAILS);
    assertEveryOffsetIsInThePortOrTheCluster(oldEvents, history);

    assertThat(command("verify", folderOf(EVENTS), "--holds=" + oldEvents).out())
        .contains("it lacks offset 0");
    assertThat(command("verify", newFolder, "--holds=" + oldFolder).succeeded())
        .contains("which is all");
    assertThat(prune(newFolder).succeeded()).contains("Deleted: 0");
    model.fail(
        3,
        request -> request.method().equals("DELETE") && request.key().endsWith(".log"),
        new S3Fault.Refuse(403, "AccessDenied"));
    assertThat(prune(oldFolder).err()).contains("cannot delete", "run this again");
    model.faults(request -> S3Fault.NONE);
    assertThat(prune(oldFolder).succeeded()).contains("deleted: deleted-topic: " + oldFolder);
    assertThat(Folders.files(bucket.folder()))
        .noneMatch(file -> file.startsWith(oldFolder))
        .anyMatch(file -> file.startsWith(oldEvents));
    assertConsumersSeeWhatIsExpected();
  }

  private Program command(String... words) throws Exception {
    return Launcher.run(
        root,
        "dev.outrider.cli.Main",
        Stream.concat(
                Stream.of(words),
                Stream.of("--broker-config=" + root.resolve("old/server.properties")))
            .toArray(String[]::new));
  }

  private Program prune(String... topic) throws Exception {
    return command(
        Stream.concat(
                Stream.of("prune", "--delete", "--bootstrap-server=" + broker.bootstrapServers()),
                Stream.of(topic))
            .toArray(String[]::new));
  }

  private String folderOf(String topic) throws Exception {
    return topic
        + "-"
        + kafka.admin().describeTopics(List.of(topic)).allTopicNames().get().get(topic).topicId();
  }

  private void createAsPrinted(String said) throws Exception {
    Matcher command =
        Pattern.compile("--create --topic=(\\S+) --replica-assignment \"(\\S+)\" --config (.*)")
            .matcher(said);
    assertThat(command.find()).as(said).isTrue();
    Map<Integer, List<Integer>> replicas = new HashMap<>();
    for (String id : command.group(2).replace("$BROKER", "1").split(",", -1)) {
      replicas.put(replicas.size(), List.of(Integer.valueOf(id)));
    }
    kafka.create(
        new NewTopic(command.group(1), replicas)
            .configs(
                Stream.of(command.group(3).split(" --config "))
                    .map(pair -> pair.split("=", 2))
                    .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]))));
  }

  private void assertEveryOffsetIsInThePortOrTheCluster(
      String oldEvents, List<List<String>> history) throws Exception {
    Path state = root.resolve("port");
    try (ForkedSidecar port =
        new ForkedSidecar(
            state,
            Map.of(
                "--broker-config",
                root.resolve("old/server.properties").toString(),
                "http.socket",
                root.resolve("run/data.sock").toString(),
                "admin.port",
                "0",
                "kafka.port",
                "0",
                "kafka.state.path",
                state.toString()))) {
      Properties login = Utils.loadProps(state.resolve("client.properties").toString());
      try (KafkaClients archive =
          new KafkaClients(login.getProperty("bootstrap.servers"), Utils.propsToStringMap(login))) {
        for (TopicPartition partition : TAILS) {
          List<String> old = history.get(partition.partition());
          assertThat(
                  RelayFixture.all(archive, new TopicPartition(oldEvents, partition.partition())))
              .hasSize(200)
              .isEqualTo(old);
          int first = (int) kafka.offset(partition, OffsetSpec.earliest());
          assertThat(first)
              .isBetween(
                  partition.partition() == 0 ? 200 : 130, partition.partition() == 0 ? 200 : 150);
          try (KafkaConsumer<byte[], byte[]> consumer =
              Consumers.at(kafka, partition, first, Map.of())) {
            List<String> rows = Consumers.readTo(consumer, 300);
            assertThat(rows).hasSize(300 - first);
            assertThat(rows.subList(0, 200 - first)).isEqualTo(old.subList(first, 200));
          }
        }
      }
    }
  }

  private void startCluster(String name) throws Exception {
    broker = new ForkedBroker(root.resolve(name), Consumers.QUICK_JVM);
    broker.configurePlugin(plugin);
    broker.start();
    kafka = new KafkaClients(broker.bootstrapServers());
  }

  private TopicDescription describe() throws Exception {
    return kafka.admin().describeTopics(List.of(TOPIC)).allTopicNames().get().get(TOPIC);
  }

  private KafkaProducer<byte[], byte[]> transactional(String id) {
    KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("transactional.id", id));
    producer.initTransactions();
    return producer;
  }

  private static List<Sent> send(
      KafkaProducer<byte[], byte[]> producer, TopicPartition partition, String name, int count) {
    List<Sent> sent =
        IntStream.range(0, count)
            .mapToObj(i -> Sent.by(producer, partition, name + "-" + i, 1000, null))
            .toList();
    producer.flush();
    return sent;
  }

  private void expect(TopicPartition partition, List<Seen> records, String... isolations) {
    for (String isolation : isolations) {
      expected
          .computeIfAbsent(new View(partition, isolation), view -> new ArrayList<>())
          .addAll(records);
    }
  }

  private static List<Seen> seen(List<Sent> sent) {
    return sent.stream()
        .map(
            one ->
                new Seen(
                    one.metadata().offset(),
                    one.metadata().timestamp(),
                    Rows.of(
                        one.metadata().partition(),
                        one.metadata().offset(),
                        one.key(),
                        one.value())))
        .toList();
  }

  /** Returns the offset at which the bucket now ends. */
  private long tierTransactionsAndLoseTheLastCommit(String folder) throws Exception {
    List<Seen> undecided;
    try (KafkaProducer<byte[], byte[]> plain = kafka.producer(Map.of("compression.type", "lz4"));
        KafkaProducer<byte[], byte[]> one = transactional("one");
        KafkaProducer<byte[], byte[]> two = transactional("two")) {
      for (int round = 0; round < 2; round++) {
        one.beginTransaction();
        two.beginTransaction();
        expect(PRODUCED, seen(send(one, PRODUCED, "aborted" + round, 60)), ALL);
        expect(PRODUCED, seen(send(two, PRODUCED, "committed" + round, 60)), ALL, COMMITTED);
        expect(PRODUCED, seen(send(plain, PRODUCED, "plain" + round, 30)), ALL, COMMITTED);
        two.commitTransaction();
        one.abortTransaction();
      }
      awaitMarkers(2 * (150 + 2));
      two.beginTransaction();
      undecided = seen(send(two, PRODUCED, "undecided", 200));
      two.commitTransaction();
    }
    long lastRecord = undecided.get(undecided.size() - 1).offset();
    awaitMarkers(lastRecord + 2);
    kafka.awaitOnlyRemote(List.of(PRODUCED));

    long end = Long.MAX_VALUE;
    Path objects = bucket.folder().resolve(folder + "/0");
    for (String name : Folders.files(objects)) {
      long start = Long.parseLong(name.substring(0, 20));
      if (start > lastRecord - 100) {
        Files.delete(objects.resolve(name));
        end = Math.min(end, start);
      }
    }
    long tieredEnd = end;
    expect(PRODUCED, undecided.stream().filter(it -> it.offset() < tieredEnd).toList(), ALL);
    return tieredEnd;
  }

  /** A commit or an abort returns before its marker is in the log. */
  private void awaitMarkers(long endOffset) throws Exception {
    Await.until(
        "the markers are in the log",
        () -> kafka.offset(PRODUCED, OffsetSpec.latest()) >= endOffset);
  }

  private void tierAWornPartition(String folder) throws IOException {
    String log = folder + "/1";
    new SyntheticSegment(log, 1250, 1).epoch(40, 900).append(20, 5, 500).writeTo(bucket.folder());
    for (SyntheticSegment kept :
        List.of(
            new SyntheticSegment(log, 1000, 0).epoch(40, 900).append(20, 5, 500),
            new SyntheticSegment(log, 1200, 0).epoch(40, 900).epoch(47, 1250).append(20, 5, 500))) {
      kept.writeTo(bucket.folder());
      List<String> rows = KafkaBatches.rows(1, kept.bytes());
      for (int i = 0; i < rows.size(); i++) {
        long offset = kept.startOffset() + i;
        Seen record = new Seen(offset, KafkaBatches.timestampOf(offset), rows.get(i));
        expect(WORN, List.of(record), ALL, COMMITTED);
      }
    }
  }

  private void swapFoldersAsTheManualSays(Path export) throws Exception {
    Matcher script =
        Pattern.compile("(?s)```sh\n(set -eu\n.*?)```")
            .matcher(Files.readString(Checkout.resolve("docs/restore.md")));
    assertThat(script.find()).isTrue();
    String said =
        Program.run(
                root,
                "env",
                "EXPORT_DIR=" + export,
                "LOG_DIR=" + broker.logDir(),
                "sh",
                "-c",
                script.group(1))
            .succeeded();
    assertThat(said).isEmpty();
  }

  /** These producers get the ids that the old cluster's had, and count their records from 0. */
  private void goOnProducing(long endOffset) {
    try (KafkaProducer<byte[], byte[]> plain = kafka.producer(Map.of());
        KafkaProducer<byte[], byte[]> two = transactional("two")) {
      List<Seen> first = seen(send(plain, PRODUCED, "new", 30));
      assertThat(first.get(0).offset()).isEqualTo(endOffset);
      expect(PRODUCED, first, ALL, COMMITTED);
      two.beginTransaction();
      expect(PRODUCED, seen(send(two, PRODUCED, "new-aborted", 5)), ALL);
      two.abortTransaction();
      two.beginTransaction();
      expect(PRODUCED, seen(send(two, PRODUCED, "new-committed", 5)), ALL, COMMITTED);
      two.commitTransaction();
      List<Seen> worn = seen(send(plain, WORN, "new", 5));
      assertThat(worn.get(0).offset()).isEqualTo(1300);
      expect(WORN, worn, ALL, COMMITTED);
    }
  }

  /** Makes these the replicas, waits until all are in sync, and has the first one lead. */
  private void reassign(List<Integer> replicas) throws Exception {
    var target = Optional.of(new NewPartitionReassignment(replicas));
    kafka
        .admin()
        .alterPartitionReassignments(Map.of(PRODUCED, target, WORN, target, TAILS.get(0), target))
        .all()
        .get();
    Await.until(
        "the replicas " + replicas + " are in sync, and the first leads",
        () -> {
          kafka.admin().electLeaders(ElectionType.PREFERRED, Set.copyOf(BOTH)).partitions().get();
          return describe().partitions().stream()
              .allMatch(
                  partition ->
                      partition.isr().size() == replicas.size()
                          && partition.leader() != null
                          && partition.leader().id() == replicas.get(0));
        });
  }

  private void assertConsumersSeeWhatIsExpected() throws Exception {
    for (Map.Entry<View, List<Seen>> entry : expected.entrySet()) {
      TopicPartition partition = entry.getKey().partition();
      List<Seen> records = entry.getValue();
      List<Seen> read = new ArrayList<>();
      try (KafkaConsumer<byte[], byte[]> consumer =
          Consumers.at(
              kafka,
              partition,
              kafka.offset(partition, OffsetSpec.earliest()),
              Map.of(
                  "isolation.level",
                  entry.getKey().isolation(),
                  "max.partition.fetch.bytes",
                  30_000,
                  "fetch.max.wait.ms",
                  200))) {
        Consumers.readTo(
            consumer,
            kafka.offset(partition, OffsetSpec.latest()),
            it ->
                read.add(
                    new Seen(
                        it.offset(),
                        it.timestamp(),
                        Rows.of(it.partition(), it.offset(), it.key(), it.value()))));
      }
      assertThat(read).as(entry.getKey().toString()).isEqualTo(records);
    }
    assertThat(kafka.offset(WORN, OffsetSpec.forTimestamp(KafkaBatches.timestampOf(1273))))
        .isEqualTo(1273);
    assertThat(kafka.offset(WORN, OffsetSpec.forTimestamp(KafkaBatches.timestampOf(1150))))
        .isEqualTo(1200);
  }
}
