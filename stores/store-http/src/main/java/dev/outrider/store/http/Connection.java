package dev.outrider.store.http;

import static java.util.Objects.requireNonNull;

import dev.outrider.loop.Futures;
import dev.outrider.store.StoreException;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.concurrent.Future;
import java.io.EOFException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One socket, which carries one exchange at a time. Its state belongs to the socket's thread. */
// Closing needs no answer, and the futures of timers and writes are kept or listened to.
@SuppressWarnings("FutureReturnValueIgnored")
final class Connection extends SimpleChannelInboundHandler<HttpObject> {
  /** Below the four minutes after which some gateways forget a silent connection. */
  private static final Duration MAX_IDLE = Duration.ofMinutes(1);

  /** So that an address which the host's name no longer has is let go. */
  private static final Duration MAX_AGE = Duration.ofMinutes(5);

  /** For a server that never says "100 Continue". */
  private static final Duration CONTINUE_TIMEOUT = Duration.ofSeconds(1);

  private final Channel channel;
  private final Routes.Route route;
  private final long openedNanos = System.nanoTime();
  private @Nullable Exchange exchange;
  private @Nullable Future<?> timer;
  private boolean awaitsContinue;
  private boolean sentAll;
  private @Nullable HttpResponse head;
  private @Nullable Body body;

  Connection(Channel channel, Routes.Route route) {
    this.channel = channel;
    this.route = route;
  }

  /** Sends a request from any thread, or runs {@code ifClosed} if the socket closed meanwhile. */
  void carry(Exchange next, HttpRequest message, Runnable ifClosed) {
    onSocketThread(
        () -> {
          if (!channel.isActive()) {
            ifClosed.run();
          } else if (next.reply.isDone()) {
            rest();
          } else {
            start(next, message);
          }
        });
  }

  private void start(Exchange next, HttpRequest message) {
    exchange = next;
    sentAll = false;
    awaitsContinue = HttpUtil.is100ContinueExpected(message);
    Futures.then(next.reply, reply -> {}, failure -> onSocketThread(() -> fail(next, failure)));
    after(null, () -> {});
    watch(next, channel.write(message), () -> {});
    if (awaitsContinue) {
      channel.flush();
      after(CONTINUE_TIMEOUT, () -> proceed(next));
    } else {
      write(next, next.request.body().iterator());
    }
  }

  private void proceed(Exchange current) {
    if (awaitsContinue) {
      awaitsContinue = false;
      write(current, current.request.body().iterator());
    }
  }

  /** One buffer at a time, because the socket copies each to direct memory. */
  private void write(Exchange current, Iterator<ByteBuffer> rest) {
    if (!current.equals(exchange)) {
      return;
    }
    if (rest.hasNext()) {
      watch(
          current,
          channel.writeAndFlush(new DefaultHttpContent(Unpooled.wrappedBuffer(rest.next()))),
          () -> write(current, rest));
    } else {
      watch(
          current, channel.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT), () -> sentAll = true);
    }
  }

  private void watch(Exchange current, ChannelFuture written, Runnable next) {
    written.addListener(
        done -> {
          if (done.isSuccess()) {
            next.run();
          } else {
            fail(current, done.cause());
          }
        });
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, HttpObject message) {
    Exchange current = exchange;
    if (current == null) {
      channel.close();
      return;
    }
    if (message.decoderResult().isFailure()) {
      // Without the decoder's message, which quotes the bytes.
      throw new StoreException(
          StoreException.Kind.UNAVAILABLE, "the answer is cut short or not HTTP");
    }
    if (message instanceof HttpResponse response) {
      if (response.status().code() < 200) {
        proceed(current);
      } else {
        awaitsContinue = false;
        head = response;
        body = Body.of(response, current.expected);
      }
    }
    if (message instanceof HttpContent content && body != null) {
      boolean wantsMore = body.add(content.content());
      boolean ended = content instanceof LastHttpContent;
      if (ended || !wantsMore) {
        finish(current, requireNonNull(head), body.end(), ended);
      }
    }
  }

  private void finish(Exchange current, HttpResponse response, byte[] bytes, boolean ended) {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    response.headers().names().forEach(name -> headers.put(name, response.headers().getAll(name)));
    forget();
    boolean broken = response.status().code() >= 500;
    route.ended(current, broken);
    if (ended && sentAll && !broken && HttpUtil.isKeepAlive(response)) {
      rest();
    } else {
      channel.close();
    }
    current.reply.complete(new Reply(response.status().code(), headers, bytes));
  }

  private void fail(Exchange failed, Throwable failure) {
    if (failed.equals(exchange)) {
      forget();
      route.ended(failed, true);
      channel.close();
      failed.fail(failure);
    }
  }

  private void forget() {
    exchange = null;
    head = null;
    body = null;
    after(null, () -> {});
  }

  private void rest() {
    if (System.nanoTime() - openedNanos > MAX_AGE.toNanos()) {
      channel.close();
    } else if (channel.isActive()) {
      after(MAX_IDLE, channel::close);
      route.rest(this);
    }
  }

  /** Replaces the one timer, or with a null delay stops it. */
  private void after(@Nullable Duration delay, Runnable task) {
    if (timer != null) {
      timer.cancel(false);
    }
    timer =
        delay == null
            ? null
            : channel.eventLoop().schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    if (exchange != null) {
      fail(exchange, failure);
    }
    channel.close();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    route.closed(this);
    if (exchange != null) {
      fail(exchange, new EOFException("the connection closed before the answer was complete"));
    }
    forget();
  }

  private void onSocketThread(Runnable task) {
    if (channel.eventLoop().inEventLoop()) {
      task.run();
    } else {
      channel.eventLoop().execute(task);
    }
  }
}
