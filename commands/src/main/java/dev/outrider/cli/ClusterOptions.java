package dev.outrider.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import dev.outrider.config.KafkaFile;
import dev.outrider.inspect.Cluster;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Values;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The options by which a command reaches a Kafka cluster, named as in Kafka's own tools. */
final class ClusterOptions {
  @Option(
      names = "--bootstrap-server",
      paramLabel = "HOST:PORT",
      description =
          "Ask this cluster which offsets it has tiered, and which topics it no longer has.")
  @Nullable String servers;

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      description = "Properties for Kafka's admin client, such as TLS and SASL settings.")
  @Nullable Path file;

  /** Returns null if no cluster is named. */
  @Nullable Cluster cluster() {
    if (servers == null) {
      if (file != null) {
        throw new SettingsException("--command-config needs --bootstrap-server; give that too");
      }
      return null;
    }
    return new Cluster(servers, clientSettings(file));
  }

  /** Reads {@code --command-config}. */
  static Map<String, String> clientSettings(@Nullable Path file) {
    // The client warns of every attempt to connect. Its failure is reported once, in our words.
    ((LoggerContext) LoggerFactory.getILoggerFactory())
        .getLogger("org.apache.kafka")
        .setLevel(Level.OFF);
    try {
      KafkaFile client = file == null ? new KafkaFile(Map.of(), List.of()) : KafkaFile.read(file);
      Values.require(
          client.slips().isEmpty(),
          "cannot mean what it says: " + String.join(". ", client.slips()));
      return client.entries();
    } catch (IllegalArgumentException e) {
      throw new SettingsException("--command-config names " + file + ", which " + e.getMessage());
    }
  }
}
