package dev.outrider.kafka.read;

import static io.netty.handler.codec.ByteToMessageDecoder.COMPOSITE_CUMULATOR;
import static io.netty.handler.codec.ByteToMessageDecoder.MERGE_CUMULATOR;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameListener;
import io.netty.handler.codec.http2.Http2FrameListenerDecorator;
import io.vertx.core.http.HttpClientConnection;
import io.vertx.core.http.impl.UnpooledHttpClientConnection;

/**
 * Takes the bodies of an HTTP/2 connection's answers from under Vert.x, which would copy each frame
 * to a new array. Vert.x still sees the headers and the end of each answer.
 */
final class DataFrames extends Http2FrameListenerDecorator {
  /** With HTTP/2's default, the sidecar would wait for leave to go on after every 64 KiB. */
  private static final int WINDOW_BYTES = 256 << 20;

  private static final int READ_BYTES = 512 << 10;

  /** Gets each frame's bytes, which are valid only during the call. */
  interface Receiver {
    void received(int streamId, ByteBuf bytes);
  }

  private final Receiver receiver;

  private DataFrames(Http2FrameListener vertx, Receiver receiver) {
    super(vertx);
    this.receiver = receiver;
  }

  /** Sets a connection up for large answers, before its first request. */
  static void divert(HttpClientConnection connection, Receiver receiver) {
    // Vert.x applies the option for this only to the connections of its pool.
    connection.setWindowSize(WINDOW_BYTES);
    Channel channel =
        ((UnpooledHttpClientConnection) connection).unwrap().channelHandlerContext().channel();
    channel
        .config()
        .setAllocator(PooledByteBufAllocator.DEFAULT)
        .setRecvByteBufAllocator(new FixedRecvByteBufAllocator(READ_BYTES));
    Http2ConnectionHandler http2 = channel.pipeline().get(Http2ConnectionHandler.class);
    if (http2 == null) {
      // Whatever has answered in HTTP/1 will fail its first ping.
      return;
    }
    http2.setDiscardAfterReads(1);
    // A large read is joined to the start of its frame without a copy. A small one is copied, or a
    // frame that trickles in would hold a whole buffer for each byte.
    http2.setCumulator(
        (allocator, start, read) ->
            (read.readableBytes() < READ_BYTES / 8 ? MERGE_CUMULATOR : COMPOSITE_CUMULATOR)
                .cumulate(allocator, start, read));
    http2.decoder().frameListener(new DataFrames(http2.decoder().frameListener(), receiver));
  }

  @Override
  public int onDataRead(
      ChannelHandlerContext context, int streamId, ByteBuf data, int padding, boolean isLast)
      throws Http2Exception {
    int bytes = data.readableBytes() + padding;
    receiver.received(streamId, data);
    if (isLast) {
      super.onDataRead(context, streamId, Unpooled.EMPTY_BUFFER, 0, true);
    }
    return bytes;
  }
}
