package dev.outrider.bench;

import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.S3Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures what one run costs S3 and each process. */
final class Meter {
  /** AWS list prices, in dollars per request. */
  private static final double GET_DOLLARS = 0.0004 / 1000;

  private static final double LIST_DOLLARS = 0.005 / 1000;

  private final S3Model model;
  private final double storedPerByte;
  private final Map<String, ProcessHandle> processes;
  private final Map<String, Duration> cpuBefore = new HashMap<>();

  /** Starts to measure the named processes. */
  Meter(Rig rig, Workload workload, Map<String, ProcessHandle> processes) throws IOException {
    this.model = rig.model;
    this.storedPerByte =
        workload.payload().isStoredCompressed()
            ? (double) rig.storedBytes(workload) / workload.bytes()
            : 1;
    this.processes = new TreeMap<>(processes);
    model.resetCounts();
    processes.forEach((name, process) -> cpuBefore.put(name, cpu(process)));
  }

  /** Returns the run's figures by the names that they have in the JSON report. */
  Map<String, Double> figures(Replay replay) throws IOException {
    double gib = replay.bytes() / (double) (1L << 30);
    double gets = model.requests(request -> request.gets("")).size();
    double lists = model.requests(S3Request::isList).size();
    Map<String, Double> figures = new LinkedHashMap<>();
    figures.put("mibPerSecond", replay.mibPerSecond());
    figures.put("firstRecordMillis", replay.firstRecordMillis().quantile(0.5));
    figures.put("fetchP50Millis", replay.fetchMillis().quantile(0.5));
    figures.put("fetchP99Millis", replay.fetchMillis().quantile(0.99));
    figures.put("amplification", model.bytesSent() / (replay.bytes() * storedPerByte));
    figures.put("storedPerByte", storedPerByte);
    figures.put("deliveredMiB", gib * 1024);
    figures.put("gets", gets);
    figures.put("lists", lists);
    figures.put("dollarsPerTiB", (gets * GET_DOLLARS + lists * LIST_DOLLARS) / gib * 1024);
    for (Map.Entry<String, ProcessHandle> process : processes.entrySet()) {
      Duration used = cpu(process.getValue()).minus(cpuBefore.get(process.getKey()));
      figures.put(process.getKey() + "CpuSecondsPerGiB", used.toMillis() / 1e3 / gib);
      figures.put(process.getKey() + "PeakResidentMiB", peakResidentMib(process.getValue()));
    }
    return figures;
  }

  private static Duration cpu(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow();
  }

  /** Returns the peak since the process started; NaN where there is no {@code /proc}. */
  private static double peakResidentMib(ProcessHandle process) throws IOException {
    Path status = Path.of("/proc/" + process.pid() + "/status");
    Matcher peak =
        Pattern.compile("VmHWM:\\s*(\\d+) kB")
            .matcher(Files.exists(status) ? Files.readString(status) : "");
    return peak.find() ? Long.parseLong(peak.group(1)) / 1024.0 : Double.NaN;
  }
}
