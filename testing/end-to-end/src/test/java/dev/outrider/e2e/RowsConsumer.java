package dev.outrider.e2e;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * A member of a group that prints so many records and commits. It uses only what every version of
 * Kafka's client has, so that it can run on another one than this module's.
 */
final class RowsConsumer {
  private RowsConsumer() {}

  /** Takes a file of settings, a topic, and the number of records. */
  public static void main(String[] arguments) throws IOException {
    Properties settings = new Properties();
    try (InputStream file = Files.newInputStream(Path.of(arguments[0]))) {
      settings.load(file);
    }
    settings.putAll(
        Map.of(
            "group.id",
            "java",
            "auto.offset.reset",
            "earliest",
            "isolation.level",
            "read_committed",
            "max.poll.records",
            "1"));
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.subscribe(List.of(arguments[1]));
      for (int left = Integer.parseInt(arguments[2]); left > 0; ) {
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
          System.out.println(KafkaPortIT.Row.of(record));
          left--;
        }
      }
      consumer.commitSync();
    }
  }
}
