package dev.outrider.bench;

import dev.outrider.testkit.KafkaClients;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A producer and a consumer that tails it, on a topic that is not tiered. */
final class Bystanders implements AutoCloseable {
  private static final TopicPartition PARTITION = new TopicPartition("live", 0);
  private static final Duration INTERVAL = Duration.ofMillis(4);

  /** Sent without a pause and not counted, so that the JIT compiler is not what is timed. */
  private static final int WARM_UP_RECORDS = 2000;

  /** From when a record was sent until it was acknowledged, and until it was consumed. */
  record Latencies(Samples produceMillis, Samples tailMillis) {}

  private final KafkaProducer<byte[], byte[]> producer;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
  private final Future<?> tailing;
  private Latencies latencies = new Latencies(new Samples(), new Samples());
  private volatile boolean isClosed;
  private volatile @Nullable Exception failure;

  Bystanders(KafkaClients kafka) throws Exception {
    if (!kafka.admin().listTopics().names().get().contains(PARTITION.topic())) {
      kafka.create(new NewTopic(PARTITION.topic(), 1, (short) 1));
    }
    producer = kafka.producer(Map.of("linger.ms", 0));
    consumer = kafka.consumer(Map.of());
    consumer.assign(List.of(PARTITION));
    consumer.seek(PARTITION, kafka.offset(PARTITION, OffsetSpec.latest()));
    tailing = threads.submit(this::tail);
    for (int i = 0; i < WARM_UP_RECORDS; i++) {
      send().get();
    }
    take();
    // A send reports its failure in its callback.
    Runnable sendOne =
        () -> {
          var unused = send();
        };
    var unused = threads.scheduleAtFixedRate(sendOne, 0, INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
  }

  private Future<?> send() {
    long now = System.nanoTime();
    byte[] value = ByteBuffer.allocate(Payload.RECORD_BYTES).putLong(now).array();
    return producer.send(
        new ProducerRecord<>(PARTITION.topic(), value),
        (sent, e) -> {
          failure = e == null ? failure : e;
          note(Latencies::produceMillis, now);
        });
  }

  private void tail() {
    try (consumer) {
      while (!isClosed) {
        consumer
            .poll(Duration.ofMillis(100))
            .forEach(
                record -> note(Latencies::tailMillis, ByteBuffer.wrap(record.value()).getLong()));
      }
    }
  }

  private synchronized void note(Function<Latencies, Samples> which, long sinceNanos) {
    which.apply(latencies).addMillisSince(sinceNanos);
  }

  /** Returns what has been measured since the last call. */
  synchronized Latencies take() {
    Latencies taken = latencies;
    latencies = new Latencies(new Samples(), new Samples());
    return taken;
  }

  @Override
  public void close() throws IOException, ExecutionException {
    isClosed = true;
    threads.shutdown();
    try {
      tailing.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    producer.close();
    if (failure != null) {
      throw new IOException("the producer beside the replay failed", failure);
    }
  }
}
