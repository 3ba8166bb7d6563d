package dev.outrider.e2e;

import dev.outrider.e2e.PluginFixture.Segment;
import dev.outrider.kafka.OutriderRemoteStorageManager;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;

/** Uploads segments at once and reads each back, in a JVM whose options the test chooses. */
final class Uploader {
  private Uploader() {}

  static Program run(
      Path folder, List<String> jvmOptions, Path log, int count, Map<String, String> settings)
      throws Exception {
    List<Object> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java"));
    command.addAll(jvmOptions);
    command.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(Uploader.class.getName(), log, count));
    settings.forEach((name, value) -> command.add(name + "=" + value));
    return Program.run(folder, command.toArray());
  }

  /** Takes the segment's file, how many to upload, and the plugin's settings. */
  public static void main(String[] arguments) throws Exception {
    Path log = Path.of(arguments[0]);
    Path empty = Files.write(log.resolveSibling("empty"), new byte[0]);
    ExecutorService copiers = Executors.newCachedThreadPool();
    try (OutriderRemoteStorageManager plugin = new OutriderRemoteStorageManager()) {
      plugin.configure(
          Stream.of(arguments)
              .skip(2)
              .map(pair -> pair.split("=", 2))
              .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
      Callable<Segment> copy =
          () ->
              PluginFixture.copy(
                  plugin,
                  new Segment(
                      PluginFixture.metadata(0, 1 << 20, Files.size(log)),
                      new LogSegmentData(
                          log, empty, empty, Optional.empty(), empty, ByteBuffer.allocate(0))));
      for (Future<Segment> copied :
          copiers.invokeAll(Collections.nCopies(Integer.parseInt(arguments[1]), copy))) {
        System.out.println(
            plugin.fetchLogSegment(copied.get().metadata(), 0).readNBytes(100).length);
      }
    } finally {
      copiers.shutdown();
    }
  }
}
