package dev.outrider.bench;

import dev.outrider.testkit.Checkout;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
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
    run("4.4", peerClassPath, each -> each != Scenario.OLD_BROKER && !each.hasDiskCaches());
    run("4.4", peerClassPath, Scenario::hasDiskCaches);
    run("3.9", oldPeerClassPath, Scenario.OLD_BROKER::equals);
    System.out.print("\n" + Tables.of(results));
    Files.writeString(chartFile, Chart.of(results));
    System.out.println("\nThe chart is in " + chartFile);
    if (json != null) {
      Files.writeString(json, results.toJson().encodePrettily() + "\n");
    }
    return CommandLine.ExitCode.OK;
  }

  /** Runs the chosen scenarios of one group, on a bucket of their own. */
  private void run(String kafkaVersion, @Nullable String peer, Predicate<Scenario> isInGroup)
      throws Exception {
    List<Scenario> group = scenarios.stream().filter(isInGroup).toList();
    if (group.isEmpty()) {
      return;
    }
    Contender.Parts parts = new Contender.Parts(mib, peer, group.get(0).hasDiskCaches());
    long bytes = Trials.workloads(group, mib).stream().mapToLong(Workload::bytes).sum();
    try (Rig rig = new Rig(bytes, kafkaVersion)) {
      new Trials(rig, parts, names, rounds, Duration.ofSeconds(seconds), results).run(group);
    }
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
}
