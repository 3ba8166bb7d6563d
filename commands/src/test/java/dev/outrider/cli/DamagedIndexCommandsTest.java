package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Fixture;
import dev.outrider.testkit.Folders;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands on a broker's real segments, after damage to the indexes of the first. */
class DamagedIndexCommandsTest {
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  private Bucket bucket;

  @BeforeAll
  static void startS3() {
    s3 = new EmbeddedS3(root);
  }

  @BeforeEach
  void load() throws IOException {
    bucket = s3.newBucket();
    Folders.copy(Fixture.PLAIN.objects(), bucket.folder());
  }

  private List<String> run(String line) {
    List<String> arguments = new ArrayList<>(List.of(line.split(" ")));
    bucket.sidecarSettings().forEach((name, value) -> arguments.add("--set=" + name + "=" + value));
    arguments.add("--set=store.prefix=" + Fixture.PLAIN.prefix());
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Main.commandLine(new Console(out, false, new PrintStream(err, true, UTF_8), false))
            .execute(arguments.toArray(String[]::new));
    assertThat(status).as(out.toString(UTF_8) + err.toString(UTF_8)).isZero();
    return out.toString(UTF_8).lines().toList();
  }

  private void damage(IndexKind kind, Consumer<ByteBuffer> change) throws IOException {
    String key =
        Folders.files(bucket.folder()).stream()
            .filter(name -> name.contains("/0/") && name.endsWith(".rsm-manifest"))
            .sorted()
            .findFirst()
            .orElseThrow();
    Manifest manifest =
        Manifest.parse(
            new BucketLayout(Fixture.PLAIN.prefix()).parse(key).segment(),
            Files.readAllBytes(bucket.folder().resolve(key)),
            KeyRing.EMPTY);
    Path file = bucket.folder().resolve(key.replace(".rsm-manifest", ".indexes"));
    byte[] bytes = Files.readAllBytes(file);
    change.accept(
        ByteBuffer.wrap(bytes)
            .slice((int) manifest.indexes().get(kind).from(), manifest.indexBytes(kind)));
    Files.write(file, bytes);
  }

  @Test
  void verifyNamesAZeroedEntryAndCatReadsPastIt() throws IOException {
    List<String> expected = run("cat orders 0 --json --from 60");
    damage(IndexKind.OFFSET, index -> index.putLong(8, 0));
    assertThat(run("cat orders 0 --json --from 60")).isEqualTo(expected);
    List<String> report = run("verify --deep");
    assertThat(report.get(0)).startsWith("damaged-index: ").contains("entry 1 of the offset index");
    assertThat(report.get(1)).contains("Findings: 1, of which unreadable: 0");
  }

  @Test
  void catByTimeSkipsNothingWhereTheTimeIndexIsTooEarly() throws IOException {
    long time = new JsonObject(run("cat orders 0 --json").get(5)).getLong("timestamp");
    String cat = "cat orders 0 --json --from " + Instant.ofEpochMilli(time);
    List<String> expected = run(cat);
    damage(IndexKind.TIMESTAMP, index -> index.putLong(0, 1).putLong(12, 2).putLong(24, 0));
    assertThat(run(cat)).isEqualTo(expected);
    assertThat(run("verify").get(0)).startsWith("damaged-index: ").contains("time index");
  }
}
