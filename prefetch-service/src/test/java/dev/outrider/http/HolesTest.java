package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HolesTest extends SidecarFixture {
  private void assertHole(Answer answer, long first, long last) {
    JsonObject error = answer.assertError(503, "missing_extent");
    assertThat(List.of("firstOffset", "lastOffset"))
        .map(error::getLong)
        .containsExactly(first, last);
  }

  private JsonArray holes() {
    return get("/v1/logs/" + LOG).json().getJsonArray("holes");
  }

  @ParameterizedTest
  @CsvSource({".log,true", ".log,false", ".indexes,true", ".rsm-manifest,true"})
  void noReaderAdvancesOverAHalfDeletedSegmentUntilItIsBack(String suffix, boolean beforeStart)
      throws Exception {
    List<SyntheticSegment> segments = tier(3, 3);
    start("prefetch.enabled=false");
    if (!beforeStart) {
      assertThat(holes()).isEmpty();
    }
    Files.delete(bucket.folder().resolve(segments.get(1).key(suffix)));

    assertThat(fetch(0).nextOffset()).isEqualTo(30);
    assertHole(fetch(30), 30, 59);
    assertHole(fetch(45, "&onGap=skip"), 30, 59);
    assertThat(holes()).containsExactly(JsonObject.of("firstOffset", 30, "lastOffset", 59));

    tier(segments.get(1));
    Await.until("the repair finds it", () -> fetch(30).status() == 200);
    assertThat(replay(LOG, 0, 1 << 20)).isEqualTo(bytesOf(segments));
  }

  @Test
  void anOverlappingSegmentStandsInForOneThatVanishes() throws Exception {
    tier(segment(0).append(3, 10, 1000));
    SyntheticSegment chosen = tier(segment(30).append(3, 10, 1000));
    tier(segment(20).append(3, 10, 1000));
    tier(segment(50).append(3, 10, 1000));
    start();
    assertThat(holes()).isEmpty();
    chosen.deleteFrom(bucket.folder());
    assertThat(replay(LOG, 0, 1 << 20)).isEqualTo(segment(0).append(8, 10, 1000).bytes());
  }

  @Test
  void compactionGapsAndEmptiedSegmentsAreNotHoles() throws Exception {
    List<SyntheticSegment> segments =
        List.of(
            tier(segment(0).skip(3).append(1, 2, 9).skip(5)),
            tier(segment(10).skip(10)),
            tier(segment(20).skip(7).append(1, 3, 9)));
    start();
    assertThat(holes()).isEmpty();
    assertThat(replay(LOG, 0, 1)).isEqualTo(bytesOf(segments));
    assertThat(fetch(12).headers().contains("Outrider-Gap")).isFalse();
  }

  @Test
  void aLeftoverOldSegmentDoesNotHideTheNewerOnes() throws Exception {
    tier(1, 1);
    SyntheticSegment newer = tier(segment(500).append(1, 10, 10));
    start();
    assertThat(fetch(500).body()).isEqualTo(newer.bytes());
    assertThat(fetch(0).headers().get("Outrider-Reconciled-Offset")).isEqualTo("509");
    assertHole(fetch(10), 10, 499);
  }
}
