package dev.outrider.http;

import dev.outrider.loop.EventLoop;
import io.netty.channel.Channel;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections of one port, and the limits on what their clients can make the sidecar hold.
 *
 * <p>Outside the budget, all of them share one allowance. Each is charged for its input, its open
 * requests and its output, and when the allowance is spent, the one that holds most is closed. A
 * client that reads its answers holds little, so that is not the one.
 *
 * <p>Inside the budget, an answer keeps its pages until it has left. A connection that has stopped
 * taking them is closed as soon as another reader waits for memory.
 */
public final class Connections {
  private static final Logger LOG = LoggerFactory.getLogger(Connections.class);

  /** Ticks are counted rather than time, so that a pause of this JVM is not blamed on a client. */
  private static final Duration TICK = Duration.ofMillis(250);

  /** Two seconds, which is half of what a reader of the plugin waits by default. */
  private static final int STALLED_TICKS = 8;

  /**
   * A port's limits.
   *
   * @param port its name, for the log
   * @param allowanceBytes what its connections together may hold outside the budget
   * @param writeTimeout how long an answer may take to leave
   */
  public record Limits(
      String port, int maxConnections, long allowanceBytes, Duration writeTimeout) {}

  private final Limits limits;
  private final BooleanSupplier readersWaitForMemory;

  /** In order of age, as is the next. */
  private final Set<Connection> open = new LinkedHashSet<>();

  /** Those that have not been {@linkplain Connection#trust trusted}. */
  private final Set<Connection> strangers = new LinkedHashSet<>();

  private long openBytes;

  /** Held by connections that are closed, until Netty has taken them apart. */
  private long closingBytes;

  private long ticks;

  public Connections(EventLoop loop, Limits limits, BooleanSupplier readersWaitForMemory) {
    this.limits = limits;
    this.readersWaitForMemory = readersWaitForMemory;
    loop.every(TICK, this::tick);
  }

  /** Takes a socket that has just been accepted, or closes it. Returns whether it was taken. */
  public boolean accept(Channel channel) {
    if (open.size() >= limits.maxConnections()) {
      if (strangers.isEmpty()) {
        LOG.warn("Closed a new connection, because {} are open (http.requests.max)", open.size());
        var unused = channel.close();
        return false;
      }
      close(strangers.iterator().next(), "the port is full, and this one was the oldest");
    }
    Connection connection = new Connection(this, channel);
    open.add(connection);
    strangers.add(connection);
    channel.pipeline().addFirst(connection);
    return true;
  }

  void trust(Connection connection) {
    strangers.remove(connection);
  }

  long ticks() {
    return ticks;
  }

  /** Hears that a connection holds so many more bytes, or fewer. */
  void charged(Connection connection, long bytes) {
    if (!connection.isOpen()) {
      closingBytes += bytes;
      return;
    }
    openBytes += bytes;
    while (openBytes > limits.allowanceBytes()) {
      close(
          Collections.max(open, Comparator.comparingLong(Connection::heldBytes)),
          "its client sends more than it reads, and held the most memory");
    }
  }

  /** Returns whether input must wait for the memory of closed connections to come free. */
  boolean isOverdrawn() {
    return openBytes + closingBytes > limits.allowanceBytes();
  }

  void close(Connection connection, String why) {
    if (connection.isOpen()) {
      LOG.warn("Closed a connection to the {} port from {}: {}", limits.port(), connection, why);
      connection.close();
    }
  }

  /** Hears, once, that a connection is no longer open. */
  void closing(Connection connection) {
    open.remove(connection);
    strangers.remove(connection);
    openBytes -= connection.heldBytes();
    closingBytes += connection.heldBytes();
  }

  private void tick() {
    ticks++;
    long timeoutTicks = limits.writeTimeout().dividedBy(TICK) + 1;
    for (Connection connection : List.copyOf(open)) {
      if (connection.oldestAnswerTicks() > timeoutTicks) {
        close(connection, "its client did not take an answer within http.write.timeout");
      } else if (connection.stalledTicks() > STALLED_TICKS && readersWaitForMemory.getAsBoolean()) {
        close(connection, "its client has stopped reading, and others wait for that memory");
      }
    }
  }
}
