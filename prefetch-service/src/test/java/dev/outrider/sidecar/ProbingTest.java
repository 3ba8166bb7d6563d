package dev.outrider.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.format.SegmentKey;
import dev.outrider.probe.BucketProbe;
import dev.outrider.probe.TestSegments;
import dev.outrider.probe.Verdict;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.RangeSink;
import dev.outrider.store.Store;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProbingTest {
  private static final Duration SOON = Duration.ofMillis(10);

  @TempDir Path root;
  @TempDir Path keys;

  @Test
  void anEmptyBucketIsTriedAgainAndItsFirstSegmentShowsAMissingKey() throws Exception {
    try (EmbeddedS3 s3 = new EmbeddedS3(root)) {
      Bucket bucket = s3.newBucket();
      Settings settings =
          Settings.load(new Sources(null, null, Map.of(), bucket.sidecarSettings()));
      try (Store store = settings.store().open();
          Readiness readiness =
              new Readiness(
                  BucketProbe.impatient(store, settings.engineOptions()),
                  new Readiness.Pauses(SOON, SOON, SOON))) {
        readiness.start();
        assertThat(readiness.awaitFirst().ready()).isTrue();
        // Elsewhere first, so that no probe meets it before it is encrypted.
        Path staged = Files.createDirectory(keys.resolve("staged"));
        TestSegments.encrypted(staged, 0, "k", TestSegments.keys(keys, "right"));
        Path topic = Path.of(TestSegments.LOG).getParent();
        Files.move(staged.resolve(topic), bucket.folder().resolve(topic));
        Await.until("it is not ready", () -> !readiness.now().ready());
        assertThat(readiness.now().detail()).contains("encrypted with the key \"k\"");
      }
    }
  }

  @Test
  void aProbeSendsFewRequestsToABucketWithoutEnd() throws Exception {
    List<String> requests = new ArrayList<>();
    ObjectStore endless =
        new ObjectStore() {
          @Override
          public CompletableFuture<Page> list(String prefix, String startAfter, String token) {
            requests.add("list");
            String log = "t" + requests.size() + "-" + "A".repeat(22) + "/0/";
            return completedFuture(
                new Page(
                    IntStream.range(0, 1000)
                        .mapToObj(i -> log + SegmentKey.padded(i) + "-" + "A".repeat(22))
                        .map(name -> new ListedObject(name + ".rsm-manifest", 1))
                        .toList(),
                    "more"));
          }

          @Override
          public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
            requests.add("get");
            return completedFuture("<html>Sign in</html>".getBytes(UTF_8));
          }

          @Override
          public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
            throw new AssertionError("no manifest was sound");
          }
        };
    Settings settings = Settings.load(new Sources(null, null, Map.of(), Map.of("s3.bucket", "b")));
    Verdict verdict = BucketProbe.impatient(endless, settings.engineOptions()).run().verdict();
    assertThat(verdict.toString()).startsWith("not ready: none of the segments tried can be read");
    assertThat(requests).filteredOn("list"::equals).hasSize(3);
    assertThat(requests).filteredOn("get"::equals).hasSize(8);
  }
}
