package dev.outrider.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads through the sidecar, and from another source whenever the sidecar gives anything but the
 * bytes. Once it has failed to answer, reads do not wait for it again until it answers a ping.
 */
final class SidecarSource implements SegmentSource {
  private static final Logger LOG = LoggerFactory.getLogger(SidecarSource.class);
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (\\d{1,10})-(\\d{1,10})/(\\d{1,10})");
  private static final Pattern NO_SUCH_INDEX = Pattern.compile("\"error\" *: *\"no_such_index\"");
  private static final Duration PING_INTERVAL = Duration.ofSeconds(1);
  private static final long LOG_INTERVAL_NANOS = Duration.ofSeconds(30).toNanos();

  private final SidecarClient client;
  private final SegmentSource fallback;
  private final BucketLayout layout;
  private final PluginStats stats;
  private final RecentRanges<Sent> recent;
  private final Map<String, CompletableFuture<SidecarClient.Response>> earlyIndexes =
      new ConcurrentHashMap<>();
  private final AtomicBoolean away = new AtomicBoolean();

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
    this.recent = new RecentRanges<>(new Ranges(), System::nanoTime);
    client.every(RecentRanges.LIFETIME.dividedBy(4), recent::expire);
    client.every(RecentRanges.LIFETIME, earlyIndexes::clear);
    client.every(PING_INTERVAL, this::pingIfAway);
  }

  @Override
  public Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    Range range = serves(segment) ? recent.read(ask) : null;
    if (range == null) {
      return fallback.read(segment, ask);
    }
    served();
    return range;
  }

  private record Sent(
      SegmentKey segment, long from, CompletableFuture<SidecarClient.Response> response) {}

  private final class Ranges implements RecentRanges.Transport<Sent> {
    @Override
    public Sent send(SegmentKey segment, long from, int bytes, boolean lone) {
      Map<String, String> headers =
          Map.of(
              "Range",
              "bytes=" + from + "-" + (from + bytes - 1),
              "Outrider-Read-Ahead",
              lone ? "off" : "on");
      return new Sent(segment, from, client.send(HttpMethod.GET, path(segment) + "/log", headers));
    }

    @Override
    public @Nullable Range await(Sent request) throws IOException {
      SidecarClient.Response response = SidecarSource.this.await(request.response());
      return response == null ? null : rangeOf(request, response);
    }
  }

  private @Nullable Range rangeOf(Sent request, SidecarClient.Response response)
      throws IOException {
    BuffersStream body = new BuffersStream(response.body());
    Matcher range = CONTENT_RANGE.matcher(String.valueOf(response.headers().get("Content-Range")));
    if (response.status() == 206
        && range.matches()
        && Long.parseLong(range.group(1)) == request.from
        && Long.parseLong(range.group(2)) == request.from + body.available() - 1
        && body.available() > 0) {
      return new Range(body, Integer.parseInt(range.group(3)));
    }
    refused(request.segment, response.status(), text(body));
    return null;
  }

  @Override
  public @Nullable InputStream index(StoredSegment segment, IndexKind kind) throws IOException {
    SidecarClient.Response response =
        serves(segment) ? await(requestIndex(segment.key(), kind)) : null;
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
      refused(segment.key(), response.status(), error);
    }
    return fallback.index(segment, kind);
  }

  /**
   * On entering a segment the broker reads three indexes and then the data, one after another.
   * Asking for all with the first makes that one round trip.
   */
  private CompletableFuture<SidecarClient.Response> requestIndex(
      SegmentKey segment, IndexKind kind) {
    CompletableFuture<SidecarClient.Response> early = earlyIndexes.remove(indexPath(segment, kind));
    if (early != null && !early.isCompletedExceptionally()) {
      return early;
    }
    CompletableFuture<SidecarClient.Response> response =
        client.send(HttpMethod.GET, indexPath(segment, kind), Map.of());
    if (kind == IndexKind.OFFSET) {
      for (IndexKind next : List.of(IndexKind.TIMESTAMP, IndexKind.TRANSACTION)) {
        earlyIndexes.put(
            indexPath(segment, next),
            client.send(HttpMethod.GET, indexPath(segment, next), Map.of()));
      }
      recent.approaching(segment);
    }
    return response;
  }

  @Override
  public void notice(StoredSegment stored, boolean exists) {
    SegmentKey segment = stored.key();
    recent.forget(segment);
    earlyIndexes.keySet().removeIf(index -> index.startsWith(path(segment)));
    fallback.notice(stored, exists);
    try {
      if (serves(stored)) {
        await(client.send(exists ? HttpMethod.PUT : HttpMethod.DELETE, path(segment), Map.of()));
      }
    } catch (InterruptedIOException e) {
      LOG.debug("Did not wait for the sidecar to take the notice of {}", segment, e);
    }
  }

  private boolean serves(StoredSegment segment) {
    return !away.get() && segment.isIn(layout);
  }

  private void served() {
    stats.sidecarReads.increment();
    stats.fallingBack = away.get();
  }

  private void pingIfAway() {
    if (away.get()) {
      var unused = client.ping().thenAccept(this::pinged);
    }
  }

  /** Returns null, and takes the sidecar to be away, if no whole response comes in time. */
  private SidecarClient.@Nullable Response await(CompletableFuture<SidecarClient.Response> response)
      throws InterruptedIOException {
    try {
      return client.await(response);
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      stats.fallingBack = true;
      if (away.compareAndSet(false, true)) {
        client.disconnect();
        LOG.warn("Reading straight from S3 until the sidecar is back: {}", e.getMessage());
      }
      return null;
    }
  }

  private void pinged(boolean answered) {
    if (answered && away.compareAndSet(true, false)) {
      stats.fallingBack = false;
      LOG.info("The sidecar is back");
    }
  }

  private void refused(SegmentKey segment, int status, String body) {
    stats.fallingBack = true;
    long now = System.nanoTime();
    long next = nextLogNanos.get();
    if (now - next >= 0 && nextLogNanos.compareAndSet(next, now + LOG_INTERVAL_NANOS)) {
      LOG.warn(
          "Reading {} straight from S3, because the sidecar answered {} {}",
          segment,
          status,
          status >= 400 ? body : "with other bytes than were asked for");
    }
  }

  private static String text(BuffersStream body) throws IOException {
    return new String(body.readNBytes(1024), UTF_8).strip();
  }

  private static String indexPath(SegmentKey segment, IndexKind kind) {
    return path(segment) + "/indexes/" + kind.routeName();
  }

  private static String path(SegmentKey segment) {
    return "/v1/logs/" + segment.log() + "/segments/" + segment.name();
  }
}
