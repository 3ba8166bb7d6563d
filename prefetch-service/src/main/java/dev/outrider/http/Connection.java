package dev.outrider.http;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelProgressiveFuture;
import io.netty.channel.ChannelProgressiveFutureListener;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeKey;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.impl.HttpServerConnection;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * One client's socket, and what it makes the sidecar hold. It is the first handler of the socket's
 * pipeline, below TLS and either HTTP, so it also sees what never becomes a request: a handshake or
 * headers that do not end, and pings whose answers are not read.
 */
// Closing needs no answer, and a write is listened to through its promise.
@SuppressWarnings("FutureReturnValueIgnored")
final class Connection extends ChannelDuplexHandler {
  private static final AttributeKey<Connection> KEY =
      AttributeKey.valueOf(Connection.class.getName());

  /** Requests are small, and all that one read holds is decoded before any limit can apply. */
  private static final int READ_BYTES = 2 << 10;

  /** About what a byte of short requests or headers takes once it is decoded. */
  private static final int INPUT_FACTOR = 32;

  /** Netty's objects for one write that waits. */
  private static final int WRITE_BYTES = 256;

  /** Less is no progress, because a client that takes no answer may still be taking pongs. */
  private static final int PROGRESS_BYTES = 64 << 10;

  /**
   * Lets an answer go to the socket whole, not 64 KiB at a time. It is in the budget either way.
   */
  private static final WriteBufferWaterMark PLAIN = new WriteBufferWaterMark(2 << 20, 4 << 20);

  /** TLS copies what is written, outside the budget. */
  private static final WriteBufferWaterMark TLS = new WriteBufferWaterMark(128 << 10, 256 << 10);

  private final Connections port;
  private final Channel channel;
  private final Queue<ByteBuf> waitingInput = new ArrayDeque<>();

  /** Those whose answers have not left yet, oldest first. */
  private final Set<OpenRequest> answered = new LinkedHashSet<>();

  /** Its reads that the engine has not answered yet. */
  final Set<CompletableFuture<?>> reads = new LinkedHashSet<>();

  private boolean open = true;
  private boolean gone;
  private boolean tls;
  private long heldBytes;

  /** Bytes received that have led to no request and no output yet. */
  private long inputBytes;

  private int lastReadBytes;
  private long pinnedBytes;
  private long progressTick;
  private long sentSinceProgressBytes;

  Connection(Connections port, Channel channel) {
    this.port = port;
    this.channel = channel;
    channel.attr(KEY).set(this);
    channel
        .config()
        .setWriteBufferWaterMark(PLAIN)
        .setRecvByteBufAllocator(new FixedRecvByteBufAllocator(READ_BYTES).maxMessagesPerRead(1));
  }

  static Connection of(HttpServerRequest request) {
    return ((HttpServerConnection) request.connection())
        .channelHandlerContext()
        .channel()
        .attr(KEY)
        .get();
  }

  /** Keeps the connection from being closed to make room for a new one. */
  void trust() {
    port.trust(this);
  }

  boolean isOpen() {
    return open;
  }

  long heldBytes() {
    return heldBytes;
  }

  /** Adds to what it holds outside the budget, which may close this connection or another. */
  void charge(long bytes) {
    if (!gone) {
      heldBytes += bytes;
      port.charged(this, bytes);
    }
  }

  /** Hears that an answer is on its way, and returns the time in ticks. */
  long sending(OpenRequest request) {
    if (pinnedBytes == 0) {
      progressTick = port.ticks();
    }
    pinnedBytes += request.pinnedBytes();
    answered.add(request);
    return port.ticks();
  }

  void sent(OpenRequest request) {
    if (answered.remove(request)) {
      pinnedBytes -= request.pinnedBytes();
    }
  }

  long oldestAnswerTicks() {
    return answered.isEmpty() ? 0 : port.ticks() - answered.iterator().next().answeredTick();
  }

  /** Returns for how long it has held pages of the budget without progress. */
  long stalledTicks() {
    return pinnedBytes == 0 ? 0 : port.ticks() - progressTick;
  }

  void refuse(String why) {
    port.close(this, why);
  }

  /**
   * Closes the socket under Vert.x, whose own close waits for the very write that is stuck. To
   * reset only a stream would leave frames queued that point into memory about to be reused.
   */
  void close() {
    stopBeingOpen();
    // In a turn of its own, because the caller may be in the middle of a write to it.
    channel
        .eventLoop()
        .execute(
            () -> {
              if (channel.isOpen()) {
                channel.pipeline().context(this).close();
              }
              // Otherwise they would stay in the line for memory, ahead of other clients' reads.
              List.copyOf(reads).forEach(read -> read.cancel(false));
            });
  }

  private void stopBeingOpen() {
    if (open) {
      open = false;
      port.closing(this);
    }
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    tls = context.pipeline().get(SslHandler.class) != null;
    if (tls) {
      channel.config().setWriteBufferWaterMark(TLS);
    }
    context.fireChannelActive();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    waitingInput.add((ByteBuf) message);
    if (waitingInput.size() == 1) {
      passInput(context);
    }
  }

  private void passInput(ChannelHandlerContext context) {
    while (!waitingInput.isEmpty()) {
      if (open && port.isOverdrawn()) {
        context
            .executor()
            .execute(
                () -> {
                  passInput(context);
                  context.fireChannelReadComplete();
                });
        return;
      }
      ByteBuf input = waitingInput.remove();
      lastReadBytes = input.readableBytes();
      setInputBytes(inputBytes + lastReadBytes);
      if (open) {
        context.fireChannelRead(input);
      } else {
        input.release();
      }
    }
  }

  /** Hears that the input has become a request or an answer, which is charged in its stead. */
  void inputUsed() {
    // A part of the last read may be the start of what comes next.
    setInputBytes(Math.min(inputBytes, lastReadBytes / 2));
  }

  private void setInputBytes(long bytes) {
    long more = bytes - inputBytes;
    inputBytes = bytes;
    charge(more * INPUT_FACTOR);
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    inputUsed();
    Write write = new Write(promise, WRITE_BYTES + (tls ? ((ByteBuf) message).readableBytes() : 0));
    charge(write.chargedBytes);
    context.write(message, context.newProgressivePromise().addListener(write));
  }

  private final class Write implements ChannelProgressiveFutureListener {
    private final ChannelPromise promise;
    private final long chargedBytes;
    private long sentBytes;

    Write(ChannelPromise promise, long chargedBytes) {
      this.promise = promise;
      this.chargedBytes = chargedBytes;
    }

    @Override
    public void operationProgressed(ChannelProgressiveFuture write, long progress, long total) {
      sentSinceProgressBytes += progress - sentBytes;
      sentBytes = progress;
      if (sentSinceProgressBytes >= PROGRESS_BYTES) {
        sentSinceProgressBytes = 0;
        progressTick = port.ticks();
      }
    }

    @Override
    public void operationComplete(ChannelProgressiveFuture write) {
      charge(-chargedBytes);
      if (write.isSuccess()) {
        promise.trySuccess();
      } else {
        promise.tryFailure(write.cause());
      }
    }
  }

  @Override
  public void channelUnregistered(ChannelHandlerContext context) {
    stopBeingOpen();
    context.fireChannelUnregistered();
    List.copyOf(answered).forEach(OpenRequest::left);
    charge(-heldBytes);
    gone = true;
  }

  @Override
  public String toString() {
    String address = String.valueOf(channel.remoteAddress());
    return address.isEmpty() ? "the Unix socket" : address;
  }
}
