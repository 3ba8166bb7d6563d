package dev.outrider.bench;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import java.io.File;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One way to read the bucket, behind a broker of its own. All brokers have the same settings and
 * start from copies of one log directory, so each can stay warm while the others take their turn.
 */
record Contender(
    String name, ForkedBroker broker, KafkaClients kafka, @Nullable ForkedSidecar sidecar) {
  static final String OUTRIDER = "outrider";
  static final String DIRECT = "direct";
  static final String CEILING = "ceiling";
  static final String PEER = "peer";

  /** Longer than any run needs one footer, and shorter than the time between two of its runs. */
  private static final String PEER_FOOTER_RETENTION_MS = "3000";

  private static final Map<String, String> TUNED_PEER =
      Map.ofEntries(
          Map.entry("storage.backend.class", "io.aiven.kafka.tieredstorage.storage.s3.S3Storage"),
          Map.entry("chunk.size", Integer.toString(4 << 20)),
          Map.entry(
              "fetch.chunk.cache.class",
              "io.aiven.kafka.tieredstorage.fetch.cache.MemoryChunkCache"),
          Map.entry("fetch.chunk.cache.size", Integer.toString(1536 << 20)),
          Map.entry("fetch.chunk.cache.retention.ms", "2000"),
          Map.entry("fetch.chunk.cache.prefetch.max.size", Integer.toString(64 << 20)),
          Map.entry("fetch.chunk.cache.thread.pool.size", "128"),
          Map.entry("fetch.manifest.cache.thread.pool.size", "32"),
          Map.entry("fetch.manifest.cache.retention.ms", PEER_FOOTER_RETENTION_MS),
          Map.entry("fetch.indexes.cache.thread.pool.size", "32"),
          Map.entry("fetch.indexes.cache.retention.ms", PEER_FOOTER_RETENTION_MS));

  static Contender start(
      String name, Rig rig, ForkedSidecar sidecar, int heapMib, @Nullable String peerClassPath)
      throws Exception {
    ForkedBroker broker = rig.copyBroker(name, heapMib);
    broker.set("remote.log.reader.threads", "32");
    // Nothing more is tiered, and a broker that waits for its turn should not take CPU.
    broker.set("remote.log.manager.task.interval.ms", "60000");
    broker.set("log.retention.check.interval.ms", "60000");
    broker.set("log.cleaner.backoff.ms", "60000");
    Map<String, String> plugin = rig.bucket.pluginSettings();
    switch (name) {
      case OUTRIDER -> plugin.put("sidecar.url", sidecar.dataUrl().toString());
      case CEILING -> {
        plugin.put("folder", rig.bucket.folder().toString());
        String classPath =
            Checkout.resolve("benchmarks/target/classes")
                + File.pathSeparator
                + ForkedBroker.pluginClassPath();
        broker.usePlugin("dev.outrider.bench.ceiling.LocalFilesStorageManager", classPath);
      }
      case PEER -> {
        plugin.putAll(TUNED_PEER);
        broker.usePlugin(
            "io.aiven.kafka.tieredstorage.RemoteStorageManager", requireNonNull(peerClassPath));
      }
      default -> {}
    }
    broker.configurePlugin(plugin);
    broker.start();
    return new Contender(
        name,
        broker,
        rig.own(new KafkaClients(broker.bootstrapServers())),
        name.equals(OUTRIDER) ? sidecar : null);
  }

  Map<String, ProcessHandle> processes() {
    Map<String, ProcessHandle> processes =
        new HashMap<>(Map.of("client", ProcessHandle.current(), "broker", broker.process()));
    if (sidecar != null) {
      processes.put("sidecar", sidecar.process());
    }
    return processes;
  }

  /** Empties the broker's index cache and whatever the sidecar has of a workload. */
  void chill(Rig rig, Workload workload) throws Exception {
    String setting = "remote.log.index.file.cache.total.size.bytes";
    kafka.alterBroker(1, Map.of(setting, "1"));
    Await.until(
        "the broker has dropped its remote indexes",
        () -> {
          String[] files = broker.logDir().resolve("remote-log-index-cache").toFile().list();
          return files == null || Arrays.stream(files).allMatch(file -> file.endsWith(".deleted"));
        });
    kafka.alterBroker(1, Map.of(setting, Integer.toString(1 << 30)));
    if (sidecar != null) {
      for (SegmentKey segment : rig.segments(workload)) {
        sidecar.notice(segment.log().toString(), segment.name());
      }
    }
  }
}
