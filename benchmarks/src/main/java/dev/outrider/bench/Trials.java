package dev.outrider.bench;

import dev.outrider.testkit.S3Latency;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Takes the contenders through scenarios that share a bucket and a version of Kafka. */
final class Trials {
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

  private final Rig rig;
  private final Contender.Parts parts;
  private final List<String> names;
  private final int rounds;
  private final Duration usualLimit;
  private final Results results;
  private final Map<String, Long> lastRuns = new HashMap<>();
  private long warmedNanos;

  Trials(
      Rig rig,
      Contender.Parts parts,
      List<String> names,
      int rounds,
      Duration usualLimit,
      Results results) {
    this.rig = rig;
    this.parts = parts;
    this.names = names;
    this.rounds = rounds;
    this.usualLimit = usualLimit;
    this.results = results;
  }

  static List<Workload> workloads(List<Scenario> some, int mib) {
    return some.stream().map(scenario -> scenario.workload((long) mib << 20)).distinct().toList();
  }

  private Workload workload(Scenario scenario) {
    return scenario.workload((long) parts.topicMib() << 20);
  }

  /** Compression is a setting of the broker's plugin, so each payload takes a start of its own. */
  private void fill(List<Workload> workloads) throws Exception {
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
  }

  /** Runs groups of brokers one after another, since all of them together would not fit. */
  void run(List<Scenario> scenarios) throws Exception {
    fill(workloads(scenarios, parts.topicMib()));
    Set<Scenario> apart = Set.of(Scenario.TLS, Scenario.COLD_START, Scenario.CROWD);
    List<Scenario> usual = scenarios.stream().filter(each -> !apart.contains(each)).toList();
    // No ratio is taken to it, so it need not have its turns among the others.
    Predicate<String> unpaired = Contender.NO_PREFETCH::equals;
    List<Scenario> warmed =
        scenarios.stream()
            .filter(each -> usual.contains(each) || each == Scenario.COLD_START)
            .toList();
    List<Contender> warm = prepare(rig.plain(), warmed, unpaired.negate());
    runRounds(usual, warm);
    keepOnly(warm, Contender.KAFKA_PORT, Contender.OUTRIDER, Contender.DIRECT);
    if (scenarios.contains(Scenario.COLD_START)) {
      runColdStarts(warm);
    }
    keepOnly(warm);
    runGroup(rig.plain(), usual, unpaired);
    if (scenarios.contains(Scenario.TLS)) {
      runGroup(rig.listenWithTls(), List.of(Scenario.TLS), any -> true);
    }
    // The crowd goes last, because it leaves thousands of logs in the bucket.
    runGroup(rig.plain(), scenarios.stream().filter(Scenario.CROWD::equals).toList(), any -> true);
  }

  private void runGroup(Rig.Endpoint endpoint, List<Scenario> some, Predicate<String> who)
      throws Exception {
    List<Contender> contenders = prepare(endpoint, some, who);
    runRounds(some, contenders);
    keepOnly(contenders);
  }

  private static void keepOnly(List<Contender> contenders, String... names) {
    Predicate<Contender> goes = contender -> !List.of(names).contains(contender.name());
    contenders.stream().filter(goes).forEach(Contender::close);
    contenders.removeIf(goes);
  }

  private List<String> namesIn(List<Scenario> some) {
    return Contender.NAMES.stream()
        .filter(
            name ->
                names.contains(name)
                    && parts.sufficeFor(name)
                    && some.stream().anyMatch(scenario -> scenario.includes(name)))
        .toList();
  }

  private List<Contender> prepare(Rig.Endpoint endpoint, List<Scenario> some, Predicate<String> who)
      throws Exception {
    List<Contender> contenders = new ArrayList<>();
    for (String name : namesIn(some).stream().filter(who).toList()) {
      try (Progress step = new Progress("Starting and warming up " + name, WARM_UP_PASSES)) {
        Contender contender = Contender.start(name, rig, endpoint, parts);
        warmUp(contender, some, step);
        contenders.add(contender);
      }
    }
    return contenders;
  }

  /** Each pass starts cold, as a run does, on a store that adds no latency. */
  private void warmUp(Contender contender, List<Scenario> some, Progress step) throws Exception {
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
  private void runRounds(List<Scenario> some, List<Contender> contenders) throws Exception {
    for (int round = 1; round <= rounds; round++) {
      for (Scenario scenario : some) {
        for (Contender contender : contenders) {
          if (scenario.includes(contender.name())) {
            if (scenario != Scenario.CROWD) {
              contender.chill(rig, workload(scenario));
            }
            awaitExpiry(contender, scenario);
            if (scenario == Scenario.SECOND_REPLAY) {
              run(scenario, contender, contender.name() + FIRST, round);
            }
            run(scenario, contender, contender.name(), round);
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
  private void runColdStarts(List<Contender> warm) throws Exception {
    Scenario scenario = Scenario.COLD_START;
    for (int round = 1; round <= rounds; round++) {
      for (String name : namesIn(List.of(scenario))) {
        for (Contender contender : warm) {
          if (contender.name().equals(name)) {
            contender.chill(rig, workload(scenario));
            run(scenario, contender, name + WARM, round);
          }
        }
        try (Contender cold = Contender.start(name, rig, rig.plain(), parts)) {
          cold.awaitMetadata(workload(scenario));
          run(scenario, cold, name, round);
        }
      }
    }
  }

  private void run(Scenario scenario, Contender contender, String row, int round) throws Exception {
    Duration limit = scenario.limit(contender.name(), usualLimit);
    new Run(rig, scenario, workload(scenario), contender, round, limit)
        .measureInto(
            results, row, "%s, round %d of %d: %s".formatted(scenario.label(), round, rounds, row));
  }
}
