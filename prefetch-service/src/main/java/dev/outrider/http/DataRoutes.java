package dev.outrider.http;

import dev.outrider.download.EventLoop;
import dev.outrider.download.Futures;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Footer;
import dev.outrider.format.IndexKind;
import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import dev.outrider.metastore.Divergence;
import dev.outrider.metastore.History;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.prefetch.FetchOutcome;
import dev.outrider.prefetch.OverloadedException;
import dev.outrider.prefetch.PrefetchService;
import dev.outrider.prefetch.RangeOutcome;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.WriteBufferWaterMark;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The routes of the data port. */
public final class DataRoutes {
  private static final Logger LOG = LoggerFactory.getLogger(DataRoutes.class);
  private static final Pattern PATH =
      Pattern.compile(
          "/v1/logs/(?<log>[^/]*/[^/]*)"
              + "(?:(?<fetch>/fetch)|/segments/(?<segment>[^/]*)(?:(?<bytes>/log)|/indexes/(?<index>[^/]*))?)?");

  /** Each kind of failure is logged once in this time, since readers retry at once. */
  private static final long LOG_INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();

  private final PrefetchService service;
  private final EventLoop loop;
  private final MeterRegistry registry;
  private final int maxRequests;
  private final Duration writeTimeout;
  private final Map<String, Long> loggedNanos = new HashMap<>();
  private int requests;

  public DataRoutes(
      PrefetchService service,
      EventLoop loop,
      MeterRegistry registry,
      int maxRequests,
      Duration writeTimeout) {
    this.service = service;
    this.loop = loop;
    this.registry = registry;
    this.maxRequests = maxRequests;
    this.writeTimeout = writeTimeout;
  }

  /**
   * Lets a response go to the socket whole, not 64 KiB at a time. It is in the budget either way.
   */
  public static void tune(HttpConnection connection) {
    Exchange.channel(connection)
        .config()
        .setWriteBufferWaterMark(new WriteBufferWaterMark(2 << 20, 4 << 20));
  }

  public void handle(HttpServerRequest request) {
    requests++;
    Exchange exchange = new Exchange(request, loop, writeTimeout, () -> requests--);
    try {
      route(exchange);
    } catch (RuntimeException e) {
      fail(exchange, e);
    }
  }

  private void route(Exchange exchange) {
    Matcher path = PATH.matcher(Objects.requireNonNullElse(exchange.request.path(), ""));
    if (!path.matches()) {
      throw ApiError.noSuchRoute(
          "a route under /v1/logs/{topic}-{topicId}/{partition}; see docs/api.md");
    }
    LogId log = Parameters.log(path.group("log"));
    SegmentKey segment =
        path.group("segment") == null ? null : Parameters.segment(log, path.group("segment"));
    if (segment != null && path.group("bytes") == null && path.group("index") == null) {
      allow(exchange, "PUT", "DELETE");
      service.notice(segment);
      exchange.sendNoContent();
      return;
    }
    allow(exchange, "GET");
    if (requests > maxRequests) {
      throw new OverloadedException(maxRequests + " requests are in flight (http.requests.max)");
    }
    if (segment != null && path.group("index") != null) {
      IndexKind kind = Parameters.index(path.group("index"));
      answer(exchange, service.footer(segment), footer -> sendIndex(exchange, footer, kind));
    } else if (segment != null) {
      ByteRange range = Parameters.range(exchange.request.getHeader("Range"));
      answer(
          exchange,
          service.read(segment, range.from(), range.to() - range.from()),
          outcome -> sendRange(exchange, range.from(), outcome));
    } else if (path.group("fetch") != null) {
      answer(
          exchange,
          service.fetch(Parameters.fetch(log, exchange.request)),
          outcome -> sendFetch(exchange, outcome));
    } else {
      answer(exchange, service.describe(log), history -> exchange.send(LogJson.of(history)));
    }
  }

  private static void allow(Exchange exchange, String... methods) {
    if (!List.of(methods).contains(exchange.request.method().name())) {
      exchange.header("Allow", String.join(", ", methods));
      throw new ApiError(405, "method_not_allowed", "expected " + String.join(" or ", methods));
    }
  }

  private <T> void answer(Exchange exchange, CompletableFuture<T> outcome, Consumer<T> send) {
    Futures.then(outcome, send, failure -> fail(exchange, failure));
  }

  private static void sendIndex(Exchange exchange, Footer footer, IndexKind kind) {
    ByteBuffer index = footer.index(kind);
    if (index == null) {
      throw new ApiError(
          404, "no_such_index", footer.manifest().key() + " has no " + kind.routeName() + " index");
    }
    exchange.send(200, List.of(index));
  }

  private static void sendRange(Exchange exchange, long from, RangeOutcome outcome) {
    if (outcome instanceof RangeOutcome.Bytes read) {
      long last = from + read.bytes().length() - 1;
      exchange.header("Content-Range", "bytes " + from + "-" + last + "/" + read.segmentBytes());
      exchange.send(206, read.bytes());
    } else {
      int size = ((RangeOutcome.PastEnd) outcome).segmentBytes();
      throw ApiError.badRequest(
          "Range: expected a first byte below the segment's size, " + size + ", got " + from);
    }
  }

  private static void sendFetch(Exchange exchange, FetchOutcome outcome) {
    if (outcome instanceof FetchOutcome.Batches batches) {
      offsets(exchange, batches.nextOffset(), batches.history(), batches.lost())
          .send(200, batches.bytes());
    } else if (outcome instanceof FetchOutcome.Cede cede) {
      offsets(exchange, cede.nextOffset(), cede.history(), cede.lost()).sendNoContent();
    } else if (outcome instanceof FetchOutcome.Purged purged) {
      throw new ApiError(
              410, "purged", "retention has removed the offsets below " + purged.startOffset())
          .with("startOffset", purged.startOffset());
    } else if (outcome instanceof FetchOutcome.Diverged diverged) {
      Divergence at = diverged.divergence();
      throw new ApiError(
              409,
              "diverged",
              "epoch "
                  + at.epoch()
                  + " ended before offset "
                  + at.endOffset()
                  + "; truncate to there")
          .with("epoch", at.epoch())
          .with("endOffset", at.endOffset());
    } else {
      OffsetRange hole = ((FetchOutcome.MissingExtent) outcome).hole();
      throw new ApiError(
              503, "missing_extent", "the bucket has no readable segment for the offsets " + hole)
          .with("firstOffset", hole.first())
          .with("lastOffset", hole.last());
    }
  }

  private static Exchange offsets(
      Exchange exchange, long nextOffset, History history, @Nullable OffsetRange lost) {
    history.startOffset().ifPresent(offset -> exchange.header("Outrider-Start-Offset", offset));
    history
        .reconciledOffset()
        .ifPresent(offset -> exchange.header("Outrider-Reconciled-Offset", offset));
    if (lost != null) {
      exchange.header("Outrider-Gap", lost);
    }
    return exchange.header("Outrider-Next-Offset", nextOffset);
  }

  private void fail(Exchange exchange, Throwable failure) {
    ApiError error = ApiError.of(failure);
    Counter.builder("outrider.errors")
        .description("Error answers on the data port")
        .tag("error", error.error())
        .register(registry)
        .increment();
    Long logged = loggedNanos.get(error.error());
    if (error.status() >= 500
        && (logged == null || loop.nanoTime() - logged > LOG_INTERVAL_NANOS)) {
      loggedNanos.put(error.error(), loop.nanoTime());
      LOG.warn(
          "{} for {}: {}",
          error.error(),
          exchange.request.path(),
          error.getMessage(),
          error.status() == 500 ? failure : null);
    }
    exchange.send(error);
  }
}
