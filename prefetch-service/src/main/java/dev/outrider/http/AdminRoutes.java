package dev.outrider.http;

import dev.outrider.prefetch.PrefetchService;
import dev.outrider.prefetch.PrefetchStats;
import dev.outrider.prefetch.StreamStatus;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Objects;

/** The routes of the admin port, which serves no record data. */
public final class AdminRoutes {
  private final PrefetchService service;
  private final PrometheusMeterRegistry registry;
  private boolean bucketAnswered;
  private boolean stopping;

  public AdminRoutes(PrefetchService service, PrometheusMeterRegistry registry) {
    this.service = service;
    this.registry = registry;
  }

  public void bucketAnswered() {
    bucketAnswered = true;
  }

  public void stopping() {
    stopping = true;
  }

  public void handle(HttpServerRequest request) {
    HttpServerResponse response =
        request.response().putHeader("Content-Type", "text/plain; charset=utf-8");
    switch (Objects.requireNonNullElse(request.path(), "")) {
      case "/" -> response.end(overview());
      case "/healthz" -> response.end("ok\n");
      case "/readyz" ->
          response.setStatusCode(bucketAnswered && !stopping ? 200 : 503).end(readiness() + "\n");
      case "/metrics" ->
          response
              .putHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
              .end(registry.scrape());
      case "/streams" ->
          response.putHeader("Content-Type", "application/json").end(streams().encode() + "\n");
      default ->
          response.end(
              ApiError.noSuchRoute("/, /metrics, /healthz, /readyz or /streams").prepare(response));
    }
  }

  private String readiness() {
    if (stopping) {
      return "stopping";
    }
    return bucketAnswered ? "ready" : "the bucket has not answered yet";
  }

  private String overview() {
    PrefetchStats stats = service.stats();
    return """
        Outrider: %s
        %d streams; %d reads from memory and %d after a wait; %d MiB delivered
        See /metrics, /streams, /healthz and /readyz.
        """
        .formatted(
            readiness(),
            service.streamCount(),
            stats.hits(),
            stats.misses(),
            stats.deliveredBytes() >> 20);
  }

  private JsonArray streams() {
    JsonArray streams = new JsonArray();
    for (StreamStatus stream : service.streams()) {
      streams.add(
          new JsonObject()
              .put("log", stream.segment().log().toString())
              .put("segment", stream.segment().name())
              .put("position", stream.position())
              .put("windowBytes", stream.windowBytes())
              .put("aheadBytes", stream.aheadBytes())
              .put("drainBytesPerSecond", stream.drainBytesPerSecond())
              .put("idleMillis", stream.idle().toMillis()));
    }
    return streams;
  }
}
