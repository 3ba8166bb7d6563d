package dev.outrider.port;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The bytes that come from one socket, for one taker at a time. It reads no further ahead than one
 * buffer, so a taker that pauses holds the sender back. Its futures complete on the socket's loop,
 * and never once the client has been closed.
 */
final class Inflow extends ChannelInboundHandlerAdapter {
  private static final Logger LOG = LoggerFactory.getLogger(Inflow.class);

  private final Client client;
  private final Queue<ByteBuf> arrived = new ArrayDeque<>();
  private @Nullable ChannelHandlerContext context;

  /** Takes a part of the first buffer. */
  private @Nullable Consumer<ByteBuf> taker;

  private boolean isPassing;
  private boolean isAdvancing;

  Inflow(Client client) {
    this.client = client;
  }

  /** Takes over a socket from Vert.x, whose handler is {@code last}. Reading begins on demand. */
  void attach(ChannelHandlerContext last) {
    last.channel()
        .config()
        .setAutoRead(false)
        .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator().maxMessagesPerRead(1));
    last.pipeline().addBefore(last.name(), "kafka", this);
    context = last.pipeline().context(this);
  }

  /** Returns where to write to the same socket. */
  ChannelHandlerContext context() {
    return requireNonNull(context);
  }

  /** Returns the next bytes on the heap. The caller has charged for them. */
  CompletableFuture<ByteBuffer> read(int count) {
    return fill(ByteBuffer.allocate(count));
  }

  /** Fills the rest of a buffer, and returns it from its start. */
  CompletableFuture<ByteBuffer> fill(ByteBuffer into) {
    if (!into.hasRemaining()) {
      return completedFuture(into.flip());
    }
    CompletableFuture<ByteBuffer> full = new CompletableFuture<>();
    taker =
        bytes -> {
          int count = Math.min(into.remaining(), bytes.readableBytes());
          bytes.readBytes(into.slice(into.position(), count));
          if (!into.position(into.position() + count).hasRemaining()) {
            taker = null;
            full.complete(into.flip());
          }
        };
    advance();
    return full;
  }

  /** Writes {@code head} and then the next {@code count} bytes to another socket. */
  CompletableFuture<Void> pass(ByteBuffer head, int count, Inflow to) {
    Passage passage = new Passage(count, to.context());
    var unused = to.context().write(Unpooled.wrappedBuffer(head));
    if (count == 0) {
      passage.write(Unpooled.EMPTY_BUFFER);
    } else {
      taker = passage::take;
      advance();
    }
    return passage.done;
  }

  private final class Passage {
    final CompletableFuture<Void> done = new CompletableFuture<>();
    private final ChannelHandlerContext to;
    private int left;

    Passage(int count, ChannelHandlerContext to) {
      this.left = count;
      this.to = to;
    }

    void take(ByteBuf bytes) {
      ByteBuf part = bytes.readRetainedSlice(Math.min(left, bytes.readableBytes()));
      left -= part.readableBytes();
      if (left == 0) {
        taker = null;
      }
      write(part);
    }

    void write(ByteBuf part) {
      isPassing = true;
      var unused =
          to.writeAndFlush(part)
              .addListener(
                  written -> {
                    isPassing = false;
                    client.progressed();
                    if (!written.isSuccess()) {
                      client.close();
                    } else if (left == 0) {
                      done.complete(null);
                    }
                    advance();
                  });
    }
  }

  /** Returns whether bytes wait for the other socket to take them. */
  boolean isBlocked() {
    return isPassing;
  }

  private void advance() {
    if (isAdvancing) {
      return;
    }
    isAdvancing = true;
    while (client.isOpen() && !isPassing && !arrived.isEmpty()) {
      if (!arrived.element().isReadable()) {
        ByteBuf spent = arrived.remove();
        client.charge(-spent.capacity());
        spent.release();
      } else if (taker != null) {
        taker.accept(arrived.element());
      } else {
        break;
      }
    }
    isAdvancing = false;
    // So the end of the input is seen only once all before it has been passed on.
    context().channel().config().setAutoRead(arrived.isEmpty() && !isPassing);
  }

  @Override
  public void channelRead(ChannelHandlerContext from, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    if (!client.isOpen()) {
      bytes.release();
      return;
    }
    arrived.add(bytes);
    client.charge(bytes.capacity());
    advance();
  }

  @Override
  public void channelInactive(ChannelHandlerContext from) {
    client.close();
    from.fireChannelInactive();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext from, Throwable failure) {
    LOG.debug("The connection to {} failed", from.channel().remoteAddress(), failure);
    client.close();
  }

  void close() {
    if (context != null) {
      Client.abort(context.channel());
    }
    while (!arrived.isEmpty()) {
      arrived.remove().release();
    }
  }
}
