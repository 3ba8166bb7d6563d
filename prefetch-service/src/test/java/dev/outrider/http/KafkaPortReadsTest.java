package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.outrider.format.PartitionId;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Fixture;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Kafka's consumer gets from a bucket through the port. */
class KafkaPortReadsTest extends KafkaPortFixture {
  private static final TopicPartition PAYMENTS = new TopicPartition("payments", 0);
  private static final String COMMITTED = "isolation.level=read_committed";

  private static List<String> committedRows() throws IOException {
    return Rows.read(Fixture.TRANSACTIONS.resolve("expected.read_committed.tsv"), 0);
  }

  private Path objectOf(String segment, String suffix) {
    return bucket.folder().resolve(Fixture.TRANSACTIONS.log(0) + "/" + segment + suffix);
  }

  private void remove(String segment) throws IOException {
    for (String suffix : List.of(".rsm-manifest", ".indexes", ".log")) {
      Files.delete(objectOf(segment, suffix));
    }
  }

  @ParameterizedTest
  @EnumSource
  void anotherWritersBucketIsReadFromAnyOffsetAtBothIsolationLevels(Fixture fixture)
      throws Exception {
    Folders.copy(fixture.objects(), bucket.folder());
    serve("store.prefix=" + fixture.prefix());
    Random random = new Random(1);
    for (int number : fixture.partitions()) {
      TopicPartition partition =
          new TopicPartition(PartitionId.parse(fixture.log(number)).topic(), number);
      for (String isolation : List.of("read_uncommitted", "read_committed")) {
        List<String> all =
            fixture == Fixture.TRANSACTIONS && isolation.equals("read_committed")
                ? committedRows()
                : fixture.expectedRows(number);
        for (int fetchBytes : new int[] {1, 9000, 1 << 20}) {
          KafkaConsumer<byte[], byte[]> consumer =
              consumerAt(
                  partition,
                  0,
                  "isolation.level=" + isolation,
                  "max.partition.fetch.bytes=" + fetchBytes,
                  "fetch.max.wait.ms=0");
          long from = fetchBytes == 9000 ? 0 : random.nextLong(offsetOf(all.get(all.size() - 1)));
          consumer.seek(partition, from);
          assertThat(readToEnd(consumer))
              .as("%s from %d in %d bytes", isolation, from, fetchBytes)
              .isEqualTo(all.stream().filter(row -> offsetOf(row) >= from).toList());
        }
      }
    }
  }

  @Test
  void readCommittedStopsAtATransactionWhoseEndIsNotTiered() throws Exception {
    Folders.copy(Fixture.TRANSACTIONS.objects(), bucket.folder());
    List<String> segments = Fixture.TRANSACTIONS.segments(0);
    int stoppedEarly = 0;
    for (int last = segments.size() - 1; last > 0; last--) {
      remove(segments.get(last));
      serve();
      KafkaConsumer<byte[], byte[]> consumer = consumerAt(PAYMENTS, 0, COMMITTED);
      long stable = consumer.endOffsets(List.of(PAYMENTS)).get(PAYMENTS);
      assertThat(stable)
          .isEqualTo(
              oldestOpen(
                  replay(Fixture.TRANSACTIONS.log(0), 0, 1 << 20),
                  Long.parseLong(segments.get(last).substring(0, 20))));
      assertThat(readToEnd(consumer))
          .isEqualTo(committedRows().stream().filter(row -> offsetOf(row) < stable).toList());
      assertThat(consumer.poll(Duration.ofMillis(100))).isEmpty();
      assertThat(consumer.position(PAYMENTS)).isEqualTo(stable);
      stoppedEarly += stable < Long.parseLong(segments.get(last).substring(0, 20)) ? 1 : 0;
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
    assertThat(stoppedEarly).as("ends with an open transaction").isPositive();
  }

  /** Goes by the markers, where the port goes by the snapshot. */
  private static long oldestOpen(byte[] batches, long endOffset) {
    Map<Long, Long> open = new HashMap<>();
    for (RecordBatch batch : MemoryRecords.readableRecords(ByteBuffer.wrap(batches)).batches()) {
      if (batch.isControlBatch()) {
        open.remove(batch.producerId());
      } else if (batch.isTransactional()) {
        open.putIfAbsent(batch.producerId(), batch.baseOffset());
      }
    }
    return open.values().stream().min(Long::compare).orElse(endOffset);
  }

  @Test
  void noRecordOfATransactionThatEndsInAHoleIsDelivered() throws Exception {
    List<String> segments = Fixture.TRANSACTIONS.segments(0);
    for (String lost : segments.subList(1, segments.size() - 1)) {
      bucket = s3.newBucket().behind(model);
      Folders.copy(Fixture.TRANSACTIONS.objects(), bucket.folder());
      serve();
      byte[] all = replay(Fixture.TRANSACTIONS.log(0), 0, 1 << 20);
      long hole = Long.parseLong(lost.substring(0, 20));
      int beforeHole = 0;
      for (RecordBatch batch : MemoryRecords.readableRecords(ByteBuffer.wrap(all)).batches()) {
        beforeHole += batch.lastOffset() < hole ? batch.sizeInBytes() : 0;
      }
      long undecided = oldestOpen(Arrays.copyOf(all, beforeHole), hole);
      remove(lost);
      serve();

      KafkaConsumer<byte[], byte[]> consumer =
          consumerAt(PAYMENTS, 0, COMMITTED, "max.partition.fetch.bytes=1");
      assertThat(readUntilStopped(consumer))
          .isEqualTo(committedRows().stream().filter(row -> offsetOf(row) < undecided).toList());
      assertThat(consumer.position(PAYMENTS)).isEqualTo(undecided);
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  @Test
  void aTransactionIndexThatCannotBeRightStopsTheReader() throws Exception {
    Folders.copy(Fixture.TRANSACTIONS.objects(), bucket.folder());
    int damaged = 0;
    for (String segment : Fixture.TRANSACTIONS.segments(0)) {
      JsonObject index =
          new JsonObject(Files.readString(objectOf(segment, ".rsm-manifest")))
              .getJsonObject("segmentIndexes")
              .getJsonObject("transaction");
      if (index != null && index.getInteger("size") > 0) {
        byte[] bytes = Files.readAllBytes(objectOf(segment, ".indexes"));
        bytes[index.getInteger("position")] = 1;
        Files.write(objectOf(segment, ".indexes"), bytes);
        damaged++;
      }
    }
    assertThat(damaged).isPositive();
    serve();

    assertThat(committedRows()).containsAll(readUntilStopped(consumerAt(PAYMENTS, 0, COMMITTED)));
    assertThat(admin("/failures").text()).contains("the transaction index of");
  }

  @Test
  void offsetsAreFoundByTimeAndAtBothEnds() throws Exception {
    List<SyntheticSegment> segments = tier(40, 3);
    segments.get(0).deleteFrom(bucket.folder());
    serve();
    Admin admin = kafkaAdmin();
    Map<OffsetSpec, Long> expected =
        Map.of(
            OffsetSpec.earliest(), 30L,
            OffsetSpec.latest(), 1200L,
            OffsetSpec.maxTimestamp(), 1199L,
            OffsetSpec.forTimestamp(0), 30L,
            OffsetSpec.forTimestamp(KafkaBatches.timestampOf(1017)), 1017L,
            OffsetSpec.forTimestamp(KafkaBatches.timestampOf(59) + 1), 60L,
            OffsetSpec.forTimestamp(KafkaBatches.timestampOf(1200)), -1L);
    for (OffsetSpec spec : expected.keySet()) {
      assertThat(admin.listOffsets(Map.of(PARTITION, spec)).all().get().get(PARTITION).offset())
          .isEqualTo(expected.get(spec));
    }

    segments.get(20).deleteFrom(bucket.folder());
    serve();
    assertThatThrownBy(
            () ->
                kafkaAdmin("retries=0")
                    .listOffsets(
                        Map.of(PARTITION, OffsetSpec.forTimestamp(KafkaBatches.timestampOf(610))))
                    .all()
                    .get(2, TimeUnit.SECONDS))
        .as("the record was in the hole")
        .isInstanceOfAny(ExecutionException.class, TimeoutException.class);
    Await.until("the hole is reported", () -> admin("/failures").text().contains("600-629"));
  }

  @Test
  void purgedOffsetsAreOutOfRangeAndOnesNotTieredYetAreWaitedFor() throws Exception {
    tier(segment(100).append(2, 10, 10));
    serve();
    assertThatThrownBy(() -> consumerAt(PARTITION, 99).poll(Duration.ofMinutes(1)))
        .isInstanceOf(OffsetOutOfRangeException.class);

    KafkaConsumer<byte[], byte[]> consumer = consumerAt(PARTITION, 130);
    assertThat(consumer.poll(Duration.ofSeconds(1))).isEmpty();
    SyntheticSegment later = tier(segment(120).append(2, 10, 10));
    assertThat(consumer.poll(Duration.ofMinutes(1)))
        .first()
        .extracting(record -> record.offset())
        .isEqualTo(130L);
    assertThat(consumer.position(PARTITION)).isEqualTo(later.endOffset() + 1);
  }

  @Test
  void aTopicTieredLaterAppearsAndAPartitionWithoutSegmentsIsEmpty() throws Exception {
    serve();
    KafkaConsumer<byte[], byte[]> consumer =
        consumer("group.id=g", "auto.offset.reset=earliest", "metadata.max.age.ms=100");
    assertThat(consumer.listTopics()).isEmpty();
    SyntheticSegment third =
        tier(new SyntheticSegment(LOG.replace("/0", "/2"), 0, 0).append(2, 10, 10));

    Await.until("it is listed", () -> consumer.listTopics().containsKey(TOPIC));
    List<TopicPartition> all =
        consumer.partitionsFor(TOPIC).stream()
            .map(one -> new TopicPartition(TOPIC, one.partition()))
            .toList();
    assertThat(consumer.endOffsets(all).values()).containsExactlyInAnyOrder(0L, 0L, 20L);
    consumer.assign(all);
    assertThat(readToEnd(consumer)).isEqualTo(rowsOf(2, third));
  }

  @Test
  void theEndIsReachedWhereCompactionHasRemovedTheLastOffsets() throws Exception {
    SyntheticSegment first = tier(segment(0).append(1, 10, 10).skip(40));
    tier(segment(50).skip(50));
    serve();
    KafkaConsumer<byte[], byte[]> consumer = consumerAt(PARTITION, 0, COMMITTED);
    assertThat(readToEnd(consumer)).isEqualTo(rowsOf(0, first));
    assertThat(consumer.position(PARTITION)).isEqualTo(100);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aHoleOrDamageHoldsTheConsumerInPlaceUntilItIsMended(boolean isHole) throws Exception {
    List<SyntheticSegment> segments = tier(3, 2);
    if (isHole) {
      segments.get(1).deleteFrom(bucket.folder());
    } else {
      byte[] bytes = segments.get(1).bytes();
      bytes[100] ^= 1;
      Files.write(bucket.folder().resolve(segments.get(1).key(".log")), bytes);
    }
    serve();
    KafkaConsumer<byte[], byte[]> consumer = consumerAt(PARTITION, 0, "auto.offset.reset=latest");
    try (Warnings warnings = new Warnings()) {
      assertThat(readUntilStopped(consumer)).isEqualTo(rowsOf(0, segments.get(0)));
      assertThat(readUntilStopped(consumer)).isEmpty();
      assertThat(warnings.lines()).anyMatch(line -> line.contains(isHole ? "20-39" : "20-29"));
    }
    assertThat(consumer.position(PARTITION)).isEqualTo(20);
    assertThat(metric("kafka_requests_total{api=\"fetch\",outcome=\"corrupt_message\"}"))
        .isPositive();

    tier(segments.get(1));
    List<String> rest = new ArrayList<>();
    Await.until(
        "it reads on",
        () -> catchThrowable(() -> rest.addAll(poll(consumer))) == null && rest.size() == 40);
    assertThat(rest).isEqualTo(rowsOf(0, segments.get(1), segments.get(2)));
  }

  @Test
  void aReaderWhoseRecordsAnElectionHasReplacedGetsAnErrorUntilItGoesBack() throws Exception {
    tier(segment(0).append(4, 10, 10));
    serve();
    KafkaConsumer<byte[], byte[]> consumer = consumerAt(PARTITION, 0);
    assertThat(readToEnd(consumer)).hasSize(40);

    SyntheticSegment newer = tier(segment(20).epoch(1, 20).append(4, 10, 10));
    assertThat(readUntilStopped(consumer)).isEmpty();
    assertThat(admin("/failures").text()).contains("diverged", "20-39");
    consumer.seek(PARTITION, 20);
    assertThat(readToEnd(consumer)).isEqualTo(rowsOf(0, newer));
  }

  @Test
  void aReaderNeverSlidesIntoATopicThatIsCreatedAgain() throws Exception {
    SyntheticSegment old = uploaded("Z", 1000, 2);
    serve();
    KafkaConsumer<byte[], byte[]> consumer =
        consumerAt(PARTITION, 0, "group.id=g", "enable.auto.commit=false", "client.id=same");
    assertThat(readToEnd(consumer)).hasSize(20);

    SyntheticSegment again = uploaded("B", 2000, 4);
    assertThat(readUntilStopped(consumer)).isEmpty();
    consumer.commitSync();

    TopicPartition byId = new TopicPartition(TOPIC + "-" + "Z".repeat(22), 0);
    assertThat(readToEnd(consumerAt(PARTITION, 0, "client.id=same"))).isEqualTo(rowsOf(0, again));
    assertThat(readToEnd(consumerAt(byId, 0))).isEqualTo(rowsOf(0, old));
    assertThat(consumer.listTopics()).containsOnlyKeys(TOPIC);
    Map<TopicPartition, OffsetAndMetadata> committed =
        consumer("group.id=g").committed(Set.of(PARTITION, byId));
    assertThat(committed.get(PARTITION)).isNull();
    assertThat(committed.get(byId).offset()).isEqualTo(20);
  }

  private SyntheticSegment uploaded(String idLetter, long timeMs, int batches) throws IOException {
    return tier(
        new SyntheticSegment(TOPIC + "-" + idLetter.repeat(22) + "/0", 0, 0)
            .uploadedAt(timeMs)
            .append(batches, 10, batches));
  }

  @Test
  void aSlowPartitionHoldsUpNoOtherAndLosesNothing() throws Exception {
    SyntheticSegment slow = tier(1, 5).get(0);
    SyntheticSegment quick =
        tier(new SyntheticSegment(LOG.replace("/0", "/1"), 0, 0).append(50, 10, 1000));
    serve("prefetch.hedge.enabled=false", "store.request.timeout=1h");
    hold(request -> request.gets(slow.key(".log")));
    KafkaConsumer<byte[], byte[]> consumer =
        consumer(
            "auto.offset.reset=earliest",
            "fetch.max.wait.ms=120000",
            "request.timeout.ms=130000",
            "max.partition.fetch.bytes=20000");
    consumer.assign(List.of(PARTITION, new TopicPartition(TOPIC, 1)));

    List<String> rows = new ArrayList<>();
    Await.until("the other is read", () -> rows.addAll(poll(consumer)) && rows.size() == 500);
    assertThat(rows).isEqualTo(rowsOf(1, quick));
    release.countDown();
    rows.clear();
    Await.until("the slow one is read", () -> rows.addAll(poll(consumer)) && rows.size() == 50);
    assertThat(rows).isEqualTo(rowsOf(0, slow));
  }

  @Test
  void aStoreThatFailsIsRetriedWithoutAnErrorForTheProgram() throws Exception {
    SyntheticSegment segment = tier(1, 5).get(0);
    serve();
    model.faults(
        request -> request.gets(".log") ? new S3Fault.Refuse(403, "AccessDenied") : S3Fault.NONE);
    KafkaConsumer<byte[], byte[]> consumer = consumerAt(PARTITION, 0);
    Await.until(
        "it has failed",
        () -> poll(consumer).isEmpty() && admin("/failures").text().contains("store_unavailable"));
    model.faults(request -> S3Fault.NONE);
    assertThat(readToEnd(consumer)).isEqualTo(rowsOf(0, segment));
  }

  @Test
  void partitionsThatDoNotFitInTheBudgetTogetherAreAllRead() throws Exception {
    List<String> expected = new ArrayList<>();
    for (int number = 0; number < 40; number++) {
      expected.addAll(
          rowsOf(
              number,
              tier(
                  new SyntheticSegment(LOG.replace("/0", "/" + number), 0, 0)
                      .append(30, 10, 1000))));
    }
    serve("prefetch.memory.budget=4MiB", "prefetch.hedge.enabled=false");
    KafkaConsumer<byte[], byte[]> consumer = consumer("auto.offset.reset=earliest");
    consumer.assign(
        IntStream.range(0, 40).mapToObj(number -> new TopicPartition(TOPIC, number)).toList());

    assertThat(readToEnd(consumer).stream().sorted().toList())
        .isEqualTo(expected.stream().sorted().toList());
    assertThat(metric("downloaded_bytes_total") / metric("delivered_bytes_total")).isLessThan(1.3);
  }
}
