package dev.outrider.bench;

import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * S3, a broker and a sidecar in a temporary folder, all of which go when it closes or on Ctrl-C.
 */
final class Rig implements AutoCloseable {
  private static final List<String> BROKER_JVM =
      List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "-XX:+UseParallelGC");
  private static volatile boolean interrupted;

  private final ArrayDeque<AutoCloseable> started = new ArrayDeque<>();
  final Path folder;
  final S3Model model;
  final Bucket bucket;
  private final ForkedBroker broker;
  final KafkaClients kafka;
  private boolean closed;

  /** Starts S3 alone. {@code dataBytes} is how much will be produced. */
  Rig(long dataBytes) throws IOException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::interrupt, "clean-up"));
    folder = createFolder(dataBytes);
    own(() -> Folders.delete(folder));
    EmbeddedS3 s3 = own(new EmbeddedS3(Files.createDirectory(folder.resolve("s3"))));
    model = own(new S3Model(s3));
    bucket = s3.newBucket().behind(model);
    broker = own(new ForkedBroker(folder.resolve("kafka"), BROKER_JVM));
    kafka = own(new KafkaClients(broker.bootstrapServers()));
  }

  /** In memory where there is room, so that no disk is timed along with the read path. */
  private static Path createFolder(long dataBytes) throws IOException {
    Path memory = Path.of("/dev/shm");
    // The data is in the broker's log, then in a multipart upload, then in the bucket.
    boolean fits =
        Files.isWritable(memory)
            && Files.getFileStore(memory).getUsableSpace() > 3 * dataBytes + (1L << 30);
    return fits
        ? Files.createTempDirectory(memory, "outrider-")
        : Files.createTempDirectory("outrider-");
  }

  /** Returns whether the process is ending, which makes whatever was running fail. */
  static boolean isInterrupted() {
    return interrupted;
  }

  ForkedSidecar startSidecar() throws Exception {
    return own(new ForkedSidecar(folder.resolve("sidecar"), bucket.sidecarSettings()));
  }

  /**
   * Starts or restarts the broker, with no remote index cached, reading through a sidecar or not.
   */
  void startBroker(@Nullable ForkedSidecar sidecar) throws Exception {
    Map<String, String> settings = bucket.pluginSettings();
    if (sidecar != null) {
      settings.put("sidecar.url", sidecar.dataUrl().toString());
    }
    broker.stop();
    Folders.delete(broker.logDir().resolve("remote-log-index-cache"));
    broker.configurePlugin(settings);
    broker.start();
  }

  private synchronized <T extends AutoCloseable> T own(T part) {
    started.push(part);
    if (closed) {
      close();
    }
    return part;
  }

  private synchronized void interrupt() {
    if (!closed) {
      interrupted = true;
      System.err.println("\nCleaning up");
      close();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    while (!started.isEmpty()) {
      try {
        started.pop().close();
      } catch (Exception e) {
        System.err.println("outrider: could not clean up: " + e);
      }
    }
  }
}
