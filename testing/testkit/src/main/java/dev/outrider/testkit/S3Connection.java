package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLSocket;

/** The model's side of one HTTP/1.1 connection. */
final class S3Connection {
  /** Bodies are paced in steps of this size: about 3 ms at a typical rate. */
  private static final int STEP_BYTES = 256 << 10;

  private static final ThreadLocal<ByteBuffer> TLS_STEP =
      ThreadLocal.withInitial(() -> ByteBuffer.allocate(STEP_BYTES));

  private static final int DRIP_BYTES = 512;
  private static final long DRIP_NANOS = 50_000_000;

  private final Socket client;
  private final AtomicLong bytesSent;
  private final ByteBuffer input = ByteBuffer.allocate(16 << 10);

  S3Connection(Socket client, AtomicLong bytesSent) throws IOException {
    client.setTcpNoDelay(true);
    this.client = client;
    this.bytesSent = bytesSent;
  }

  /** Returns the request line and headers, without the empty line after them. */
  String readHead() throws IOException {
    while (true) {
      String received = new String(input.array(), 0, input.position(), ISO_8859_1);
      int end = received.indexOf("\r\n\r\n");
      if (end >= 0) {
        input.flip().position(end + 4).compact();
        return received.substring(0, end + 2);
      }
      int count = client.getInputStream().read(input.array(), input.position(), input.remaining());
      if (count <= 0) {
        throw new EOFException();
      }
      input.position(input.position() + count);
    }
  }

  void sendError(int status, String code) throws IOException {
    String body = "<Error><Code>" + code + "</Code><Message>" + code + "</Message></Error>";
    send("HTTP/1.1 " + status + " Error\r\nContent-Length: " + body.length() + "\r\n\r\n" + body);
  }

  /** Returns whether the connection can take another request. */
  boolean sendObject(S3Request request, Path file, S3Latency latency, S3Fault fault)
      throws IOException {
    try (FileChannel object = FileChannel.open(file)) {
      long size = object.size();
      boolean ranged = request.isRanged() && !(fault instanceof S3Fault.WholeObject);
      long from = ranged ? request.from() : 0;
      long to = ranged ? Math.min(request.to(), size - 1) + 1 : size;
      if (ranged && from >= size) {
        sendError(416, "InvalidRange");
        return true;
      }
      String status =
          ranged
              ? "206 Partial Content\r\nContent-Range: bytes " + from + "-" + (to - 1) + "/" + size
              : "200 OK";
      send("HTTP/1.1 " + status + "\r\nContent-Length: " + (to - from) + "\r\n\r\n");
      if (fault instanceof S3Fault.CutBody) {
        sendBytes(object, from, (from + to) / 2, latency);
        return false;
      }
      for (; fault instanceof S3Fault.Trickle && to - from > DRIP_BYTES; from += DRIP_BYTES) {
        sendBytes(object, from, from + DRIP_BYTES, latency);
        LockSupport.parkNanos(DRIP_NANOS);
      }
      if (fault instanceof S3Fault.FlipByte flip
          && flip.position() >= from
          && flip.position() < to) {
        sendBytes(object, from, flip.position(), latency);
        ByteBuffer one = ByteBuffer.allocate(1);
        object.read(one, flip.position());
        client.getOutputStream().write(~one.get(0));
        bytesSent.incrementAndGet();
        from = flip.position() + 1;
      }
      sendBytes(object, from, to, latency);
    } catch (NoSuchFileException e) {
      sendError(404, "NoSuchKey");
    }
    return true;
  }

  private void sendBytes(FileChannel object, long from, long to, S3Latency latency)
      throws IOException {
    long started = System.nanoTime();
    for (long at = from; at < to; ) {
      long step = Math.min(STEP_BYTES, to - at);
      long due = started + latency.transferNanos(at + step - from);
      while (due - System.nanoTime() > 0) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      long sent =
          client instanceof SSLSocket
              ? encrypt(object, at, (int) step)
              : object.transferTo(at, step, client.getChannel());
      if (sent == 0) {
        throw new EOFException("the object shrank while it was sent");
      }
      bytesSent.addAndGet(sent);
      at += sent;
    }
  }

  private int encrypt(FileChannel object, long at, int bytes) throws IOException {
    ByteBuffer step = TLS_STEP.get().clear().limit(bytes);
    object.read(step, at);
    client.getOutputStream().write(step.array(), step.arrayOffset(), step.position());
    return step.position();
  }

  /** Joins the client to the real server for one request, whose end the server marks by closing. */
  void forward(String head, int port, Executor threads) throws IOException {
    try (Socket server = new Socket(InetAddress.getLoopbackAddress(), port)) {
      OutputStream toServer = server.getOutputStream();
      String closing = head.replaceAll("(?im)^connection:.*\r\n", "") + "Connection: close\r\n\r\n";
      toServer.write(closing.getBytes(ISO_8859_1));
      toServer.write(input.array(), 0, input.position());
      threads.execute(
          () -> {
            try {
              client.getInputStream().transferTo(toServer);
            } catch (IOException closed) {
              // The answer is complete, or the client will notice that it is not.
            }
          });
      server.getInputStream().transferTo(client.getOutputStream());
    }
  }

  private void send(String text) throws IOException {
    client.getOutputStream().write(text.getBytes(ISO_8859_1));
  }
}
