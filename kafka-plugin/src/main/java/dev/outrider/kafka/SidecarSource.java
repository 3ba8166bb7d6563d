package dev.outrider.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.SidecarConnection.Response;
import dev.outrider.loop.Futures;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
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
final class SidecarSource implements SegmentSource {
  /** Enough for about twenty readers with default fetches. */
  static final long RECENT_BYTES = 64 << 20;

  private static final Logger LOG = LoggerFactory.getLogger(SidecarSource.class);
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (\\d{1,10})-(\\d{1,10})/(\\d{1,10})");
  private static final Pattern NO_SUCH_INDEX = field("error", "no_such_index");
  private static final Pattern OVERLOADED = field("error", "overloaded");

  private static final Pattern SLOW = field("reason", "slow");
  private static final Pattern THROTTLED = field("reason", "throttled");

  /** Room for a message that names the longest key twice. */
  private static final int MAX_ERROR_BYTES = 8 << 10;

  /**
   * Kafka's offset and time indexes have at most 10 MiB by default. A larger index is left to the
   * fallback, which holds it within a budget.
   */
  private static final int MAX_INDEX_BYTES = 16 << 20;

  private static final Duration EXPIRY_INTERVAL = Duration.ofSeconds(1);
  private static final long LOG_INTERVAL_NANOS = Duration.ofSeconds(30).toNanos();

  private final SidecarClient client;
  private final SegmentSource fallback;
  private final BucketLayout layout;
  private final PluginStats stats;
  private final RecentRanges<Sent> recent;
  private final EarlyIndexes<Response> indexes;
  private final Detours detours;
  private final AtomicLong nextLogNanos = new AtomicLong(System.nanoTime());

  /**
   * The sidecar knows only {@code layout}, so segments stored under other keys go to the fallback.
   */
  SidecarSource(
      SidecarClient client, SegmentSource fallback, BucketLayout layout, PluginStats stats) {
    this.layout = layout;
    this.stats = stats;
    this.client = client;
    this.fallback = fallback;
    this.recent = new RecentRanges<>(new Ranges(), RECENT_BYTES, System::nanoTime);
    this.indexes = new EarlyIndexes<>(client.loop());
    this.detours = new Detours(System::nanoTime, client.timeout());
    recent.expireOn(client.loop());
    Periodic.run(client.loop(), EXPIRY_INTERVAL, detours::expire);
    client.start(
        () -> {
          detours.clear();
          stats.sidecarUnusable = !client.isUsable();
          stats.sidecarRefused = false;
        });
  }

  @Override
  public Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    Range range = serves(segment) ? recent.read(segment, ask) : null;
    if (range == null) {
      return fallback.read(segment, ask);
    }
    detours.progressed();
    served();
    return range;
  }

  private record Sent(SegmentKey segment, long from, CompletableFuture<Response> response) {}

  private final class Ranges implements RecentRanges.Transport<Sent> {
    @Override
    public Sent send(StoredSegment stored, long from, int bytes, boolean lone) {
      SegmentKey segment = stored.key();
      Map<String, String> headers =
          Map.of(
              "Range",
              "bytes=" + from + "-" + (from + bytes - 1),
              "Outrider-Read-Ahead",
              lone ? "off" : "on");
      return new Sent(
          segment, from, client.send(HttpMethod.GET, path(segment) + "/log", headers, bytes));
    }

    @Override
    public @Nullable Range await(Sent request) throws IOException {
      Response response = SidecarSource.this.await(request.segment(), request.response());
      return response == null ? null : rangeOf(request, response);
    }

    @Override
    public void release(Sent request) {
      Futures.speculate(request.response().thenAccept(response -> Blocks.give(response.body())));
    }
  }

  private @Nullable Range rangeOf(Sent request, Response response) throws IOException {
    BuffersStream body = new BuffersStream(response.body());
    Matcher range = CONTENT_RANGE.matcher(String.valueOf(response.headers().get("Content-Range")));
    if (response.status() == 206
        && range.matches()
        && Long.parseLong(range.group(1)) == request.from
        && Long.parseLong(range.group(2)) == request.from + body.available() - 1
        && body.available() > 0) {
      return new Range(body, Integer.parseInt(range.group(3)));
    }
    notServed(request.segment, response.status(), text(body));
    return null;
  }

  @Override
  public @Nullable InputStream index(StoredSegment segment, IndexKind kind) throws IOException {
    SegmentKey key = segment.key();
    Response response = serves(segment) ? await(key, requestIndex(segment, kind)) : null;
    if (response != null) {
      BuffersStream body = new BuffersStream(response.body());
      if (response.status() == 200
          && String.valueOf(body.available()).equals(response.headers().get("Content-Length"))) {
        served();
        return body;
      }
      String error = text(body);
      if (response.status() == 404 && NO_SUCH_INDEX.matcher(error).find()) {
        served();
        return null;
      }
      notServed(key, response.status(), error);
    }
    return fallback.index(segment, kind);
  }

  private CompletableFuture<Response> requestIndex(StoredSegment stored, IndexKind first) {
    SegmentKey segment = stored.key();
    CompletableFuture<Response> response =
        indexes.request(
            segment,
            first,
            kind ->
                client.send(
                    HttpMethod.GET,
                    path(segment) + "/indexes/" + kind.routeName(),
                    Map.of(),
                    MAX_INDEX_BYTES));
    if (first == IndexKind.OFFSET) {
      recent.approaching(stored);
    }
    return response;
  }

  @Override
  public void notice(StoredSegment stored, boolean exists) {
    SegmentKey segment = stored.key();
    recent.forget(segment);
    indexes.forget(segment);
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
  private @Nullable Response await(SegmentKey segment, CompletableFuture<Response> response)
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
  private void notServed(SegmentKey segment, int status, String body) throws IOException {
    String what =
        "answered "
            + status
            + " "
            + (status >= 400 ? body : "with other bytes than were asked for");
    if (status == 503 && THROTTLED.matcher(body).find()) {
      detours.progressed();
      late(segment, what);
    } else if (status == 503 && (SLOW.matcher(body).find() || OVERLOADED.matcher(body).find())) {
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
    indexes.forget(segment);
    long now = System.nanoTime();
    long next = nextLogNanos.get();
    if (now - next >= 0 && nextLogNanos.compareAndSet(next, now + LOG_INTERVAL_NANOS)) {
      LOG.warn("Reading {} inside the broker, because the sidecar {}", segment, what);
    }
  }

  private static Pattern field(String name, String value) {
    return Pattern.compile("\"" + name + "\" *: *\"" + value + "\"");
  }

  private static String text(BuffersStream body) throws IOException {
    return new String(body.readNBytes(MAX_ERROR_BYTES), UTF_8).strip();
  }

  private static String path(SegmentKey segment) {
    return "/v1/logs/" + segment.log() + "/segments/" + segment.name();
  }
}
