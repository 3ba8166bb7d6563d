package dev.outrider.bench;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The side-by-side benchmark. */
@Command(
    name = "bench",
    description =
        "Compare Outrider with direct reads, a local-files ceiling and a peer, on a real broker and a modelled S3.")
final class Bench implements Callable<Integer> {
  /** With the default size, 8 GiB: the JIT compilers are busy for about that long. */
  private static final int WARM_UP_PASSES = 8;

  /** How far the second of two consumers starts behind the first. */
  private static final long TRAIL_BYTES = 16 << 20;

  @Option(
      names = "--scenario",
      paramLabel = "NAME",
      converter = Scenario.Parser.class,
      split = ",",
      description =
          "small-segments, large-segments, many-partitions, default-segments, compressed, wide, slow-store, seeks, two-consumers or crowd. Default: all.")
  Set<Scenario> scenarios = EnumSet.allOf(Scenario.class);

  @Option(
      names = "--peer-classpath",
      paramLabel = "PATH",
      description = "Aiven's tiered-storage plugin, as a broker's class path for it.")
  @Nullable String peerClassPath;

  @Option(names = "--json", paramLabel = "FILE", description = "Also write the figures as JSON.")
  @Nullable Path json;

  @Option(
      names = "--chart",
      paramLabel = "FILE",
      description = "Where to draw the SVG chart. Default: target/bench.svg in the checkout.")
  @Nullable Path chart;

  @Option(
      names = "--mib",
      paramLabel = "MIB",
      description = "The size of each topic (default: ${DEFAULT-VALUE}).")
  int mib = 1024;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Runs of each contender (default: ${DEFAULT-VALUE}).")
  int rounds = 3;

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "When to stop a run that has not finished (default: ${DEFAULT-VALUE}).")
  int seconds = 12;

  private final Results results = new Results();

  @Override
  public Integer call() throws Exception {
    Path chartFile =
        chart == null
            ? Files.createDirectories(Checkout.resolve("target")).resolve("bench.svg")
            : chart;
    String problem = problem(chartFile);
    if (problem != null) {
      System.err.println("outrider: " + problem);
      return CommandLine.ExitCode.USAGE;
    }
    List<Workload> workloads = scenarios.stream().map(this::workload).distinct().toList();
    try (Rig rig = new Rig(workloads.stream().mapToLong(Workload::bytes).sum())) {
      rig.introduce();
      List<Contender> contenders = prepare(rig, workloads);
      for (Scenario scenario : EnumSet.copyOf(scenarios)) {
        for (int round = 1; round <= rounds; round++) {
          for (Contender contender : contenders) {
            if (scenario.includes(contender.name())) {
              run(rig, scenario, contender, round);
            }
          }
        }
      }
    }
    System.out.print("\n" + Tables.of(results));
    Files.writeString(chartFile, Chart.of(results));
    System.out.println("\nThe chart is in " + chartFile);
    if (json != null) {
      Files.writeString(json, results.toJson().encodePrettily() + "\n");
    }
    return CommandLine.ExitCode.OK;
  }

  /** Finds what would otherwise fail only after minutes of work. */
  private @Nullable String problem(Path chartFile) {
    if (mib < 1 || rounds < 1 || seconds < 1) {
      return "--mib, --rounds and --seconds must each be at least 1";
    }
    for (Path file : json == null ? List.of(chartFile) : List.of(chartFile, json)) {
      if (Files.isDirectory(file) || !Files.isWritable(file.toAbsolutePath().getParent())) {
        return "cannot write " + file + "; name a file in a folder that exists";
      }
    }
    for (String entry :
        peerClassPath == null ? new String[0] : peerClassPath.split(File.pathSeparator)) {
      if (!Files.exists(Path.of(entry.replaceFirst("\\*$", "")))) {
        return "--peer-classpath names " + entry + ", which does not exist";
      }
    }
    return null;
  }

  private Workload workload(Scenario scenario) {
    return scenario.workload((long) mib << 20);
  }

  /** Compression is a setting of the broker's plugin, so each payload takes a start of its own. */
  private static void tier(Rig rig, List<Workload> workloads) throws Exception {
    for (Payload payload : Payload.values()) {
      List<Workload> some = workloads.stream().filter(each -> each.payload() == payload).toList();
      if (!some.isEmpty()) {
        rig.startBroker(
            Map.of("compression.enabled", Boolean.toString(payload.isStoredCompressed())));
        rig.tier(some);
      }
    }
    rig.stopBroker();
  }

  private List<Contender> prepare(Rig rig, List<Workload> workloads) throws Exception {
    tier(rig, workloads);
    ForkedSidecar sidecar = rig.startSidecar();
    List<Contender> contenders = new ArrayList<>();
    for (String name :
        List.of(Contender.OUTRIDER, Contender.DIRECT, Contender.CEILING, Contender.PEER)) {
      if ((peerClassPath != null || !name.equals(Contender.PEER))
          && scenarios.stream().anyMatch(scenario -> scenario.includes(name))) {
        try (Progress step =
            new Progress("Starting and warming up " + name, WARM_UP_PASSES * ((long) mib << 20))) {
          // Every broker gets the heap that the peer's cache needs.
          Contender contender =
              Contender.start(name, rig, sidecar, Math.min(3072, 512 + 3 * mib), peerClassPath);
          List<Workload> readable =
              scenarios.stream()
                  .filter(each -> each.includes(name))
                  .map(this::workload)
                  .distinct()
                  .toList();
          for (int pass = 0; pass < WARM_UP_PASSES; pass++) {
            Workload workload = readable.get(pass % readable.size());
            long before = pass * workload.bytes();
            Replay.of(
                workload,
                contender.kafka(),
                Duration.ofMinutes(1),
                bytes -> step.at(before + bytes));
          }
          contenders.add(contender);
        }
      }
    }
    return contenders;
  }

  private void run(Rig rig, Scenario scenario, Contender contender, int round) throws Exception {
    Workload workload = workload(scenario);
    String label =
        "%s, round %d of %d: %s".formatted(scenario.label(), round, rounds, contender.name());
    rig.model.latency(scenario.latency());
    if (scenario == Scenario.CROWD) {
      for (int streams : List.of(100, 1000)) {
        try (Progress step = new Progress(label + "-" + streams, 1);
            Crowd crowd = new Crowd(rig, requireNonNull(contender.sidecar()), workload, streams)) {
          Meter meter = new Meter(rig, workload, contender.processes());
          Map<String, Double> figures = meter.figures(crowd.read(Duration.ofSeconds(seconds)));
          figures.put("slowestToMedian", crowd.slowestToMedian());
          results.add(scenario, contender.name() + "-" + streams, figures);
        }
      }
      return;
    }
    try (Progress step = new Progress(label, workload.bytes())) {
      contender.chill(rig, workload);
      Meter meter = new Meter(rig, workload, contender.processes());
      Replay replay =
          switch (scenario) {
            case SEEKS ->
                Replay.ofSeeks(
                    workload,
                    contender.kafka(),
                    seeks(rig.segments(workload), workload, round),
                    Duration.ofSeconds(seconds));
            case TWO_CONSUMERS -> twoConsumers(workload, contender.kafka(), step);
            default ->
                Replay.of(workload, contender.kafka(), Duration.ofSeconds(seconds), step::at);
          };
      results.add(scenario, contender.name(), meter.figures(replay));
    }
  }

  /** One offset in each of up to 40 segments, so that every seek is cold; the same for all. */
  private static List<Long> seeks(List<SegmentKey> segments, Workload workload, int round) {
    Random random = new Random(round);
    List<Long> offsets = new ArrayList<>();
    for (int i = 0; i < segments.size(); i++) {
      long end =
          i + 1 < segments.size()
              ? segments.get(i + 1).startOffset()
              : workload.recordsPerPartition();
      offsets.add(random.nextLong(segments.get(i).startOffset(), end));
    }
    Collections.shuffle(offsets, random);
    return offsets.subList(0, Math.min(40, offsets.size()));
  }

  /** Both read to the end, since a window that is cut short would count as a download too many. */
  private static Replay twoConsumers(Workload workload, KafkaClients kafka, Progress step) {
    Duration limit = Duration.ofMinutes(30);
    long began = System.nanoTime();
    CompletableFuture<Duration> ahead = new CompletableFuture<>();
    CompletableFuture<Replay> second =
        ahead.thenApplyAsync(delay -> Replay.of(workload, kafka, limit, bytes -> {}));
    Replay first =
        Replay.of(
            workload,
            kafka,
            limit,
            bytes -> {
              step.at(bytes);
              if (bytes >= Math.min(TRAIL_BYTES, workload.bytes() / 2)) {
                ahead.complete(Duration.ofNanos(System.nanoTime() - began));
              }
            });
    return first.beside(second.join(), ahead.join());
  }
}
