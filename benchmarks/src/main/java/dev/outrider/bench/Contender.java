package dev.outrider.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.outrider.bench.reopen.ReopeningStorageManager;
import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One way to read the bucket, behind a broker of its own. All brokers have the same settings and
 * start from copies of one log directory, so each can stay warm while the others take their turn.
 *
 * @param replayer the clients that replay, which differ from {@code kafka} only in their listener
 * @param reopenPort where the broker takes the signal to reopen Outrider's plugin, if it has that
 */
record Contender(
    String name,
    ForkedBroker broker,
    KafkaClients kafka,
    KafkaClients replayer,
    @Nullable ForkedSidecar sidecar,
    @Nullable Integer reopenPort,
    @Nullable String disk)
    implements AutoCloseable {
  static final String KAFKA_PORT = "kafka-port";
  static final String OUTRIDER = "outrider";
  static final String DIRECT = "direct";
  static final String NO_PREFETCH = "no-prefetch";
  static final String CEILING = "ceiling";
  static final String PEER = "peer";

  /** Ends the name of one that has a disk cache. */
  static final String DISK = "-disk";

  static final List<String> NAMES =
      List.of(
          KAFKA_PORT,
          KAFKA_PORT + DISK,
          OUTRIDER,
          OUTRIDER + DISK,
          DIRECT,
          NO_PREFETCH,
          CEILING,
          PEER,
          PEER + DISK);

  /**
   * Longer than a replay. The peer's cache cannot be emptied, so a first replay waits this long.
   */
  static final Duration PEER_DISK_RETENTION = Duration.ofSeconds(15);

  private static final long DISK_BYTES = 2L << 30;

  /** What all contenders are made from. */
  record Parts(int topicMib, @Nullable String peerClassPath, boolean haveDisks) {
    boolean sufficeFor(String name) {
      return !name.startsWith(PEER) || peerClassPath != null;
    }
  }

  /** The peer keeps its cache on the heap, so its broker gets this much more heap than the rest. */
  private static final int PEER_CACHE_MIB = 1536;

  /** Longer than any run needs one footer, and shorter than the time between two of its runs. */
  private static final String PEER_FOOTER_RETENTION_MS = "3000";

  private static final Map<String, String> TUNED_PEER =
      Map.ofEntries(
          Map.entry("storage.backend.class", "io.aiven.kafka.tieredstorage.storage.s3.S3Storage"),
          Map.entry("chunk.size", Integer.toString(4 << 20)),
          Map.entry(
              "fetch.chunk.cache.class",
              "io.aiven.kafka.tieredstorage.fetch.cache.MemoryChunkCache"),
          Map.entry("fetch.chunk.cache.size", Integer.toString(PEER_CACHE_MIB << 20)),
          Map.entry("fetch.chunk.cache.retention.ms", "2000"),
          Map.entry("fetch.chunk.cache.prefetch.max.size", Integer.toString(64 << 20)),
          Map.entry("fetch.chunk.cache.thread.pool.size", "128"),
          Map.entry("fetch.manifest.cache.thread.pool.size", "32"),
          Map.entry("fetch.manifest.cache.retention.ms", PEER_FOOTER_RETENTION_MS),
          Map.entry("fetch.indexes.cache.thread.pool.size", "32"),
          Map.entry("fetch.indexes.cache.retention.ms", PEER_FOOTER_RETENTION_MS));

  static Contender start(String fullName, Rig rig, Rig.Endpoint endpoint, Parts parts)
      throws Exception {
    String name = fullName.replace(DISK, "");
    String disk =
        fullName.endsWith(DISK) ? Files.createTempDirectory(rig.folder, "disk").toString() : null;
    ForkedBroker broker = rig.copyBroker(name, heapMib(name, parts), endpoint);
    Map<String, String> relay = name.equals(KAFKA_PORT) ? Rig.relayTo(broker) : Map.of();
    Map<String, String> own = new HashMap<>(relay);
    own.put("encryption.private.keys", Rig.KEY_ID + "=" + rig.keys.privateKey());
    if (disk != null) {
      own.putAll(
          Map.of("prefetch.disk.path", disk, "prefetch.disk.budget", Long.toString(DISK_BYTES)));
    }
    ForkedSidecar sidecar =
        name.equals(OUTRIDER) || name.equals(KAFKA_PORT) ? rig.startSidecar(endpoint, own) : null;
    broker.set("remote.log.reader.threads", "32");
    // Nothing more is tiered, and a broker that waits for its turn should not take CPU.
    broker.set("remote.log.manager.task.interval.ms", "60000");
    broker.set("log.retention.check.interval.ms", "60000");
    broker.set("log.cleaner.backoff.ms", "60000");
    Map<String, String> plugin = endpoint.bucket().pluginSettings();
    plugin.putAll(rig.keys.pluginSettings(Rig.KEY_ID));
    Integer reopenPort = null;
    switch (name) {
      case CEILING -> {
        plugin.put("folder", rig.bucket.folder().toString());
        useOwnPlugin(broker, "dev.outrider.bench.ceiling.LocalFilesStorageManager");
      }
      case PEER -> {
        plugin.putAll(TUNED_PEER);
        if (disk != null) {
          plugin.putAll(
              Map.of(
                  "fetch.chunk.cache.class",
                  "io.aiven.kafka.tieredstorage.fetch.cache.DiskChunkCache",
                  "fetch.chunk.cache.path",
                  disk,
                  "fetch.chunk.cache.size",
                  Long.toString(DISK_BYTES),
                  "fetch.chunk.cache.retention.ms",
                  Long.toString(PEER_DISK_RETENTION.toMillis())));
        }
        broker.usePlugin(
            "io.aiven.kafka.tieredstorage.RemoteStorageManager",
            requireNonNull(parts.peerClassPath()));
      }
      default -> {
        reopenPort = FreePorts.next();
        plugin.put(ReopeningStorageManager.PORT, reopenPort.toString());
        plugin.putAll(outriderSettings(name, sidecar));
        useOwnPlugin(broker, "dev.outrider.bench.reopen.ReopeningStorageManager");
      }
    }
    broker.configurePlugin(plugin);
    broker.start();
    KafkaClients kafka = rig.own(new KafkaClients(broker.bootstrapServers()));
    return new Contender(
        fullName,
        broker,
        kafka,
        relay.isEmpty() ? kafka : rig.clientsOf(relay),
        sidecar,
        reopenPort,
        disk);
  }

  /**
   * Kafka's default heap is 1 GiB. Small topics need no full-size heaps, which are resident from
   * the start. Where caches are on disks, all have the same heap, with room for the fetches of 256
   * partitions, which the broker keeps until it has been round them all.
   */
  private static int heapMib(String name, Parts parts) {
    int moreMib = parts.haveDisks() ? 1024 : name.equals(PEER) ? PEER_CACHE_MIB : 0;
    return 512 + Math.min(512, parts.topicMib()) + (int) Math.min(moreMib, 2L * parts.topicMib());
  }

  private static Map<String, String> outriderSettings(
      String name, @Nullable ForkedSidecar sidecar) {
    return switch (name) {
      case KAFKA_PORT -> Map.of();
      case OUTRIDER -> Map.of("sidecar.url", requireNonNull(sidecar).dataUrl().toString());
      // As much as the sidecar has by default.
      case DIRECT -> Map.of("prefetch.memory.budget", "256MiB");
      case NO_PREFETCH -> Map.of("prefetch.enabled", "false");
      default -> throw new IllegalArgumentException(name + " is not one of " + NAMES);
    };
  }

  /**
   * Takes a name, because only a broker has the interface that the class needs in order to load.
   */
  private static void useOwnPlugin(ForkedBroker broker, String className) {
    broker.usePlugin(
        className,
        Checkout.resolve("benchmarks/target/classes")
            + File.pathSeparator
            + ForkedBroker.pluginClassPath());
  }

  /** Returns how much the sidecar has delivered since it started; NaN without one. */
  double sidecarDeliveredBytes() throws IOException {
    return sidecar == null ? Double.NaN : sidecar.metric("outrider_delivered_bytes_total");
  }

  Map<String, ProcessHandle> processes() {
    Map<String, ProcessHandle> processes =
        new HashMap<>(Map.of("client", ProcessHandle.current(), "broker", broker.process()));
    if (sidecar != null) {
      processes.put("sidecar", sidecar.process());
    }
    return processes;
  }

  /**
   * Empties the broker's index cache, Outrider's plugin, and what the sidecar has of a workload.
   */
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
        sidecar.notice(segment.partition().toString(), segment.name());
      }
    }
    if (sidecar != null && disk != null) {
      // Otherwise the next run would be charged for it.
      Await.until(
          "the sidecar has deleted its blocks",
          () -> bytesIn(new File(disk)) <= sidecar.metric("outrider_disk_used_bytes"));
    }
    if (reopenPort != null) {
      reopenPlugin(reopenPort);
    }
  }

  /** Files may go while it counts. */
  private static long bytesIn(File file) {
    File[] within = file.listFiles();
    return within == null
        ? file.length()
        : Arrays.stream(within).mapToLong(Contender::bytesIn).sum();
  }

  /** Waits until the broker knows what it has tiered, without a call to its plugin. */
  void awaitMetadata(Workload workload) throws Exception {
    for (TopicPartition partition : workload.topicPartitions()) {
      Await.until(
          "the broker has the metadata of " + partition,
          () -> {
            try {
              return kafka.offset(partition, OffsetSpec.forTimestamp(Long.MAX_VALUE)) < 0;
            } catch (ExecutionException notYet) {
              return false;
            }
          });
    }
  }

  @Override
  public void close() {
    kafka.close();
    replayer.close();
    broker.close();
    if (sidecar != null) {
      sidecar.close();
    }
  }

  private void reopenPlugin(int port) throws IOException {
    try (Socket signal = new Socket(InetAddress.getLoopbackAddress(), port)) {
      signal.setSoTimeout(60_000);
      String answer = new String(signal.getInputStream().readAllBytes(), UTF_8);
      if (!answer.equals(ReopeningStorageManager.DONE)) {
        throw new IOException("the broker of " + name + " did not reopen its plugin: " + answer);
      }
    }
  }
}
