package dev.outrider.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.SyntheticSegment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerifyHoldsTest {
  private static final String OLD = "t-" + "A".repeat(22);
  private static final String NEW = "t-" + "B".repeat(22);

  @TempDir Path bucket;

  private Ran run(String line) {
    return Ran.run(line, Map.of("store.type", "filesystem", "filesystem.root", bucket.toString()));
  }

  private SyntheticSegment tier(String partition, long start, int batches, int records)
      throws IOException {
    return new SyntheticSegment(partition, start, 0).append(batches, records, 100).writeTo(bucket);
  }

  private Ran compare() {
    return run("verify " + NEW + " --holds " + OLD);
  }

  private void assertFails(String words) {
    assertThat(compare().out()).contains("not-copied", words, "which is not all");
    assertThat(compare().status()).isOne();
  }

  @Test
  void passesOnlyOnceEveryRecordOfEveryPartitionIsThere() throws IOException {
    tier(OLD + "/0", 10, 4, 5);
    tier(OLD + "/0", 30, 4, 5);
    tier(OLD + "/1", 0, 1, 5);

    tier(NEW + "/0", 20, 2, 5);
    assertThat(run("verify --deep " + NEW).status()).isZero();
    assertFails("has offsets up to 49, and this has none from 30 on");
    tier(NEW + "/0", 30, 6, 5);
    assertFails("it lacks offset 10");
    tier(NEW + "/0", 10, 2, 5);
    assertFails(NEW + "/1");
    assertThat(run("verify " + NEW + " --holds " + OLD + " --partition 0").status()).isZero();

    SyntheticSegment other =
        new SyntheticSegment(NEW + "/1", 0, 0).append(1, 5, 101).writeTo(bucket);
    assertFails("has another record at offset 0");
    other.deleteFrom(bucket);
    new SyntheticSegment(NEW + "/1", 0, 0).skip(5).append(1, 5, 100).writeTo(bucket);
    assertFails("it lacks offset 0");

    tier(NEW + "/1", 0, 2, 5);
    assertThat(compare().out()).contains("holds: 45, which is all");
    assertThat(compare().status()).isZero();
  }

  @Test
  void whatCannotBeReadOfTheOldOneIsNotTakenForCopied() throws IOException {
    SyntheticSegment old = tier(OLD + "/0", 0, 2, 5);
    tier(NEW + "/0", 0, 2, 5);
    byte[] damaged = old.bytes();
    damaged[damaged.length - 5] ^= 1;
    Files.write(bucket.resolve(old.key(".log")), damaged);
    assertFails("it cannot be compared");
    Files.writeString(bucket.resolve(old.key(".rsm-manifest")), "{");
    assertFails("its records are not known");
    Files.delete(bucket.resolve(old.key(".rsm-manifest")));
    assertFails("nothing was compared");
    assertThat(run("verify " + NEW + " --holds " + NEW).err()).contains("the same topic");
    assertThat(run("verify --holds " + OLD).status()).isEqualTo(2);
  }
}
