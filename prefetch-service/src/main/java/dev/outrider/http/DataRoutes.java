package dev.outrider.http;

import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.ByteRange;
import dev.outrider.format.IndexKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.http.RequestMeters.Route;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Divergence;
import dev.outrider.metastore.History;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.metastore.OverloadedException;
import dev.outrider.setup.TokenProof;
import io.netty.handler.codec.TooLongFrameException;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import java.util.Objects;
import java.util.Set;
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

  /**
   * Of a request's line, of its headers, and of a body, which no route takes. The longest real line
   * is under 500.
   */
  public static final int MAX_REQUEST_BYTES = 8 << 10;

  private final ReadEngine engine;
  private final EventLoop loop;
  private final RequestMeters meters;
  private final @Nullable BearerToken token;
  private final ServedBucket bucket;
  private final FailingReads failing;
  private final int maxReads;
  private int reads;

  public DataRoutes(
      ReadEngine engine,
      EventLoop loop,
      RequestMeters meters,
      @Nullable BearerToken token,
      ServedBucket bucket,
      FailingReads failing,
      int maxReads) {
    this.failing = failing;
    this.engine = engine;
    this.loop = loop;
    this.meters = meters;
    this.token = token;
    this.bucket = bucket;
    this.maxReads = maxReads;
  }

  /** Answers a request that could not be decoded. The server then closes its connection. */
  public void handleInvalid(HttpServerRequest request) {
    Throwable cause = request.decoderResult().cause();
    fail(
        new Exchange(request, loop, meters),
        cause instanceof TooLongFrameException
            ? tooLarge()
            : ApiError.badRequest("request: expected HTTP/1.1 or HTTP/2"));
  }

  private static ApiError tooLarge() {
    return ApiError.badRequest(
        "request: expected a line, headers and a body of at most "
            + MAX_REQUEST_BYTES
            + " bytes each");
  }

  private static ApiError unauthorized(Exchange exchange) {
    exchange.header("WWW-Authenticate", "Bearer");
    return new ApiError(
        401, "unauthorized", "expected the sidecar's token, as Authorization: Bearer TOKEN");
  }

  /** A challenge can be overheard and sent again, so it lets nobody in. */
  private static void prove(Exchange exchange, BearerToken token) {
    String answer = token.proof().answer(exchange.request.getHeader(TokenProof.HEADER));
    if (answer == null) {
      throw unauthorized(exchange);
    }
    allow(exchange, "GET");
    exchange.header(TokenProof.HEADER, answer).sendNoContent("ok");
  }

  private void admit(Exchange exchange) {
    if (token != null && !token.admits(exchange.request.getHeader("Authorization"))) {
      throw unauthorized(exchange);
    }
    exchange.connection().trust();
    String length = exchange.request.getHeader("Content-Length");
    if (length != null
        && !(length.matches("\\d{1,9}") && Integer.parseInt(length) <= MAX_REQUEST_BYTES)) {
      throw tooLarge();
    }
    bucket.check(exchange.request);
  }

  public void handle(HttpServerRequest request) {
    Exchange exchange = new Exchange(request, loop, meters);
    if (!exchange.connection().isOpen()) {
      return;
    }
    try {
      if (token != null && TokenProof.ROUTE.equals(request.path())) {
        prove(exchange, token);
      } else {
        admit(exchange);
        route(exchange);
      }
    } catch (RuntimeException e) {
      fail(exchange, e);
    }
  }

  private void route(Exchange exchange) {
    if ("/v1/bucket".equals(exchange.request.path())) {
      allow(exchange, "GET");
      exchange.send(bucket.toJson());
      return;
    }
    Matcher path = PATH.matcher(Objects.requireNonNullElse(exchange.request.path(), ""));
    if (!path.matches()) {
      throw ApiError.noSuchRoute(
          "/v1/bucket, or a route under /v1/logs/{topic}-{topicId}/{partition}; see docs/api.md");
    }
    exchange.route = routeOf(path);
    PartitionId partition = Parameters.partition(path.group("log"));
    exchange.partition = partition;
    SegmentKey segment =
        path.group("segment") == null ? null : Parameters.segment(partition, path.group("segment"));
    if (segment != null && exchange.route == Route.NOTICE) {
      allow(exchange, "PUT", "DELETE");
      engine.notice(segment);
      exchange.sendNoContent("ok");
      return;
    }
    allow(exchange, "GET");
    if (reads >= maxReads) {
      throw new OverloadedException(maxReads + " requests are in flight (http.requests.max)");
    }
    if (segment != null && path.group("index") != null) {
      IndexKind kind = Parameters.index(path.group("index"));
      answer(
          exchange,
          engine.index(segment, kind, Parameters.deadline(exchange.request)),
          index ->
              exchange.send(
                  200,
                  index.orElseThrow(
                      () ->
                          new ApiError(
                              404,
                              "no_such_index",
                              segment + " has no " + kind.routeName() + " index"))));
    } else if (segment != null) {
      boolean lone = Parameters.isLone(exchange.request.getHeader("Outrider-Read-Ahead"));
      ByteRange range = Parameters.range(exchange.request.getHeader("Range"));
      answer(
          exchange,
          engine.read(
              new RangeRequest(
                  segment,
                  range.from(),
                  range.to() - range.from(),
                  lone,
                  Parameters.brokerFetch(exchange.request, range.from()),
                  Parameters.deadline(exchange.request))),
          outcome -> sendRange(exchange, range.from(), outcome));
    } else if (path.group("fetch") != null) {
      answer(
          exchange,
          engine.fetch(Parameters.fetch(partition, exchange.request)),
          outcome -> sendFetch(exchange, outcome));
    } else {
      answer(
          exchange,
          engine.describe(partition),
          history -> exchange.send(PartitionJson.of(history)));
    }
  }

  private static Route routeOf(Matcher path) {
    if (path.group("segment") == null) {
      return path.group("fetch") == null ? Route.LOG : Route.FETCH;
    }
    if (path.group("index") != null) {
      return Route.INDEX;
    }
    return path.group("bytes") == null ? Route.NOTICE : Route.RANGE;
  }

  private static void allow(Exchange exchange, String... methods) {
    if (!List.of(methods).contains(exchange.request.method().name())) {
      exchange.header("Allow", String.join(", ", methods));
      throw new ApiError(405, "method_not_allowed", "expected " + String.join(" or ", methods));
    }
  }

  @SuppressWarnings("CollectionUndefinedEquality") // A future is equal only to itself.
  private <T> void answer(Exchange exchange, CompletableFuture<T> outcome, Consumer<T> send) {
    Set<CompletableFuture<?>> ofConnection = exchange.connection().reads;
    reads++;
    ofConnection.add(outcome);
    // Before the answer is sent, which can let the connection's next request in.
    Futures.then(
        outcome.whenComplete(
            (value, failure) -> {
              reads--;
              ofConnection.remove(outcome);
            }),
        send,
        failure -> {
          if (!outcome.isCancelled()) {
            fail(exchange, failure);
          }
        });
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
      offsets(exchange, cede.nextOffset(), cede.history(), cede.lost()).sendNoContent("cede");
    } else if (outcome instanceof FetchOutcome.Purged purged) {
      throw new ApiError(
              410, "purged", "retention has removed the offsets below " + purged.startOffset())
          .with("startOffset", purged.startOffset());
    } else if (outcome instanceof FetchOutcome.Diverged diverged) {
      Divergence at = diverged.divergence();
      String message =
          "epoch %s ended before offset %s; truncate to there"
              .formatted(at.epoch(), at.endOffset());
      throw new ApiError(409, "diverged", message)
          .with("epoch", at.epoch())
          .with("endOffset", at.endOffset());
    } else {
      OffsetRange hole = ((FetchOutcome.MissingSegment) outcome).hole();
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
    // A broker asks only for segments that it knows to be tiered, so its consumer is stuck at one.
    if (error.status() >= 500 || error.error().equals("no_such_segment")) {
      if (exchange.partition != null) {
        failing.add(exchange.partition, error.error(), String.valueOf(error.getMessage()));
      }
      // The log limits repeats by format, so each kind of error has its own.
      LOG.warn(
          error.error() + " for {}: {}",
          exchange.request.path(),
          error.getMessage(),
          error.status() == 500 ? failure : null);
    }
    exchange.send(error);
  }
}
