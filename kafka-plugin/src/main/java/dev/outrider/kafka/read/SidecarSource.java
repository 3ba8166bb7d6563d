package dev.outrider.kafka.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.RangeRequest;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.kafka.metrics.PluginStats;
import dev.outrider.kafka.read.SidecarConnection.Response;
import dev.outrider.loop.Futures;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads through the sidecar, and from another source while the sidecar is away or refuses.
 *
 * <p>Slow is not dead. A read that the sidecar is merely late with fails, so that the broker asks
 * again and finds what has been downloaded meanwhile. To read it elsewhere would download it twice,
 * add to the load on a store that is already slow, and get round the sidecar's bandwidth limit.
 */
public final class SidecarSource implements Transport {
  /** Enough for about twenty readers with default fetches. */
  public static final long RECENT_BYTES = 64 << 20;

  private static final Logger LOG = LoggerFactory.getLogger(SidecarSource.class);
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (\\d{1,10})-(\\d{1,10})/(\\d{1,10})");

  /**
   * Kafka's offset and time indexes have at most 10 MiB by default. A larger index is left to the
   * fallback, which holds it within a budget.
   */
  private static final int MAX_INDEX_BYTES = 16 << 20;

  private static final long LOG_INTERVAL_NANOS = Duration.ofSeconds(30).toNanos();

  private final SidecarClient client;
  private final Transport fallback;
  private final BucketLayout layout;
  private final PluginStats stats;

  private final Detours detours;
  private final AtomicLong nextLogNanos = new AtomicLong(System.nanoTime());

  /**
   * The sidecar knows only {@code layout}, so segments stored under other keys go to the fallback.
   */
  public SidecarSource(
      SidecarClient client, Transport fallback, BucketLayout layout, PluginStats stats) {
    this.layout = layout;
    this.stats = stats;
    this.client = client;
    this.fallback = fallback;

    this.detours = new Detours(System::nanoTime, client.timeout());

    client.start(
        () -> {
          detours.clear();
          stats.sidecarUnusable = !client.isUsable();
          stats.sidecarRefused = false;
        });
  }

  @Override
  public Asked<Range> range(StoredSegment segment, RangeRequest request) {
    if (!serves(segment)) {
      return fallback.range(segment, request);
    }
    long from = request.position();
    BrokerFetch fetch = requireNonNull(request.fetch());
    Map<String, String> headers =
        Map.of(
            "Range", "bytes=" + from + "-" + (from + request.maxBytes() - 1),
            "Outrider-Read-Ahead", request.lone() ? "off" : "on",
            "Outrider-Fetch", fetch.reader() + " " + fetch.start() + "-" + (fetch.end() - 1));
    return new Sent<>(
        segment.key(),
        client.send(
            HttpMethod.GET, path(segment.key()) + "/log", headers, (int) request.maxBytes()),
        response -> rangeOf(from, response),
        () -> fallback.range(segment, request));
  }

  private @Nullable Range rangeOf(long from, Response response) {
    BuffersStream body = new BuffersStream(response.body());
    Matcher range = CONTENT_RANGE.matcher(String.valueOf(response.headers().get("Content-Range")));
    if (response.status() == 206
        && range.matches()
        && Long.parseLong(range.group(1)) == from
        && Long.parseLong(range.group(2)) == from + body.available() - 1
        && body.available() > 0) {
      detours.progressed();
      return new Range(body, Integer.parseInt(range.group(3)));
    }
    return null;
  }

  @Override
  public Asked<Optional<InputStream>> index(StoredSegment segment, IndexKind kind) {
    if (!serves(segment)) {
      return fallback.index(segment, kind);
    }
    String path = path(segment.key()) + "/indexes/" + kind.routeName();
    return new Sent<>(
        segment.key(),
        client.send(HttpMethod.GET, path, Map.of(), MAX_INDEX_BYTES),
        SidecarSource::indexOf,
        () -> fallback.index(segment, kind));
  }

  @SuppressWarnings("NullableOptional") // Empty is an answer, and null is none.
  private static @Nullable Optional<InputStream> indexOf(Response response) {
    BuffersStream body = new BuffersStream(response.body());
    if (response.status() == 200
        && String.valueOf(body.available()).equals(response.headers().get("Content-Length"))) {
      return Optional.of(body);
    }
    return response.status() == 404 && "no_such_index".equals(response.field("error"))
        ? Optional.empty()
        : null;
  }

  /** A request to the sidecar, which goes to the fallback if the sidecar does not serve it. */
  private final class Sent<T> implements Asked<T> {
    private final SegmentKey segment;
    private final CompletableFuture<Response> response;
    private final Function<Response, @Nullable T> accept;
    private final Supplier<Asked<T>> askFallback;
    private volatile @Nullable Asked<T> detour;

    /** {@code accept} returns null for a response that is not what was asked for. */
    Sent(
        SegmentKey segment,
        CompletableFuture<Response> response,
        Function<Response, @Nullable T> accept,
        Supplier<Asked<T>> askFallback) {
      this.segment = segment;
      this.response = response;
      this.accept = accept;
      this.askFallback = askFallback;
    }

    @Override
    public T await() throws IOException {
      Response answer = detour == null ? responseTo(segment, response) : null;
      if (answer != null) {
        T accepted = accept.apply(answer);
        if (accepted != null) {
          served();
          return accepted;
        }
        notServed(segment, answer);
      }
      return detour().await();
    }

    private synchronized Asked<T> detour() {
      Asked<T> asked = detour;
      if (asked == null) {
        asked = askFallback.get();
        detour = asked;
      }
      return asked;
    }

    @Override
    public void release() {
      Futures.speculate(response.thenAccept(answer -> Blocks.give(answer.body())));
      Asked<T> asked = detour;
      if (asked != null) {
        asked.release();
      }
    }
  }

  @Override
  public void notice(StoredSegment stored, boolean exists) {
    SegmentKey segment = stored.key();

    detours.end(segment);
    fallback.notice(stored, exists);
    try {
      if (serves(stored)) {
        client
            .send(
                exists ? HttpMethod.PUT : HttpMethod.DELETE,
                path(segment),
                Map.of(),
                SidecarConnection.MAX_TEXT_BYTES)
            .get(client.timeout().toMillis(), TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("The sidecar did not take the notice of {}", segment, e);
    }
  }

  private boolean serves(StoredSegment segment) {
    return client.isUsable() && segment.isIn(layout) && !detours.covers(segment.key());
  }

  private void served() {
    stats.sidecarReads.increment();
    stats.sidecarRefused = false;
  }

  /** Returns null if the read is for the fallback, and throws if the broker should ask again. */
  private @Nullable Response responseTo(SegmentKey segment, CompletableFuture<Response> response)
      throws IOException {
    long millis = client.timeout().toMillis();
    try {
      Response answer = response.get(millis, TimeUnit.MILLISECONDS);
      // The client has logged such a refusal, and will know when it no longer holds.
      return Agreement.isRefusal(answer) ? null : answer;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the sidecar");
    } catch (TimeoutException e) {
      late(segment, "gave no answer within " + millis + " ms");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SidecarConnection.TooLongException tooLong) {
        refused(segment, String.valueOf(tooLong.getMessage()));
      } else {
        // The connection is lost, which the client has logged.
        LOG.debug("A request for {} failed", segment, e);
      }
    }
    return null;
  }

  /** Returns if the read is for the fallback, and throws if the broker should ask again. */
  private void notServed(SegmentKey segment, Response answer) throws IOException {
    int status = answer.status();
    String body = status >= 400 ? answer.text() : "with other bytes than were asked for";
    String what = "answered " + status + " " + body;
    Object error = answer.field("error");
    Object reason = answer.field("reason");
    if (status == 429 && "out_of_turn".equals(error)) {
      throw new NotYetException();
    } else if (status == 503 && "throttled".equals(reason)) {
      detours.progressed();
      late(segment, what);
    } else if (status == 503 && ("slow".equals(reason) || "overloaded".equals(error))) {
      late(segment, what);
    } else {
      refused(segment, what);
    }
  }

  private void late(SegmentKey segment, String what) throws IOException {
    if (!detours.late()) {
      throw new IOException(
          "the sidecar is late, and goes on downloading for the retry: it " + what);
    }
    refused(segment, "has served nothing for " + Detours.STUCK.toSeconds() + " s, and " + what);
  }

  private void refused(SegmentKey segment, String what) {
    stats.sidecarRefused = true;
    detours.begin(segment);

    long now = System.nanoTime();
    long next = nextLogNanos.get();
    if (now - next >= 0 && nextLogNanos.compareAndSet(next, now + LOG_INTERVAL_NANOS)) {
      LOG.warn("Reading {} inside the broker, because the sidecar {}", segment, what);
    }
  }

  private static String path(SegmentKey segment) {
    return "/v1/logs/" + segment.partition() + "/segments/" + segment.name();
  }
}
