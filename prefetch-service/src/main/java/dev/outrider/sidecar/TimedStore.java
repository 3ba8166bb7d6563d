package dev.outrider.sidecar;

import dev.outrider.http.RequestMeters;
import dev.outrider.loop.Futures;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Measures how long each request to a store takes to succeed. */
final class TimedStore implements ObjectStore {
  private final ObjectStore store;
  private final Timer gets;
  private final Timer lists;

  TimedStore(ObjectStore store, MeterRegistry registry) {
    this.store = store;
    this.gets = timer(registry, "get");
    this.lists = timer(registry, "list");
  }

  private static Timer timer(MeterRegistry registry, String operation) {
    return Timer.builder("outrider.s3.request.duration")
        .description("Time from sending a successful request to the store until its last byte")
        .tag("operation", operation)
        .serviceLevelObjectives(RequestMeters.BUCKETS.toArray(Duration[]::new))
        .register(registry);
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    return timed(gets, store.read(key, position, sink));
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return timed(gets, store.readAll(key, maxBytes));
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    return timed(lists, store.list(prefix, startAfter, token));
  }

  /** Returns the store's own future, so that cancelling it still aborts the request. */
  private static <T> CompletableFuture<T> timed(Timer timer, CompletableFuture<T> request) {
    long sentNanos = System.nanoTime();
    Futures.then(
        request,
        answer -> timer.record(System.nanoTime() - sentNanos, TimeUnit.NANOSECONDS),
        failure -> {});
    return request;
  }
}
