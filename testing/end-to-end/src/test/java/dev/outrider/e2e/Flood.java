package dev.outrider.e2e;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.outrider.testkit.Token;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;

/** Connections that send as much as they can, and never read. */
final class Flood implements AutoCloseable {
  /** A connection: where to write, and how to close it without waiting for a write. */
  record Line(OutputStream out, Closeable socket) {}

  /** What one connection sends: an opening, and then so many numbered messages. */
  record Script(byte[] opening, int count, IntFunction<byte[]> message) {
    static Script pipelined(String path, int count) {
      byte[] request =
          ("GET " + path + " HTTP/1.1\r\n" + Token.HEADERS + "\r\n").getBytes(US_ASCII);
      return new Script(new byte[0], count, number -> request);
    }

    /** HTTP/2 requests. If they are not {@code ended}, each says that a body is to follow. */
    static Script streams(IntFunction<String> path, int count, boolean ended) {
      return new Script(
          preface(0),
          count,
          number -> {
            byte[] text = path.apply(number).getBytes(US_ASCII);
            byte[] token = Token.AUTHORIZATION.getBytes(US_ASCII);
            // In HPACK: GET, http, the authority x, a path of fewer than 127 bytes, and the token.
            ByteBuffer headers = ByteBuffer.allocate(10 + text.length + token.length);
            headers.put(new byte[] {(byte) 0x82, (byte) 0x86, 1, 1, 'x', 4, (byte) text.length});
            headers.put(text).put(new byte[] {15, 8, (byte) token.length}).put(token);
            return frame(1, ended ? 5 : 4, 2 * number + 1, headers.array());
          });
    }

    /** Lets bodies be sent, until the socket is full. */
    Script withOpenWindow() {
      return new Script(preface(1 << 30), count, message);
    }

    /** One request whose many short headers do not end. */
    static Script unfinished() {
      byte[] start = ("GET / HTTP/1.1\r\n" + "a:b\r\n".repeat(2500)).getBytes(US_ASCII);
      return new Script(start, 0, number -> new byte[0]);
    }

    /** With a stream window of zero, no byte of a body can be sent to this client. */
    private static byte[] preface(int windowBytes) {
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      all.writeBytes("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII));
      all.writeBytes(
          frame(4, 0, 0, ByteBuffer.allocate(6).putShort((short) 4).putInt(windowBytes).array()));
      all.writeBytes(frame(8, 0, 0, ByteBuffer.allocate(4).putInt(1 << 30).array()));
      return all.toByteArray();
    }

    private static byte[] frame(int type, int flags, int stream, byte[] payload) {
      return ByteBuffer.allocate(9 + payload.length)
          .putInt(payload.length << 8 | type)
          .put((byte) flags)
          .putInt(stream)
          .put(payload)
          .array();
    }

    private byte[] bytes() {
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      all.writeBytes(opening);
      for (int number = 0; number < count; number++) {
        all.writeBytes(message.apply(number));
      }
      return all.toByteArray();
    }
  }

  private static final int WRITE_BYTES = 16 << 10;

  private final List<Line> lines = new ArrayList<>();
  private final AtomicLong sentBytes = new AtomicLong();

  /** Opens more connections, which each send the script until they are closed. */
  void add(Callable<Line> connect, int connections, Script script) throws Exception {
    byte[] bytes = script.bytes();
    for (int i = 0; i < connections; i++) {
      Line line = connect.call();
      lines.add(line);
      if (bytes.length <= WRITE_BYTES) {
        send(line, bytes);
      } else {
        Thread sender = new Thread(() -> send(line, bytes));
        sender.setDaemon(true);
        sender.start();
      }
    }
  }

  private void send(Line line, byte[] bytes) {
    try {
      for (int at = 0; at < bytes.length; at += WRITE_BYTES) {
        line.out().write(bytes, at, Math.min(WRITE_BYTES, bytes.length - at));
        sentBytes.addAndGet(WRITE_BYTES);
      }
    } catch (IOException closed) {
      // That is how a flood is meant to end.
    }
  }

  long sentBytes() {
    return sentBytes.get();
  }

  @Override
  public void close() throws IOException {
    for (Line line : lines) {
      line.socket().close();
    }
  }
}
