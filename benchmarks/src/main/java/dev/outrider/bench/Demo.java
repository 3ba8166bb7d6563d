package dev.outrider.bench;

import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.S3Latency;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import org.apache.kafka.common.utils.Utils;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Replays one tiered topic in each way that Outrider has. */
@Command(
    name = "demo",
    description =
        "Start S3, Kafka and the sidecar locally, tier a topic, and replay it without read-ahead, in the broker, through the sidecar, through the Kafka port, and with the broker stopped.")
final class Demo implements Callable<Integer> {
  private static final int SEGMENT_BYTES = 8 << 20;
  private static final Duration NO_LIMIT = Duration.ofDays(365);

  /** Less would time the JIT compiler rather than the read path. */
  private static final int WARM_UP_PASSES = 5;

  @Option(
      names = "--mib",
      paramLabel = "MIB",
      description = "How much to replay (default: ${DEFAULT-VALUE}).")
  int mib = 512;

  @Option(
      names = "--keep",
      description = "Afterwards, replay through the sidecar again and again until Ctrl-C.")
  boolean keep;

  @Override
  public Integer call() throws Exception {
    if (mib < 1) {
      System.err.println("outrider: --mib must be at least 1");
      return CommandLine.ExitCode.USAGE;
    }

    Workload replayed = new Workload("replay", 1, SEGMENT_BYTES, (long) mib << 20);
    Workload warmUp = new Workload("warm-up", 1, SEGMENT_BYTES, replayed.bytes() / 2);
    try (Rig rig = new Rig(replayed.bytes() + warmUp.bytes(), "4.4")) {
      rig.introduce();
      Map<String, String> relay = Rig.relayTo(rig.broker);
      ForkedSidecar sidecar;
      try (Progress step = new Progress("Starting S3, Kafka and the sidecar", 1)) {
        sidecar = rig.startSidecarOnASocket(relay);
        rig.startBroker(Map.of("prefetch.enabled", "false"));
      }
      System.out.println("The sidecar serves records on " + sidecar.dataUrl());
      System.out.println("The sidecar's status page is at " + sidecar.adminUrl() + "/");
      rig.tier(List.of(replayed, warmUp));
      List<Result> results = new ArrayList<>();
      results.add(measure(rig, rig.kafka, "without read-ahead", warmUp, replayed));
      restart(rig, "with the plugin's defaults", Map.of());
      results.add(measure(rig, rig.kafka, "in the broker", warmUp, replayed));
      Map<String, String> withSidecar = Map.of("sidecar.url", sidecar.dataUrl().toString());
      restart(rig, "with the sidecar", withSidecar);
      results.add(measure(rig, rig.kafka, "through the sidecar", warmUp, replayed));
      if (sidecar.metric("outrider_delivered_bytes_total") < replayed.bytes()) {
        throw new IllegalStateException("the broker did not read through the sidecar");
      }
      chill(rig, sidecar, replayed);
      try (KafkaClients relayed = rig.clientsOf(relay)) {
        results.add(measure(rig, relayed, "through the Kafka port", warmUp, replayed));
      }
      try (Progress step = new Progress("Stopping Kafka", 1)) {
        rig.broker.stop();
      }
      results.add(withoutBroker(rig, warmUp, replayed));
      report(replayed, results);
      if (keep) {
        restart(rig, "with the sidecar", withSidecar);
        keepReplaying(rig, sidecar, replayed);
      }
    }
    return CommandLine.ExitCode.OK;
  }

  private static Result withoutBroker(Rig rig, Workload warmUp, Workload replayed)
      throws Exception {
    Path state = rig.folder.resolve("state");
    try (ForkedSidecar port =
        rig.startSidecar(
            rig.plain(), Map.of("kafka.port", "0", "kafka.state.path", state.toString()))) {
      Properties login = Utils.loadProps(state.resolve("client.properties").toString());
      try (KafkaClients kafka =
          new KafkaClients(login.getProperty("bootstrap.servers"), Utils.propsToStringMap(login))) {
        return measure(rig, kafka, "with the broker stopped", warmUp, replayed);
      }
    }
  }

  private static void chill(Rig rig, ForkedSidecar sidecar, Workload workload) throws IOException {
    for (SegmentKey segment : rig.segments(workload)) {
      sidecar.notice(segment.partition().toString(), segment.name());
    }
  }

  private static void restart(Rig rig, String how, Map<String, String> pluginSettings)
      throws Exception {
    try (Progress step = new Progress("Restarting Kafka " + how, 1)) {
      rig.startBroker(pluginSettings);
    }
  }

  /** Gives the status page something to show. Each lap is cold, and checks every record. */
  private static void keepReplaying(Rig rig, ForkedSidecar sidecar, Workload replayed)
      throws Exception {
    System.out.printf(
        "%nReplaying until Ctrl-C. Watch it at %s/%nKafka is at %s.%n",
        sidecar.adminUrl(), rig.broker.bootstrapServers());
    while (!Rig.isInterrupted()) {
      chill(rig, sidecar, replayed);
      rig.model.resetCounts();
      Replay.of(replayed, rig.kafka, NO_LIMIT, bytes -> {});
      Thread.sleep(1000);
    }
  }

  private record Result(String label, Replay replay, long downloadedBytes) {}

  /** Warms the JVMs on another topic, so that the one that is timed is cold in every cache. */
  private static Result measure(
      Rig rig, KafkaClients kafka, String label, Workload warmUp, Workload replayed)
      throws Exception {
    rig.model.latency(S3Latency.NONE);
    try (Progress step = new Progress("Warming up " + label, WARM_UP_PASSES * warmUp.bytes())) {
      for (int pass = 0; pass < WARM_UP_PASSES; pass++) {
        long before = pass * warmUp.bytes();
        Replay.of(warmUp, kafka, NO_LIMIT, bytes -> step.at(before + bytes));
      }
    }
    rig.model.latency(S3Latency.TYPICAL);
    rig.model.resetCounts();
    try (Progress step = new Progress("Replaying " + label, replayed.bytes())) {
      return new Result(
          label, Replay.of(replayed, kafka, NO_LIMIT, step::at), rig.model.bytesSent());
    }
  }

  private static void report(Workload workload, List<Result> results) {
    System.out.printf(
        "%n%-24s %8s %9s %9s %20s%n", "", "MiB/s", "seconds", "speed-up", "downloaded per byte");
    for (Result result : results) {
      Replay replay = result.replay();
      System.out.printf(
          Locale.ROOT,
          "%-24s %8.1f %9.1f %9.1f %20.2f%n",
          result.label(),
          replay.mibPerSecond(),
          replay.elapsed().toMillis() / 1e3,
          replay.mibPerSecond() / results.get(0).replay().mibPerSecond(),
          (double) result.downloadedBytes() / replay.bytes());
    }
    System.out.printf(
        Locale.ROOT,
        "%nAll %,d records were checked, each time.%n",
        workload.recordsPerPartition());
  }
}
