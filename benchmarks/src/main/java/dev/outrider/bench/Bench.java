package dev.outrider.bench;

import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.S3Latency;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The side-by-side benchmark. */
@Command(
    name = "bench",
    description =
        "Compare the Kafka port, the sidecar, the plugin alone, no read-ahead, local files and a peer, on a real broker and a modelled S3.")
final class Bench implements Callable<Integer> {
  private static final int WARM_UP_PASSES = 4;

  /**
   * The JIT compiler takes up a method after thousands of calls, which at 1 MiB a fetch keeps it
   * busy for tens of GiB. A pass with small fetches gets there sooner.
   */
  private static final Map<String, Object> SMALL_FETCHES =
      Map.of("max.partition.fetch.bytes", 32 << 10);

  /** Ends the name of a contender's warm run beside its cold start. */
  static final String WARM = "-warm";

  /** Ends the name of the run that fills a disk cache for a second replay. */
  static final String FIRST = "-first";

  /** Each takes a path of its own through the code, so a warm-up that is short has them first. */
  private static final List<Scenario> WARM_UP_FIRST =
      List.of(Scenario.SMALL_SEGMENTS, Scenario.COMPRESSED, Scenario.ENCRYPTED, Scenario.WIDE);

  @Option(
      names = "--scenario",
      paramLabel = "NAME",
      converter = Scenario.Parser.class,
      split = ",",
      description =
          "small-segments, large-segments, many-partitions, default-segments, compressed, wide, slow-store, seeks, two-consumers, crowd, tls, cold-start, isolation, kafka-3.9, encrypted, second-replay or wide-compressed. Default: all.")
  Set<Scenario> scenarios = EnumSet.allOf(Scenario.class);

  @Option(
      names = "--contender",
      paramLabel = "NAME",
      split = ",",
      description =
          "kafka-port, outrider, direct, no-prefetch, ceiling, peer, kafka-port-disk, outrider-disk or peer-disk. Default: all.")
  List<String> names = Contender.NAMES;

  @Option(
      names = "--peer-classpath",
      paramLabel = "PATH",
      description = "Aiven's tiered-storage plugin, as a broker's class path for it.")
  @Nullable String peerClassPath;

  @Option(
      names = "--old-peer-classpath",
      paramLabel = "PATH",
      description = "The same, built against Kafka 3.9, for that scenario. No build runs on both.")
  @Nullable String oldPeerClassPath;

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
  int rounds = 5;

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description =
          "When to stop a run that has not finished (default: ${DEFAULT-VALUE}). A replay that reads ahead gets ten times as long, and one that is too slow to finish gets less.")
  int seconds = 12;

  private final Results results = new Results();
  private final Map<String, Long> lastRuns = new HashMap<>();
  private long warmedNanos;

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
    List<Scenario> onNewest =
        chosen(scenario -> scenario != Scenario.OLD_BROKER && !scenario.hasDiskCaches());
    if (!onNewest.isEmpty()) {
      try (Rig rig = rigFor(onNewest, "4.4")) {
        runAll(rig);
      }
    }
    List<Scenario> withDisks = chosen(Scenario::hasDiskCaches);
    if (!withDisks.isEmpty()) {
      try (Rig rig = rigFor(withDisks, "4.4")) {
        runGroup(rig, rig.plain(), withDisks, any -> true);
      }
    }
    if (scenarios.contains(Scenario.OLD_BROKER)) {
      peerClassPath = oldPeerClassPath;
      try (Rig rig = rigFor(List.of(Scenario.OLD_BROKER), "3.9")) {
        runGroup(rig, rig.plain(), List.of(Scenario.OLD_BROKER), any -> true);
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
    if (!Contender.NAMES.containsAll(names)) {
      return "--contender takes " + String.join(", ", Contender.NAMES);
    }
    for (Path file : json == null ? List.of(chartFile) : List.of(chartFile, json)) {
      if (Files.isDirectory(file) || !Files.isWritable(file.toAbsolutePath().getParent())) {
        return "cannot write " + file + "; name a file in a folder that exists";
      }
    }
    String absent = absentIn("--peer-classpath", peerClassPath);
    return absent != null ? absent : absentIn("--old-peer-classpath", oldPeerClassPath);
  }

  private static @Nullable String absentIn(String option, @Nullable String classPath) {
    for (String entry : classPath == null ? new String[0] : classPath.split(File.pathSeparator)) {
      if (!Files.exists(Path.of(entry.replaceFirst("\\*$", "")))) {
        return option + " names " + entry + ", which does not exist";
      }
    }
    return null;
  }

  private Workload workload(Scenario scenario) {
    return scenario.workload((long) mib << 20);
  }

  /** Compression is a setting of the broker's plugin, so each payload takes a start of its own. */
  private Rig rigFor(List<Scenario> some, String kafkaVersion) throws Exception {
    List<Workload> workloads = some.stream().map(this::workload).distinct().toList();
    Rig rig = new Rig(workloads.stream().mapToLong(Workload::bytes).sum(), kafkaVersion);
    rig.introduce();
    for (Payload payload : Payload.values()) {
      List<Workload> alike = workloads.stream().filter(each -> each.payload() == payload).toList();
      if (!alike.isEmpty()) {
        rig.startBroker(
            payload == Payload.ENCRYPTED
                ? rig.keys.pluginSettings(Rig.KEY_ID)
                : Map.of("compression.enabled", Boolean.toString(payload.isStoredCompressed())));
        rig.tier(alike);
      }
    }
    rig.stopBroker();
    return rig;
  }

  /** Runs groups of brokers one after another, since all of them together would not fit. */
  private void runAll(Rig rig) throws Exception {
    Set<Scenario> apart =
        Set.of(Scenario.TLS, Scenario.COLD_START, Scenario.CROWD, Scenario.OLD_BROKER);
    List<Scenario> usual =
        chosen(scenario -> !apart.contains(scenario) && !scenario.hasDiskCaches());
    // No ratio is taken to it, so it need not have its turns among the others.
    Predicate<String> unpaired = Contender.NO_PREFETCH::equals;
    List<Scenario> warmed = chosen(each -> usual.contains(each) || each == Scenario.COLD_START);
    List<Contender> warm = prepare(rig, rig.plain(), warmed, unpaired.negate());
    runRounds(rig, usual, warm);
    keepOnly(warm, Contender.KAFKA_PORT, Contender.OUTRIDER, Contender.DIRECT);
    if (scenarios.contains(Scenario.COLD_START)) {
      runColdStarts(rig, warm);
    }
    keepOnly(warm);
    runGroup(rig, rig.plain(), usual, unpaired);
    if (scenarios.contains(Scenario.TLS)) {
      runGroup(rig, rig.listenWithTls(), List.of(Scenario.TLS), any -> true);
    }
    // The crowd goes last, because it leaves thousands of logs in the bucket.
    runGroup(rig, rig.plain(), chosen(Scenario.CROWD::equals), any -> true);
  }

  private void runGroup(Rig rig, Rig.Endpoint endpoint, List<Scenario> some, Predicate<String> who)
      throws Exception {
    List<Contender> contenders = prepare(rig, endpoint, some, who);
    runRounds(rig, some, contenders);
    keepOnly(contenders);
  }

  private List<Scenario> chosen(Predicate<Scenario> filter) {
    return scenarios.stream().filter(filter).toList();
  }

  private static void keepOnly(List<Contender> contenders, String... names) {
    Predicate<Contender> goes = contender -> !List.of(names).contains(contender.name());
    contenders.stream().filter(goes).forEach(Contender::close);
    contenders.removeIf(goes);
  }

  private Contender.Parts parts() {
    return new Contender.Parts(mib, peerClassPath);
  }

  private List<String> namesIn(List<Scenario> some) {
    return Contender.NAMES.stream()
        .filter(
            name ->
                names.contains(name)
                    && parts().sufficeFor(name)
                    && some.stream().anyMatch(scenario -> scenario.includes(name)))
        .toList();
  }

  private List<Contender> prepare(
      Rig rig, Rig.Endpoint endpoint, List<Scenario> some, Predicate<String> who) throws Exception {
    List<Contender> contenders = new ArrayList<>();
    for (String name : namesIn(some).stream().filter(who).toList()) {
      try (Progress step = new Progress("Starting and warming up " + name, WARM_UP_PASSES)) {
        Contender contender = Contender.start(name, rig, endpoint, parts());
        warmUp(rig, contender, some, step);
        contenders.add(contender);
      }
    }
    return contenders;
  }

  /** Each pass starts cold, as a run does, on a store that adds no latency. */
  private void warmUp(Rig rig, Contender contender, List<Scenario> some, Progress step)
      throws Exception {
    List<Workload> workloads =
        Stream.concat(WARM_UP_FIRST.stream(), some.stream())
            .filter(scenario -> some.contains(scenario) && scenario.includes(contender.name()))
            .map(this::workload)
            .distinct()
            .toList();
    // Without read-ahead a run waits for S3 nearly all the time, however warm the code is.
    Duration limit = Duration.ofSeconds(contender.name().equals(Contender.NO_PREFETCH) ? 3 : 60);
    rig.model.latency(S3Latency.NONE);
    for (int pass = 0; pass < WARM_UP_PASSES; pass++) {
      Workload workload = workloads.get(pass % workloads.size());
      int passesDone = pass;
      contender.chill(rig, workload);
      Replay.of(workload, contender.replayer(), limit, bytes -> step.at(passesDone));
      if (pass == 0) {
        Replay.of(
            workload,
            contender.replayer().consumer(SMALL_FETCHES),
            limit.dividedBy(3),
            bytes -> {});
      }
    }
    rig.awaitLastDownloads(S3Latency.TYPICAL);
    warmedNanos = System.nanoTime();
  }

  /** A round has every scenario, so that a slow minute of the machine spoils no median. */
  private void runRounds(Rig rig, List<Scenario> some, List<Contender> contenders)
      throws Exception {
    for (int round = 1; round <= rounds; round++) {
      for (Scenario scenario : some) {
        for (Contender contender : contenders) {
          if (scenario.includes(contender.name())) {
            if (scenario != Scenario.CROWD) {
              contender.chill(rig, workload(scenario));
            }
            awaitExpiry(contender, scenario);
            if (scenario == Scenario.SECOND_REPLAY) {
              run(rig, scenario, contender, contender.name() + FIRST, round);
            }
            run(rig, scenario, contender, contender.name(), round);
            lastRuns.put(contender.name() + scenario, System.nanoTime());
          }
        }
      }
    }
  }

  private void awaitExpiry(Contender contender, Scenario scenario) throws InterruptedException {
    if (contender.name().equals(Contender.PEER + Contender.DISK)) {
      long since = lastRuns.getOrDefault(contender.name() + scenario, warmedNanos);
      TimeUnit.NANOSECONDS.sleep(
          since + Contender.PEER_DISK_RETENTION.toNanos() - System.nanoTime());
    }
  }

  /** Each run has new processes, and follows a run of the same contender's {@code warm} ones. */
  private void runColdStarts(Rig rig, List<Contender> warm) throws Exception {
    Scenario scenario = Scenario.COLD_START;
    for (int round = 1; round <= rounds; round++) {
      for (String name : namesIn(List.of(scenario))) {
        for (Contender contender : warm) {
          if (contender.name().equals(name)) {
            contender.chill(rig, workload(scenario));
            run(rig, scenario, contender, name + WARM, round);
          }
        }
        try (Contender cold = Contender.start(name, rig, rig.plain(), parts())) {
          cold.awaitMetadata(workload(scenario));
          run(rig, scenario, cold, name, round);
        }
      }
    }
  }

  private void run(Rig rig, Scenario scenario, Contender contender, String row, int round)
      throws Exception {
    Duration limit = scenario.limit(contender.name(), Duration.ofSeconds(seconds));
    new Run(rig, scenario, workload(scenario), contender, round, limit)
        .measureInto(
            results, row, "%s, round %d of %d: %s".formatted(scenario.label(), round, rounds, row));
  }
}
