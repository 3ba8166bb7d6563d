package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.S3Request;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Consumers and HTTP readers under one fault after another, for {@code -Dsoak.minutes}. */
@Tag("slow")
class SoakIT {
  private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("soak.minutes", 1));
  private static final Duration PHASE = Duration.ofSeconds(4);
  private static final long BUDGET_MIB = 64;

  /** Until then the JIT compiler and the heap are still growing to their working size. */
  private static final Duration WARM_UP = Duration.ofMinutes(5);

  @TempDir Path folder;
  @AutoClose EmbeddedS3 s3;
  @AutoClose S3Model model;
  @AutoClose ForkedSidecar sidecar;
  @AutoClose ForkedBroker broker;
  @AutoClose KafkaClients kafka;

  @AutoClose("shutdownNow")
  final ExecutorService threads = Executors.newCachedThreadPool();

  private final LongAdder checkedRecords = new LongAdder();
  private volatile boolean running = true;

  @Test
  @Timeout(value = 25, unit = TimeUnit.HOURS)
  void endsWithNoWrongByteAndFlatMemory() throws Exception {
    start();
    List<Future<?>> workers = new ArrayList<>(List.of(threads.submit(this::churn)));
    String route = "";
    for (int i = 0; i < 3; i++) {
      Numbered topic =
          Numbered.create(kafka, "soak-" + i, 2 << i, 64_000, 1000).produce().awaitOnlyRemote();
      route = topic.route();
      URI fetch = sidecar.dataUrl().resolve(route + "/fetch");
      int seed = i;
      workers.add(threads.submit(() -> consume(topic, new Random(seed))));
      workers.add(threads.submit(() -> fetch(topic, fetch, new Random(-1 - seed))));
    }

    List<Long> residentMib = new ArrayList<>();
    for (int phase = 0;
        phase < LENGTH.dividedBy(PHASE) && workers.stream().noneMatch(Future::isDone);
        phase++) {
      try (AutoCloseable fault = begin(phase, route)) {
        Thread.sleep(PHASE.toMillis());
      }
      model.faults(request -> S3Fault.NONE);
      model.resetCounts();
      residentMib.add(residentMib());
    }
    running = false;
    for (Future<?> worker : workers) {
      worker.get();
    }

    System.out.printf(
        "Checked %,d records; %.0f retries. The sidecar's resident MiB, each minute: %s%n",
        checkedRecords.sum(),
        sidecar.metric("outrider_s3_retries_total"),
        IntStream.range(0, residentMib.size())
            .filter(i -> (i + 1) % Duration.ofMinutes(1).dividedBy(PHASE) == 0)
            .mapToObj(residentMib::get)
            .toList());
    assertThat(sidecar.metric("outrider_delivered_bytes_total"))
        .isGreaterThan(checkedRecords.sum() * 500.0)
        .isPositive();
    assertThat(Collections.max(residentMib)).isLessThanOrEqualTo(BUDGET_MIB + 256);
    if (LENGTH.compareTo(WARM_UP) > 0) {
      long warm = Collections.max(residentMib.subList(0, (int) WARM_UP.dividedBy(PHASE)));
      assertThat(Collections.max(residentMib))
          .as("growth after the warm-up")
          .isLessThanOrEqualTo(warm + warm / 20);
    }
    Await.until(
        "nothing is left in flight",
        () ->
            sidecar.metric("outrider_memory_bytes{state=\"in_flight\"}")
                    + sidecar.metric("outrider_streams")
                    + sidecar.metric("outrider_memory_waiters")
                == 0);
  }

  private void start() throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    model = new S3Model(s3);
    model.latency(S3Latency.TYPICAL);
    Bucket bucket = s3.newBucket().behind(model);
    Map<String, String> settings = bucket.sidecarSettings();
    settings.putAll(
        Map.of(
            "prefetch.memory.budget",
            BUDGET_MIB + "MiB",
            "http.write.timeout",
            "3s",
            "store.request.timeout",
            "2s",
            "prefetch.stream.idle.timeout",
            "5s"));
    sidecar = new ForkedSidecar(folder.resolve("sidecar"), settings);
    Map<String, String> plugin = bucket.pluginSettings();
    plugin.putAll(Map.of("sidecar.url", sidecar.dataUrl().toString()));
    broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM);
    broker.configurePlugin(plugin);
    broker.start();
    kafka = new KafkaClients(broker.bootstrapServers());
  }

  /** Starts a phase's fault, and returns what ends it. */
  private AutoCloseable begin(int phase, String route) throws Exception {
    CountDownLatch over = new CountDownLatch(1);
    switch (phase % 10) {
      case 1 -> sometimes(3, request -> new S3Fault.Refuse(503, "SlowDown"));
      case 2 -> sometimes(3, request -> new S3Fault.CutBody());
      case 3 -> sometimes(3, request -> new S3Fault.WholeObject());
      case 4 ->
          sometimes(
              3,
              request ->
                  request.gets(".log")
                      ? new S3Fault.FlipByte(
                          ThreadLocalRandom.current().nextLong(request.from(), request.to() + 1))
                      : S3Fault.NONE);
      case 5 -> sometimes(10, request -> new S3Fault.Hold(over));
      case 6 -> sometimes(1, request -> new S3Fault.Drop());
      case 7 -> {
        return Http.stuck(sidecar.dataUrl(), route + "/fetch?offset=0&maxBytes=8000000");
      }
      case 9 -> {
        return sidecar.freeze();
      }
      default -> {}
    }
    return over::countDown;
  }

  private void sometimes(int oneIn, Function<S3Request, S3Fault> fault) {
    model.faults(
        request ->
            ThreadLocalRandom.current().nextInt(oneIn) == 0 ? fault.apply(request) : S3Fault.NONE);
  }

  private void consume(Numbered topic, Random random) {
    try (KafkaConsumer<byte[], byte[]> consumer = topic.consumer()) {
      while (running) {
        int from = random.nextInt(topic.records());
        int to = Math.min(topic.records(), from + (1 << random.nextInt(17)));
        topic.check(consumer, from, to);
        checkedRecords.add(to - from);
      }
    }
  }

  private Void fetch(Numbered topic, URI fetch, Random random) throws InterruptedException {
    for (long offset = 0; running; ) {
      offset =
          offset == topic.records() || random.nextInt(40) == 0
              ? random.nextInt(topic.records())
              : offset;
      try {
        var answer = Http.get(URI.create(fetch + "?offset=" + offset));
        // Damage that comes twice in a row is "corrupt".
        assertThat(answer.statusCode())
            .as(() -> new String(answer.body(), UTF_8))
            .isIn(200, 502, 503);
        offset = answer.statusCode() == 200 ? check(topic, offset, answer.body()) : offset;
      } catch (IOException closedWhileFrozen) {
        Thread.sleep(100);
      }
    }
    return null;
  }

  private long check(Numbered topic, long from, byte[] batches) {
    long next = from;
    for (var record : MemoryRecords.readableRecords(ByteBuffer.wrap(batches)).records()) {
      if (next > from || record.offset() >= from) {
        topic.check(next++, record.offset(), Utils.toArray(record.value()));
      }
    }
    assertThat(next).isGreaterThan(from);
    checkedRecords.add(next - from);
    return next;
  }

  /**
   * Keeps uploads, deletions and their notices coming, on a log that is read at its moving start.
   */
  private Void churn() throws Exception {
    Numbered topic = Numbered.create(kafka, "churn", 1, 0, 100_000);
    kafka.alter("churn", Map.of("retention.bytes", "8000000", "local.retention.ms", "1000"));
    URI fetch = sidecar.dataUrl().resolve(topic.route() + "/fetch?offset=0&onGap=skip");
    try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
      for (long offset = 0; running; offset++) {
        producer.send(new ProducerRecord<>("churn", topic.valueAt(offset))).get();
        Thread.sleep(50);
        if (offset % 10 == 0) {
          checkStart(topic, fetch);
        }
      }
    }
    return null;
  }

  private void checkStart(Numbered topic, URI fetch) throws InterruptedException {
    try {
      var answer = Http.get(fetch);
      assertThat(answer.statusCode())
          .as(() -> new String(answer.body(), UTF_8))
          .isIn(200, 204, 502, 503);
      if (answer.statusCode() == 200) {
        check(
            topic,
            answer.headers().firstValueAsLong("Outrider-Start-Offset").orElseThrow(),
            answer.body());
      }
    } catch (IOException closedWhileFrozen) {
      // The next one will do.
    }
  }

  private long residentMib() throws IOException {
    String status = Files.readString(Path.of("/proc/" + sidecar.process().pid() + "/status"));
    return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")) >> 10;
  }
}
