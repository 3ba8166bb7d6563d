package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who gets in at the Kafka port, and what a client can make it hold. */
class KafkaPortAccessTest extends KafkaPortFixture {
  /** A client that speaks the protocol by hand. */
  private final class Raw implements AutoCloseable {
    final Socket socket = new Socket();

    Raw() throws IOException {
      socket.setReceiveBufferSize(4096);
      socket.setSoTimeout(60_000);
      socket.connect(
          new InetSocketAddress(
              InetAddress.getLoopbackAddress(), Utils.getPort(sidecar.kafka().address())));
    }

    Raw logIn() throws IOException {
      send(frame(new SaslHandshakeRequestData().setMechanism("PLAIN"), 1));
      receive();
      send(
          frame(
              new SaslAuthenticateRequestData()
                  .setAuthBytes(
                      ("\0u\0" + Files.readString(Path.of(Token.file())).strip()).getBytes(UTF_8)),
              1));
      receive();
      return this;
    }

    void send(byte[] bytes) throws IOException {
      socket.getOutputStream().write(bytes);
    }

    ByteBuffer receive() throws IOException {
      DataInputStream in = new DataInputStream(socket.getInputStream());
      return ByteBuffer.wrap(in.readNBytes(in.readInt()));
    }

    /** Returns how many bytes came before the port closed the connection. */
    long drain() throws IOException {
      try {
        return socket.getInputStream().transferTo(OutputStream.nullOutputStream());
      } catch (SocketException reset) {
        return 0;
      }
    }

    @Override
    public void close() throws IOException {
      socket.close();
    }
  }

  private static byte[] frame(ApiMessage request, int version) {
    RequestHeader header =
        new RequestHeader(ApiKeys.forId(request.apiKey()), (short) version, "raw", 1);
    ByteBuffer bytes =
        RequestUtils.serialize(header.data(), header.headerVersion(), request, (short) version);
    return ByteBuffer.allocate(4 + bytes.remaining()).putInt(bytes.remaining()).put(bytes).array();
  }

  private static FetchRequestData fetchOf(int partitions) {
    List<FetchRequestData.FetchPartition> all =
        IntStream.range(0, partitions)
            .mapToObj(
                number ->
                    new FetchRequestData.FetchPartition()
                        .setPartition(number)
                        .setPartitionMaxBytes(1 << 20))
            .toList();
    return new FetchRequestData()
        .setMaxWaitMs(500)
        .setTopics(List.of(new FetchRequestData.FetchTopic().setTopic(TOPIC).setPartitions(all)));
  }

  @Test
  void nothingIsShownWithoutThePassword() throws Exception {
    tier(1, 1);
    serve();
    String wrong = clientSettings().getProperty("sasl.jaas.config").replace("\";", "x\";");
    assertThatThrownBy(() -> consumer("sasl.jaas.config=" + wrong).listTopics())
        .isInstanceOf(SaslAuthenticationException.class)
        .hasMessageContaining("Outrider's token");
    for (byte[] request :
        List.of(
            frame(new MetadataRequestData().setTopics(null), 12),
            frame(fetchOf(1), 12),
            "GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8),
            ByteBuffer.allocate(4).putInt(1 << 20).array(),
            new byte[0])) {
      try (Raw stranger = new Raw()) {
        stranger.send(request);
        assertThat(stranger.drain()).isZero();
      }
    }
    assertThat(model.requests(request -> true)).isEmpty();
  }

  @Test
  void withoutATokenOneIsMadeThatOnlyItsUserCanReadAndThatLasts(@TempDir Path run)
      throws Exception {
    tier(1, 1);
    Map<String, String> settings = bucket.sidecarSettings();
    settings.keySet().removeAll(Set.of("http.token.file", "http.port"));
    Path folder = state.resolve("new");
    settings.putAll(
        Map.of(
            "kafka.port",
            "0",
            "kafka.state.path",
            folder.toString(),
            "http.socket",
            run.resolve("s").toString()));
    Sidecar.start(Settings.load(new Sources(null, null, Map.of(), settings))).close();
    String token = Files.readString(folder.resolve("token")).strip();
    sidecar = Sidecar.start(Settings.load(new Sources(null, null, Map.of(), settings)));

    assertThat(consumer().listTopics()).containsOnlyKeys(TOPIC);
    assertThat(folder.resolve("kcat.conf")).content().contains("sasl.password=" + token);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)))
        .isEqualTo("rwx------");
    for (String name : Folders.files(folder)) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.resolve(name))))
          .isEqualTo("rw-------");
    }
    assertThat(admin("/clients").text() + admin("/metrics").text())
        .contains("sentBytes")
        .doesNotContain(token);
  }

  @Test
  void itHasTheDataPortsTls(@TempDir Path folder) throws Exception {
    SyntheticSegment segment = tier(1, 200).get(0);
    KeyFiles keys = KeyFiles.certificate(folder, "server");
    serve(
        "http.tls.certificate.file=" + keys.publicPart(), "http.tls.key.file=" + keys.privateKey());
    assertThat(readToEnd(consumerAt(PARTITION, 0))).isEqualTo(rowsOf(0, segment));
    try (Raw plain = new Raw()) {
      assertThatThrownBy(plain::logIn).isInstanceOf(IOException.class);
    }
  }

  @Test
  void onlyTheChosenTopicsAreVisibleUnderAnyName() throws Exception {
    tier(1, 1);
    String id = "B".repeat(22);
    tier(new SyntheticSegment("audit.log-" + id + "/0", 0, 0).append(1, 1, 1));
    tier(new SyntheticSegment("auditXlog-" + id + "/0", 0, 0).append(1, 1, 1));
    serve("kafka.topics=audit.log, topic-a-*");

    KafkaConsumer<byte[], byte[]> consumer = consumer();
    assertThat(consumer.listTopics()).containsOnlyKeys("audit.log");
    assertThat(consumer.partitionsFor("audit.log-" + id)).hasSize(1);
    for (String hidden : List.of(TOPIC, LOG.replace("/0", ""), "auditXlog", "../" + TOPIC)) {
      assertThat(consumer.partitionsFor(hidden)).isEmpty();
    }
    try (Raw raw = new Raw().logIn()) {
      raw.send(frame(fetchOf(1), 4));
      FetchResponseData answer =
          new FetchResponseData(new ByteBufferAccessor(raw.receive().position(4)), (short) 4);
      assertThat(answer.responses().get(0).partitions().get(0).errorCode())
          .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
    }
  }

  @Test
  void writesAreRefusedWithTheReason() throws Exception {
    tier(1, 1);
    serve();
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            clientSettings(), new ByteArraySerializer(), new ByteArraySerializer())) {
      assertThatThrownBy(() -> producer.send(new ProducerRecord<>(TOPIC, new byte[900_000])).get())
          .hasMessageContaining("only reads a bucket");
    }
    Admin admin = kafkaAdmin();
    assertThatThrownBy(
            () -> admin.createTopics(List.of(new NewTopic("t", 1, (short) 1))).all().get())
        .hasMessageContaining("only reads a bucket");
    assertThatThrownBy(() -> admin.deleteTopics(List.of(TOPIC)).all().get())
        .hasMessageContaining("only reads a bucket");
  }

  @Test
  void aMirrorIsToldToKeepOldRecords() throws Exception {
    serve();
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, TOPIC);
    ConfigEntry retention =
        kafkaAdmin().describeConfigs(List.of(topic)).all().get().get(topic).get("retention.ms");
    assertThat(retention.value()).isEqualTo("-1");
    assertThat(retention.isDefault()).as("a default, which is not copied").isFalse();
  }

  @Test
  void clientsThatDoNotReadAreCutOffWhenAnotherNeedsTheirMemory() throws Exception {
    List<String> expected = List.of();
    for (int number = 11; number >= 0; number--) {
      expected =
          rowsOf(
              number,
              tier(
                  new SyntheticSegment(LOG.replace("/0", "/" + number), 0, 0)
                      .append(900, 10, 1000)));
    }
    serve("prefetch.memory.budget=32MiB");
    List<Raw> stuck = new ArrayList<>();
    try (Warnings warnings = new Warnings()) {
      Await.until(
          "one is cut off",
          () -> {
            // The kernel takes the first few MiB of a connection's answers.
            Raw client = new Raw().logIn();
            for (int round = 0; round < 4; round++) {
              FetchRequestData request = fetchOf(12);
              long offset = 180L * (12 * round + stuck.size() % 12);
              request.topics().get(0).partitions().forEach(one -> one.setFetchOffset(offset));
              client.send(frame(request, 12));
            }
            stuck.add(client);
            Thread.sleep(150);
            return warnings.lines().stream().anyMatch(line -> line.contains("has stopped reading"));
          });
      assertThat(readToEnd(consumerAt(PARTITION, 0))).isEqualTo(expected);
    } finally {
      for (Raw client : stuck) {
        client.close();
      }
    }
  }

  /** Each is a sound request with some bytes changed, so that it gets past the first check. */
  @Test
  void mangledRequestsAreAnsweredOrRefusedAndNeverABug() throws Exception {
    SyntheticSegment segment = tier(1, 5).get(0);
    serve();
    List<byte[]> sound = new ArrayList<>(List.of(frame(fetchOf(2), 12), frame(fetchOf(2), 4)));
    sound.add(
        frame(
            new MetadataRequestData()
                .setTopics(List.of(new MetadataRequestData.MetadataRequestTopic().setName(TOPIC))),
            12));
    sound.add(
        frame(
            new ListOffsetsRequestData()
                .setTopics(
                    List.of(
                        new ListOffsetsRequestData.ListOffsetsTopic()
                            .setName(TOPIC)
                            .setPartitions(
                                List.of(new ListOffsetsRequestData.ListOffsetsPartition())))),
            7));
    JoinGroupRequestData join =
        new JoinGroupRequestData()
            .setGroupId("g")
            .setSessionTimeoutMs(6000)
            .setProtocolType("consumer");
    join.protocols().add(new JoinGroupRequestData.JoinGroupRequestProtocol().setName("range"));
    sound.add(frame(join, 5));
    for (ApiKeys api :
        List.of(
            ApiKeys.SYNC_GROUP,
            ApiKeys.HEARTBEAT,
            ApiKeys.LEAVE_GROUP,
            ApiKeys.OFFSET_COMMIT,
            ApiKeys.OFFSET_FETCH,
            ApiKeys.FIND_COORDINATOR,
            ApiKeys.DESCRIBE_GROUPS,
            ApiKeys.API_VERSIONS,
            ApiKeys.METADATA)) {
      sound.add(frame(ApiMessageType.fromApiKey(api.id).newRequest(), 2));
    }
    Random random = new Random(1);
    try (Warnings warnings = new Warnings()) {
      for (int round = 0; round < Integer.getInteger("kafka.fuzz.rounds", 1500); round++) {
        byte[] request = sound.get(round % sound.size()).clone();
        for (int change = random.nextInt(4); change > 0; change--) {
          request[random.nextInt(request.length)] =
              (byte) (random.nextBoolean() ? random.nextInt(13) - 1 : random.nextInt());
        }
        try (Raw raw = new Raw().logIn()) {
          raw.send(request);
          raw.socket.shutdownOutput();
          raw.drain();
        }
      }
      assertThat(warnings.lines())
          .anyMatch(line -> line.contains("cannot be decoded"))
          .noneMatch(
              line ->
                  line.contains("A request to the Kafka port failed")
                      || line.startsWith("internal"));
    }
    assertThat(readToEnd(consumerAt(PARTITION, 0))).isEqualTo(rowsOf(0, segment));
  }
}
