package dev.outrider.sidecar;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.config.Settings;
import dev.outrider.engine.EngineStats;
import dev.outrider.engine.ReadEngine;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.Release;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.HashSet;
import java.util.Set;
import java.util.function.ToLongFunction;

/** Exposes the engine's figures as metrics. All of one scrape are from the same moment. */
final class Meters {
  private final PrometheusMeterRegistry registry;
  private final ReadEngine engine;
  private final Set<String> topics = new HashSet<>();
  private EngineStats snapshot;

  Meters(PrometheusMeterRegistry registry, ReadPath path, Settings settings) {
    this.registry = registry;
    this.engine = path.engine;
    this.snapshot = path.loop.call(() -> completedFuture(path.engine.stats()));
    reads();
    store();
    memory(settings.get(EngineSettings.MEMORY_BUDGET));
    disk();
    new JvmMemoryMetrics().bindTo(registry);
    new ProcessorMetrics().bindTo(registry);
    Gauge.builder("outrider.info", () -> 1)
        .description("The sidecar's version, and where it reads")
        .tag("version", Release.version())
        .tag("store", settings.store().backend().type())
        .tag("bucket", settings.store().bucket())
        .tag("prefix", path.layout.prefix())
        .register(registry);
  }

  /** Returns all of the registry's metrics in Prometheus's text format. Call it on the loop. */
  String scrape() {
    snapshot = engine.stats();
    for (String topic : snapshot.topics().keySet()) {
      if (topics.add(topic)) {
        topic(topic);
      }
    }
    return registry.scrape();
  }

  private void topic(String name) {
    counter(
        "topic.delivered.bytes",
        "Bytes of records given to readers, by topic",
        now -> requireNonNull(now.topics().get(name)).deliveredBytes(),
        "topic",
        name);
    counter(
        "topic.downloaded.bytes",
        "Bytes of objects received from the store, by topic",
        now -> requireNonNull(now.topics().get(name)).downloadedBytes(),
        "topic",
        name);
  }

  private void reads() {
    String reads = "Reads of records, by whether their first byte was in memory at look-up";
    counter("reads", reads, now -> now.reads().hits(), "result", "hit");
    counter("reads", reads, now -> now.reads().misses(), "result", "miss");
    counter(
        "delivered.bytes",
        "Bytes of records given to readers",
        now -> now.reads().deliveredBytes());
    counter(
        "wasted.bytes", "Bytes downloaded and dropped unread", now -> now.reads().wastedBytes());
    counter(
        "lookahead.wrong.guesses",
        "Times a reader entered another segment than the one prefetched",
        now -> now.streams().wrongGuesses());
    counter("streams.opened", "Fetch streams opened", now -> now.streams().opened());
    counter(
        "streams.refused",
        "Reads that got no stream, because prefetch.streams.max were busy",
        now -> now.streams().refused());
    gauge(
        "streams.starved",
        "Streams that download bytes again, because the budget cannot keep their place",
        now -> now.streams().starved());
    gauge("streams", "Open fetch streams", now -> now.streams().open());
  }

  private void store() {
    counter(
        "downloaded.bytes",
        "Bytes of objects received from the store",
        now -> now.store().downloadedBytes());
    String requests = "Requests sent to the store, including retries and hedges";
    counter("s3.requests", requests, now -> now.store().gets(), "operation", "get");
    counter("s3.requests", requests, now -> now.store().lists(), "operation", "list");
    counter("s3.retries", "Requests sent again after a failure", now -> now.store().retries());
    counter(
        "s3.throttles",
        "Requests that the store answered with 503 or 429",
        now -> now.store().throttles());
    counter("s3.hedges", "GETs sent to race a slow one", now -> now.store().hedges());
    gauge("downloads", "Ranged GETs under way", now -> now.store().getsInFlight());
  }

  private void disk() {
    gauge(
        "disk.budget.bytes",
        "prefetch.disk.budget, or 0 without a disk cache",
        now -> now.disk().budgetBytes());
    gauge("disk.used.bytes", "The space that the disk cache takes", now -> now.disk().usedBytes());
    counter("disk.hit.bytes", "Bytes read from the disk cache", now -> now.disk().hitBytes());
    counter(
        "disk.dropped.bytes",
        "Bytes not written to the disk cache, because it was behind or failing",
        now -> now.disk().droppedBytes());
    counter(
        "disk.failures",
        "Times that the disk cache has failed or hung",
        now -> now.disk().failures());
  }

  private void memory(long budgetBytes) {
    gauge("memory.budget.bytes", "prefetch.memory.budget", now -> budgetBytes);
    gauge(
        "memory.needed.bytes",
        "The budget in which no stream would be starved",
        now -> now.memory().neededBudgetBytes());
    memoryBytes("in_flight", now -> now.memory().inFlightBytes());
    memoryBytes("ready", now -> now.memory().unreadBytes());
    memoryBytes("consumed", now -> now.memory().cachedBytes() - now.memory().unreadBytes());
    // Downloads overlap the cache by a few bytes at their edges.
    memoryBytes(
        "other",
        now ->
            Math.max(
                    0,
                    now.memory().usedBytes()
                        - now.memory().inFlightBytes()
                        - now.memory().cachedBytes())
                + now.disk().memoryBytes());
    memoryBytes("metadata", now -> now.memory().metadataBytes());
    memoryBytes(
        "free",
        now ->
            budgetBytes
                - now.memory().usedBytes()
                - now.memory().metadataBytes()
                - now.disk().memoryBytes());
    gauge("memory.waiters", "Readers waiting for memory", now -> now.memory().waiters());
  }

  private void memoryBytes(String state, ToLongFunction<EngineStats> bytes) {
    gauge("memory.bytes", "The budget, by what holds it", bytes, "state", state);
  }

  private void counter(
      String name, String help, ToLongFunction<EngineStats> value, String... tags) {
    // Micrometer holds the observed object weakly. The admin routes keep this one.
    FunctionCounter.builder(
            "outrider." + name, this, kept -> (double) value.applyAsLong(kept.snapshot))
        .description(help)
        .tags(tags)
        .register(registry);
  }

  private void gauge(String name, String help, ToLongFunction<EngineStats> value, String... tags) {
    Gauge.builder("outrider." + name, () -> value.applyAsLong(snapshot))
        .description(help)
        .tags(tags)
        .register(registry);
  }
}
