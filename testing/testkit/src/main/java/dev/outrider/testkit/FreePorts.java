package dev.outrider.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** Ports for processes that must know theirs before they bind it. */
public final class FreePorts {
  private static final int RANGE = 6000;

  /** The two JVMs that run tests at once, and a benchmark that one starts, have a range each. */
  private static final int FIRST =
      12_000
          + RANGE
              * (Integer.parseInt(
                      System.getProperty("outrider.fork", "fork-0").substring("fork-".length()))
                  % 3);

  private static final AtomicInteger NEXT = new AtomicInteger(new Random().nextInt(RANGE));

  private FreePorts() {}

  /**
   * They come from below the ephemeral range, so that no outgoing connection can take one meanwhile
   * or during a restart.
   */
  public static int next() throws IOException {
    for (int attempt = 0; attempt < 1000; attempt++) {
      int port = FIRST + NEXT.getAndIncrement() % RANGE;
      try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return probe.getLocalPort();
      } catch (IOException taken) {
        // Try the next one.
      }
    }
    throw new IOException("found no free port on loopback");
  }
}
