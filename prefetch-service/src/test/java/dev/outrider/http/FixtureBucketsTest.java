package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Fixture;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KafkaBatches;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class FixtureBucketsTest extends SidecarFixture {
  private void open(Fixture fixture, String setting) throws Exception {
    Folders.copy(fixture.objects(), bucket.folder());
    // Straight to S3Proxy, so that the SDK meets a real server.
    start("store.prefix=" + fixture.prefix(), "s3.endpoint=" + s3.endpoint(), setting);
  }

  @ParameterizedTest
  @CsvSource({
    "PLAIN, prefetch.enabled=true", "PLAIN, prefetch.enabled=false",
        "PLAIN, prefetch.chunk.max=3KiB",
    "ZSTD, prefetch.enabled=true", "ZSTD, prefetch.enabled=false", "ZSTD, prefetch.chunk.max=5KiB",
    "ZSTD, prefetch.memory.budget=1MiB", "TRANSACTIONS, prefetch.enabled=true",
        "COMPACTED, prefetch.enabled=true",
  })
  void fetchReturnsExactlyTheExpectedRecords(Fixture fixture, String setting) throws Exception {
    open(fixture, setting);
    for (int partition : fixture.partitions()) {
      assertThat(KafkaBatches.rows(partition, replay(fixture.log(partition), 0, 20_000)))
          .isEqualTo(fixture.expectedRows(partition));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFetchFromAnyOffsetBeginsWithTheBatchThatHoldsOrFollowsIt(Fixture fixture) throws Exception {
    open(fixture, "prefetch.chunk.max=4KiB");
    int partition = fixture.partitions().get(0);
    List<String> expected = fixture.expectedRows(partition);
    ToLongFunction<String> offsetOf = row -> Long.parseLong(row.split("\t")[1]);
    for (long offset = offsetOf.applyAsLong(expected.get(expected.size() - 1));
        offset >= 0;
        offset -= 37) {
      long from = offset;
      Answer answer =
          get("/v1/logs/" + fixture.log(partition) + "/fetch?maxBytes=1&offset=" + from);
      assertThat(answer.nextOffset()).isGreaterThan(from);
      assertThat(
              KafkaBatches.rows(partition, answer.body()).stream()
                  .filter(row -> offsetOf.applyAsLong(row) >= from)
                  .toList())
          .isEqualTo(
              expected.stream()
                  .filter(
                      row ->
                          offsetOf.applyAsLong(row) >= from
                              && offsetOf.applyAsLong(row) < answer.nextOffset())
                  .toList());
    }
  }

  @ParameterizedTest
  @EnumSource
  void rangesAndIndexesAreThoseOfTheOriginalSegments(Fixture fixture) throws Exception {
    open(fixture, "prefetch.enabled=true");
    int partition = fixture.partitions().get(0);
    List<String> rows = new ArrayList<>();
    for (String name : fixture.segments(partition)) {
      String stored = fixture.prefix() + fixture.log(partition) + "/" + name;
      JsonObject manifest =
          new JsonObject(Files.readString(bucket.folder().resolve(stored + ".rsm-manifest")));
      int size = manifest.getJsonObject("chunkIndex").getInteger("originalFileSize");
      String route = "/v1/logs/" + fixture.log(partition) + "/segments/" + name;
      byte[] tail = readToEnd(route, size * 2 / 3, size, 7001);
      byte[] whole = readToEnd(route, 0, size, 50_000);
      assertThat(tail).isEqualTo(Arrays.copyOfRange(whole, size * 2 / 3, size));
      rows.addAll(KafkaBatches.rows(partition, whole));

      ByteArrayOutputStream indexes = new ByteArrayOutputStream();
      for (String index :
          List.of("offset", "timestamp", "producer-snapshot", "leader-epoch", "transaction")) {
        Answer answer = get(route + "/indexes/" + index);
        if (index.equals("transaction")
            && manifest.getJsonObject("segmentIndexes").getValue(index) == null) {
          answer.assertError(404, "no_such_index");
        } else {
          indexes.writeBytes(answer.body());
        }
      }
      assertThat(bucket.folder().resolve(stored + ".indexes"))
          .hasBinaryContent(indexes.toByteArray());
    }
    assertThat(rows).isEqualTo(fixture.expectedRows(partition));
  }
}
