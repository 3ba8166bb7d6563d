package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Prometheus;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The disk cache on a real folder, with each of its faults. */
class DiskCacheTest extends SidecarFixture {
  private static final String OTHER_LOG = "other-" + "A".repeat(22) + "/0";

  @TempDir Path path;
  private List<SyntheticSegment> segments;
  private byte[] records;

  @BeforeEach
  void tierSome() throws IOException {
    segments = tier(3, 100);
    records = bytesOf(segments);
  }

  /** A new process has nothing in memory. */
  private void restart(String... more) throws Exception {
    start(
        Stream.concat(
                Stream.of("prefetch.disk.path=" + path, "prefetch.hedge.enabled=false"),
                Stream.of(more))
            .toArray(String[]::new));
  }

  private double disk(String name) throws IOException {
    return Prometheus.scrape(sidecar.adminUrl(), "outrider_disk_" + name);
  }

  /** Replays, and returns how many bytes of records came from the store. */
  private long downloadedByReplay() {
    model.resetCounts();
    assertThat(replay(LOG, 0, 100_000)).isEqualTo(records);
    return model.requests(request -> request.gets(".log")).stream()
        .mapToLong(request -> request.to() - request.from() + 1)
        .sum();
  }

  /** Waits until the cache owns its folder, and has written what a replay downloads. */
  private void fill(String... more) throws Exception {
    restart(more);
    Await.until(
        "the records are on the disk",
        () -> {
          downloadedByReplay();
          if (Prometheus.scrape(sidecar.adminUrl(), "outrider_memory_bytes{state=\"in_flight\"}")
                  == 0
              && sizeOf(blocks()) > records.length) {
            return true;
          }
          Thread.sleep(500);
          if (sizeOf(blocks()) <= records.length) {
            restart(more);
          }
          return false;
        });
  }

  private List<Path> blocks() throws IOException {
    while (true) {
      try (Stream<Path> files = Files.walk(path)) {
        return files
            .filter(file -> file.getFileName().toString().startsWith("log-"))
            .sorted()
            .toList();
      } catch (UncheckedIOException deletedMeanwhile) {
        // The next walk sees what is left.
      }
    }
  }

  private static long sizeOf(List<Path> files) {
    return files.stream().mapToLong(file -> file.toFile().length()).sum();
  }

  @Test
  void aSecondReplayAfterARestartIsNoRequestAndNoBandwidth() throws Exception {
    fill();
    restart("prefetch.bandwidth.max=10KiB");
    assertThat(downloadedByReplay()).isZero();
    assertThat(model.bytesSent()).isLessThan(records.length / 50);
    assertThat(disk("hit_bytes_total")).isGreaterThanOrEqualTo(records.length);
    assertThat(Prometheus.scrape(sidecar.adminUrl(), "outrider_downloaded_bytes_total"))
        .isLessThan(records.length / 50.0);
    assertThat(
            Prometheus.scrape(
                sidecar.adminUrl(),
                "outrider_s3_request_duration_seconds_count{operation=\"get\"}"))
        .isLessThan(10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"flipped", "cut", "empty", "zeroed", "swapped", "gone"})
  void aSpoiltBlockIsAMiss(String how) throws Exception {
    fill();
    restart();
    List<Path> blocks = blocks();
    List<byte[]> contents = new ArrayList<>();
    for (Path block : blocks) {
      contents.add(Files.readAllBytes(block));
    }
    for (int i = 0; i < blocks.size(); i++) {
      byte[] bytes = contents.get(i).clone();
      switch (how) {
        case "flipped" -> bytes[bytes.length / 2] ^= 1;
        case "cut" -> bytes = Arrays.copyOf(bytes, bytes.length - 1);
        case "zeroed" -> Arrays.fill(bytes, bytes.length / 2, bytes.length, (byte) 0);
        case "swapped" ->
            bytes = Arrays.copyOf(contents.get((i + 1) % blocks.size()), bytes.length);
        default -> bytes = new byte[0];
      }
      Files.write(blocks.get(i), bytes);
      if (how.equals("gone")) {
        Files.delete(blocks.get(i));
      }
    }
    assertThat(downloadedByReplay()).isGreaterThan(records.length / 3);
    assertThat(Prometheus.scrape(sidecar.adminUrl(), "outrider_wasted_bytes_total"))
        .as("bytes that the engine had to refuse")
        .isZero();
    assertThat(disk("failures_total")).isZero();
  }

  @Test
  void damageThatTheEngineFindsIsDownloadedAgainFromTheStore() throws Exception {
    restart();
    model.fail(1, request -> request.gets(".log"), new S3Fault.FlipByte(5000));
    downloadedByReplay();
    fill();
    restart();
    assertThat(downloadedByReplay()).isZero();
  }

  @Test
  void aSegmentThatIsRewrittenWhileTheSidecarIsDownIsNotServedFromTheDisk() throws Exception {
    fill();
    List<Path> before = blocks();
    SyntheticSegment again =
        new SyntheticSegment(LOG, 0, 0).uploadedAt(123_456).append(50, 20, 990);
    assertThat(again.name()).isEqualTo(segments.get(0).name());
    segments.set(0, tier(again));
    records = bytesOf(segments);
    fill();
    Await.until("the old blocks are gone", () -> !blocks().containsAll(before));
  }

  @Test
  void aDeletedSegmentLeavesAtItsNoticeOrOnceTheListingShowsIt() throws Exception {
    fill("metastore.refresh.interval=100ms");
    segments.get(2).deleteFrom(bucket.folder());
    send(
            sidecar.dataUrl(),
            HttpMethod.DELETE,
            "/v1/logs/" + LOG + "/segments/" + segments.get(2).name(),
            null)
        .join();
    Await.until(
        "the noticed one is gone",
        () -> blocks().stream().noneMatch(file -> file.toString().contains("-0-2000-")));
    segments.get(0).deleteFrom(bucket.folder());
    Await.until(
        "the purged one is gone",
        () ->
            fetch(1000).status() == 200
                && blocks().stream().allMatch(file -> file.toString().contains("-0-1000-")));
    assertThat(blocks()).isNotEmpty();
  }

  @Test
  void whatHasNotBeenUsedForADayGoesAndWhatIsNotOursStays() throws Exception {
    fill();
    sidecar.close();
    sidecar = null;
    Path folder = blocks().get(0).getParent();
    List<Path> strangers =
        List.of(path.resolve("notes"), folder.resolve("notes"), folder.resolveSibling("notes"));
    for (Path file : strangers) {
      Files.writeString(file, "not the cache's");
    }
    for (Path file : Stream.concat(blocks().stream(), strangers.stream()).toList()) {
      Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofHours(25))));
    }
    restart();
    Await.until("the blocks have expired", () -> blocks().isEmpty());
    assertThat(strangers).allMatch(Files::exists);
  }

  @Test
  void aLargeReplayStaysInTheLimitAndLeavesOthersTheirBlocks() throws Exception {
    fill("prefetch.disk.budget=8MiB");
    List<SyntheticSegment> large = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      large.add(tier(new SyntheticSegment(OTHER_LOG, i * 3000L, i).append(300, 10, 1000)));
    }
    assertThat(replay(OTHER_LOG, 0, 1 << 20)).isEqualTo(bytesOf(large));
    Await.until("it has filled the cache", () -> disk("used_bytes") > 5 << 20);
    restart("prefetch.disk.budget=8MiB");
    assertThat(downloadedByReplay()).isZero();
    assertThat(bytesTaken()).isBetween(5L << 20, 8L << 20);

    restart("prefetch.disk.budget=2MiB");
    Await.until("it has shrunk", () -> bytesTaken() <= 2 << 20);
  }

  /** As the file system counts them. */
  private long bytesTaken() throws Exception {
    Process du = new ProcessBuilder("du", "-sk", path.resolve("outrider-cache").toString()).start();
    return Long.parseLong(new String(du.getInputStream().readAllBytes(), UTF_8).split("\\s")[0])
        << 10;
  }

  @ParameterizedTest
  @ValueSource(strings = {"a file", "open to all"})
  void aFolderThatCannotBeUsedCostsOneLineAndAMetric(String how) throws Exception {
    Path root = path.resolve("outrider-cache");
    if (how.equals("a file")) {
      Files.writeString(root, "in the way");
    } else {
      fill();
      Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxrwxrwx"));
    }
    try (Warnings warnings = new Warnings()) {
      restart();
      assertThat(downloadedByReplay()).isGreaterThanOrEqualTo(records.length);
      assertThat(disk("failures_total")).isPositive();
      assertThat(warnings.lines())
          .singleElement()
          .asString()
          .contains("The disk cache in " + root, "Reads go on");
    }
  }

  @Test
  void aDiskThatHangsCostsOneLineAndAMetric() throws Exception {
    fill();
    restart();
    Await.until("it has scanned its folder", () -> disk("used_bytes") > 0);
    // Opening a pipe blocks until somebody writes to it.
    List<Path> pipes = new ArrayList<>();
    for (Path block : blocks()) {
      Files.delete(block);
      assertThat(new ProcessBuilder("mkfifo", block.toString()).start().waitFor()).isZero();
      pipes.add(Files.createLink(path.resolve("pipe-" + pipes.size()), block));
    }
    try (Warnings warnings = new Warnings()) {
      assertThat(downloadedByReplay()).isGreaterThanOrEqualTo(records.length);
      assertThat(disk("failures_total")).isEqualTo(1);
      assertThat(warnings.lines()).singleElement().asString().contains("has kept a reader waiting");
    } finally {
      for (Path pipe : pipes) {
        FileChannel.open(pipe, StandardOpenOption.READ, StandardOpenOption.WRITE).close();
      }
    }
  }
}
