package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Folders;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PruneTest {
  private static final String TOPIC = "t-" + "A".repeat(22);

  @TempDir Path bucket;

  private Ran run(String line) {
    return Ran.run(line, Map.of("store.type", "filesystem", "filesystem.root", bucket.toString()));
  }

  private SyntheticSegment tier(long start, int serial, int batches) throws IOException {
    return new SyntheticSegment(TOPIC + "/0", start, serial)
        .append(batches, 5, 100)
        .writeTo(bucket);
  }

  private SyntheticSegment orphan(long start, int batches) throws IOException {
    SyntheticSegment segment = tier(start, 9, batches);
    Files.delete(bucket.resolve(segment.key(".rsm-manifest")));
    return segment;
  }

  private void age(int days) throws IOException {
    for (String file : Folders.files(bucket)) {
      Files.setLastModifiedTime(
          bucket.resolve(file),
          FileTime.from(Instant.now().minus(Duration.ofDays(days)).minusSeconds(60)));
    }
  }

  private void write(String key) throws IOException {
    Files.createDirectories(bucket.resolve(key).getParent());
    Files.write(bucket.resolve(key), new byte[10]);
  }

  @Test
  void onlyDeleteDeletesAndOnlyWhatIsOldAndOurs() throws IOException {
    tier(0, 0, 2);
    write("notes.txt");
    write("elsewhere/.outrider-uploads/draft");
    List<String> kept = Folders.files(bucket);
    orphan(0, 2);
    write(TOPIC + "/0/.outrider-uploads/draft");
    List<String> all = Folders.files(bucket);

    age(6);
    assertThat(run("prune --delete").out()).contains("less than 7 days old", "Deleted: 0");
    age(7);
    assertThat(run("prune").out())
        .contains(
            "would delete: upload",
            "would delete: no-manifest",
            "kept: stray",
            "To delete: 3",
            "--delete does that");
    assertThat(Folders.files(bucket)).isEqualTo(all);

    JsonObject done = new JsonObject(run("prune --delete --json").out());
    assertThat(
            done.getJsonArray("leftovers").stream()
                .map(it -> ((JsonObject) it).getString("action")))
        .containsExactlyInAnyOrder("deleted", "deleted", "deleted", "kept", "kept");
    assertThat(Folders.files(bucket)).isEqualTo(kept);
    assertThat(run("prune --delete").out()).contains("Deleted: 0");
  }

  /** The bucket holds 100-139, and 150-179. */
  @ParameterizedTest
  @CsvSource({
    "100, 2, true",
    "105, 2, true",
    "130, 2, true",
    "150, 1, true",
    "170, 2, true",
    "90, 2, false",
    "140, 2, false",
    "135, 2, false",
    "130, 3, false",
    "110, 8, false",
    "175, 2, false",
    "180, 2, false"
  })
  void aLogWithoutAManifestGoesOnlyIfOthersHoldAllThatItCan(long start, int batches, boolean goes)
      throws IOException {
    for (long held : new long[] {100, 110, 120, 130, 150, 160, 170}) {
      tier(held, 0, 2);
    }
    SyntheticSegment orphan = orphan(start, batches);
    age(8);
    Ran ran = run("prune t --partition 0 --delete");
    assertThat(ran.status()).as(ran.err()).isZero();
    assertThat(ran.out()).contains(goes ? "Deleted: 2" : "may be the only copy");
    assertThat(Files.exists(bucket.resolve(orphan.key(".log")))).isEqualTo(!goes);
  }

  @Test
  void aCopyOfADamagedSegmentStays() throws IOException {
    SyntheticSegment damaged = tier(0, 0, 2);
    byte[] bytes = damaged.bytes();
    bytes[bytes.length - 5] ^= 1;
    Files.write(bucket.resolve(damaged.key(".log")), bytes);
    orphan(0, 2);
    age(8);
    assertThat(run("prune --delete").out()).contains("the only copy of offset 0", "Deleted: 0");
  }

  @Test
  void aSegmentWhoseManifestComesBackMeanwhileStays() throws IOException {
    SyntheticSegment orphan = orphan(0, 2);
    write(TOPIC + "/0/notes");
    age(8);
    // The line about the stray file is printed between the listing and the judgement.
    ByteArrayOutputStream out =
        new ByteArrayOutputStream() {
          @Override
          public void flush() throws IOException {
            String manifest = orphan.key(".rsm-manifest");
            Files.write(bucket.resolve(manifest), orphan.objects().get(manifest));
          }
        };
    Main.commandLine(new Console(out, false, System.err, false))
        .execute(
            "prune", "--delete", "--set=store.type=filesystem", "--set=filesystem.root=" + bucket);
    assertThat(out.toString(UTF_8)).contains("the only copy of offset 0", "Deleted: 0");
    assertThat(bucket.resolve(orphan.key(".log"))).exists();
  }

  @Test
  void withoutAClusterNoTopicGoes() throws IOException {
    tier(0, 0, 2);
    age(100);
    assertThat(run("prune --delete " + TOPIC).out())
        .contains("only --bootstrap-server can show", "Deleted: 0");
    assertThat(Folders.files(bucket)).hasSize(3);
  }
}
