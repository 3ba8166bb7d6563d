package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.RawKafka;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the relay does with bytes, against a broker that the test plays by hand. */
class RelayBytesTest extends SidecarFixture {
  @AutoClose private ServerSocket listener;
  @AutoClose private RawKafka client;
  @AutoClose private RawKafka broker;
  private int port;

  @BeforeEach
  void connect() throws Exception {
    listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    start("kafka.port=0", "kafka.broker=127.0.0.1:" + listener.getLocalPort());
    port = Utils.getPort(sidecar.kafka().address());
    client = RawKafka.to(port);
    broker = new RawKafka(listener.accept());
  }

  @Test
  void framesOfAnySizePassUnchangedAndInOrderBothWays() throws Exception {
    Random random = new Random(1);
    List<byte[]> frames = new ArrayList<>();
    for (int i = 0; i < 2000; i++) {
      byte[] frame = new byte[random.nextInt(i % 400 == 0 ? 5 << 20 : 40)];
      random.nextBytes(frame);
      if (frame.length >= 4 && i % 3 == 0) {
        // A fetch that cannot be decoded.
        ByteBuffer.wrap(frame).putInt(0x0001_000b);
      }
      frames.add(frame);
    }
    for (List<RawKafka> ends : List.of(List.of(client, broker), List.of(broker, client))) {
      CompletableFuture<Void> sent =
          inBackground(
              () -> {
                for (byte[] frame : frames) {
                  ends.get(0).write(ByteBuffer.wrap(frame));
                }
              });
      for (byte[] frame : frames) {
        assertThat(ends.get(1).read()).isEqualTo(ByteBuffer.wrap(frame));
      }
      sent.join();
    }
  }

  private interface Writes {
    void run() throws IOException;
  }

  private static CompletableFuture<Void> inBackground(Writes writes) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            writes.run();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        task -> new Thread(task).start());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSideThatPausesHoldsTheOtherBackAndGetsAllBeforeTheClose(boolean toBroker) throws Exception {
    RawKafka from = toBroker ? client : broker;
    RawKafka to = toBroker ? broker : client;
    int mebibytes = 200;
    AtomicInteger written = new AtomicInteger();
    CompletableFuture<Void> sent =
        inBackground(
            () -> {
              OutputStream out = from.socket().getOutputStream();
              out.write(ByteBuffer.allocate(4).putInt(mebibytes << 20).array());
              for (byte[] block = new byte[1 << 20];
                  written.get() < mebibytes;
                  written.incrementAndGet()) {
                out.write(block);
              }
              from.close();
            });
    for (int before = -1; before != written.get(); Thread.sleep(300)) {
      before = written.get();
    }
    assertThat(written.get()).as("MiB in the sockets' buffers").isLessThan(mebibytes / 2);

    assertThat(to.socket().getInputStream().transferTo(OutputStream.nullOutputStream()))
        .isEqualTo(4 + (mebibytes << 20));
    sent.join();
  }

  @Test
  void aClientIsKeptToVersionsOfFetchThatTheRelayCanDecode() throws Exception {
    ApiVersionsResponseData newer = new ApiVersionsResponseData();
    for (ApiKeys api : List.of(ApiKeys.PRODUCE, ApiKeys.FETCH)) {
      newer
          .apiKeys()
          .add(
              new ApiVersionsResponseData.ApiVersion().setApiKey(api.id).setMaxVersion((short) 99));
    }
    CompletableFuture<Void> answered =
        inBackground(
            () -> {
              ResponseHeader header = RequestHeader.parse(broker.read()).toResponseHeader();
              broker.write(
                  RequestUtils.serialize(header.data(), header.headerVersion(), newer, (short) 3));
            });
    ApiMessage told =
        client.ask(
            new ApiVersionsRequestData().setClientSoftwareName("a").setClientSoftwareVersion("1"),
            3);
    answered.join();
    assertThat(((ApiVersionsResponseData) told).apiKeys())
        .extracting(one -> one.maxVersion())
        .containsExactly((short) 99, ApiKeys.FETCH.latestVersion());
  }

  @Test
  void aClientCannotHaveARequestOfItsOwnTakenForTheRelays() throws Exception {
    client.send(new ApiVersionsRequestData(), 0, 1);
    int ownId = RequestHeader.parse(broker.read()).correlationId();
    try (RawKafka second = RawKafka.to(port);
        RawKafka itsBroker = new RawKafka(listener.accept())) {
      second.send(new MetadataRequestData(), 12, ownId);
      assertThatThrownBy(itsBroker::read).isInstanceOf(EOFException.class);
    }
  }

  @Test
  void aListenerWithTlsOrNoneAtAllIsNamedInTheLog() throws Exception {
    try (Warnings warnings = new Warnings()) {
      broker.socket().getOutputStream().write(HexFormat.of().parseHex("15030300020250"));
      assertThatThrownBy(client::read).isInstanceOf(EOFException.class);
      listener.close();
      try (RawKafka second = RawKafka.to(port)) {
        assertThatThrownBy(second::read).isInstanceOf(EOFException.class);
      }
      assertThat(String.join("\n", warnings.lines()))
          .contains(
              "kafka.broker is not a listener of Kafka without TLS",
              "its broker cannot be reached");
    }
  }
}
