package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.setup.SettingsException;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.SyntheticSegment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaPortGroupsTest extends KafkaPortFixture {
  private static final String EARLIEST = "auto.offset.reset=earliest";

  private final List<String> expected = new ArrayList<>();

  private void tierPartitions(int count, long startOffset) throws IOException {
    for (int number = 0; number < count; number++) {
      expected.addAll(
          rowsOf(
              number,
              tier(
                  new SyntheticSegment(LOG.replace("/0", "/" + number), startOffset, 0)
                      .append(5, 10, 10))));
    }
  }

  private KafkaConsumer<byte[], byte[]> member(String... more) throws IOException {
    Stream<String> usual = Stream.of("group.id=g", EARLIEST, "heartbeat.interval.ms=100");
    KafkaConsumer<byte[], byte[]> member =
        consumer(Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
    member.subscribe(List.of(TOPIC));
    return member;
  }

  private static void pollUntil(
      List<KafkaConsumer<byte[], byte[]>> members,
      List<String> rows,
      String what,
      BooleanSupplier done)
      throws Exception {
    Await.until(
        what,
        () -> {
          members.forEach(member -> rows.addAll(poll(member)));
          return done.getAsBoolean();
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"RangeAssignor", "CooperativeStickyAssignor"})
  void membersShareThePartitionsAndReadEachRecordOnceThroughRebalances(String assignor)
      throws Exception {
    tierPartitions(6, 0);
    serve();
    String strategy = "partition.assignment.strategy=org.apache.kafka.clients.consumer." + assignor;
    List<String> rows = new ArrayList<>();
    List<KafkaConsumer<byte[], byte[]>> members = new ArrayList<>(List.of(member(strategy)));
    pollUntil(members, rows, "one has read all", () -> rows.size() >= expected.size());
    members.get(0).commitSync();

    members.add(member(strategy));
    members.add(member(strategy));
    pollUntil(
        members,
        rows,
        "three share",
        () -> members.stream().allMatch(member -> member.assignment().size() == 2));
    assertThat(kafkaAdmin().describeConsumerGroups(List.of("g")).all().get().get("g").members())
        .hasSize(3);
    tierPartitions(6, 50);
    pollUntil(members, rows, "three have read on", () -> rows.size() >= expected.size());

    members.remove(0).close();
    pollUntil(
        members,
        rows,
        "two share",
        () -> members.stream().allMatch(member -> member.assignment().size() == 3));
    tierPartitions(6, 100);
    pollUntil(members, rows, "two have read on", () -> rows.size() >= expected.size());
    assertThat(rows).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aMemberThatFallsSilentLosesItsPartitionsAndMayNoLongerCommit() throws Exception {
    tierPartitions(2, 0);
    serve();
    KafkaConsumer<byte[], byte[]> stays = member();
    // A static member does not say that it leaves.
    KafkaConsumer<byte[], byte[]> goes = member("group.instance.id=one", "session.timeout.ms=6000");
    pollUntil(
        List.of(stays, goes),
        new ArrayList<>(),
        "two share",
        () -> stays.assignment().size() == 1 && goes.assignment().size() == 1);
    assertThatThrownBy(
            () ->
                consumerAt(PARTITION, 0, "group.id=g")
                    .commitSync(Map.of(PARTITION, new OffsetAndMetadata(3))))
        .isInstanceOf(CommitFailedException.class);

    goes.close();
    pollUntil(
        List.of(stays), new ArrayList<>(), "one has both", () -> stays.assignment().size() == 2);
  }

  @Test
  void aConfirmedCommitIsOnTheDiskAndAGroupGoesOnFromItAfterARestart() throws Exception {
    tierPartitions(1, 0);
    serve();
    List<String> before = Folders.files(bucket.folder());
    consumerAt(PARTITION, 0, "group.id=g", "enable.auto.commit=false")
        .commitSync(Map.of(PARTITION, new OffsetAndMetadata(17, "\u00e9\n")));
    assertThat(state.resolve("offsets.json"))
        .content(UTF_8)
        .contains("\"version\":1", "\"offset\":17");
    assertThat(Folders.files(bucket.folder())).isEqualTo(before);

    serve();
    assertThat(kafkaAdmin().listConsumerGroupOffsets("g").partitionsToOffsetAndMetadata().get())
        .containsExactly(Map.entry(PARTITION, new OffsetAndMetadata(17, "\u00e9\n")));
    List<String> rows = new ArrayList<>();
    pollUntil(List.of(member()), rows, "it has read on", () -> rows.size() >= 33);
    assertThat(rows).isEqualTo(expected.subList(17, 50));
  }

  @Test
  void aCommitThatCannotBeSavedIsNotConfirmed() throws Exception {
    tierPartitions(1, 0);
    serve();
    Files.createDirectories(state.resolve("offsets.json.new/in-the-way"));
    KafkaConsumer<byte[], byte[]> consumer =
        consumerAt(PARTITION, 0, "group.id=g", "enable.auto.commit=false");
    Map<TopicPartition, OffsetAndMetadata> offset = Map.of(PARTITION, new OffsetAndMetadata(17));
    assertThatThrownBy(() -> consumer.commitSync(offset, Duration.ofSeconds(1)))
        .isInstanceOf(KafkaException.class);

    Files.delete(state.resolve("offsets.json.new/in-the-way"));
    consumer.commitSync(offset);
    assertThat(state.resolve("offsets.json")).content().contains("\"offset\":17");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{\"version\":1,\"grou|cannot be read",
        "{}|cannot be read",
        "{\"version\":2}|a later release"
      })
  void offsetsThatCannotBeReadStopTheStartAndStayAsTheyAre(String content, String why)
      throws Exception {
    Path file = Files.writeString(state.resolve("offsets.json"), content);
    assertThatThrownBy(this::serve)
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll(file.toString(), why);
    assertThat(file).hasContent(content);
  }

  @Test
  void twoNodesServeOneGroup(@TempDir Path otherState) throws Exception {
    tierPartitions(4, 0);
    int first = FreePorts.next();
    int second = FreePorts.next();
    String nodes = "127.0.0.1:" + first + ", 127.0.0.1:" + second;
    serve("kafka.port=" + first, "kafka.nodes=" + nodes);
    Map<String, String> settings = bucket.sidecarSettings();
    settings.putAll(
        Map.of(
            "kafka.port",
            Integer.toString(second),
            "kafka.nodes",
            nodes,
            "kafka.state.path",
            state.toString()));
    assertThatThrownBy(
            () -> Sidecar.start(Settings.load(new Sources(null, null, Map.of(), settings))))
        .hasMessageContaining("a kafka.state.path of its own");

    settings.put("kafka.state.path", otherState.toString());
    try (Sidecar other =
        Sidecar.start(Settings.load(new Sources(null, null, Map.of(), settings)))) {
      List<String> rows = new ArrayList<>();
      KafkaConsumer<byte[], byte[]> member = member("bootstrap.servers=" + other.kafka().address());
      pollUntil(List.of(member), rows, "it has read all", () -> rows.size() >= expected.size());
      member.commitSync();

      assertThat(rows).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(Prometheus.scrape(other.adminUrl(), "outrider_delivered_bytes_total"))
          .isPositive()
          .isEqualTo(metric("delivered_bytes_total"));
      assertThat(
              kafkaAdmin()
                  .listConsumerGroupOffsets("g")
                  .partitionsToOffsetAndMetadata()
                  .get()
                  .values())
          .hasSize(4)
          .allMatch(one -> one.offset() == 50);
    }
  }
}
