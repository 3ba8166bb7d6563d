package dev.outrider.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** Ports for processes that must know theirs before they bind it. */
public final class FreePorts {
  private static final AtomicInteger NEXT = new AtomicInteger(new Random().nextInt(20_000));

  private FreePorts() {}

  /**
   * They come from below the ephemeral range, so that no outgoing connection can take one meanwhile
   * or during a restart.
   */
  public static int next() throws IOException {
    for (int attempt = 0; attempt < 1000; attempt++) {
      int port = 12_000 + NEXT.getAndIncrement() % 20_000;
      try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return probe.getLocalPort();
      } catch (IOException taken) {
        // Try the next one.
      }
    }
    throw new IOException("found no free port on loopback");
  }
}
