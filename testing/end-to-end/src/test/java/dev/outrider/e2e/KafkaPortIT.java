package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a real broker has tiered is read through the Kafka port exactly as through that broker. */
@Tag("slow")
class KafkaPortIT {
  private static final List<String> ISOLATIONS = List.of("read_uncommitted", "read_committed");

  record Row(int partition, long offset, long timestampMs, String key, String value) {
    static Row of(ConsumerRecord<byte[], byte[]> record) {
      return new Row(
          record.partition(),
          record.offset(),
          record.timestamp(),
          new String(record.key(), UTF_8),
          new String(record.value(), UTF_8));
    }

    /** As kcat is told to print it. */
    @Override
    public String toString() {
      return partition + " " + offset + " " + timestampMs + " " + key + " " + value;
    }
  }

  @TempDir Path folder;
  @AutoClose private EmbeddedS3 s3;
  @AutoClose private S3Model model;
  @AutoClose private ForkedBroker broker;
  @AutoClose private KafkaClients kafka;
  @AutoClose private ForkedSidecar sidecar;
  private final Random random = new Random(1);
  private Map<String, String> settings;
  private SeededTopics topics;

  private Bucket newBucket() throws IOException {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    model = new S3Model(s3);
    Bucket bucket = s3.newBucket().behind(model);
    settings = bucket.sidecarSettings();
    settings.put("kafka.port", Integer.toString(FreePorts.next()));
    settings.put("kafka.state.path", folder.resolve("state").toString());
    return bucket;
  }

  private KafkaConsumer<byte[], byte[]> throughPort(Map<String, Object> more) throws IOException {
    Properties all = Utils.loadProps(folder.resolve("state/client.properties").toString());
    all.put("auto.offset.reset", "none");
    all.putAll(more);
    return new KafkaConsumer<>(all, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  @Test
  void everyClientGetsWhatTheBrokerGaveAlsoOnceTheBrokerIsGone() throws Exception {
    Map<String, String> plugin = newBucket().pluginSettings();
    KeyFiles keys = KeyFiles.rsa(folder, "k");
    plugin.putAll(keys.pluginSettings("k"));
    plugin.putAll(Map.of("compression.enabled", "true", "chunk.size", "8192"));
    settings.put("encryption.private.keys", "k=" + keys.privateKey());
    broker = new ForkedBroker(folder.resolve("broker"), Consumers.QUICK_JVM);
    broker.configurePlugin(plugin);
    broker.start();
    kafka = new KafkaClients(broker.bootstrapServers());
    topics = new SeededTopics(kafka, "4.4", random);
    List<TopicPartition> partitions = topics.tier(broker);
    sidecar = new ForkedSidecar(folder.resolve("sidecar"), settings);

    Map<String, List<String>> expected = new HashMap<>();
    for (String isolation : ISOLATIONS) {
      for (TopicPartition partition : partitions) {
        compare(partition, isolation)
            .forEach(
                row ->
                    expected
                        .computeIfAbsent(partition.topic() + isolation, key -> new ArrayList<>())
                        .add(row.toString()));
      }
    }
    assertThat(expected.get("mixedread_committed").size())
        .isBetween(1000, expected.get("mixedread_uncommitted").size() - 500);

    broker.close();
    for (String isolation : ISOLATIONS) {
      for (String topic : List.of("mixed", "compacted")) {
        assertThat(
                kcat(
                    "-C",
                    "-t",
                    topic,
                    "-X",
                    "isolation.level=" + isolation,
                    "-X",
                    "fetch.message.max.bytes=5000"))
            .containsExactlyInAnyOrderElementsOf(expected.get(topic + isolation));
      }
    }
    List<String> committed = expected.get("mixedread_committed");
    assertThat(kcat("-G", "c", "mixed", "-X", "auto.offset.reset=earliest"))
        .containsExactlyInAnyOrderElementsOf(committed);
    List<String> rows = new ArrayList<>(readWithKafka39(500));

    sidecar.close();
    sidecar = new ForkedSidecar(folder.resolve("restarted"), settings);
    rows.addAll(readWithKafka39(committed.size() - 500));
    assertThat(rows).containsExactlyInAnyOrderElementsOf(committed);
    assertThat(kcat("-G", "c", "mixed", "-X", "auto.offset.reset=earliest")).isEmpty();
    assertThat(folder.resolve("restarted/sidecar.log"))
        .content()
        .contains("kcat -F " + folder.resolve("state/kcat.conf"))
        .doesNotContain("WARN", Files.readString(Path.of(Token.file())).strip());
  }

  /** Returns all records of a partition. */
  private List<Row> compare(TopicPartition partition, String isolation) throws Exception {
    long end = kafka.offset(partition, OffsetSpec.latest());
    try (KafkaConsumer<byte[], byte[]> real =
        Consumers.at(
            kafka, partition, 0, Map.of("isolation.level", isolation, "fetch.max.wait.ms", 10))) {
      List<Row> all = read(real, partition, 0, end);
      for (int fetchBytes : new int[] {1, 3000, 1 << 20}) {
        try (KafkaConsumer<byte[], byte[]> ours =
            throughPort(
                Map.of(
                    "isolation.level",
                    isolation,
                    "max.partition.fetch.bytes",
                    fetchBytes,
                    "fetch.max.wait.ms",
                    10))) {
          ours.assign(List.of(partition));
          assertThat(ours.beginningOffsets(List.of(partition)))
              .isEqualTo(real.beginningOffsets(List.of(partition)));
          assertThat(ours.endOffsets(List.of(partition))).containsEntry(partition, end);
          for (int seek = 0; seek < 4; seek++) {
            long from = seek == 0 ? 0 : random.nextLong(end);
            assertThat(read(ours, partition, from, end))
                .as("%s, %s, from %d in %d bytes", partition, isolation, from, fetchBytes)
                .isEqualTo(all.stream().filter(row -> row.offset() >= from).toList());
            Map<TopicPartition, Long> time = Map.of(partition, topics.anyTime());
            assertThat(foundBy(ours, time)).as("%s", time).isEqualTo(foundBy(real, time));
          }
        }
      }
      return all;
    }
  }

  private static List<Long> foundBy(
      KafkaConsumer<byte[], byte[]> consumer, Map<TopicPartition, Long> time) {
    return consumer.offsetsForTimes(time).values().stream()
        .filter(Objects::nonNull)
        .flatMap(found -> Stream.of(found.offset(), found.timestamp()))
        .toList();
  }

  private static List<Row> read(
      KafkaConsumer<byte[], byte[]> consumer, TopicPartition partition, long from, long end) {
    List<Row> rows = new ArrayList<>();
    consumer.seek(partition, from);
    Consumers.readTo(consumer, end, record -> rows.add(Row.of(record)));
    return rows;
  }

  private List<String> kcat(String... arguments) throws Exception {
    Stream<String> usual =
        Stream.of(
            "kcat",
            "-F",
            folder.resolve("state/kcat.conf").toString(),
            "-e",
            "-q",
            "-f",
            "%p %o %T %k %s\\n");
    return Program.run(folder, Stream.concat(usual, Stream.of(arguments)).toArray())
        .succeeded()
        .lines()
        .toList();
  }

  private List<String> readWithKafka39(int records) throws Exception {
    String classPath =
        ForkedBroker.classPathOf("3.9")
            + File.pathSeparator
            + Checkout.resolve("testing/end-to-end/target/test-classes");
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    return Program.run(
            folder,
            java,
            "-cp",
            classPath,
            RowsConsumer.class.getName(),
            folder.resolve("state/client.properties"),
            "mixed",
            records)
        .succeeded()
        .lines()
        .filter(line -> line.matches("\\d \\d+ .*"))
        .toList();
  }

  @Test
  void aThousandPartitionsAreDownloadedOnceWithinTheDefaultMemory() throws Exception {
    Bucket bucket = newBucket();
    String topic = "wide-" + "A".repeat(22);
    SyntheticSegment segment =
        new SyntheticSegment(topic + "/0", 0, 0).append(260, 4, 4000).writeTo(bucket.folder());
    for (int number = 1; number < 1000; number++) {
      Path partition = Files.createDirectory(bucket.folder().resolve(topic + "/" + number));
      for (String key : segment.objects().keySet()) {
        Files.createLink(
            partition.resolve(Path.of(key).getFileName()), bucket.folder().resolve(key));
      }
    }
    model.latency(S3Latency.TYPICAL);
    sidecar = new ForkedSidecar(folder.resolve("sidecar"), settings);

    long[] next = new long[1000];
    try (KafkaConsumer<byte[], byte[]> consumer =
        throughPort(
            Map.of(
                "group.id",
                "g",
                "auto.offset.reset",
                "earliest",
                "isolation.level",
                "read_committed"))) {
      consumer.subscribe(List.of("wide"));
      while (LongStream.of(next).sum() < 1000 * (segment.endOffset() + 1)) {
        assertThat(consumer.poll(Duration.ofMinutes(1)))
            .isNotEmpty()
            .allMatch(record -> record.offset() == next[record.partition()]++);
      }
    }
    double perByte = model.bytesSent() / (1000.0 * segment.bytes().length);
    long residentMib =
        Long.parseLong(
                Files.readString(Path.of("/proc/" + sidecar.process().pid() + "/status"))
                    .replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1"))
            >> 10;
    System.out.printf("%d MiB resident, %.2f bytes per byte%n", residentMib, perByte);
    assertThat(perByte).isLessThanOrEqualTo(1.15);
    assertThat(residentMib).isLessThanOrEqualTo(512);
  }
}
