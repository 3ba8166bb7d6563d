package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ServedBucketTest extends SidecarFixture {
  private static final String CHECK = "/v1/bucket";

  private void mean(String bucketName, String prefix) {
    headers = Map.of("Outrider-Bucket", bucketName, "Outrider-Prefix", prefix);
  }

  @Test
  void everyRouteRefusesAnotherPrefixAndTheLogSaysSoOnce() throws Exception {
    SyntheticSegment segment = tier(1, 3).get(0);
    start();
    mean(bucket.name(), "two%0Alines");
    try (Warnings warnings = new Warnings()) {
      for (String path :
          List.of(
              CHECK,
              "/v1/logs/" + LOG,
              "/v1/logs/" + LOG + "/fetch?offset=0",
              route(segment) + "/log",
              route(segment) + "/indexes/offset")) {
        JsonObject error = get(path).assertError(409, "wrong_bucket");
        assertThat(error.getString("bucket")).isEqualTo(bucket.name());
        assertThat(error.getString("prefix")).isEmpty();
      }
      send(sidecar.dataUrl(), HttpMethod.PUT, route(segment), null)
          .join()
          .assertError(409, "wrong_bucket");
      assertThat(warnings.lines())
          .singleElement()
          .asString()
          .contains(bucket.name(), "prefix \"two\\nlines\"", "prefix \"\"");
    }
    assertThat(model.requests(request -> true)).isEmpty();
    assertThat(metric("requests_total{outcome=\"wrong_bucket\",route=\"other\"}")).isEqualTo(6);

    mean("other", "");
    fetch(0).assertError(409, "wrong_bucket");
    mean(bucket.name(), "");
    assertThat(fetch(0).body()).isEqualTo(segment.bytes());
    headers = Map.of();
    assertThat(fetch(0).body()).isEqualTo(segment.bytes());
  }

  @Test
  void anyCharactersSurviveAndAMissingPrefixIsTheEmptyOne() throws Exception {
    String prefix = "a b+c/\u00e9%";
    start("store.prefix=" + prefix);
    for (String spelling : List.of("a%20b%2Bc%2F%C3%A9%25", "a%20b+c/%c3%a9%25")) {
      mean(bucket.name(), spelling);
      assertThat(get(CHECK).json().getMap())
          .containsEntry("bucket", bucket.name())
          .containsEntry("prefix", prefix);
    }
    mean(bucket.name(), "");
    get(CHECK).assertError(409, "wrong_bucket");
    headers = Map.of("Outrider-Bucket", bucket.name());
    get(CHECK).assertError(409, "wrong_bucket");
    mean(bucket.name(), "100%");
    get(CHECK).assertError(400, "bad_request");
  }
}
