package dev.outrider.store.gcs;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.setup.SettingsException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.ScriptedServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class Socks5Test extends GcsFixture {
  private final List<String> tunnels = new CopyOnWriteArrayList<>();

  /** After the handshake it answers for the host that was asked for. */
  @AutoClose ScriptedServer proxy;

  @BeforeEach
  void startProxy() throws IOException {
    proxy =
        new ScriptedServer(
            new ServerSocket(0, 50, InetAddress.getLoopbackAddress()) {
              @Override
              public Socket accept() throws IOException {
                Socket client = super.accept();
                handshake(new DataInputStream(client.getInputStream()), client.getOutputStream());
                return client;
              }
            });
  }

  private void handshake(DataInputStream in, OutputStream out) throws IOException {
    in.skipNBytes(1);
    boolean logsIn = field(in).contains("\2");
    out.write(new byte[] {5, (byte) (logsIn ? 2 : 0)});
    String user = "anybody";
    if (logsIn) {
      in.skipNBytes(1);
      user = field(in);
      boolean right = field(in).equals("right");
      out.write(new byte[] {1, (byte) (right ? 0 : 1)});
      if (!right) {
        return;
      }
    }
    // Version, command, a reserved byte, and the address's type, which must be a name.
    in.skipNBytes(4);
    tunnels.add(user + " to " + field(in) + ":" + in.readUnsignedShort());
    out.write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
  }

  private static String field(DataInputStream in) throws IOException {
    return new String(in.readNBytes(in.readUnsignedByte()), UTF_8);
  }

  private void openThroughProxy(Map<String, String> login) {
    Map<String, String> settings = new HashMap<>(login);
    settings.put("storage.gcs.endpoint.url", "http://localhost:" + server.endpoint().getPort());
    settings.put("storage.proxy.host", "127.0.0.1");
    settings.put("storage.proxy.port", Integer.toString(proxy.endpoint().getPort()));
    open(settings);
  }

  @ParameterizedTest
  @ValueSource(strings = {"anybody", "kafka"})
  void requestsGoThroughTheProxyWhichResolvesTheName(String user) {
    openThroughProxy(
        user.equals("anybody")
            ? Map.of()
            : Map.of("storage.proxy.username", user, "storage.proxy.password", "right"));
    proxy.always(answer(200, "x"));
    assertThat(store.readAll("key", 1).join()).asString(UTF_8).isEqualTo("x");
    assertThat(tunnels).containsExactly(user + " to localhost:" + server.endpoint().getPort());
    assertThat(server.received()).isEmpty();
  }

  @Test
  void aRefusedLoginIsBlamedOnTheProxyAndNothingGoesAroundIt() {
    openThroughProxy(
        Map.of("storage.proxy.username", "kafka", "storage.proxy.password", "hunter2"));
    assertThat(failsAs(Kind.UNAVAILABLE, store.readAll("key", 1)))
        .contains("the proxy")
        .doesNotContain("hunter2");
    assertThat(server.received()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "host=localhost, storage.proxy.port must be set together",
    "port=1080, storage.proxy.port must be set together",
    "host=localhost port=1080 username=u, storage.proxy.password must be set together",
    "username=u password=p, needs storage.proxy.host",
    "host=socks5://localhost port=1080, without a scheme",
  })
  void incompleteSettingsAreRefused(String given, String words) {
    Map<String, String> settings =
        Stream.of(given.split(" "))
            .map(pair -> pair.split("="))
            .collect(Collectors.toMap(pair -> "storage.proxy." + pair[0], pair -> pair[1]));
    assertThatThrownBy(() -> open(settings))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(words);
  }
}
