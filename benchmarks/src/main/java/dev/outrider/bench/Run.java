package dev.outrider.bench;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.KafkaClients;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** One contender's turn in one round of a scenario. It ends within its limit. */
record Run(
    Rig rig, Scenario scenario, Workload workload, Contender contender, int round, Duration limit) {
  /** How far the second of two consumers starts behind the first. */
  private static final long TRAIL_BYTES = 16 << 20;

  /** Every contender can keep this up. */
  private static final long ISOLATION_BYTES_PER_SECOND = 128 << 20;

  /** {@code row} is the name under which the figures are kept. */
  void measureInto(Results results, String row, String label) throws Exception {
    rig.model.latency(scenario.latency());
    if (scenario == Scenario.CROWD) {
      for (int streams : List.of(100, 1000)) {
        try (Progress step = new Progress(label + "-" + streams, 1)) {
          results.add(scenario, row + "-" + streams, crowd(streams));
        }
      }
    } else {
      try (Progress step = new Progress(label, workload.bytes())) {
        results.add(
            scenario, row, scenario == Scenario.ISOLATION ? isolation(step) : throughBroker(step));
      }
    }
  }

  private Map<String, Double> crowd(int streams) throws Exception {
    try (Crowd crowd = new Crowd(rig, requireNonNull(contender.sidecar()), workload, streams)) {
      Meter meter = new Meter(rig, workload, contender.processes());
      Replay replay = crowd.read(limit);
      rig.awaitLastDownloads(scenario.latency());
      Map<String, Double> figures = meter.figures(replay);
      figures.put("slowestToMedian", crowd.slowestToMedian());
      return figures;
    }
  }

  /** Times a producer and a tailing consumer alone, and then for as long beside a replay. */
  private Map<String, Double> isolation(Progress step) throws Exception {
    Duration span = Duration.ofMillis(1000 * workload.bytes() / ISOLATION_BYTES_PER_SECOND);
    try (Bystanders others = new Bystanders(contender.kafka())) {
      Thread.sleep(span.toMillis());
      Bystanders.Latencies alone = others.take();
      Meter meter = new Meter(rig, workload, contender.processes());
      long began = System.nanoTime();
      Replay replay =
          Replay.of(
              workload,
              contender.replayer(),
              span.multipliedBy(10),
              bytes -> {
                step.at(bytes);
                LockSupport.parkNanos(
                    began + (long) (1e9 * bytes / ISOLATION_BYTES_PER_SECOND) - System.nanoTime());
              });
      Bystanders.Latencies beside = others.take();
      rig.awaitLastDownloads(scenario.latency());
      Map<String, Double> figures = meter.figures(replay);
      figures.put("produceP99AloneMillis", alone.produceMillis().quantile(0.99));
      figures.put(
          "produceP99AddedMillis",
          beside.produceMillis().quantile(0.99) - alone.produceMillis().quantile(0.99));
      figures.put("tailP99AloneMillis", alone.tailMillis().quantile(0.99));
      figures.put(
          "tailP99AddedMillis",
          beside.tailMillis().quantile(0.99) - alone.tailMillis().quantile(0.99));
      return figures;
    }
  }

  private Map<String, Double> throughBroker(Progress step) throws Exception {

    double sidecarBytesBefore = contender.sidecarDeliveredBytes();
    Meter meter = new Meter(rig, workload, contender.processes());
    Replay replay =
        switch (scenario) {
          case SEEKS -> Replay.ofSeeks(workload, contender.replayer(), seeks(), limit);
          case TWO_CONSUMERS -> twoConsumers(step);
          default -> Replay.of(workload, contender.replayer(), limit, step::at);
        };
    rig.awaitLastDownloads(scenario.latency());
    Map<String, Double> figures = meter.figures(replay);
    if (scenario.isReplay()) {
      figures.put("fractionRead", (double) replay.bytes() / workload.bytes());
      // A plugin that went past its sidecar would be as fast as `direct`, and so go unnoticed.
      double sidecarBytes = contender.sidecarDeliveredBytes() - sidecarBytesBefore;
      figures.put("sidecarDeliveredPerByte", sidecarBytes / replay.bytes());
    }
    return figures;
  }

  /** One offset in each of up to 40 segments, so that every seek is cold; the same for all. */
  private List<Long> seeks() throws IOException {
    List<SegmentKey> segments = rig.segments(workload);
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
  private Replay twoConsumers(Progress step) {
    KafkaClients kafka = contender.replayer();
    Duration toTheEnd = Duration.ofMinutes(30);
    long began = System.nanoTime();
    CompletableFuture<Duration> ahead = new CompletableFuture<>();
    CompletableFuture<Replay> second =
        ahead.thenApplyAsync(delay -> Replay.of(workload, kafka, toTheEnd, bytes -> {}));
    Replay first =
        Replay.of(
            workload,
            kafka,
            toTheEnd,
            bytes -> {
              step.at(bytes);
              if (bytes >= Math.min(TRAIL_BYTES, workload.bytes() / 2)) {
                ahead.complete(Duration.ofNanos(System.nanoTime() - began));
              }
            });
    return first.beside(second.join(), ahead.join());
  }
}
