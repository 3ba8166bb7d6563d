package dev.outrider.bench;

import dev.outrider.format.ObjectKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.Token;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;

/**
 * Many readers on the sidecar's HTTP API, each with a log of its own. The logs are hard links to
 * one partition's objects: distinct to the sidecar, and comparable byte for byte with one copy
 * here.
 */
final class Crowd implements AutoCloseable {
  private static final int CONNECTIONS = 4;

  /** Across all logs: several times what two cores can read in one run. */
  private static final int TOTAL_SEGMENTS = 4000;

  private final Vertx vertx =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true));
  private final Context context = vertx.getOrCreateContext();
  private final HttpClientAgent client;
  private final List<ByteBuffer> segments = new ArrayList<>();
  private final List<Reader> readers = new ArrayList<>();
  private final Samples firstRecordMillis = new Samples();
  private final Samples fetchMillis = new Samples();

  /** Creates the logs under a new topic, and has the sidecar list each. */
  Crowd(Rig rig, ForkedSidecar sidecar, Workload workload, int streams) throws IOException {
    URI url = sidecar.dataUrl();
    HttpClientOptions options =
        new HttpClientOptions()
            .setProtocolVersion(HttpVersion.HTTP_2)
            .setHttp2ClearTextUpgrade(false)
            .setHttp2MultiplexingLimit(streams / CONNECTIONS)
            .setHttp2ConnectionWindowSize(256 << 20)
            .setDefaultHost(url.getHost())
            .setDefaultPort(url.getPort());
    options.getInitialSettings().setInitialWindowSize(4 << 20).setMaxFrameSize(256 << 10);
    client = vertx.createHttpClient(options, new PoolOptions().setHttp2MaxSize(CONNECTIONS));
    List<SegmentKey> originals =
        rig.segments(workload).stream().limit(TOTAL_SEGMENTS / streams).toList();
    for (SegmentKey original : originals) {
      try (FileChannel file = FileChannel.open(rig.file(original, ObjectKind.LOG))) {
        segments.add(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()));
      }
    }
    String topicId = Uuid.randomUuid().toString();
    for (int i = 0; i < streams; i++) {
      PartitionId partition = new PartitionId("crowd", topicId, i);
      link(rig, originals, partition);
      readers.add(new Reader("/v1/logs/" + partition));
    }
    inParallel(
        reader ->
            client
                .request(HttpMethod.GET, reader.path)
                .compose(Crowd::send)
                .compose(HttpClientResponse::end));
  }

  private static Future<HttpClientResponse> send(HttpClientRequest request) {
    return request.putHeader("Authorization", Token.AUTHORIZATION).send();
  }

  private static void link(Rig rig, List<SegmentKey> originals, PartitionId partition)
      throws IOException {
    for (SegmentKey original : originals) {
      for (ObjectKind kind : ObjectKind.values()) {
        Path link =
            rig.file(new SegmentKey(partition, original.startOffset(), original.segmentId()), kind);
        Files.createDirectories(link.getParent());
        Files.createLink(link, rig.file(original, kind));
      }
    }
  }

  /** Has every reader fetch, one request after another, until its log ends or the time is up. */
  Replay read(Duration limit) {
    long began = System.nanoTime();
    inParallel(reader -> reader.readUntil(began + limit.toNanos()));
    return new Replay(
        readers.stream().mapToLong(reader -> reader.bytes).sum(),
        Duration.ofNanos(System.nanoTime() - began),
        firstRecordMillis,
        fetchMillis);
  }

  /** Returns how much the slowest reader got, as a fraction of the median. */
  double slowestToMedian() {
    Samples bytes = new Samples();
    readers.forEach(reader -> bytes.add((double) reader.bytes));
    return bytes.quantile(0) / bytes.quantile(0.5);
  }

  private void inParallel(Function<Reader, Future<?>> work) {
    Promise<Object> done = Promise.promise();
    context.runOnContext(
        turn ->
            Future.all(readers.stream().map(work).toList()).onComplete(done::complete, done::fail));
    done.future().toCompletionStage().toCompletableFuture().orTimeout(10, TimeUnit.MINUTES).join();
  }

  @Override
  public void close() {
    vertx.close().await();
  }

  private final class Reader {
    final String path;
    long bytes;
    private String offset = "0";
    private int segment;
    private int position;
    private boolean wrong;

    Reader(String path) {
      this.path = path;
    }

    Future<?> readUntil(long deadlineNanos) {
      long began = System.nanoTime();
      boolean first = bytes == 0;
      return client
          .request(HttpMethod.GET, path + "/fetch?offset=" + offset)
          .compose(Crowd::send)
          .compose(response -> response.handler(this::check).end().map(response))
          .compose(
              response -> {
                if (response.statusCode() == 204 && segment == segments.size()) {
                  return Future.succeededFuture();
                }
                if (response.statusCode() != 200 || wrong) {
                  return Future.failedFuture(
                      path
                          + " gave status "
                          + response.statusCode()
                          + ", or wrong bytes, at offset "
                          + offset);
                }
                (first ? firstRecordMillis : fetchMillis).addMillisSince(began);
                offset = response.getHeader("Outrider-Next-Offset");
                return System.nanoTime() - deadlineNanos < 0
                    ? readUntil(deadlineNanos)
                    : Future.succeededFuture();
              });
    }

    /** An answer never spans two segments, so neither does a piece of one. */
    private void check(Buffer piece) {
      int length = piece.length();
      wrong =
          wrong
              || segment == segments.size()
              || position + length > segments.get(segment).limit()
              || !segments
                  .get(segment)
                  .slice(position, length)
                  .equals(((BufferInternal) piece).getByteBuf().nioBuffer());
      bytes += length;
      position += length;
      if (!wrong && position == segments.get(segment).limit()) {
        segment++;
        position = 0;
      }
    }
  }
}
