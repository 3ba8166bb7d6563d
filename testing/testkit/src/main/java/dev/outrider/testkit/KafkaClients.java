package dev.outrider.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Stock clients of one cluster, and the steps that tier a topic. */
public final class KafkaClients implements AutoCloseable {
  private final String bootstrapServers;
  private final Map<String, String> common;
  private final Admin admin;

  public KafkaClients(String bootstrapServers) {
    this(bootstrapServers, Map.of());
  }

  /** {@code common} are settings of every client, such as its login. */
  public KafkaClients(String bootstrapServers, Map<String, String> common) {
    this.bootstrapServers = bootstrapServers;
    this.common = common;
    this.admin = Admin.create(with(Map.of()));
  }

  public Admin admin() {
    return admin;
  }

  public KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
    return new KafkaProducer<>(
        with(settings), new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Returns a consumer that fails rather than jump when its offset is out of range. */
  public KafkaConsumer<byte[], byte[]> consumer(Map<String, Object> settings) {
    Map<String, Object> all = with(settings);
    all.putIfAbsent("auto.offset.reset", "none");
    return new KafkaConsumer<>(all, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /** Returns the settings of a topic that keeps each full segment locally for a second. */
  public static Map<String, String> tiered(int segmentBytes) {
    return tiered("4.4", segmentBytes);
  }

  public static Map<String, String> tiered(String kafkaVersion, int segmentBytes) {
    return Map.of(
        "remote.storage.enable",
        "true",
        segmentBytesSetting(kafkaVersion),
        Integer.toString(segmentBytes),
        "local.retention.ms",
        "1000",
        "retention.ms",
        "-1");
  }

  /** Returns the topic's setting that takes less than 1 MiB. */
  public static String segmentBytesSetting(String kafkaVersion) {
    return kafkaVersion.equals("3.9") ? "segment.bytes" : "internal.segment.bytes";
  }

  /** Creates a topic, and waits until each partition has a leader that answers. */
  public List<TopicPartition> create(NewTopic topic) throws Exception {
    int count = admin.createTopics(List.of(topic)).numPartitions(topic.name()).get();
    List<TopicPartition> partitions =
        IntStream.range(0, count).mapToObj(i -> new TopicPartition(topic.name(), i)).toList();
    for (TopicPartition partition : partitions) {
      offset(partition, OffsetSpec.latest());
    }
    return partitions;
  }

  public void alter(String topic, Map<String, String> settings) throws Exception {
    alter(new ConfigResource(ConfigResource.Type.TOPIC, topic), settings);
  }

  public void alterBroker(int id, Map<String, String> settings) throws Exception {
    alter(new ConfigResource(ConfigResource.Type.BROKER, Integer.toString(id)), settings);
  }

  private void alter(ConfigResource resource, Map<String, String> settings) throws Exception {
    List<AlterConfigOp> changes = new ArrayList<>();
    settings.forEach(
        (name, value) ->
            changes.add(new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET)));

    admin.incrementalAlterConfigs(Map.of(resource, changes)).all().get();
  }

  /** Asks for an offset, and asks again while the partition is still coming up. */
  public long offset(TopicPartition partition, OffsetSpec spec) throws Exception {
    AtomicLong offset = new AtomicLong();
    Await.until(
        partition + " answers",
        () -> {
          try {
            offset.set(
                admin
                    .listOffsets(Map.of(partition, spec))
                    .partitionResult(partition)
                    .get()
                    .offset());
            return true;
          } catch (ExecutionException e) {
            if (e.getCause() instanceof RetriableException) {
              return false;
            }
            throw e;
          }
        });
    return offset.get();
  }

  /** Waits until the broker has no record of these partitions on its own disk. */
  public void awaitOnlyRemote(List<TopicPartition> partitions) throws Exception {
    for (TopicPartition partition : partitions) {
      Await.until(
          "only the bucket holds " + partition,
          () ->
              offset(partition, OffsetSpec.earliestLocal())
                  == offset(partition, OffsetSpec.latest()));
    }
  }

  private Map<String, Object> with(Map<String, Object> settings) {
    Map<String, Object> all = new HashMap<>(common);
    all.putAll(settings);
    all.put("bootstrap.servers", bootstrapServers);
    return all;
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
