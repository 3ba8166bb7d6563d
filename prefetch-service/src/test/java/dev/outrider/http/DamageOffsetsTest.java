package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.probe.TestSegments;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a client and the log are told about damaged records. */
class DamageOffsetsTest extends SidecarFixture {
  private static final String LOST =
      "the offsets 1040-1079 are lost; reading can go on at offset 1089 with a Kafka consumer, and at 1080 with outrider cat";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"false,false", "true,false", "false,true", "true,true"})
  void theErrorAndTheLogNameTheLostOffsetsAndTheRestIsServed(boolean compress, boolean encrypt)
      throws Exception {
    KeyFiles keys = TestSegments.keys(folder, "right");
    SyntheticSegment segment =
        TestSegments.damaged(bucket.folder(), compress, encrypt ? keys : null);
    start("encryption.private.keys=k=" + keys.privateKey());
    String log = "/v1/logs/" + TestSegments.LOG;
    String inside = "bytes=" + segment.batches().get(5).position() + "-";

    try (Warnings warnings = new Warnings()) {
      for (Answer answer :
          List.of(
              get(log + "/fetch?offset=1045"),
              range(log + "/segments/" + segment.name(), inside))) {
        JsonObject error = answer.assertError(502, "corrupt");
        assertThat(error.getString("message")).contains(segment.key(".log")).endsWith(LOST);
        assertThat(error.getMap())
            .containsEntry("firstOffset", 1040)
            .containsEntry("lastOffset", 1079)
            .containsEntry("nextOffset", 1080)
            .containsEntry("consumerOffset", 1089)
            .containsEntry("certain", true);
      }
      assertThat(warnings.lines())
          .filteredOn(line -> line.startsWith("corrupt"))
          .isNotEmpty()
          .allMatch(line -> line.endsWith(LOST));
    }
    byte[] bytes = segment.bytes();
    assertThat(get(log + "/fetch?offset=1030").body()).isEqualTo(segment.batches().get(3).bytes());
    assertThat(replay(TestSegments.LOG, 1080, 1 << 20))
        .isEqualTo(Arrays.copyOfRange(bytes, segment.batches().get(8).position(), bytes.length));
  }

  @Test
  void offsetsThatANewerLeaderHasReplacedAreNotCalledLost() throws Exception {
    SyntheticSegment old = tier(segment(0).append(6, 10, 100));
    SyntheticSegment newer = tier(segment(30).epoch(1, 30).append(2, 10, 100));
    byte[] bytes = old.bytes();
    Arrays.fill(bytes, old.batches().get(2).position(), bytes.length, (byte) 0);
    Files.write(bucket.folder().resolve(old.key(".log")), bytes);
    start();
    assertThat(fetch(20).assertError(502, "corrupt").getMap())
        .containsEntry("firstOffset", 20)
        .containsEntry("lastOffset", 29)
        .containsEntry("nextOffset", 30);
    assertThat(replay(LOG, 30, 1 << 20)).isEqualTo(newer.bytes());
  }
}
