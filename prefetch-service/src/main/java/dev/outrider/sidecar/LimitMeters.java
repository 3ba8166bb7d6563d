package dev.outrider.sidecar;

import dev.outrider.engine.Limit;
import dev.outrider.engine.ReadEngine;
import dev.outrider.loop.EventLoop;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Asks the engine again and again what limits replay, and adds up the time of each answer. */
final class LimitMeters {
  /** Gives the status page some 200 samples for the five seconds that it judges. */
  private static final Duration INTERVAL = Duration.ofMillis(25);

  private static final Duration IDLE_INTERVAL = Duration.ofMillis(250);

  private final ReadEngine engine;
  private final EventLoop loop;
  private final Map<Limit, Counter> seconds = new EnumMap<>(Limit.class);

  private LimitMeters(MeterRegistry registry, ReadEngine engine, EventLoop loop) {
    this.engine = engine;
    this.loop = loop;
    for (Limit limit : Limit.values()) {
      seconds.put(
          limit,
          Counter.builder("outrider.replay.limited.seconds")
              .description("Time spent replaying, by what set the pace")
              .tag("by", limit.name().toLowerCase(Locale.ROOT))
              .register(registry));
    }
  }

  /** It runs for as long as the loop does. */
  static void start(MeterRegistry registry, ReadEngine engine, EventLoop loop) {
    loop.execute(new LimitMeters(registry, engine, loop)::sample);
  }

  private void sample() {
    Optional<Counter> counter = engine.limit().map(seconds::get);
    long sampledNanos = loop.nanoTime();
    loop.schedule(
        counter.isPresent() ? INTERVAL : IDLE_INTERVAL,
        () -> {
          counter.ifPresent(time -> time.increment((loop.nanoTime() - sampledNanos) / 1e9));
          sample();
        });
  }
}
