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
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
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
  private static final Duration TICK = Duration.ofMillis(250);

  private static final long LOGIN_TICKS = Duration.ofSeconds(5).dividedBy(TICK);
  private static final long STALLED_TICKS = Duration.ofSeconds(2).dividedBy(TICK);

  /** A broker's default, by which time Kafka's clients have closed an unused connection. */
  private static final long IDLE_TICKS = Duration.ofMinutes(10).dividedBy(TICK);

  private final EventLoop loop;
  private final Apis apis;
  private final Supplier<Fetcher> newFetcher;
  private final BooleanSupplier readersWaitForMemory;

  /** In order of age. */
  private final Map<Channel, Client> open = new LinkedHashMap<>();

  private long heldBytes;

  Clients(
      EventLoop loop,
      Apis apis,
      Supplier<Fetcher> newFetcher,
      BooleanSupplier readersWaitForMemory) {
    this.loop = loop;
    this.apis = apis;
    this.newFetcher = newFetcher;
    this.readersWaitForMemory = readersWaitForMemory;
    loop.execute(this::tick);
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
    Client client = new Client(this, apis, channel, newFetcher.get());
    open.put(channel, client);
    channel.closeFuture().addListener(closed -> client.close());
    return true;
  }

  void serve(ChannelHandlerContext last) {
    Client client = open.get(last.channel());
    if (client != null) {
      last.pipeline().addBefore(last.name(), "kafka", client);
    }
  }

  /** Hears that a client holds so many more bytes, or fewer. That may close it or another. */
  void charged(long bytes) {
    heldBytes += bytes;
    while (heldBytes > ALLOWANCE_BYTES) {
      Collections.max(open.values(), Comparator.comparingLong(Client::heldBytes))
          .refuse("requests and unread answers fill their allowance, and this one held most");
    }
  }

  void closed(Channel channel, long clientsBytes) {
    open.remove(channel);
    heldBytes -= clientsBytes;
  }

  private void tick() {
    loop.schedule(TICK, this::tick);
    for (Client client : List.copyOf(open.values())) {
      client.tick();
      if (!client.isLoggedIn() && client.ageTicks() > LOGIN_TICKS) {
        client.refuse("it did not log in in time; clients need SASL/PLAIN");
      } else if (client.stalledTicks() > STALLED_TICKS && readersWaitForMemory.getAsBoolean()) {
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
