package dev.outrider.http;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Counts the data port's answers, and how long readers waited for them. */
public final class RequestMeters {
  /**
   * The upper bounds of the buckets of every latency histogram. The broker gives up after 500 ms.
   */
  public static final List<Duration> BUCKETS =
      IntStream.of(1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000)
          .mapToObj(Duration::ofMillis)
          .toList();

  /** The kinds of request. */
  enum Route {
    FETCH,
    RANGE,
    INDEX,
    LOG,
    NOTICE,
    OTHER;

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** These start at zero, because Prometheus sees no increase in a series' first sample. */
  private static final List<String> ALERTING =
      List.of(
          "ok",
          "corrupt",
          "missing_extent",
          "no_such_segment",
          "store_unavailable",
          "overloaded",
          "too_large",
          "unsupported",
          "internal");

  private final Meter.MeterProvider<Counter> answers;
  private final Map<Route, Timer> waits = new EnumMap<>(Route.class);

  public RequestMeters(MeterRegistry registry) {
    answers =
        Counter.builder("outrider.requests")
            .description("Answers on the data port")
            .withRegistry(registry);
    for (Route route : List.of(Route.FETCH, Route.RANGE, Route.INDEX)) {
      ALERTING.forEach(outcome -> counter(route, outcome));
      waits.put(
          route,
          Timer.builder("outrider.read.wait")
              .description("Time from a read's arrival until its answer was ready")
              .tag("route", route.label())
              .serviceLevelObjectives(BUCKETS.toArray(Duration[]::new))
              .register(registry));
    }
    counter(Route.OTHER, "unauthorized");
    counter(Route.OTHER, "wrong_bucket");
  }

  void answered(Route route, String outcome, long waitedNanos) {
    counter(route, outcome).increment();
    Timer wait = waits.get(route);
    if (wait != null) {
      wait.record(waitedNanos, TimeUnit.NANOSECONDS);
    }
  }

  private Counter counter(Route route, String outcome) {
    return answers.withTags("route", route.label(), "outcome", outcome);
  }
}
