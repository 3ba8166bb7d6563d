package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.testkit.Token;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** A client that shares no code with the sidecar. */
final class Http {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private Http() {}

  /** {@code headers} alternates names and values. */
  static HttpResponse<byte[]> send(String method, URI url, String... headers)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(url).method(method, HttpRequest.BodyPublishers.noBody());
    request.header("Authorization", Token.AUTHORIZATION);
    for (int i = 0; i < headers.length; i += 2) {
      request.setHeader(headers[i], headers[i + 1]);
    }
    return CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
  }

  static HttpResponse<byte[]> get(URI url, String... headers)
      throws IOException, InterruptedException {
    return send("GET", url, headers);
  }

  /** Asks for a path many times over, and never reads an answer. */
  static Socket stuck(URI server, String path) throws IOException {
    Socket socket = new Socket();
    socket.setReceiveBufferSize(4096);
    socket.connect(new InetSocketAddress(server.getHost(), server.getPort()));
    socket
        .getOutputStream()
        .write(
            ("GET " + path + " HTTP/1.1\r\n" + Token.HEADERS + "\r\n").repeat(30).getBytes(UTF_8));
    return socket;
  }
}
