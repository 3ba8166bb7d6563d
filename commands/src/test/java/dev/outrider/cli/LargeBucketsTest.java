package dev.outrider.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.S3Request;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a command asks of the store and holds in memory follows what it was asked for. */
class LargeBucketsTest {
  private static final String TOPIC = "t-" + "A".repeat(22);

  @TempDir Path root;

  private static void tier(Path bucket, String partition, int segments) throws IOException {
    for (int start = 0; start < segments; start++) {
      new SyntheticSegment(partition, start, 0).append(1, 1, 1).writeTo(bucket);
    }
  }

  /**
   * This budget has room for the listing of 398 segments, so those of two partitions do not fit
   * together.
   */
  @Test
  void partitionsThatFitOnlyOneAtATimeAreListedAndVerified() throws IOException {
    tier(root, TOPIC + "/0", 1);
    for (int number = 1; number <= 6; number++) {
      tier(root, TOPIC + "/" + number, number == 3 ? 1 : 300);
    }
    Map<String, String> settings =
        Map.of(
            "store.type",
            "filesystem",
            "filesystem.root",
            root.toString(),
            "prefetch.memory.budget",
            "1MiB");
    Ran listed = Ran.run("ls --json", settings);
    assertThat(listed.err()).isEmpty();
    assertThat(new JsonObject(listed.out()).getJsonObject("total").getInteger("segments"))
        .isEqualTo(1502);
    assertThat(Ran.run("verify", settings).out())
        .contains("Partitions: 7. Segments: 1502. Findings: 0");
  }

  @Test
  void onePartitionCostsTheSameHoweverManyOthersThereAre() throws IOException {
    try (EmbeddedS3 s3 = new EmbeddedS3(Files.createDirectory(root.resolve("s3")));
        S3Model model = new S3Model(s3)) {
      Bucket bucket = s3.newBucket().behind(model);
      SyntheticSegment segment =
          new SyntheticSegment(TOPIC + "/0", 0, 0).append(1, 1, 1).writeTo(bucket.folder());
      for (int number = 1; number < 3000; number++) {
        Path partition = Files.createDirectory(bucket.folder().resolve(TOPIC + "/" + number));
        for (String key : segment.objects().keySet()) {
          Files.createLink(
              partition.resolve(Path.of(key).getFileName()), bucket.folder().resolve(key));
        }
      }
      for (String line :
          List.of(
              "cat t 777",
              "ls t --partition 777",
              "verify " + TOPIC + " --partition 777",
              "prune --partition 777",
              "export t --partition 777 --to " + root.resolve("export"))) {
        model.resetCounts();
        Ran ran = Ran.run(line, bucket.sidecarSettings());
        assertThat(ran.status()).as(ran.err()).isZero();
        assertThat(model.requests(S3Request::isList)).as(line).hasSizeBetween(1, 8);
        assertThat(model.requests(request -> request.gets("")))
            .as(line)
            .allMatch(request -> request.key().contains("/777/"));
      }
    }
  }
}
