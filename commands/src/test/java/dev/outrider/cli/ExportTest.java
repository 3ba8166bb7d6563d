package dev.outrider.cli;

import static dev.outrider.cli.ExportedLog.contentOf;
import static dev.outrider.probe.TestSegments.LOG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.probe.TestSegments;
import dev.outrider.testkit.Fixture;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExportTest {
  @TempDir Path root;
  private Path bucket;
  private Path to;
  private String prefix = "";
  private int serial;

  /** Runs on the export's thread, each time that it has shown a new percentage. */
  private IntConsumer onProgress;

  private record Result(int status, String out, String err) {
    Result succeeded() {
      assertThat(status).as(err).isZero();
      return this;
    }

    void failedWith(String... words) {
      assertThat(err).contains(words);
      assertThat(status).isOne();
    }

    JsonObject partition(int index) {
      return new JsonObject(out).getJsonArray("partitions").getJsonObject(index);
    }

    List<JsonObject> list(String name) {
      return partition(0).getJsonArray(name).stream().map(JsonObject.class::cast).toList();
    }

    List<String> skipped() {
      return list("skipped").stream()
          .map(range -> range.getLong("firstOffset") + "-" + range.getLong("lastOffset"))
          .toList();
    }
  }

  @BeforeEach
  void createBucket() throws IOException {
    bucket = Files.createDirectory(root.resolve("bucket"));
    to = root.resolve("export");
  }

  private Result export(String line) {
    return run("export --to " + to + " " + line);
  }

  private Result run(String line) {
    List<String> arguments = new ArrayList<>(List.of(line.split(" ")));
    arguments.add("--set=store.type=filesystem");
    arguments.add("--set=filesystem.root=" + bucket);
    arguments.add("--set=store.prefix=" + prefix);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    PrintStream watched =
        new PrintStream(err, true, UTF_8) {
          @Override
          public void print(String text) {
            super.print(text);
            if (text.startsWith("\r[")) {
              onProgress.accept(Integer.parseInt(text.replaceAll("\\D", "")));
            }
          }
        };
    int status =
        Main.commandLine(new Console(out, false, watched, onProgress != null))
            .execute(arguments.toArray(String[]::new));
    return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  private void load(Fixture fixture) throws IOException {
    Folders.copy(fixture.objects(), bucket);
    prefix = fixture.prefix();
  }

  private SyntheticSegment segment(long start) {
    return new SyntheticSegment(LOG, start, serial++);
  }

  private SyntheticSegment tierTen(long start) throws IOException {
    return segment(start).append(2, 5, 100).writeTo(bucket);
  }

  private Path file(SyntheticSegment segment, String suffix) {
    return bucket.resolve(segment.key(suffix));
  }

  private ExportedLog exported(String topic, int partition) {
    return new ExportedLog(to.resolve(topic + "-" + partition), partition);
  }

  private ExportedLog exported() {
    return exported("t", 0);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 100",
    "100, 100",
    "113, 110",
    "115, 115",
    "129, 125",
    "130, 130",
    "end, 130",
    "END, 130",
    "2023-11-14T22:15:17Z, 115",
    "1700000117000, 115",
    "2020-01-01, 100",
    "2024-01-01, 130"
  })
  void fromLeavesOutTheBatchesBeforeAndKeepsTheEnd(String from, long first) throws IOException {
    List<String> rows = rowsOf(tierTen(100), tierTen(110), tierTen(120));
    for (int run = 0; run < 2; run++) {
      JsonObject result = export("t --json --from " + from).succeeded().partition(0);
      assertThat(result.getLong("firstOffset")).isEqualTo(first);
      assertThat(result.getLong("endOffset")).isEqualTo(130);
      assertThat(exported().rows()).isEqualTo(rows.subList((int) first - 100, 30));
      assertThat(exported().baseOffsets(".log")).startsWith(first).endsWith(130L);
    }
  }

  @Test
  void anEmptyLogFollowsTheBucketsEndAndATailIsNotTakenForTheWhole() throws IOException {
    tierTen(0);
    export("t --from end").succeeded();
    SyntheticSegment second = tierTen(10);
    export("t --from end").succeeded();
    assertThat(exported().baseOffsets(".log")).containsExactly(20L);

    export("t --from 21").failedWith("--from 21 is beyond the bucket", "offset 20");
    export("t --from 10").succeeded();
    assertThat(exported().rows()).isEqualTo(rowsOf(second));
    export("t").failedWith("was begun at offset 10", "give the same --from");
    assertThat(export("t --from yesterday").status()).isEqualTo(2);
  }

  @Test
  void aTailThatBeginsInsideATransactionStillHidesWhatWasAborted() throws IOException {
    load(Fixture.TRANSACTIONS);
    export("payments --undecided abort").succeeded();
    List<String> committed = exported("payments", 0).committedRows();
    for (long from = 50; from < 1700; from += 173) {
      to = root.resolve("from-" + from);
      long first =
          export("payments --json --undecided abort --from " + from)
              .succeeded()
              .partition(0)
              .getLong("firstOffset");
      assertThat(exported("payments", 0).committedRows())
          .isEqualTo(
              committed.stream()
                  .filter(row -> Long.parseLong(row.split("\t")[1]) >= first)
                  .toList());
    }
  }

  @Test
  void severalTopicsOrAllSayTheirDiskFirstAndHowToCreateThem() throws IOException {
    tierTen(0);
    new SyntheticSegment("u-" + "B".repeat(22) + "/2", 0, 0).append(100, 10, 1024).writeTo(bucket);
    Result both = export("t u --json").succeeded();
    assertThat(both.err()).containsPattern("(?s)needs about 1.0MiB of disk, and .* is free.*t-0: ");
    assertThat(new JsonObject(both.out()).getJsonArray("createCommands"))
        .hasSize(2)
        .last()
        .asString()
        .contains(
            "--create --topic=u --replica-assignment \"$BROKER,$BROKER,$BROKER\"",
            "retention.ms=-1");
    assertThat(export("--all").succeeded().err())
        .contains("needs about 0B", "--topic=t ", "--topic=u ");

    to = root.resolve("again");
    new SyntheticSegment("u-" + "C".repeat(22) + "/0", 0, 0).append(1, 1, 1).writeTo(bucket);
    assertThat(export("--all").err()).contains("u has been created more than once");
    assertThat(export("u-" + "B".repeat(22) + " u-" + "C".repeat(22)).err())
        .contains("two ids of u");
    assertThat(export("--all u-" + "C".repeat(22)).succeeded().out()).contains("2 of 2");
    assertThat(export("--json").err()).contains("name a TOPIC, or give --all");
  }

  private static List<String> rowsOf(SyntheticSegment... segments) {
    return Arrays.stream(segments)
        .flatMap(segment -> KafkaBatches.rows(0, segment.bytes()).stream())
        .toList();
  }

  private static long offsetOf(String row) {
    return Long.parseLong(row.split("\t", -1)[1]);
  }

  private static List<String> without(List<String> rows, long first, long last) {
    return rows.stream().filter(row -> offsetOf(row) < first || offsetOf(row) > last).toList();
  }

  private static List<String> committedPayments() throws IOException {
    return Rows.read(Fixture.TRANSACTIONS.resolve("expected.read_committed.tsv"), 0);
  }

  /** Returns the path of a fixture's segment in the bucket, without a suffix. */
  private String stem(Fixture fixture, int partition, String segment) {
    return bucket.resolve(prefix + fixture.log(partition)).resolve(segment).toString();
  }

  /** Hides one of the payments' segments, and returns its first offset. */
  private long losePayments(int index) throws IOException {
    String name = Fixture.TRANSACTIONS.segments(0).get(index);
    Files.delete(Path.of(stem(Fixture.TRANSACTIONS, 0, name) + ".rsm-manifest"));
    return Long.parseLong(name.substring(0, 20));
  }

  private byte[] brokersIndexes(Fixture fixture, int partition, IndexKind kind) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (String name : fixture.segments(partition)) {
      String stem = stem(fixture, partition, name);
      var range =
          Manifest.parse(
                  SegmentKey.parse(PartitionId.parse(fixture.log(partition)), name),
                  Files.readAllBytes(Path.of(stem + ".rsm-manifest")),
                  KeyRing.EMPTY)
              .indexes()
              .get(kind);
      if (range != null) {
        all.write(
            Files.readAllBytes(Path.of(stem + ".indexes")), (int) range.from(), range.length());
      }
    }
    return all.toByteArray();
  }

  @ParameterizedTest
  @CsvSource({"PLAIN,orders", "ZSTD,events", "TRANSACTIONS,payments", "COMPACTED,accounts"})
  void holdsTheFixturesRecordsAtBothIsolationLevels(Fixture fixture, String topic)
      throws IOException {
    load(fixture);
    export(topic).succeeded();
    for (int partition : fixture.partitions()) {
      List<String> all = fixture.expectedRows(partition);
      assertThat(exported(topic, partition).rows()).isEqualTo(all);
      assertThat(exported(topic, partition).committedRows())
          .isEqualTo(fixture == Fixture.TRANSACTIONS ? committedPayments() : all);
    }
  }

  @Test
  void listsTheAbortedTransactionsAsTheBrokerDidButForTheProducersIds() throws IOException {
    load(Fixture.TRANSACTIONS);
    assertThat(export("payments --json").succeeded().list("undecidedTransactions")).isEmpty();
    ByteBuffer expected =
        ByteBuffer.wrap(brokersIndexes(Fixture.TRANSACTIONS, 0, IndexKind.TRANSACTION));
    for (int at = Short.BYTES; at < expected.limit(); at += 34) {
      expected.putLong(at, expected.getLong(at) + 1_000_000_000_000_000L);
    }
    assertThat(exported("payments", 0).joined(".txnindex"))
        .isNotEmpty()
        .isEqualTo(expected.array());
  }

  @Test
  void writesTheFilesThatABrokerNeedsAndEndsWithAnEmptySegment() throws IOException {
    SyntheticSegment first = segment(100).append(30, 2, 300).writeTo(bucket);
    SyntheticSegment second = segment(160).append(1, 5, 10).skip(7).writeTo(bucket);
    JsonObject told = export("t --json").succeeded().partition(0);
    assertThat(List.of("firstOffset", "lastOffset", "endOffset"))
        .map(told::getLong)
        .containsExactly(100L, 171L, 172L);
    ExportedLog log = exported();
    assertThat(log.joined(".log")).startsWith(first.bytes()).endsWith(second.bytes());
    assertThat(log.joined(".index")).isNotEmpty().isEqualTo(first.offsetIndex());
    assertThat(log.joined(".timeindex"))
        .endsWith(
            ByteBuffer.allocate(24)
                .putLong(KafkaBatches.timestampOf(159))
                .putInt(59)
                .putLong(KafkaBatches.timestampOf(164))
                .putInt(4)
                .array());
    for (String suffix : List.of(".log", ".index", ".timeindex")) {
      assertThat(log.baseOffsets(suffix)).containsExactly(100L, 160L, 172L);
    }
    assertThat(log.baseOffsets(".snapshot")).containsExactly(160L, 172L);
    assertThat(log.folder().resolve("leader-epoch-checkpoint")).hasContent("0\n1\n0 100\n");
  }

  @Test
  void splitsASegmentWhoseOffsetsSpanMoreThanAnIndexCanHold() throws IOException {
    SyntheticSegment wide = segment(0).append(1, 5, 1).skip(1L << 32).append(1, 5, 1);
    wide.writeTo(bucket);
    export("t").succeeded();
    assertThat(exported().rows()).isEqualTo(rowsOf(wide));
    assertThat(exported().baseOffsets(".log")).containsExactly(0L, (1L << 32) + 5, (1L << 32) + 10);
  }

  @Test
  void decryptsAndNeverSkipsASegmentForWantOfItsKey() throws Exception {
    KeyFiles keys = TestSegments.keys(root, "right");
    SyntheticSegment plain = TestSegments.plain(bucket, "", 0);
    SyntheticSegment encrypted = TestSegments.encrypted(bucket, 1, "k1", keys);
    // It holds the same offsets, so no read needs the key.
    segment(10).append(2, 5, 10).writeTo(bucket);
    export("t --skip-holes").failedWith("k1");
    assertThat(exported().folder()).doesNotExist();
    Files.delete(bucket.resolve(new SyntheticSegment(LOG, 10, 0).key(".rsm-manifest")));
    export("t --set=encryption.private.keys=k1=" + keys.privateKey()).succeeded();
    assertThat(exported().rows()).isEqualTo(rowsOf(plain, encrypted));
  }

  @Test
  void writesEachOffsetOnceWhereSegmentsOverlap() throws IOException {
    tierTen(0);
    tierTen(5);
    tierTen(5);
    tierTen(10);
    export("t").succeeded();
    assertThat(exported().joined(".log")).isEqualTo(segment(0).append(4, 5, 100).bytes());
  }

  @Test
  void followsTheNewestLeaderEvenIfItAppearsAfterARun() throws IOException {
    SyntheticSegment kept = tierTen(0);
    SyntheticSegment parted = tierTen(10);
    tierTen(20);
    export("t").succeeded();
    SyntheticSegment newer = segment(15).epoch(3, 15).append(1, 3, 100).writeTo(bucket);
    assertThat(export("t").succeeded().err()).contains("replaced the records from offset 15 on");
    List<String> expected = new ArrayList<>(without(rowsOf(kept, parted), 15, 19));
    expected.addAll(rowsOf(newer));
    assertThat(exported().rows()).isEqualTo(expected);
    assertThat(exported().batches()).map(RecordBatch::partitionLeaderEpoch).containsOnly(0);

    Map<String, ByteBuffer> rewritten = contentOf(to);
    to = root.resolve("at-once");
    export("t").succeeded();
    assertThat(contentOf(to)).isEqualTo(rewritten);
  }

  @Test
  void doesNotGoBackToReplacedRecordsWhenTheNewestLeadersSegmentIsLost() throws IOException {
    SyntheticSegment kept = tierTen(0);
    tierTen(10);
    SyntheticSegment newer = segment(10).epoch(1, 10).append(1, 5, 100).writeTo(bucket);
    export("t").succeeded();
    newer.deleteFrom(bucket);
    export("t").succeeded();
    assertThat(exported().rows()).isEqualTo(rowsOf(kept, newer));
  }

  @Test
  void stopsAtAHoleAndGoesOnOnceItIsFilled() throws IOException {
    SyntheticSegment before = tierTen(0);
    SyntheticSegment after = tierTen(20);
    new SyntheticSegment(LOG.replace("/0", "/3"), 0, 0).append(1, 1, 1).writeTo(bucket);
    Result stopped = export("t");
    stopped.failedWith("t-0: stopped: the offsets 10-19", "--skip-holes", "of partitions 1-2");
    assertThat(stopped.out()).contains("1 of 2");
    assertThat(to.toFile().list()).containsExactlyInAnyOrder("t-0.unfinished", "t-3");
    SyntheticSegment found = tierTen(10);
    export("t").succeeded();
    assertThat(exported().rows()).isEqualTo(rowsOf(before, found, after));
  }

  @Test
  void skipsHolesOnlyWhenToldToAndNamesThemOnEveryRun() throws IOException {
    SyntheticSegment before = tierTen(0);
    SyntheticSegment after = tierTen(20);
    Files.delete(file(tierTen(30), ".log"));
    Result result = export("t --skip-holes --json").succeeded();
    assertThat(result.skipped()).containsExactly("10-19", "30-39");
    assertThat(result.partition(0).getLong("endOffset")).isEqualTo(40);
    assertThat(exported().rows()).isEqualTo(rowsOf(before, after));
    export("t").failedWith("an earlier run skipped the offsets 10-19, 30-39");
    assertThat(export("t --skip-holes").succeeded().err()).contains("skipped the offsets 10-19");
  }

  @Test
  void stopsIfRetentionHasOvertakenAnEarlierRun() throws IOException {
    SyntheticSegment purged = tierTen(0);
    export("t").succeeded();
    purged.deleteFrom(bucket);
    tierTen(20);
    export("t").failedWith("the offsets 10-19", "retention has deleted them");
  }

  @Test
  void refusesToBeginLaterThanTheBucketDoes() throws IOException {
    tierTen(10);
    export("t").succeeded();
    tierTen(0);
    export("t").failedWith("was begun at offset 10, and would now begin at 0");
  }

  @Test
  void skipsOnlyTheDamagedBatchesOfASegment() throws IOException {
    SyntheticSegment segment = segment(0).append(8, 5, 100).writeTo(bucket);
    byte[] bytes = segment.bytes();
    for (int damaged : new int[] {1, 2, 4, 7}) {
      bytes[segment.batches().get(damaged).position() + 100] ^= 1;
    }
    Files.write(file(segment, ".log"), bytes);
    export("t").failedWith("the offsets 5-14 cannot be read", segment.name(), "fails its CRC");
    assertThat(export("t --skip-holes --json").succeeded().skipped())
        .containsExactly("5-14", "20-24", "35-39");
    assertThat(exported().rows())
        .isEqualTo(without(without(without(rowsOf(segment), 5, 14), 20, 24), 35, 39));
  }

  @Test
  void stopsAtADamagedManifestEvenIfItIsTheLast() throws IOException {
    SyntheticSegment first = tierTen(0);
    Files.writeString(file(tierTen(10), ".rsm-manifest"), "{");
    SyntheticSegment third = tierTen(20);
    Files.writeString(file(tierTen(30), ".rsm-manifest"), "{");
    export("t").failedWith("the offsets 10-19 cannot be read");
    Result result = export("t --skip-holes --json").succeeded();
    assertThat(result.skipped()).containsExactly("10-19", "30-30");
    assertThat(result.err()).contains("how many more offsets it held is unknown");
    assertThat(exported().rows()).isEqualTo(rowsOf(first, third));
  }

  @Test
  void stopsAtADamagedManifestThatMayBeANewerLeaders() throws IOException {
    tierTen(0);
    tierTen(10);
    SyntheticSegment newer = segment(5).epoch(1, 5).append(1, 5, 1).writeTo(bucket);
    Files.writeString(file(newer, ".rsm-manifest"), "{");
    export("t").failedWith(newer.name(), "is damaged");
    export("t --skip-holes").succeeded();
    assertThat(exported().rows()).hasSize(20);
  }

  @Test
  void ifToldToItAbortsTransactionsWhoseEndIsNotTieredUntilItIs() throws IOException {
    long end = keepFirstPayments();
    Result result = export("payments --json --undecided abort").succeeded();
    List<JsonObject> undecided = result.list("undecidedTransactions");
    assertThat(undecided).isNotEmpty();
    assertThat(result.partition(0).getLong("endOffset")).isEqualTo(end + undecided.size());
    ExportedLog log = exported("payments", 0);
    List<RecordBatch> batches = log.batches();
    assertThat(batches.subList(batches.size() - undecided.size(), batches.size()))
        .map(marker -> ControlRecordType.parse(marker.iterator().next().key()))
        .containsOnly(ControlRecordType.ABORT);
    assertThat(log.rows())
        .isEqualTo(without(Fixture.TRANSACTIONS.expectedRows(0), end, Long.MAX_VALUE));
    long decidedBelow = undecided.get(0).getLong("firstOffset");
    assertThat(log.committedRows())
        .isSubsetOf(committedPayments())
        .containsAll(without(committedPayments(), decidedBelow, Long.MAX_VALUE))
        .noneMatch(row -> offsetOf(row) == decidedBelow);

    Folders.delete(bucket);
    load(Fixture.TRANSACTIONS);
    assertThat(export("payments --json").succeeded().list("undecidedTransactions")).isEmpty();
    assertThat(log.committedRows()).isEqualTo(committedPayments());
  }

  @Test
  void noHoleUncoversAnAbortedRecord() throws IOException {
    int undecided = 0;
    for (int index = 1; index < Fixture.TRANSACTIONS.segments(0).size() - 1; index++) {
      Folders.delete(bucket);
      load(Fixture.TRANSACTIONS);
      losePayments(index);
      to = root.resolve("without-" + index);
      undecided +=
          export("payments --skip-holes --json --undecided abort")
              .succeeded()
              .list("undecidedTransactions")
              .size();
      assertThat(exported("payments", 0).committedRows())
          .isNotEmpty()
          .isSubsetOf(committedPayments());
    }
    assertThat(undecided).isPositive();
  }

  /** A copy of the folder, taken while the export waits, is what a kill would have left. */
  @Test
  void resumesToTheSameFilesWhereverItWasKilled() throws IOException {
    load(Fixture.TRANSACTIONS);
    List<Path> killed = new ArrayList<>();
    onProgress =
        percent -> {
          try {
            Path copy = root.resolve("killed-at-" + percent);
            Folders.copy(to, copy);
            killed.add(copy);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    assertThat(export("payments").succeeded().err()).contains("100%");
    onProgress = null;
    Map<String, ByteBuffer> whole = contentOf(to);
    assertThat(killed).hasSizeGreaterThan(5);
    for (Path copy : killed) {
      to = copy;
      assertThat(to.toFile().list()).containsExactly("payments-0.unfinished");
      Path folder = to.resolve("payments-0.unfinished");
      List<Long> begun = new ExportedLog(folder, 0).baseOffsets(".log");
      // A machine that loses power can also leave rubbish in whatever was not synced.
      Path torn = folder.resolve("%020d.log".formatted(begun.get(begun.size() - 1)));
      Files.write(torn, new byte[99], APPEND);
      Files.writeString(folder.resolve("outrider-export.draft"), "{\"vers");
      export("payments").succeeded();
      assertThat(contentOf(to)).as(copy.toString()).isEqualTo(whole);
    }
  }

  @Test
  void aLaterRunDownloadsOnlyWhatIsNew() throws IOException {
    SyntheticSegment done = tierTen(0);
    export("t").succeeded();
    Map<String, ByteBuffer> before = contentOf(to);
    Files.write(file(done, ".log"), new byte[done.bytes().length]);
    export("t").succeeded();
    assertThat(contentOf(to)).isEqualTo(before);
    SyntheticSegment added = tierTen(10);
    export("t").succeeded();
    assertThat(exported().rows()).isEqualTo(rowsOf(done, added));
  }

  private void assertRefusesAndChangesNothing(String topic, String why) throws IOException {
    Map<String, ByteBuffer> before = contentOf(to);
    export(topic).failedWith(why);
    assertThat(contentOf(to)).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({
    "t-1/00000000000000000000.log, was not written by an export",
    "t-1.unfinished/notes, was not written by an export",
    "t-1/outrider-export.json, damaged",
    "t-1, is a file or a link",
    "meta.properties, is a broker's log directory",
  })
  void writesNothingIfOtherDataIsInTheWayOfAnyPartition(String name, String why)
      throws IOException {
    tierTen(0);
    new SyntheticSegment(LOG.replace("/0", "/1"), 0, 0).append(1, 1, 1).writeTo(bucket);
    Files.createDirectories(to.resolve(name).getParent());
    Files.writeString(to.resolve(name), "precious");
    assertRefusesAndChangesNothing("t", why);
  }

  @ParameterizedTest
  @CsvSource({
    "partition.metadata, a broker or someone else has used it",
    "00000000000000000010.log, has changed since it was exported",
    "00000000000000000000.log, has changed since it was exported",
  })
  void leavesItsOwnFolderAloneOnceSomeoneElseHasWrittenToIt(String name, String why)
      throws IOException {
    tierTen(0);
    export("t").succeeded();
    tierTen(10);
    Files.writeString(exported().folder().resolve(name), "precious");
    assertRefusesAndChangesNothing("t", why);
  }

  @Test
  void refusesAFolderThatAnotherExportIsWriting() throws IOException {
    tierTen(0);
    export("t").succeeded();
    try (FileChannel file =
            FileChannel.open(exported().folder().resolve("outrider-export.lock"), WRITE);
        FileLock lock = file.lock()) {
      assertThat(lock.isValid()).isTrue();
      export("t").failedWith("another export is writing");
    }
  }

  @Test
  void asksWhichOfTwoIdsIsMeantAndNeverMixesThem() throws IOException {
    tierTen(0);
    String older = LOG.replace("/0", "");
    String newer = "t-" + "B".repeat(22);
    SyntheticSegment chosen = new SyntheticSegment(newer + "/0", 0, 0).append(1, 3, 1);
    chosen.writeTo(bucket);
    Result asked = export("t");
    assertThat(asked.err()).contains(older + " or " + newer);
    assertThat(asked.status()).isEqualTo(2);
    export(newer).succeeded();
    assertThat(exported().rows()).isEqualTo(rowsOf(chosen));
    assertRefusesAndChangesNothing(older, "is an export of " + newer);
  }

  @Test
  void exportsOnePartitionIfAsked() throws IOException {
    load(Fixture.PLAIN);
    export("orders --partition 1").succeeded();
    assertThat(to.toFile().list()).containsExactly("orders-1");
  }

  @ParameterizedTest
  @CsvSource({
    "t, 2, --to",
    "--to DIR, 2, TOPIC",
    "t --to=, 2, --to must name a folder",
    "t --to DIR --partition one, 2, --partition",
    "t --to DIR --partition 7, 1, 'no partition 7 of t, only [0]'",
    "u --to DIR, 1, no topic u",
    "t --to FILE, 1, is not a folder",
    "t --to FILE/below, 1, cannot write to",
  })
  void wrongArgumentsStopWithOneLine(String line, int status, String message) throws IOException {
    tierTen(0);
    Path file = Files.createFile(root.resolve("file"));
    Result result =
        run("export " + line.replace("DIR", to.toString()).replace("FILE", file.toString()));
    assertThat(result.err()).contains(message).hasLineCount(1);
    assertThat(result.status()).isEqualTo(status);
    assertThat(to).doesNotExist();
  }

  /** Leaves only the first segment of the payments, and returns its end. */
  private long keepFirstPayments() throws IOException {
    load(Fixture.TRANSACTIONS);
    long end = 0;
    for (int index = Fixture.TRANSACTIONS.segments(0).size() - 1; index > 0; index--) {
      end = losePayments(index);
    }
    return end;
  }

  @Test
  void namesTheTransactionsWhoseEndIsNotTieredAndGoesOnAsTheOperatorChooses() throws IOException {
    long end = keepFirstPayments();
    Result stopped = export("payments");
    stopped.failedWith("--undecided commit", "--undecided abort");
    assertThat(to.resolve("payments-0")).doesNotExist();

    List<JsonObject> undecided =
        export("payments --json --undecided commit").succeeded().list("undecidedTransactions");
    assertThat(undecided)
        .isNotEmpty()
        .allSatisfy(
            it -> {
              assertThat(it.getString("outcome")).isEqualTo("commit");
              assertThat(stopped.err())
                  .contains(
                      "producer %d at offsets %d-"
                          .formatted(it.getLong("producerId"), it.getLong("firstOffset")));
            });
    long first = undecided.get(0).getLong("firstOffset");
    ExportedLog log = exported("payments", 0);
    assertThat(log.committedRows())
        .containsAll(without(committedPayments(), end, Long.MAX_VALUE))
        .anyMatch(row -> offsetOf(row) == first);

    export("payments").failedWith("an earlier run chose to commit");
    export("payments --undecided ABORT").succeeded();
    assertThat(log.committedRows())
        .isSubsetOf(committedPayments())
        .noneMatch(row -> offsetOf(row) == first);
  }

  @Test
  void aJournalThatNamesNoChoiceHasAborted() throws IOException {
    keepFirstPayments();
    export("payments --undecided abort").succeeded();
    Path journal = to.resolve("payments-0/outrider-export.json");
    String bare =
        Files.readString(journal).replace(",\"decision\":\"ABORT\"", "").replace(",\"ABORT\"", "");
    assertThat(bare).doesNotContain("ABORT");
    Files.writeString(journal, bare);

    export("payments").failedWith("an earlier run chose to abort");
    assertThat(
            export("payments --json --undecided abort").succeeded().list("undecidedTransactions"))
        .isNotEmpty()
        .allMatch(it -> it.getString("outcome").equals("abort"));
    assertThat(journal).hasContent(bare);
  }

  @Test
  void aTransactionThatIsOpenAtASkipNeedsAChoiceThatCannotBeTakenBack() throws IOException {
    load(Fixture.TRANSACTIONS);
    long lostFrom = losePayments(1);
    export("payments --skip-holes").failedWith("open where offsets were skipped", "--undecided");
    Result result = export("payments --skip-holes --undecided commit --json").succeeded();
    assertThat(result.list("undecidedTransactions")).isNotEmpty();
    // What follows the hole has its own markers.
    assertThat(without(exported("payments", 0).committedRows(), 0, lostFrom))
        .isSubsetOf(committedPayments());
    export("payments --skip-holes --undecided abort")
        .failedWith("chose to commit", "another folder");
  }

  @Test
  void noOtherUserCanReadAnExport() throws IOException {
    tierTen(0);
    export("t").succeeded();
    try (Stream<Path> all = Files.walk(to)) {
      for (Path path : all.toList()) {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
            .as(path.toString())
            .endsWith("------");
      }
    }
  }
}
