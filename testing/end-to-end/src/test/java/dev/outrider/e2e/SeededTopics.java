package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.KafkaClients;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** The topics {@code mixed} and {@code compacted}, whose records follow from a seed. */
final class SeededTopics {
  private static final long EPOCH_MS = System.currentTimeMillis();

  private final KafkaClients kafka;
  private final String version;
  private final Random random;
  private int sent;

  SeededTopics(KafkaClients kafka, String version, Random random) {
    this.version = version;
    this.kafka = kafka;
    this.random = random;
  }

  /** Returns a time among those of the records, or just outside. */
  long anyTime() {
    return EPOCH_MS - 1_001_000 + random.nextLong(10L * sent + 2000);
  }

  /** Interleaved transactions in every codec, over two leader epochs, and the same compacted. */
  List<TopicPartition> tier(ForkedBroker broker) throws Exception {
    Map<String, String> tiered = new HashMap<>(KafkaClients.tiered(version, 20_000));
    tiered.remove("local.retention.ms");
    List<TopicPartition> partitions =
        new ArrayList<>(kafka.create(new NewTopic("mixed", 3, (short) 1).configs(tiered)));
    partitions.addAll(
        kafka.create(
            new NewTopic("compacted", 1, (short) 1)
                .configs(
                    Map.of(
                        "cleanup.policy",
                        "compact",
                        "min.cleanable.dirty.ratio",
                        "0.01",
                        KafkaClients.segmentBytesSetting(version),
                        "20000"))));
    produce(partitions);
    broker.stop();
    broker.start();
    produce(partitions);

    TopicPartition compacted = partitions.get(3);
    Await.until(
        "it is compacted",
        () ->
            Consumers.readAll(kafka, compacted, "read_uncommitted").size()
                < kafka.offset(compacted, OffsetSpec.latest()) / 2);
    kafka.alter(
        "compacted",
        Map.of(
            "cleanup.policy",
            "delete",
            "retention.ms",
            "-1",
            "remote.storage.enable",
            "true",
            "local.retention.ms",
            "1000"));
    kafka.alter("mixed", Map.of("local.retention.ms", "1000"));
    kafka.awaitOnlyRemote(partitions);
    return partitions;
  }

  void produce(List<TopicPartition> partitions) throws Exception {
    List<KafkaProducer<byte[], byte[]>> producers = new ArrayList<>();
    for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
      producers.add(kafka.producer(Map.of("transactional.id", codec, "compression.type", codec)));
      producers.get(producers.size() - 1).initTransactions();
      producers.get(producers.size() - 1).beginTransaction();
    }
    try (KafkaProducer<byte[], byte[]> plain = kafka.producer(Map.of())) {
      for (int step = 0; step < 300; step++) {
        int who = random.nextInt(producers.size() + 1);
        KafkaProducer<byte[], byte[]> producer =
            who < producers.size() ? producers.get(who) : plain;
        for (int count = random.nextInt(30); count >= 0; count--) {
          TopicPartition to = partitions.get(random.nextInt(partitions.size()));
          String value = new BigInteger(400, random).toString(36);
          // Times mostly rise, and lie far enough back for local retention.
          long timeMs = EPOCH_MS - 1_000_000 + 10L * sent++ - random.nextInt(500);
          var unused =
              producer.send(
                  new ProducerRecord<>(
                      to.topic(),
                      to.partition(),
                      timeMs,
                      ("k" + random.nextInt(200)).getBytes(UTF_8),
                      value.getBytes(UTF_8)));
        }
        producer.flush();
        // The first producer's transactions are long, and so span several segments.
        if (who < producers.size() && random.nextInt(who == 0 ? 15 : 3) == 0) {
          end(producer);
          producer.beginTransaction();
        }
      }
    }
    for (KafkaProducer<byte[], byte[]> producer : producers) {
      end(producer);
      producer.close();
    }
  }

  private void end(KafkaProducer<byte[], byte[]> producer) {
    if (random.nextInt(5) < 2) {
      producer.abortTransaction();
    } else {
      producer.commitTransaction();
    }
  }
}
