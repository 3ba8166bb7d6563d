package dev.outrider.port;

import dev.outrider.loop.Futures;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A connection to a port that answers everything from the bucket, one request after another. */
final class BucketClient extends Client {
  /** All that a client may send before it has logged in. */
  private static final int MAX_LOGIN_BYTES = 8 << 10;

  private static final long LOGIN_TICKS = Duration.ofSeconds(5).dividedBy(Clients.TICK);

  final BucketFetches fetches;
  final Login login = new Login();

  private final Apis apis;
  private @Nullable Answer leaving;
  private boolean isBusy;
  private long loginBytes;
  private long ageTicks;

  BucketClient(Clients port, Channel channel, Apis apis, BucketFetches fetches) {
    super(port, channel);
    this.apis = apis;
    this.fetches = fetches;
  }

  @Override
  void serve() {
    answerNext();
  }

  private void answerNext() {
    Futures.then(
        requests
            .read(Integer.BYTES)
            .thenCompose(size -> receive(size.getInt()))
            .thenCompose(this::answer),
        sent -> {
          leaving = null;
          isBusy = false;
          String failure = login.failure();
          if (failure != null) {
            refuse(failure);
          } else {
            answerNext();
          }
        },
        this::fail);
  }

  private CompletableFuture<ByteBuffer> receive(int frameBytes) {
    if (frameBytes <= 0 || frameBytes > (isLoggedIn() ? MAX_FRAME_BYTES : MAX_LOGIN_BYTES)) {
      throw new Refusal(
          "it announced a request of "
              + frameBytes
              + " bytes; does it speak Kafka's protocol, with TLS only if the port has it?");
    }
    loginBytes += isLoggedIn() ? 0 : Integer.BYTES + frameBytes;
    if (loginBytes > MAX_LOGIN_BYTES) {
      throw new Refusal("it sent too much before it logged in");
    }
    charge(costOf(frameBytes));
    return requests.read(frameBytes);
  }

  private CompletableFuture<Void> answer(ByteBuffer request) {
    isBusy = true;
    return apis.answer(this, request)
        .thenCompose(
            answer -> {
              leaving = answer;
              charge(-costOf(request.capacity()));
              return send(answer);
            });
  }

  @Override
  void tick() {
    super.tick();
    if (++ageTicks > LOGIN_TICKS && !isLoggedIn()) {
      refuse("it did not log in in time; clients need SASL/PLAIN");
    }
  }

  @Override
  boolean isLoggedIn() {
    return login.isDone();
  }

  @Override
  boolean holdsPages() {
    return leaving != null && leaving.recordBytes() > 0;
  }

  @Override
  boolean isWaiting() {
    return isBusy && leaving == null;
  }

  @Override
  void closed() {
    fetches.close();
  }

  InetSocketAddress localAddress() {
    return (InetSocketAddress) channel.localAddress();
  }
}
