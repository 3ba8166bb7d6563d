package dev.outrider.bench;

import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.S3Latency;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Replays one tiered topic three ways, through the same broker and plugin. */
@Command(
    name = "demo",
    description =
        "Start S3, Kafka and the sidecar locally, tier a topic, and replay it without read-ahead, in the broker, and through the sidecar.")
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
    try (Rig rig = new Rig(replayed.bytes() + warmUp.bytes())) {
      rig.introduce();
      ForkedSidecar sidecar;
      try (Progress step = new Progress("Starting S3, Kafka and the sidecar", 1)) {
        sidecar = rig.startSidecarOnASocket();
        rig.startBroker(Map.of("prefetch.enabled", "false"));
      }
      System.out.println("The sidecar serves records on " + sidecar.dataUrl());
      System.out.println("The sidecar's status page is at " + sidecar.adminUrl() + "/");
      rig.tier(List.of(replayed, warmUp));
      Result baseline = measure(rig, "without read-ahead", warmUp, replayed);
      restart(rig, "with the plugin's defaults", Map.of());
      Result inBroker = measure(rig, "in the broker", warmUp, replayed);
      restart(rig, "with the sidecar", Map.of("sidecar.url", sidecar.dataUrl().toString()));
      Result throughSidecar = measure(rig, "through the sidecar", warmUp, replayed);
      if (sidecar.metric("outrider_delivered_bytes_total") < replayed.bytes()) {
        throw new IllegalStateException("the broker did not read through the sidecar");
      }
      report(replayed, baseline, inBroker, throughSidecar);
      if (keep) {
        keepReplaying(rig, sidecar, replayed);
      }
    }
    return CommandLine.ExitCode.OK;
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
        sidecar.adminUrl(), rig.bootstrapServers());
    while (!Rig.isInterrupted()) {
      for (SegmentKey segment : rig.segments(replayed)) {
        sidecar.notice(segment.partition().toString(), segment.name());
      }
      rig.model.resetCounts();
      Replay.of(replayed, rig.kafka, NO_LIMIT, bytes -> {});
      Thread.sleep(1000);
    }
  }

  private record Result(String label, Replay replay, long downloadedBytes) {}

  /** Warms the JVMs on another topic, so that the one that is timed is cold in every cache. */
  private static Result measure(Rig rig, String label, Workload warmUp, Workload replayed)
      throws Exception {
    rig.model.latency(S3Latency.NONE);
    try (Progress step = new Progress("Warming up " + label, WARM_UP_PASSES * warmUp.bytes())) {
      for (int pass = 0; pass < WARM_UP_PASSES; pass++) {
        long before = pass * warmUp.bytes();
        Replay.of(warmUp, rig.kafka, NO_LIMIT, bytes -> step.at(before + bytes));
      }
    }
    rig.model.latency(S3Latency.TYPICAL);
    rig.model.resetCounts();
    try (Progress step = new Progress("Replaying " + label, replayed.bytes())) {
      return new Result(
          label, Replay.of(replayed, rig.kafka, NO_LIMIT, step::at), rig.model.bytesSent());
    }
  }

  private static void report(
      Workload workload, Result baseline, Result inBroker, Result throughSidecar) {
    System.out.printf("%n%-20s %8s %9s %20s%n", "", "MiB/s", "seconds", "downloaded per byte");
    for (Result result : List.of(baseline, inBroker, throughSidecar)) {
      Replay replay = result.replay();
      System.out.printf(
          Locale.ROOT,
          "%-20s %8.1f %9.1f %20.2f%n",
          result.label(),
          replay.mibPerSecond(),
          replay.elapsed().toMillis() / 1e3,
          (double) result.downloadedBytes() / replay.bytes());
    }
    System.out.printf(
        Locale.ROOT,
        "%nRead-ahead made the replay %.1f times as fast in the broker, and %.1f times through the sidecar.%n"
            + "All %,d records were checked, each time.%n",
        inBroker.replay().mibPerSecond() / baseline.replay().mibPerSecond(),
        throughSidecar.replay().mibPerSecond() / baseline.replay().mibPerSecond(),
        workload.recordsPerPartition());
  }
}
