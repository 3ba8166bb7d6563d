package dev.outrider.port;

import dev.outrider.loop.EventLoop;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The port's connections, and the limits on what they can make the sidecar hold. Outside the budget
 * they share one allowance. Inside it, an answer keeps its pages until it has left, so a client
 * that has stopped reading is cut off as soon as another reader waits for memory.
 */
final class Clients {
  private static final Logger LOG = LoggerFactory.getLogger(Clients.class);

  private static final int MAX_CONNECTIONS = 1024;
  private static final long ALLOWANCE_BYTES = 48 << 20;

  /** Ticks are counted rather than time, so that a pause of this JVM is not blamed on a client. */
  static final Duration TICK = Duration.ofMillis(250);

  private static final long STALLED_TICKS = Duration.ofSeconds(2).dividedBy(TICK);

  /** A broker's default, by which time Kafka's clients have closed an unused connection. */
  private static final long IDLE_TICKS = Duration.ofMinutes(10).dividedBy(TICK);

  /** Whoever has not logged in cannot have those cut off who have. */
  private static final Comparator<Client> FIRST_TO_GO =
      Comparator.comparing((Client one) -> !one.isLoggedIn() && one.heldBytes() > 0)
          .thenComparingLong(Client::heldBytes);

  private final BiFunction<Clients, Channel, Client> newClient;
  private final BooleanSupplier readersWaitForMemory;

  /** In order of age. */
  private final Map<Channel, Client> open = new LinkedHashMap<>();

  private long heldBytes;

  Clients(
      EventLoop loop,
      BiFunction<Clients, Channel, Client> newClient,
      BooleanSupplier readersWaitForMemory) {
    this.newClient = newClient;
    this.readersWaitForMemory = readersWaitForMemory;
    loop.every(TICK, this::tick);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Closing needs no answer.
  boolean admit(Channel channel) {
    if (open.size() >= MAX_CONNECTIONS) {
      Optional<Client> stranger =
          open.values().stream().filter(one -> !one.isLoggedIn()).findFirst();
      if (stranger.isEmpty()) {
        LOG.warn("Closed a new connection to the Kafka port, because {} are open", open.size());
        channel.close();
        return false;
      }
      stranger.get().refuse("the port is full, and this one had not logged in");
    }
    Client client = newClient.apply(this, channel);
    open.put(channel, client);
    channel.closeFuture().addListener(closed -> client.close());
    return true;
  }

  void serve(ChannelHandlerContext last) {
    Client client = open.get(last.channel());
    if (client != null) {
      client.requests.attach(last);
      client.serve();
    }
  }

  /** Hears that a client holds so many more bytes, or fewer. That may close it or another. */
  void charged(long bytes) {
    heldBytes += bytes;
    while (heldBytes > ALLOWANCE_BYTES) {
      Collections.max(open.values(), FIRST_TO_GO)
          .refuse("requests and unread answers fill their allowance, and this one held most");
    }
  }

  void closed(Channel channel, long clientsBytes) {
    open.remove(channel);
    heldBytes -= clientsBytes;
  }

  private void tick() {
    for (Client client : List.copyOf(open.values())) {
      client.tick();
      if (client.holdsPages()
          && client.quietTicks() > STALLED_TICKS
          && readersWaitForMemory.getAsBoolean()) {
        client.refuse("it has stopped reading, and others wait for that memory");
      } else if (client.quietTicks() > IDLE_TICKS) {
        client.close();
      }
    }
  }

  List<KafkaPort.ClientStatus> statuses() {
    return open.values().stream().filter(Client::isLoggedIn).map(Client::status).toList();
  }

  void closeAll() {
    List.copyOf(open.values()).forEach(Client::close);
  }
}
