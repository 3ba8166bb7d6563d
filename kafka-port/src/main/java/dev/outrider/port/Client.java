package dev.outrider.port;

import static java.util.Objects.requireNonNullElse;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslHandler;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiKeys;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection to the port: what it holds, how long it has stood still, and how it is answered.
 */
// Closing needs no answer, and each write is listened to.
@SuppressWarnings("FutureReturnValueIgnored")
abstract class Client {
  private static final Logger LOG = LoggerFactory.getLogger(Client.class);

  /** The largest request that is decoded. A producer's largest by default is within it. */
  static final int MAX_FRAME_BYTES = 2 << 20;

  /** About what a request and its answer take as objects, for each of its bytes and at least. */
  private static final int DECODED_FACTOR = 16;

  private static final int FRAME_OVERHEAD_BYTES = 128;

  /** TLS copies what is written, outside the budget, so an answer leaves in steps. */
  private static final int TLS_STEP_BYTES = 128 << 10;

  private static final int PLAIN_STEP_BYTES = 1 << 20;

  static final Set<ApiKeys> BEFORE_LOGIN =
      Set.of(ApiKeys.API_VERSIONS, ApiKeys.SASL_HANDSHAKE, ApiKeys.SASL_AUTHENTICATE);

  final Channel channel;
  final Inflow requests = new Inflow(this);
  private final Clients port;
  private String clientId = "";
  private boolean isOpen = true;
  private long recordBytes;
  private long heldBytes;
  private long quietTicks;

  Client(Clients port, Channel channel) {
    this.port = port;
    this.channel = channel;
  }

  /** Begins to read, once {@link #requests} has taken over the socket. */
  abstract void serve();

  abstract boolean isLoggedIn();

  /** Returns whether it keeps pages of the budget for an answer. */
  abstract boolean holdsPages();

  /**
   * Returns whether it waits for something that has a deadline of its own, as joining a group has.
   */
  abstract boolean isWaiting();

  /** Frees whatever it has besides its socket, once. */
  abstract void closed();

  static long costOf(int frameBytes) {
    return (long) DECODED_FACTOR * frameBytes + FRAME_OVERHEAD_BYTES;
  }

  /** Writes an answer and closes it. The future also completes if the connection closes first. */
  final CompletableFuture<Void> send(Answer answer) {
    CompletableFuture<Void> sent = new CompletableFuture<>();
    charge(answer.heapBytes());
    writeOn(answer, sent);
    return sent;
  }

  private void writeOn(Answer answer, CompletableFuture<Void> sent) {
    progressed();
    if (!isOpen || !answer.hasRemaining()) {
      recordBytes += answer.recordBytes();
      answer.close();
      charge(-answer.heapBytes());
      sent.complete(null);
      return;
    }
    ChannelHandlerContext context = requests.context();
    boolean hasTls = context.pipeline().get(SslHandler.class) != null;
    List<ByteBuffer> parts = answer.next(hasTls ? TLS_STEP_BYTES : PLAIN_STEP_BYTES);
    // Writes end in order, so the pages are free of the socket once the last has ended.
    parts.subList(0, parts.size() - 1).forEach(part -> context.write(Unpooled.wrappedBuffer(part)));
    context
        .writeAndFlush(Unpooled.wrappedBuffer(parts.get(parts.size() - 1)))
        .addListener(
            written -> {
              if (!written.isSuccess()) {
                close();
              }
              // In a turn of its own, so that others get their share of the loop.
              context.executor().execute(() -> writeOn(answer, sent));
            });
  }

  /** Counts so many more bytes outside the budget, or fewer. That may close it or another. */
  final void charge(long bytes) {
    if (isOpen) {
      heldBytes += bytes;
      port.charged(bytes);
    }
  }

  final void fail(Throwable failure) {
    if (isOpen && !(failure instanceof Refusal)) {
      LOG.warn("A request to the Kafka port failed", failure);
    }
    refuse(String.valueOf(failure.getMessage()));
  }

  final void refuse(String why) {
    if (isOpen) {
      LOG.warn("Closed a connection to the Kafka port from {}: {}", address(), why);
      close();
    }
  }

  final void close() {
    if (isOpen) {
      isOpen = false;
      port.closed(channel, heldBytes);
      abort(channel);
      requests.close();
      closed();
    }
  }

  /** Closes a socket below TLS and Vert.x, whose own close would wait for a write that is stuck. */
  static void abort(Channel socket) {
    socket.eventLoop().execute(() -> socket.unsafe().close(socket.voidPromise()));
  }

  final boolean isOpen() {
    return isOpen;
  }

  final void progressed() {
    quietTicks = 0;
  }

  void tick() {
    quietTicks = isWaiting() ? 0 : quietTicks + 1;
  }

  final long quietTicks() {
    return quietTicks;
  }

  final long heldBytes() {
    return heldBytes;
  }

  /** Notes what the client calls itself, and returns who it is as far as the port can tell. */
  final Caller identify(@Nullable String id) {
    String given = requireNonNullElse(id, "");
    clientId = given.substring(0, Math.min(given.length(), Caller.MAX_ID_LENGTH));
    return new Caller(
        channel.remoteAddress() instanceof InetSocketAddress from ? from.getHostString() : "",
        clientId);
  }

  private String address() {
    return channel.remoteAddress() instanceof InetSocketAddress from
        ? from.getHostString() + ":" + from.getPort()
        : "";
  }

  final KafkaPort.ClientStatus status() {
    return new KafkaPort.ClientStatus(address(), clientId, recordBytes);
  }
}
