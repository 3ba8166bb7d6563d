package dev.outrider.http;

import dev.outrider.engine.ReadEngine;
import dev.outrider.engine.StreamStatus;
import dev.outrider.port.KafkaPort;
import dev.outrider.probe.Verdict;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/** The routes of the admin port, which serves no record data. */
public final class AdminRoutes {
  private final ReadEngine engine;
  private final Supplier<List<KafkaPort.ClientStatus>> clients;
  private final Supplier<String> metrics;
  private final Supplier<Verdict> verdicts;
  private final FailingReads failing;
  private final OwnNames names;
  private boolean stopping;

  public AdminRoutes(
      ReadEngine engine,
      Supplier<List<KafkaPort.ClientStatus>> clients,
      Supplier<String> metrics,
      Supplier<Verdict> verdicts,
      FailingReads failing,
      OwnNames names) {
    this.failing = failing;
    this.names = names;
    this.engine = engine;
    this.clients = clients;
    this.metrics = metrics;
    this.verdicts = verdicts;
  }

  public void stopping() {
    stopping = true;
  }

  /** Answers a request. The future ends once the answer has left, or cannot. */
  Future<Void> handle(HttpServerRequest request) {
    HttpServerResponse response =
        request.response().putHeader("Content-Type", "text/plain; charset=utf-8");
    if (!names.include(request)) {
      return response.end(
          new ApiError(
                  403,
                  "foreign_host",
                  "expected the Host localhost or 127.0.0.1; for other names, set admin.host to another address")
              .prepare(response));
    }
    return switch (Objects.requireNonNullElse(request.path(), "")) {
      case "/" -> StatusPage.send(response, "status.html", "text/html");
      case "/status.js" -> StatusPage.send(response, "status.js", "text/javascript");
      case "/status.css" -> StatusPage.send(response, "status.css", "text/css");
      case "/healthz" -> response.end("ok\n");
      case "/readyz" -> readiness(response);
      case "/metrics" ->
          response
              .putHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
              .end(metrics.get());
      case "/streams" -> json(response, streams());
      case "/clients" -> json(response, clients());
      case "/failures" -> json(response, failing.toJson());
      default ->
          response.end(
              ApiError.noSuchRoute(
                      "/, /metrics, /healthz, /readyz, /streams, /clients or /failures")
                  .prepare(response));
    };
  }

  private static Future<Void> json(HttpServerResponse response, JsonArray body) {
    return response.putHeader("Content-Type", "application/json").end(body.encode() + "\n");
  }

  /** A notice has a line of its own, so that the first is always just "ready". */
  private Future<Void> readiness(HttpServerResponse response) {
    Verdict verdict = stopping ? new Verdict(false, "stopping") : verdicts.get();
    String detail = verdict.detail().isEmpty() ? "" : verdict.detail() + "\n";
    return verdict.ready()
        ? response.end("ready\n" + detail)
        : response.setStatusCode(503).end(detail);
  }

  private JsonArray clients() {
    JsonArray all = new JsonArray();
    for (KafkaPort.ClientStatus client : clients.get()) {
      all.add(
          new JsonObject()
              .put("address", client.address())
              .put("clientId", client.clientId())
              .put("sentBytes", client.bytes()));
    }
    return all;
  }

  private JsonArray streams() {
    JsonArray streams = new JsonArray();
    for (StreamStatus stream : engine.streams()) {
      streams.add(
          new JsonObject()
              .put("log", stream.segment().partition().toString())
              .put("segment", stream.segment().name())
              .put("position", stream.position())
              .put("windowBytes", stream.windowBytes())
              .put("consumedBytes", stream.consumedBytes())
              .put("readyBytes", stream.readyBytes())
              .put("inFlightBytes", stream.inFlightBytes())
              .put("drainBytesPerSecond", stream.drainBytesPerSecond())
              .put("idleMillis", stream.idle().toMillis()));
    }
    return streams;
  }
}
