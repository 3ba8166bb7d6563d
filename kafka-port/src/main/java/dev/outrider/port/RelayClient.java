package dev.outrider.port;

import dev.outrider.loop.Futures;
import io.netty.channel.Channel;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestHeader;

/**
 * A connection that is relayed to the broker, on a connection of its own. Requests and answers pass
 * as bytes, and only fetches and the list of versions are decoded. While one of those is being
 * answered no later request is read, so answers stay in order.
 */
final class RelayClient extends Client {
  /** The API's key and version, and the correlation id. */
  private static final int HEAD_BYTES = 8;

  /** Earlier versions cannot carry every codec, and it is for the broker to refuse them. */
  private static final short OLDEST_FETCH = 10;

  private static final int TLS_HANDSHAKE = 0x16;

  private final Relay relay;
  private final BrokerLine broker = new BrokerLine(this);
  private final RelayFetches fetches;
  private boolean hasAskedBeyondLogin;
  private boolean isLoggedIn;

  RelayClient(Clients port, Channel channel, Relay relay) {
    super(port, channel);
    this.relay = relay;
    this.fetches = new RelayFetches(relay, broker);
  }

  @Override
  void serve() {
    Futures.then(
        relay.connect().get(),
        socket -> {
          broker.attach(socket);
          if (isOpen()) {
            relayNext();
          } else {
            broker.close();
          }
        },
        failure -> refuse("its broker cannot be reached (" + failure.getMessage() + ")"));
  }

  private void relayNext() {
    Futures.then(
        requests.read(Integer.BYTES).thenCompose(size -> receive(size.getInt())),
        done -> relay.loop().execute(this::relayNext),
        this::fail);
  }

  private CompletableFuture<Void> receive(int frameBytes) {
    if (frameBytes < 0 || frameBytes >>> 24 == TLS_HANDSHAKE) {
      throw new Refusal("it does not speak Kafka's protocol, or wants TLS where the port has none");
    }
    // SASL's oldest form has frames without a header, which may be shorter than one.
    return requests
        .read(Math.min(frameBytes, HEAD_BYTES))
        .thenCompose(head -> route(frameBytes, head));
  }

  private CompletableFuture<Void> route(int frameBytes, ByteBuffer head) {
    if (head.remaining() == HEAD_BYTES) {
      short key = head.getShort(0);
      short version = head.getShort(Short.BYTES);
      if (head.getInt(Integer.BYTES) == BrokerLine.OWN_ID) {
        throw new Refusal("it used the correlation id of the port's own requests");
      }
      if (ApiKeys.hasId(key) && !BEFORE_LOGIN.contains(ApiKeys.forId(key))) {
        // A broker closes a connection that asks for more before it has logged in.
        isLoggedIn |= hasAskedBeyondLogin;
        hasAskedBeyondLogin = true;
      }
      boolean isOurs =
          key == ApiKeys.API_VERSIONS.id || (key == ApiKeys.FETCH.id && version >= OLDEST_FETCH);
      if (isOurs
          && ApiKeys.forId(key).isVersionSupported(version)
          && frameBytes <= MAX_FRAME_BYTES) {
        charge(costOf(frameBytes));
        return requests
            .fill(ByteBuffer.allocate(frameBytes).put(head))
            .thenCompose(this::answer)
            .thenRun(() -> charge(-costOf(frameBytes)));
      }
    }
    return broker.pass(head, frameBytes);
  }

  private CompletableFuture<Void> answer(ByteBuffer frame) {
    ByteBuffer body = frame.duplicate();
    RequestHeader header;
    ApiMessage request;
    try {
      header = RequestHeader.parse(body);
      request = header.apiKey().messageType.newRequest();
      request.read(new ByteBufferAccessor(body), header.apiVersion());
    } catch (RuntimeException malformed) {
      return broker.pass(frame, frame.remaining());
    }
    Caller caller = identify(header.clientId());
    return request instanceof FetchRequestData fetch
        ? fetches.answer(caller, header, fetch, frame)
        : broker.relayVersions(header, request);
  }

  @Override
  boolean isLoggedIn() {
    return isLoggedIn;
  }

  @Override
  boolean holdsPages() {
    return fetches.holdsPages();
  }

  /** The broker closes a connection that is idle. */
  @Override
  boolean isWaiting() {
    return !holdsPages() && !requests.isBlocked() && !broker.isBlocked();
  }

  @Override
  void closed() {
    broker.close();
    fetches.close();
  }
}
