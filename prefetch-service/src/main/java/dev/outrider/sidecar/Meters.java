package dev.outrider.sidecar;

import dev.outrider.download.StoreStats;
import dev.outrider.prefetch.PrefetchService;
import dev.outrider.prefetch.PrefetchStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/** Exposes the read path's counts as metrics. They are read on the loop, when scraped. */
final class Meters {
  private final MeterRegistry registry;
  private final ReadPath path;

  private Meters(MeterRegistry registry, ReadPath path) {
    this.registry = registry;
    this.path = path;
  }

  static void register(MeterRegistry registry, ReadPath path, long budgetBytes) {
    Meters meters = new Meters(registry, path);
    meters.reads(path.service);
    meters.store(path.store.stats());
    meters.memory(budgetBytes);
    new JvmMemoryMetrics().bindTo(registry);
    new ProcessorMetrics().bindTo(registry);
  }

  private void reads(PrefetchService service) {
    PrefetchStats stats = service.stats();
    String reads = "Reads of records, by whether their first byte was in memory at look-up";
    counter("reads", reads, stats::hits, "result", "hit");
    counter("reads", reads, stats::misses, "result", "miss");
    counter("delivered.bytes", "Bytes of records given to readers", stats::deliveredBytes);
    counter("wasted.bytes", "Bytes downloaded and dropped unread", service::wastedBytes);
    counter(
        "lookahead.wrong.guesses",
        "Times a reader entered another extent than the one prefetched",
        stats::wrongGuesses);
    counter("streams.opened", "Fetch streams opened", stats::streamsOpened);
    counter(
        "streams.refused",
        "Reads that got no stream, because prefetch.streams.max were busy",
        stats::streamsRefused);
    gauge("streams", "Open fetch streams", service::streamCount);
  }

  private void store(StoreStats stats) {
    counter("downloaded.bytes", "Bytes of objects received from S3", stats::downloadedBytes);
    String requests = "Requests sent to S3, including retries and hedges";
    counter("s3.requests", requests, stats::gets, "operation", "get");
    counter("s3.requests", requests, stats::lists, "operation", "list");
    counter("s3.retries", "Requests sent again after a failure", stats::retries);
    counter("s3.throttles", "Requests that S3 answered with 503 or 429", stats::throttles);
    counter("s3.hedges", "GETs sent to race a slow one", stats::hedges);
    gauge("downloads", "Chunks being downloaded", path.downloader::getsInFlight);
  }

  private void memory(long budgetBytes) {
    gauge("memory.budget.bytes", "prefetch.memory.budget", () -> budgetBytes);
    Map<String, LongSupplier> states = new LinkedHashMap<>();
    PrefetchService service = path.service;
    states.put("in_flight", service::inFlightBytes);
    states.put("ready", service::unreadBytes);
    states.put("consumed", () -> service.cachedBytes() - service.unreadBytes());
    // Downloads overlap the cache by a few bytes at their edges.
    states.put(
        "other",
        () ->
            Math.max(0, path.memory.usedBytes() - service.inFlightBytes() - service.cachedBytes()));
    states.put("metadata", path.metastore::heapBytes);
    states.put("free", () -> budgetBytes - path.memory.usedBytes() - path.metastore.heapBytes());
    states.forEach(
        (state, bytes) ->
            gauge("memory.bytes", "The budget, by what holds it", bytes, "state", state));
    gauge("memory.waiters", "Readers waiting for memory", path.memory::waiting);
  }

  private void counter(String name, String help, LongSupplier value, String... tags) {
    // Micrometer holds the observed object weakly, so it is the path, which the sidecar keeps.
    FunctionCounter.builder("outrider." + name, path, kept -> (double) value.getAsLong())
        .description(help)
        .tags(tags)
        .register(registry);
  }

  private void gauge(String name, String help, LongSupplier value, String... tags) {
    Gauge.builder("outrider." + name, value::getAsLong)
        .description(help)
        .tags(tags)
        .register(registry);
  }
}
