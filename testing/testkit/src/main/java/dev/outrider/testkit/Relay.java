package dev.outrider.testkit;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** Passes TCP connections on to another loopback port, and can leave one hanging in mid-answer. */
public final class Relay implements AutoCloseable {
  private final ServerSocket listener;
  private final int targetPort;
  private final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytesUntilHang = new AtomicLong(Long.MAX_VALUE);
  private volatile boolean hanging;

  public Relay(int port, int targetPort) throws IOException {
    this.listener = new ServerSocket(port, 50, InetAddress.getLoopbackAddress());
    this.targetPort = targetPort;
    start(this::accept);
  }

  public URI url() {
    return URI.create("http://127.0.0.1:" + listener.getLocalPort());
  }

  /**
   * After this many more bytes of answers, the connection that carries them falls silent for good.
   */
  public void hangAfter(long bytes) {
    bytesUntilHang.set(bytes);
  }

  public boolean isHanging() {
    return hanging;
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        sockets.add(client);
        start(() -> serve(client));
      }
    } catch (IOException closed) {
      // close() ends the loop this way.
    }
  }

  private void serve(Socket client) {
    try (client;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      sockets.add(server);
      start(() -> forwardRequests(client, server));
      byte[] step = new byte[16 << 10];
      for (int count; (count = server.getInputStream().read(step)) > 0; ) {
        if (bytesUntilHang.addAndGet(-count) < 0) {
          bytesUntilHang.set(Long.MAX_VALUE);
          hanging = true;
          server.getInputStream().transferTo(OutputStream.nullOutputStream());
          return;
        }
        client.getOutputStream().write(step, 0, count);
      }
    } catch (IOException gone) {
      // Closing both sockets tells whichever side is left.
    }
  }

  private static void forwardRequests(Socket client, Socket server) {
    try (server) {
      client.getInputStream().transferTo(server.getOutputStream());
    } catch (IOException gone) {
      // As above.
    }
  }

  private static void start(Runnable task) {
    Thread thread = new Thread(task, "relay");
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
