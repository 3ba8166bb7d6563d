package dev.outrider.port;

import dev.outrider.engine.ReadEngine;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.vertx.core.internal.net.NetSocketInternal;
import io.vertx.core.net.NetSocket;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One node of a read-only Kafka cluster, or a relay to a broker. Its methods run on the loop. */
public final class KafkaPort {
  /**
   * What the port's host decides.
   *
   * @param nodes where clients reach each node; none for one node, at the address that they have
   *     used
   * @param isVisible says which names of topics may be read
   * @param isPassword checks a client's password
   * @param pageBytes the engine's memory for records
   * @param refreshInterval how often a topic that is being read is looked for again
   */
  public record Options(
      List<InetSocketAddress> nodes,
      Predicate<String> isVisible,
      Predicate<String> isPassword,
      long pageBytes,
      Duration refreshInterval) {}

  /** Hears what the host shows to its operator. */
  public interface Observer {
    /** {@code outcome} is "ok", or the name of the answer's first error in lower case. */
    void answered(String api, String outcome);

    void readFailed(PartitionId partition, String cause, String message);

    /** A relay has left tiered offsets to the broker, for one of the {@link #DOUBTS}. */
    void forwarded(String doubt);
  }

  public static final List<String> DOUBTS =
      Stream.of(Consent.Doubt.values())
          .map(doubt -> doubt.name().toLowerCase(Locale.ROOT))
          .toList();

  /** An open connection. {@code bytes} counts the records that it has been sent. */
  public record ClientStatus(String address, String clientId, long bytes) {}

  private final Clients clients;

  private KafkaPort(
      ReadEngine engine, EventLoop loop, BiFunction<Clients, Channel, Client> newClient) {
    clients = new Clients(loop, newClient, () -> engine.stats().memory().waiters() > 0);
  }

  /** Returns a port that relays to the listener that {@code connect} reaches. */
  public static KafkaPort relay(
      ReadEngine engine,
      EventLoop loop,
      long pageBytes,
      Supplier<CompletableFuture<NetSocket>> connect,
      Observer observer) {
    PartitionReads reads =
        new PartitionReads(engine, new Transactions(engine), new Faults(observer));
    Relay relay =
        new Relay(
            loop,
            engine,
            reads,
            pageBytes,
            () -> connect.get().thenApply(KafkaPort::lastHandlerOf),
            observer);
    return new KafkaPort(engine, loop, (port, channel) -> new RelayClient(port, channel, relay));
  }

  /** Returns a port whose topics are those in the bucket. */
  public static KafkaPort overBucket(
      ReadEngine engine, EventLoop loop, StateFolder state, Options options, Observer observer) {
    Topics topics = new Topics(engine, loop, options);
    Marks marks = new Marks();
    Transactions transactions = new Transactions(engine);
    Faults faults = new Faults(observer);
    NamedReads reads =
        new NamedReads(topics, new PartitionReads(engine, transactions, faults), marks);
    CommittedOffsets committed = new CommittedOffsets(state, loop);
    Groups groups = new Groups(loop);
    Apis apis =
        new Apis(
            options,
            observer,
            new Cluster(topics, options.nodes()),
            new OffsetSearch(engine, loop, topics, transactions, faults),
            groups,
            new Commits(topics, marks, groups, committed));
    return new KafkaPort(
        engine,
        loop,
        (port, channel) ->
            new BucketClient(
                port, channel, apis, new BucketFetches(loop, reads, marks, options.pageBytes())));
  }

  private static ChannelHandlerContext lastHandlerOf(NetSocket socket) {
    return ((NetSocketInternal) socket).channelHandlerContext();
  }

  /** Takes a socket that has just been accepted, before any TLS, or closes it and returns false. */
  public boolean admit(Channel channel) {
    return clients.admit(channel);
  }

  /** Serves an admitted socket, once it carries Kafka's own bytes. */
  public void serve(NetSocket socket) {
    clients.serve(lastHandlerOf(socket));
  }

  public List<ClientStatus> clients() {
    return clients.statuses();
  }

  /** Closes all connections. Kafka's clients repeat whatever was under way. */
  public void disconnectAll() {
    clients.closeAll();
  }
}
