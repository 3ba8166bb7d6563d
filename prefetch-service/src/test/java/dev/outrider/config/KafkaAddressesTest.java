package dev.outrider.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.setup.SettingsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaAddressesTest {
  private static final String BROKER =
      """
      rsm.config.storage.s3.bucket.name=b
      rsm.config.storage.s3.region=us-east-1
      listeners=PLAINTEXT://:9092, replay://0.0.0.0:9094 ,CONTROLLER://:9093
      advertised.listeners=PLAINTEXT://broker.example:9092,REPLAY://127.0.0.2:9482
      listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,Replay:sasl_plaintext
      controller.listener.names=CONTROLLER
      """;

  @TempDir Path folder;

  private KafkaAddresses of(String moreLines, String settings) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("server.properties"),
            (BROKER + moreLines.replace(' ', '\n')).replace("\n", "\r\n"));
    Map<String, String> given = new HashMap<>();
    Stream.of(settings.split(" "))
        .map(one -> one.split("=", 2))
        .forEach(pair -> given.put(pair[0], pair[1]));
    return KafkaAddresses.of(Settings.load(new Sources(null, file, Map.of(), given)));
  }

  @Test
  void aListenersNameGivesBothAddresses() throws IOException {
    KafkaAddresses addresses = of("ssl.client.auth=required", "kafka.listener=Replay");
    assertThat(addresses.own()).isEqualTo(new InetSocketAddress("127.0.0.2", 9482));
    assertThat(KafkaAddresses.text(addresses.broker())).isEqualTo("127.0.0.1:9094");

    assertThat(of("", "kafka.listener=REPLAY kafka.host=127.0.0.3 kafka.port=1").own())
        .isEqualTo(new InetSocketAddress("127.0.0.3", 1));
    assertThat(
            KafkaAddresses.text(
                of("listeners=REPLAY://[::1]:9094", "kafka.listener=REPLAY").broker()))
        .isEqualTo("[::1]:9094");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          listener.security.protocol.map=REPLAY:SSL ssl.client.auth=Required | kafka.listener=REPLAY | names REPLAY, which identifies clients by certificate (ssl.client.auth)
          listener.security.protocol.map=REPLAY:SASL_SSL listener.name.replay.ssl.client.auth=requested | kafka.listener=REPLAY | by certificate (listener.name.replay.ssl.client.auth)
          listener.security.protocol.map=REPLAY:SASL_SSL ssl.client.auth=required | kafka.listener=REPLAY | ends at the sidecar; make it SASL_PLAINTEXT
          listener.security.protocol.map=OTHER:SSL | kafka.listener=REPLAY | has no protocol
          '' | kafka.listener=REPLY | is not among the broker's listeners, [PLAINTEXT, REPLAY, CONTROLLER]
          '' | kafka.listener=PLAINTEXT | the cluster itself uses
          '' | kafka.listener=CONTROLLER | the cluster itself uses
          inter.broker.listener.name=replay | kafka.listener=REPLAY | the cluster itself uses
          remote.log.metadata.manager.listener.name=REPLAY | kafka.listener=REPLAY | the cluster itself uses
          advertised.listeners= | kafka.listener=REPLAY | has no host and port in advertised.listeners
          advertised.listeners=REPLAY://127.0.0.1:9094 | kafka.listener=REPLAY | has the Kafka port's own address
          listeners=REPLAY://nowhere | kafka.listener=REPLAY | where an address such as
          '' | kafka.broker=localhost:9482 kafka.port=9482 kafka.host=0.0.0.0 | has the Kafka port's own address
          '' | kafka.broker=127.0.0.1:9094 | needs kafka.port
          '' | kafka.broker=127.0.0.1 kafka.port=1 | one address such as
          '' | kafka.broker=127.0.0.1:9094 kafka.listener=REPLAY | exclude each other
          '' | kafka.listener=REPLAY kafka.topics=orders | kafka.topics is for a Kafka port without a broker
          '' | kafka.listener=REPLAY kafka.nodes=a:1 | kafka.nodes is for a Kafka port without a broker
          '' | kafka.listener=REPLAY http.tls.client.ca.file=ca.pem | identifies clients by certificate
          """)
  void whatCannotBeRelayedIsRefusedByName(String lines, String settings, String message) {
    assertThatThrownBy(() -> of(lines, settings))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(message);
  }
}
