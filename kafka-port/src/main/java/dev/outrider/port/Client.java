package dev.outrider.port;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.loop.Futures;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.handler.ssl.SslHandler;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection. As on a broker, its requests are answered one after another. Reading stops while
 * a whole request waits, so a client can get no further ahead than that.
 */
// Closing needs no answer, and each write is listened to.
@SuppressWarnings("FutureReturnValueIgnored")
final class Client extends ChannelInboundHandlerAdapter {
  private static final Logger LOG = LoggerFactory.getLogger(Client.class);

  /** A producer's largest request by default must get in, to be told why it is refused. */
  private static final int MAX_FRAME_BYTES = 2 << 20;

  /** All that a client may send before it has logged in. */
  private static final int MAX_LOGIN_BYTES = 8 << 10;

  private static final int READ_BYTES = 16 << 10;

  /** About what a request and its answer take as objects, for each of its bytes and at least. */
  private static final int DECODED_FACTOR = 16;

  private static final int FRAME_OVERHEAD_BYTES = 128;

  /** TLS copies what is written, outside the budget, so an answer leaves in steps. */
  private static final int TLS_STEP_BYTES = 128 << 10;

  private static final int PLAIN_STEP_BYTES = 1 << 20;

  final Fetcher fetcher;
  final Login login = new Login();

  private final Clients port;
  private final Apis apis;
  private final Channel channel;
  private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
  private final Queue<ByteBuffer> requests = new ArrayDeque<>();
  private @Nullable ByteBuffer arriving;
  private @Nullable Answer leaving;
  private String clientId = "";
  private boolean isBusy;
  private boolean isOpen = true;
  private long receivedBytes;
  private long recordBytes;
  private long heldBytes;
  private long ageTicks;
  private long quietTicks;

  Client(Clients port, Apis apis, Channel channel, Fetcher fetcher) {
    this.port = port;
    this.apis = apis;
    this.channel = channel;
    this.fetcher = fetcher;
    channel
        .config()
        .setRecvByteBufAllocator(new FixedRecvByteBufAllocator(READ_BYTES).maxMessagesPerRead(1));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf input = (ByteBuf) message;
    try {
      receivedBytes += input.readableBytes();
      if (!isLoggedIn() && receivedBytes > MAX_LOGIN_BYTES) {
        refuse("it sent too much before it logged in");
      }
      while (isOpen && input.isReadable()) {
        take(input);
      }
    } finally {
      input.release();
    }
    answerNext(context);
  }

  private void take(ByteBuf input) {
    ByteBuffer into = arriving == null ? length : arriving;
    int count = Math.min(into.remaining(), input.readableBytes());
    input.readBytes(into.slice(into.position(), count));
    if (into.position(into.position() + count).hasRemaining()) {
      return;
    } else if (arriving != null) {
      requests.add(into.flip());
      arriving = null;
      return;
    }
    int frameBytes = length.clear().getInt(0);
    if (frameBytes <= 0 || frameBytes > (isLoggedIn() ? MAX_FRAME_BYTES : MAX_LOGIN_BYTES)) {
      refuse(
          "it announced a request of "
              + frameBytes
              + " bytes; does it speak Kafka's protocol, with TLS only if the port has it?");
    } else {
      charge(costOf(frameBytes));
      arriving = isOpen ? ByteBuffer.allocate(frameBytes) : null;
    }
  }

  private static long costOf(int frameBytes) {
    return (long) DECODED_FACTOR * frameBytes + FRAME_OVERHEAD_BYTES;
  }

  private void answerNext(ChannelHandlerContext context) {
    ByteBuffer request = isBusy || !isOpen ? null : requests.poll();
    channel.config().setAutoRead(requests.isEmpty());
    if (request == null) {
      return;
    }
    isBusy = true;
    quietTicks = 0;
    Futures.then(
        apis.answer(this, request),
        answer -> {
          leaving = answer;
          charge(answer.heapBytes() - costOf(request.capacity()));
          writeOn(context, answer);
        },
        failure -> {
          if (!(failure instanceof Refusal)) {
            LOG.warn("A request to the Kafka port failed", failure);
          }
          refuse(String.valueOf(failure.getMessage()));
        });
  }

  private void writeOn(ChannelHandlerContext context, Answer answer) {
    quietTicks = 0;
    if (!isOpen || !answer.hasRemaining()) {
      recordBytes += answer.recordBytes();
      answer.close();
      leaving = null;
      isBusy = false;
      charge(-answer.heapBytes());
      if (login.hasFailed()) {
        refuse(login.failure());
      }
      answerNext(context);
      return;
    }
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
              context.executor().execute(() -> writeOn(context, answer));
            });
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    LOG.debug("The connection from {} failed", address(), failure);
    close();
  }

  private void charge(long bytes) {
    if (isOpen) {
      heldBytes += bytes;
      port.charged(bytes);
    }
  }

  void refuse(String why) {
    if (isOpen) {
      LOG.warn("Closed a connection to the Kafka port from {}: {}", address(), why);
      close();
    }
  }

  /**
   * Closes the socket below TLS and Vert.x, whose own close would wait for a write that is stuck.
   */
  void close() {
    if (isOpen) {
      isOpen = false;
      port.closed(channel, heldBytes);
      requests.clear();
      arriving = null;
      channel.eventLoop().execute(() -> channel.unsafe().close(channel.voidPromise()));
      fetcher.close();
    }
  }

  void tick() {
    ageTicks++;
    // A request that waits, as one to join a group does, has a deadline of its own.
    quietTicks = isBusy && leaving == null ? 0 : quietTicks + 1;
  }

  long ageTicks() {
    return ageTicks;
  }

  long quietTicks() {
    return quietTicks;
  }

  /** Returns for how long it has held pages of the budget without progress. */
  long stalledTicks() {
    return leaving != null && leaving.recordBytes() > 0 ? quietTicks : 0;
  }

  long heldBytes() {
    return heldBytes;
  }

  boolean isLoggedIn() {
    return login.isDone();
  }

  /** Notes what the client calls itself, and returns who it is as far as the port can tell. */
  Caller identify(@Nullable String id) {
    String given = requireNonNullElse(id, "");
    clientId = given.substring(0, Math.min(given.length(), Caller.MAX_ID_LENGTH));
    return new Caller(
        channel.remoteAddress() instanceof InetSocketAddress from ? from.getHostString() : "",
        clientId);
  }

  InetSocketAddress localAddress() {
    return (InetSocketAddress) channel.localAddress();
  }

  private String address() {
    return channel.remoteAddress() instanceof InetSocketAddress from
        ? from.getHostString() + ":" + from.getPort()
        : "";
  }

  KafkaPort.ClientStatus status() {
    return new KafkaPort.ClientStatus(address(), clientId, recordBytes);
  }
}
