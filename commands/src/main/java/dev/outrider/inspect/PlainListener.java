package dev.outrider.inspect;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.utils.Utils;

/**
 * Makes sure that a listener speaks Kafka's protocol without TLS. Kafka's client takes the first
 * four bytes of any answer for a size and allocates that much, so a TLS alert or an HTTP error
 * would end the process for lack of memory.
 */
public final class PlainListener {
  /** An ApiVersions request of version 0, which a broker answers even before a login. */
  private static final byte[] REQUEST = HexFormat.of().parseHex("0000000a0012000000000000ffff");

  private static final int MAX_ANSWER_BYTES = 1 << 20;
  private static final int TLS_ALERT = 0x15;
  private static final int TIMEOUT_MS = 3000;

  private PlainListener() {}

  /**
   * Judges by the first server that answers.
   *
   * @throws ReadException if that is no such listener
   */
  public static void check(List<String> servers) {
    for (String server : servers) {
      try (Socket socket = new Socket()) {
        String host = Utils.getHost(server);
        Integer port = Utils.getPort(server);
        if (host == null || port == null) {
          return;
        }
        socket.connect(new InetSocketAddress(host, port), TIMEOUT_MS);
        socket.setSoTimeout(TIMEOUT_MS);
        socket.getOutputStream().write(REQUEST);
        judge(server, new DataInputStream(socket.getInputStream()).readInt());
        return;
      } catch (IOException | IllegalArgumentException e) {
        // Kafka's client tries harder, and says what is wrong with an address.
      }
    }
  }

  private static void judge(String server, int size) {
    if (size >>> 24 == TLS_ALERT) {
      throw new ReadException(
          "the listener at "
              + server
              + " wants TLS; give --command-config a file with security.protocol=SSL or SASL_SSL");
    } else if (size < 0 || size > MAX_ANSWER_BYTES) {
      throw new ReadException(
          server + " does not answer as a Kafka broker does; check --bootstrap-server");
    }
  }
}
