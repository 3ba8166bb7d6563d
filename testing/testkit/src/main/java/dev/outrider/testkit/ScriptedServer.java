package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An HTTP/1.1 server on loopback that records each request and answers with any bytes at all. */
public final class ScriptedServer implements AutoCloseable {
  /**
   * A request that has arrived whole.
   *
   * @param target as it was sent, with its query
   * @param headers by name in any letter case
   * @param connection counts from 1
   */
  public record Received(
      String method, String target, Map<String, String> headers, byte[] body, int connection) {}

  /** Writes an answer, head and all. Closing the stream closes the connection. */
  public interface Answer {
    void write(OutputStream out) throws IOException, InterruptedException;
  }

  private final ServerSocket listener;
  private final List<Received> received = new CopyOnWriteArrayList<>();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private volatile Function<Received, Answer> script = request -> answer(200, "");

  public ScriptedServer() throws IOException {
    this(new ServerSocket(0, 1024, InetAddress.getLoopbackAddress()));
  }

  public ScriptedServer(ServerSocket listener) {
    this.listener = listener;
    start(this::accept);
  }

  /** Returns an answer with a {@code Content-Length}. Each header is a whole line. */
  public static Answer answer(int status, String body, String... headers) {
    String head = head(status, headers) + "Content-Length: " + body.getBytes(UTF_8).length;
    return out -> out.write((head + "\r\n\r\n" + body).getBytes(UTF_8));
  }

  /** Returns an answer that does not state its length. */
  public static Answer chunked(int status, String body, String... headers) {
    String head = head(status, headers) + "Transfer-Encoding: chunked\r\n\r\n";
    return out -> out.write((head + chunk(body) + chunk("")).getBytes(UTF_8));
  }

  /** Returns an answer whose body is {@code start} and then {@code repeated} for ever. */
  public static Answer endless(int status, String start, String repeated, String... headers) {
    return out -> {
      out.write(
          (head(status, headers) + "Transfer-Encoding: chunked\r\n\r\n" + chunk(start))
              .getBytes(UTF_8));
      byte[] more = chunk(repeated.repeat(1 + 16_384 / repeated.length())).getBytes(UTF_8);
      while (true) {
        out.write(more);
      }
    };
  }

  private static String head(int status, String... headers) {
    return "HTTP/1.1 "
        + status
        + " Scripted\r\n"
        + Stream.of(headers).map(line -> line + "\r\n").collect(Collectors.joining());
  }

  private static String chunk(String text) {
    return Integer.toHexString(text.getBytes(UTF_8).length) + "\r\n" + text + "\r\n";
  }

  public URI endpoint() {
    return URI.create(
        "http://" + listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort());
  }

  public void script(Function<Received, Answer> script) {
    this.script = script;
  }

  public void always(Answer answer) {
    script(request -> answer);
  }

  /** Returns the requests so far, in order of arrival. */
  public List<Received> received() {
    return List.copyOf(received);
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        sockets.add(client);
        int connection = sockets.size();
        start(() -> serve(client, connection));
      }
    } catch (IOException closed) {
      // close() ends the loop this way.
    }
  }

  private void serve(Socket client, int connection) {
    try (client) {
      client.setTcpNoDelay(true);
      InputStream in = new BufferedInputStream(client.getInputStream());
      while (true) {
        String[] first = line(in).split(" ");
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String line = line(in); !line.isEmpty(); line = line(in)) {
          String[] header = line.split(": *", 2);
          headers.put(header[0], header[1]);
        }
        if (headers.containsKey("Expect")) {
          client.getOutputStream().write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
        }
        byte[] body = in.readNBytes(Integer.parseInt(headers.getOrDefault("Content-Length", "0")));
        Received request = new Received(first[0], first[1], headers, body, connection);
        received.add(request);
        script.apply(request).write(client.getOutputStream());
      }
    } catch (IOException | InterruptedException gone) {
      // One side has hung up, which the other will notice.
    }
  }

  private static String line(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      line.append((char) next);
    }
    return line.toString().strip();
  }

  private static void start(Runnable task) {
    Thread thread = new Thread(task, "scripted-server");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
