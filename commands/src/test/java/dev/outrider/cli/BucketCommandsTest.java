package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.probe.TestSegments;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Fixture;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.Rows;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BucketCommandsTest {
  private static final String ID = "A".repeat(22);
  private static final String LOG = "t-" + ID + "/0";
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  private Bucket bucket;
  private String prefix = "";
  private boolean terminal;
  private int serial;

  private record Result(int status, byte[] bytes, String err) {
    String out() {
      return new String(bytes, UTF_8);
    }

    List<Long> offsets() {
      return out().lines().map(line -> new JsonObject(line).getLong("offset")).toList();
    }

    List<String> rows() {
      assertThat(status).as(err).isZero();
      return out()
          .lines()
          .map(JsonObject::new)
          .map(
              json ->
                  Rows.of(
                      json.getInteger("partition"),
                      json.getLong("offset"),
                      field(json, "key"),
                      field(json, "value")))
          .toList();
    }

    private static byte[] field(JsonObject json, String name) {
      String text = json.getString(name);
      if (text == null) {
        return null;
      }
      return json.containsKey(name + "Encoding")
          ? Base64.getDecoder().decode(text)
          : text.getBytes(UTF_8);
    }

    List<String> kinds() {
      return new JsonObject(out())
          .getJsonArray("findings").stream()
              .map(finding -> ((JsonObject) finding).getString("kind"))
              .toList();
    }
  }

  @BeforeAll
  static void startS3() {
    s3 = new EmbeddedS3(root);
  }

  @BeforeEach
  void createBucket() throws IOException {
    bucket = s3.newBucket();
  }

  private Result run(String line) {
    List<String> arguments = new ArrayList<>(List.of(line.split(" ")));
    bucket.sidecarSettings().forEach((name, value) -> arguments.add("--set=" + name + "=" + value));
    arguments.add("--set=store.prefix=" + prefix);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Main.commandLine(new Console(out, terminal, new PrintStream(err, true, UTF_8), terminal))
            .execute(arguments.toArray(String[]::new));
    return new Result(status, out.toByteArray(), err.toString(UTF_8));
  }

  private void load(Fixture fixture) throws IOException {
    Folders.copy(fixture.objects(), bucket.folder());
    prefix = fixture.prefix();
  }

  private SyntheticSegment segment(long start) {
    return new SyntheticSegment(LOG, start, serial++);
  }

  private SyntheticSegment tierTen(long start) throws IOException {
    return segment(start).append(2, 5, 100).writeTo(bucket.folder());
  }

  private Path file(SyntheticSegment segment, String suffix) {
    return bucket.folder().resolve(segment.key(suffix));
  }

  @ParameterizedTest
  @CsvSource({"PLAIN,orders", "ZSTD,events", "TRANSACTIONS,payments", "COMPACTED,accounts"})
  void catMatchesTheFixturesAtBothIsolationLevelsAndVerifyPassesThem(Fixture fixture, String topic)
      throws IOException {
    load(fixture);
    for (int partition : fixture.partitions()) {
      List<String> all = fixture.expectedRows(partition);
      assertThat(run("cat --json " + topic + " " + partition).rows()).isEqualTo(all);
      assertThat(run("cat --json --isolation read_committed " + topic + " " + partition).rows())
          .isEqualTo(
              fixture == Fixture.TRANSACTIONS
                  ? Rows.read(fixture.resolve("expected.read_committed.tsv"), 0)
                  : all);
    }
    Result verified = run("verify --deep --json");
    assertThat(verified.kinds()).isEmpty();
    assertThat(verified.status()).isZero();
  }

  @Test
  void readCommittedStopsAtATransactionWhoseEndIsNotTiered() throws IOException {
    load(Fixture.TRANSACTIONS);
    for (String key : Folders.files(bucket.folder())) {
      if (!key.contains("/00000000000000000000-")) {
        Files.delete(bucket.folder().resolve(key));
      }
    }
    Result result = run("cat payments 0 --json --isolation read_committed");
    List<String> committed =
        Rows.read(Fixture.TRANSACTIONS.resolve("expected.read_committed.tsv"), 0);
    assertThat(result.rows()).isNotEmpty().isEqualTo(committed.subList(0, result.rows().size()));
    assertThat(result.err()).contains("whose end has not been tiered");
  }

  @Test
  void catTakesOffsetsInsideBatchesAndTimes() throws IOException {
    tierTen(0);
    tierTen(10);
    assertThat(run("cat t 0 --json --from 8 --to 11").offsets()).containsExactly(8L, 9L, 10L, 11L);
    assertThat(
            run("cat t 0 --json --from " + Instant.ofEpochMilli(KafkaBatches.timestampOf(16) + 1))
                .offsets())
        .containsExactly(17L, 18L, 19L);
    assertThat(run("cat t 0 --json --from 2001-01-01").offsets()).hasSize(20);
    assertThat(run("cat t 0 --from 20").err()).contains("nothing from offset 20");
    for (String wrong :
        List.of(
            "--from yesterday",
            "--from 2026-03-01T12:00",
            "--from 5 --to 4",
            "--isolation dirty")) {
      assertThat(run("cat t 0 " + wrong).status()).as(wrong).isEqualTo(2);
    }
  }

  private static Instant timeOf(long offset) {
    return Instant.ofEpochMilli(KafkaBatches.timestampOf(offset));
  }

  private void assertPrintsNothing(String line, int status, String message) {
    Result result = run(line);
    assertThat(result.out()).as(line).isEmpty();
    assertThat(result.err()).as(line).contains(message).hasLineCount(1);
    assertThat(result.status()).as(line).isEqualTo(status);
  }

  @Test
  void catEndsAtATimeOrWithTheWholeOfADate() throws IOException {
    tierTen(0);
    tierTen(10);
    Result between = run("cat t 0 --json --from " + timeOf(8) + " --to " + timeOf(11));
    assertThat(between.offsets()).containsExactly(8L, 9L, 10L, 11L);
    assertThat(between.err()).isEmpty();
    assertThat(run("cat t 0 --json --from 3 --to " + timeOf(5).minusMillis(1)).offsets())
        .containsExactly(3L, 4L);
    Result day = run("cat t 0 --json --from 2023-11-14 --to 2023-11-14");
    assertThat(day.offsets()).hasSize(20);
    assertThat(day.err()).contains("nothing from offset 20 on");
  }

  @Test
  void catTakesEpochMillisecondsAndSaysSo() throws IOException {
    tierTen(0);
    Result result = run("cat t 0 --json --from 1700000005000 --to 1700000007000");
    assertThat(result.offsets()).containsExactly(5L, 6L, 7L);
    assertThat(result.err())
        .contains("--from 1700000005000 is taken as the time 2023-11-14T22:13:25");
    assertThat(run("cat t 0 --json --from 1700000005000 --to 6").offsets()).containsExactly(5L, 6L);
  }

  @Test
  void catSaysWhatToWriteForAnotherEpochUnitOrATimeWithoutAZone() throws IOException {
    tierTen(0);
    for (String zeros : List.of("", "000000", "000000000")) {
      assertPrintsNothing("cat t 0 --from 1700000005" + zeros, 2, "write --from " + timeOf(5));
    }
    assertPrintsNothing("cat t 0 --to 2023-11-14T22:13", 2, "write 2023-11-14T22:13Z for UTC");
    Result seconds = run("cat t 0 --json --to 1700000005");
    assertThat(seconds.rows()).hasSize(10);
    assertThat(seconds.err()).contains("write --to " + timeOf(5));
    assertThat(run("cat t 0 --json --to " + Long.MAX_VALUE).rows()).hasSize(10);
  }

  @ParameterizedTest
  @CsvSource({"1700000000", "1700000000000"})
  void anOffsetThatLooksLikeAnEpochTimeStaysAnOffset(long start) throws IOException {
    tierTen(start);
    assertThat(run("cat t 0 --json --from " + (start + 8) + " --to " + (start + 500)).offsets())
        .containsExactly(start + 8, start + 9);
    assertPrintsNothing("cat t 0 --from " + (start + 500), 0, "for that time, write --from 2023-");
  }

  @Test
  void catSaysWhyARangeHasNoRecord() throws IOException {
    tierTen(10);
    assertPrintsNothing("cat t 0 --from 21", 0, "nothing from offset 20");
    assertPrintsNothing("cat t 0 --from " + timeOf(20), 0, "no tiered record is stamped");
    assertPrintsNothing("cat t 0 --to " + timeOf(9), 0, "offset 10 is stamped");
    assertPrintsNothing("cat t 0 --from 15 --to " + timeOf(14), 0, "offset 15 is stamped");
    assertPrintsNothing("cat t 0 --to 14 --from " + timeOf(15), 0, "up to offset 14");
    assertPrintsNothing("cat t 0 --from " + timeOf(15) + " --to " + timeOf(14), 2, "before --from");
  }

  @Test
  void catByTimeUsesABrokersTimeIndexWithoutSkipping() throws IOException {
    load(Fixture.PLAIN);
    List<JsonObject> all = run("cat orders 0 --json").out().lines().map(JsonObject::new).toList();
    for (int i : new int[] {300, 700, all.size() - 1}) {
      long time = all.get(i).getLong("timestamp");
      assertThat(run("cat orders 0 --json --from " + Instant.ofEpochMilli(time)).offsets())
          .isEqualTo(
              all.stream()
                  .dropWhile(json -> json.getLong("timestamp") < time)
                  .map(json -> json.getLong("offset"))
                  .toList());
    }
  }

  @Test
  void catStopsLoudlyAtPurgedOrMissingOffsets() throws IOException {
    tierTen(10);
    tierTen(30);
    Result hole = run("cat t 0 --json");
    assertThat(hole.offsets()).hasSize(10);
    assertThat(hole.err()).contains("20-29", "--from 30").hasLineCount(1);
    assertThat(hole.status()).isEqualTo(1);
    assertThat(run("cat t 0 --from 9").err()).contains("purged", "--from 10");
    assertThat(run("cat t 0 --to 19").status()).isZero();
    assertThat(run("cat t 7").err()).contains("no partition 7", "[0]");
    assertThat(run("cat u 0").err()).contains("no topic u");
  }

  @Test
  void aTopicWithTwoIdsAsksWhichIsMeant() throws IOException {
    tierTen(0);
    String other = "t-" + "B".repeat(22);
    new SyntheticSegment(other + "/0", 0, 0).append(1, 3, 1).writeTo(bucket.folder());
    new SyntheticSegment("t-2-" + ID + "/0", 0, 0).append(1, 1, 1).writeTo(bucket.folder());
    Result asked = run("cat t 0");
    assertThat(asked.err()).contains("t-" + ID + " or " + other + ";");
    assertThat(asked.status()).isEqualTo(2);
    assertThat(run("cat " + other + " 0 --json").offsets()).hasSize(3);
  }

  @Test
  void aTerminalGetsEscapesAndABarAndAPipeGetsTheBytes() throws IOException {
    segment(0).append(1, 1, 2000).writeTo(bucket.folder());
    Result piped = run("cat t 0");
    assertThat(piped.bytes()).hasSize("0\tkey-0\t".length() + 2000 + 1);
    assertThat(piped.err()).isEmpty();
    terminal = true;
    Result shown = run("cat t 0");
    assertThat(shown.out()).matches("0\tkey-0\t[^\\p{Cc}\uFFFD]*\n").contains("\\x1b");
    assertThat(shown.err()).contains("100%");
    assertThat(Escapes.bytes(ByteBuffer.wrap(HexFormat.of().parseHex("c3a95c0a1bffc29be280aee2"))))
        .isEqualTo("\u00e9\\\\\\n\\x1b\\xff\\xc2\\x9b\\xe2\\x80\\xae\\xe2");
  }

  @Test
  void lsShowsRangesSizesCountsAndHoles() throws IOException {
    tierTen(10);
    tierTen(30);
    long bytes = 0;
    for (String key : Folders.files(bucket.folder())) {
      bytes += Files.size(bucket.folder().resolve(key));
    }
    assertThat(run("ls").out().lines().toList().get(1))
        .matches(
            "t +"
                + ID
                + " +0 +10 +39 +2 +\\d\\.\\dKiB +20-29 +2023-11-14T22:13:30.000Z +2023-11-14T22:13:59.000Z");
    JsonObject log = new JsonObject(run("ls t --json").out()).getJsonArray("logs").getJsonObject(0);
    assertThat(List.of("startOffset", "reconciledOffset", "segments", "storedBytes"))
        .map(log::getLong)
        .containsExactly(10L, 39L, 2L, bytes);
  }

  @Test
  void lsAddsUpEachIdOfATopicAndTellsThemApartByTime() throws IOException {
    String other = "B".repeat(22);
    for (int partition = 0; partition < 10; partition++) {
      new SyntheticSegment("t-" + ID + "/" + partition, partition, 0)
          .append(1, 5, 1)
          .writeTo(bucket.folder());
    }
    new SyntheticSegment("t-" + other + "/0", 100, 0).append(1, 3, 1).writeTo(bucket.folder());
    long bytes = 0;
    for (String key : Folders.files(bucket.folder())) {
      bytes += Files.size(bucket.folder().resolve(key));
    }
    JsonObject all = new JsonObject(run("ls --json").out());
    List<String> names = List.of("partitions", "segments", "firstTimestamp", "lastTimestamp");
    assertThat(names)
        .map(all.getJsonArray("topics").getJsonObject(0)::getLong)
        .containsExactly(10L, 10L, KafkaBatches.timestampOf(0), KafkaBatches.timestampOf(13));
    assertThat(names)
        .map(all.getJsonObject("total")::getLong)
        .containsExactly(11L, 11L, KafkaBatches.timestampOf(0), KafkaBatches.timestampOf(102));
    assertThat(all.getJsonObject("total").getLong("storedBytes")).isEqualTo(bytes);
    assertThat(run("ls").out())
        .containsPattern("\nt +" + other + " +1 +1 +\\d+B +\\S+22:15:00.000Z +\\S+22:15:02.000Z\n")
        .containsPattern(
            "\n\\(total\\) +- +11 +11 +\\S+KiB +\\S+22:13:20.000Z +\\S+22:15:02.000Z\n$");
  }

  @ParameterizedTest
  @CsvSource({"ZSTD,events", "COMPACTED,accounts"})
  void lsShowsTheTimesOfTheFirstAndLastRecordsThatCatPrints(Fixture fixture, String topic)
      throws IOException {
    load(fixture);
    List<Long> times =
        run("cat --json " + topic + " " + fixture.partitions().get(0))
            .out()
            .lines()
            .map(line -> new JsonObject(line).getLong("timestamp"))
            .toList();
    JsonObject log = new JsonObject(run("ls --json").out()).getJsonArray("logs").getJsonObject(0);
    assertThat(List.of("firstTimestamp", "lastTimestamp"))
        .map(log::getLong)
        .containsExactly(times.get(0), times.get(times.size() - 1));
  }

  @Test
  void lsListsAPartitionWhoseFirstBatchIsDamaged() throws IOException {
    SyntheticSegment segment = tierTen(0);
    Files.write(file(segment, ".log"), new byte[segment.bytes().length]);
    Result result = run("ls");
    assertThat(result.out().lines().toList().get(1)).matches(".* - +- +\\S+22:13:29.000Z");
    assertThat(result.err()).contains("some times are missing", segment.name());
    assertThat(result.status()).isZero();
  }

  @Test
  void aForgottenPrefixIsSuggestedInsteadOfPassingAnEmptyBucket() throws IOException {
    load(Fixture.PLAIN);
    prefix = "";
    Result result = run("verify");
    assertThat(result.err()).contains("--set store.prefix=tiered/cluster-a/");
    assertThat(result.status()).isEqualTo(1);
  }

  @Test
  void verifyThatCheckedNothingFailsUnlessThatIsAllowed() throws IOException {
    Result empty = run("verify --json");
    assertThat(empty.err()).contains("nothing was checked", "no segment under", "--allow-empty");
    assertThat(new JsonObject(empty.out()).getBoolean("readable")).isFalse();
    assertThat(empty.status()).isOne();
    assertThat(run("verify --allow-empty").status()).isZero();
    Files.delete(file(tierTen(0), ".rsm-manifest"));
    Result unfinished = run("verify");
    assertThat(unfinished.err()).contains("no upload has finished");
    assertThat(unfinished.status()).isOne();
  }

  @Test
  void lsAndCatSayWhyTheyPrintedNothing() throws IOException {
    assertThat(run("ls").err()).contains("no segment under the prefix");
    segment(0).append(1, 5, 1).skip(10).append(1, 5, 1).writeTo(bucket.folder());
    assertThat(run("cat t 0 --from 7 --to 9").err()).contains("no tiered record");
  }

  @Test
  void verifyFailsEvenIfNobodyReadsItsFindings() throws IOException {
    Files.delete(file(tierTen(0), ".log"));
    OutputStream closed =
        new OutputStream() {
          @Override
          public void write(int b) throws IOException {
            throw new IOException("Broken pipe");
          }
        };
    String[] arguments =
        Stream.concat(
                Stream.of("verify"),
                bucket.sidecarSettings().entrySet().stream().map(setting -> "--set=" + setting))
            .toArray(String[]::new);
    assertThat(Main.commandLine(new Console(closed, false, System.err, false)).execute(arguments))
        .isOne();
  }

  @Test
  void verifyReportsWhatIsOddButReadableAndPasses() throws IOException {
    tierTen(0);
    tierTen(5);
    tierTen(15);
    segment(15).epoch(1, 15).append(1, 5, 1).writeTo(bucket.folder());
    Files.delete(file(tierTen(25), ".rsm-manifest"));
    Result result = run("verify --deep --json");
    assertThat(result.kinds()).containsExactly("overlapping", "superseded", "unfinished");
    assertThat(result.status()).isZero();
  }

  @Test
  void verifyFailsOnWhatIsUnreadable() throws IOException {
    tierTen(0);
    Files.delete(file(tierTen(10), ".log"));
    Files.write(file(tierTen(20), ".log"), new byte[7]);
    Path manifest = file(tierTen(30), ".rsm-manifest");
    Files.writeString(
        manifest, Files.readString(manifest).replace("\"version\":\"1\"", "\"version\":\"2\""));
    Result result = run("verify t --json");
    assertThat(result.kinds()).containsExactly("hole", "half-deleted", "corrupt", "unsupported");
    assertThat(result.status()).isEqualTo(1);
  }

  @Test
  void onlyADeepVerifyFindsABadCrc() throws IOException {
    SyntheticSegment segment = tierTen(0);
    tierTen(10);
    byte[] bytes = segment.bytes();
    bytes[bytes.length - 1] ^= 1;
    Files.write(file(segment, ".log"), bytes);
    assertThat(run("verify").status()).isZero();
    Result deep = run("verify --deep");
    assertThat(deep.out())
        .startsWith("corrupt: ")
        .contains(segment.name(), "fails its CRC")
        .hasLineCount(2);
    assertThat(deep.status()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"false,false", "true,false", "false,true", "true,true"})
  void aDeepVerifyAndCatNameTheLostOffsetsAndCatGoesOnWhereTheySay(
      boolean compress, boolean encrypt, @TempDir Path folder) throws Exception {
    KeyFiles keys = TestSegments.keys(folder, "right");
    TestSegments.damaged(bucket.folder(), compress, encrypt ? keys : null);
    String key = " --set=encryption.private.keys=k=" + keys.privateKey();
    String lost =
        "the offsets 1040-1079 are lost; reading can go on at offset 1089 with a Kafka consumer, and at 1080 with outrider cat";

    Result text = run("verify --deep" + key);
    assertThat(text.out()).startsWith("corrupt: ").contains(lost).hasLineCount(encrypt ? 3 : 2);
    assertThat(text.status()).isOne();
    JsonObject report = new JsonObject(run("verify --deep --json" + key).out());
    assertThat(report.getJsonArray("findings").getJsonObject(0).getMap())
        .containsEntry("kind", "corrupt")
        .containsEntry("firstOffset", 1040)
        .containsEntry("lastOffset", 1079)
        .containsEntry("nextOffset", 1080)
        .containsEntry("consumerOffset", 1089)
        .containsEntry("certain", true);

    Result before = run("cat t 0 --json" + key);
    assertThat(before.offsets()).hasSize(40).endsWith(1039L);
    assertThat(before.err()).contains(lost);
    assertThat(before.status()).isOne();
    assertThat(run("cat t 0 --json --from 1080" + key).offsets()).hasSize(120).startsWith(1080L);
  }

  @Test
  void aDeepVerifyReportsEachDamageOfASegmentAndWhatAShortObjectLoses() throws IOException {
    SyntheticSegment segment = segment(0).append(8, 5, 100).writeTo(bucket.folder());
    byte[] bytes = Arrays.copyOf(segment.bytes(), segment.batches().get(6).position() + 100);
    bytes[segment.batches().get(1).position() + 100] ^= 1;
    Files.write(file(segment, ".log"), bytes);
    assertThat(run("verify --deep").out())
        .containsSubsequence(
            "its .log object has", "the offsets 5-9 are lost", "the offsets 30-39 are lost")
        .hasLineCount(4);
  }
}
