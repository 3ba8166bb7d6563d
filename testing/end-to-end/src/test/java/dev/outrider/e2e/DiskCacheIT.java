package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.metastore.Segment;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KeyFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The disk cache in the plugin, in sidecars of their own, and in the commands. */
class DiskCacheIT extends PluginFixture {
  @TempDir Path cache;

  private List<Path> blocks() throws IOException {
    return Folders.files(cache).stream()
        .filter(name -> name.contains("/log-"))
        .map(cache::resolve)
        .toList();
  }

  private void awaitBlocks(long bytes) throws Exception {
    Await.until(
        "all is on the disk",
        () -> blocks().stream().mapToLong(file -> file.toFile().length()).sum() >= bytes);
  }

  private boolean hasDownloaded() {
    return !model.requests(request -> request.gets(".log")).isEmpty();
  }

  @Test
  void aivensSettingsKeepAnEncryptedSegmentEncryptedAndPrivateUntilItIsDeleted() throws Exception {
    Map<String, String> settings = KeyFiles.rsa(folder, "k").pluginSettings("k");
    settings.putAll(
        Map.of(
            "fetch.chunk.cache.class", "io.aiven.kafka.tieredstorage.fetch.cache.DiskChunkCache",
            "fetch.chunk.cache.path", cache.toString(),
            "fetch.chunk.cache.size", "16000000",
            "chunk.size", "100000"));
    configure(false, settings);
    Segment segment = copy(synthetic(100, 10_000));
    assertThat(plugin.fetchLogSegment(segment.metadata(), 0)).hasBinaryContent(segment.bytes());
    awaitBlocks(segment.bytes().length);

    String stored = Files.readString(stored(".log"), ISO_8859_1);
    for (Path block : blocks()) {
      String content = Files.readString(block, ISO_8859_1);
      assertThat(stored.contains(content.substring(content.length() - 1000)))
          .as("it is as the store has it")
          .isTrue();
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(block)))
          .isEqualTo("rw-------");
    }
    assertThat(
            PosixFilePermissions.toString(
                Files.getPosixFilePermissions(cache.resolve("outrider-cache"))))
        .isEqualTo("rwx------");

    configure(false, settings);
    model.resetCounts();
    assertThat(plugin.fetchLogSegment(segment.metadata(), 0)).hasBinaryContent(segment.bytes());
    assertThat(hasDownloaded()).isFalse();
    Await.until(
        "the engine has reported", () -> jmx("Engine", "DiskHitBytes") >= segment.bytes().length);

    plugin.deleteLogSegmentData(segment.metadata());
    Await.until(
        "its blocks are gone", () -> new File(cache + "/outrider-cache").list().length == 1);
  }

  private byte[] replay(ForkedSidecar through, Segment segment) throws Exception {
    configure(false, Map.of("sidecar.url", through.dataUrl().toString()));
    model.resetCounts();
    byte[] bytes = plugin.fetchLogSegment(segment.metadata(), 0).readAllBytes();
    assertThat(jmx("DirectReads")).isZero();
    return bytes;
  }

  @Test
  void aSecondProcessReadsAlongTakesOverAfterAKillAndOutlivesAFullDisk() throws Exception {
    configure(false, Map.of());
    List<Segment> log = tier(1, 3, 200).get(0);
    sidecarSettings.putAll(
        Map.of("prefetch.disk.path", cache.toString(), "prefetch.enabled", "false"));
    try (ForkedSidecar first = new ForkedSidecar(folder.resolve("first"), sidecarSettings)) {
      assertThat(replay(first, log.get(0))).isEqualTo(log.get(0).bytes());
      awaitBlocks(log.get(0).bytes().length);
      try (ForkedSidecar second = new ForkedSidecar(folder.resolve("second"), sidecarSettings)) {
        assertThat(replay(second, log.get(0))).isEqualTo(log.get(0).bytes());
        assertThat(hasDownloaded()).isFalse();

        first.close();
        Await.until(
            "the second has taken over", () -> second.metric("outrider_disk_used_bytes") > 0);
        assertThat(replay(second, log.get(1))).isEqualTo(log.get(1).bytes());
        awaitBlocks(2L * log.get(0).bytes().length);

        // Writes beyond this size now fail, as they do on a full disk.
        Program.run(folder, "prlimit", "--fsize=50000", "--pid=" + second.process().pid())
            .succeeded();
        assertThat(replay(second, log.get(2))).isEqualTo(log.get(2).bytes());
        Await.until("it has failed", () -> second.metric("outrider_disk_failures_total") > 0);
        assertThat(Files.readAllLines(folder.resolve("second/sidecar.log")))
            .filteredOn(line -> line.contains("WARN"))
            .singleElement()
            .asString()
            .contains("cannot be written");
      }
    }

    model.resetCounts();
    assertThat(command("cat", "ledger", "0", "--to=299").lines()).hasSize(300);
    assertThat(hasDownloaded()).isFalse();
    command("verify", "--deep");
    assertThat(model.bytesSent())
        .as("verify looks at the bucket itself")
        .isGreaterThan(3L * log.get(0).bytes().length);
    assertThat(command("check")).containsPattern("ok +disk ");
  }

  private String command(String... words) throws Exception {
    Stream<String> settings =
        sidecarSettings.entrySet().stream().map(setting -> "--set=" + setting);
    return Launcher.run(
            folder,
            "dev.outrider.cli.Main",
            Stream.concat(
                    Stream.of(words),
                    Stream.concat(settings, Stream.of("--set=prefetch.disk.budget=64MiB")))
                .toArray(String[]::new))
        .succeeded();
  }
}
