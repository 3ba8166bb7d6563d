package dev.outrider.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.probe.TestSegments;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.S3Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands on a store that throttles them. */
class PatienceTest {
  @TempDir Path folder;
  @AutoClose EmbeddedS3 s3;
  @AutoClose S3Model model;

  @AutoClose("shutdownNow")
  final ExecutorService threads = Executors.newCachedThreadPool();

  private Map<String, String> settings;

  @BeforeEach
  void tier() throws IOException {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    model = new S3Model(s3);
    Bucket bucket = s3.newBucket().behind(model);
    for (int i = 0; i < 30; i++) {
      TestSegments.plain(bucket.folder(), "", i);
    }
    settings = bucket.sidecarSettings();
  }

  /** Throttles the matching requests for so long, from the first of them on. */
  private void throttle(Duration length, Predicate<S3Request> match) {
    AtomicLong firstNanos = new AtomicLong();
    model.faults(
        request -> {
          if (!match.test(request)) {
            return S3Fault.NONE;
          }
          firstNanos.compareAndSet(0, System.nanoTime());
          return System.nanoTime() - firstNanos.get() < length.toNanos()
              ? new S3Fault.Refuse(503, "SlowDown")
              : S3Fault.NONE;
        });
  }

  private List<Ran> runAtOnce(String... more) {
    return Stream.concat(
            Stream.of(
                "cat t 0 --json", "ls", "verify --deep", "export t --to " + folder.resolve("to")),
            Stream.of(more))
        .map(line -> CompletableFuture.supplyAsync(() -> Ran.run(line, settings), threads))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }

  /** Leaves out what an export says whatever the store does. */
  private static String troubleOf(Ran ran) {
    return ran.err().replaceAll("(?m)^(The export needs|Create the topics|kafka-topics).*\\n", "");
  }

  private void assertOutlast(Duration length, Predicate<S3Request> match) {
    throttle(length, match);
    List<Ran> all = runAtOnce("check");
    assertThat(all)
        .allSatisfy(
            ran -> {
              assertThat(ran.status()).as(ran.out() + ran.err()).isZero();
              assertThat(ran.err()).contains("waiting for the store", "503 SlowDown");
              assertThat(troubleOf(ran).lines().count()).isLessThan(4 + length.toSeconds() / 10);
            });
    assertThat(all.get(0).out()).hasLineCount(300);
  }

  @Test
  void theyOutlastThrottlingAndSaySo() {
    assertOutlast(Duration.ofSeconds(5), request -> request.gets(".rsm-manifest"));
  }

  @Test
  @Tag("slow")
  void theyOutlastTwoMinutesOfIt() {
    assertOutlast(Duration.ofSeconds(125), request -> request.gets(".log"));
    assertThat(model.requests(request -> request.gets(".log"))).hasSizeLessThan(1500);
  }

  @ParameterizedTest
  @ValueSource(strings = {".rsm-manifest", ".log"})
  void theyGiveUpInOneLine(String suffix) {
    settings.put("store.retry.timeout", "1s");
    throttle(Duration.ofHours(1), request -> request.gets(suffix));
    assertThat(runAtOnce())
        .allSatisfy(
            ran -> {
              assertThat(ran.status()).isOne();
              assertThat(troubleOf(ran)).contains("503 SlowDown").hasLineCount(1);
            });
  }
}
