package dev.outrider.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.port.StateFolder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.jspecify.annotations.Nullable;

/**
 * Settings with which clients reach the Kafka port. They hold its password.
 *
 * @param java for Kafka's own clients and tools
 * @param kcat for kcat, and whatever else is built on librdkafka
 */
public record ClientFiles(String bootstrapServers, Path java, Path kcat) {
  public static final String JAVA = "client.properties";

  /** {@code certificates} is the port's own chain, if it has TLS. */
  static ClientFiles write(
      StateFolder state, String bootstrapServers, String password, @Nullable Path certificates) {
    Properties java = new Properties();
    java.put("bootstrap.servers", bootstrapServers);
    java.put("security.protocol", certificates == null ? "SASL_PLAINTEXT" : "SASL_SSL");
    java.put("sasl.mechanism", "PLAIN");
    Map<Object, Object> kcat = new TreeMap<>(java);

    String quoted = password.replace("\\", "\\\\").replace("\"", "\\\"");
    java.put(
        "sasl.jaas.config",
        PlainLoginModule.class.getName()
            + " required username=\"outrider\" password=\""
            + quoted
            + "\";");
    kcat.put("sasl.username", "outrider");
    kcat.put("sasl.password", password);
    if (certificates != null) {
      java.put("ssl.truststore.type", "PEM");
      java.put("ssl.truststore.location", certificates.toString());
      kcat.put("ssl.ca.location", certificates.toString());
    }

    // As bytes, so that what is not ASCII is escaped as Kafka's tools expect.
    ByteArrayOutputStream properties = new ByteArrayOutputStream();
    try {
      java.store(properties, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new ClientFiles(
        bootstrapServers,
        state.replace(JAVA, properties.toString(UTF_8)),
        state.replace(
            "kcat.conf",
            kcat.entrySet().stream().map(entry -> entry + "\n").collect(Collectors.joining())));
  }
}
