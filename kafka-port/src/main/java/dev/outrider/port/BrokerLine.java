package dev.outrider.port;

import dev.outrider.loop.Futures;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiVersionsResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.jspecify.annotations.Nullable;

/**
 * One client's connection to the broker. It carries the client's requests, and one of ours at a
 * time, which the broker takes for the client's and so answers with the client's rights.
 */
final class BrokerLine {
  /**
   * The correlation id of our own requests. A client that uses it is cut off, or it could have the
   * answer to a request of its own taken for the broker's consent.
   */
  static final int OWN_ID = 0xCF55_5452;

  /** Enough to describe 200,000 partitions. */
  private static final int MAX_OWN_ANSWER_BYTES = 8 << 20;

  /** The first bytes of a TLS alert, read as a frame's size. */
  private static final int TLS_ALERT = 0x1503;

  private final Client client;
  private final Inflow requests;
  private final Inflow answers;

  /** Takes the answer to our own request, given how many bytes follow its correlation id. */
  private @Nullable IntFunction<CompletableFuture<?>> awaited;

  private @Nullable ApiVersionsResponse versions;

  BrokerLine(Client client) {
    this.client = client;
    this.requests = client.requests;
    this.answers = new Inflow(client);
  }

  void attach(ChannelHandlerContext last) {
    answers.attach(last);
    relayNext();
  }

  private void relayNext() {
    Futures.then(
        answers.read(Integer.BYTES).thenCompose(size -> receive(size.getInt())),
        done -> answers.context().executor().execute(this::relayNext),
        client::fail);
  }

  private CompletableFuture<?> receive(int frameBytes) {
    if (frameBytes < 0 || (versions == null && frameBytes >>> 16 == TLS_ALERT)) {
      throw new Refusal(
          "kafka.broker is not a listener of Kafka without TLS, and no other can be relayed");
    }
    return answers
        .read(Math.min(frameBytes, Integer.BYTES))
        .thenCompose(
            id -> {
              int rest = frameBytes - id.remaining();
              IntFunction<CompletableFuture<?>> own = awaited;
              if (own == null || id.remaining() < Integer.BYTES || id.getInt(0) != OWN_ID) {
                return answers.pass(framed(frameBytes, id), rest, requests);
              }
              awaited = null;
              return own.apply(rest).thenRun(() -> {});
            });
  }

  private static ByteBuffer framed(int frameBytes, ByteBuffer head) {
    return ByteBuffer.allocate(Integer.BYTES + head.remaining())
        .putInt(frameBytes)
        .put(head)
        .flip();
  }

  /**
   * Passes on a request of the client, of which {@code head} has been read. Its answer passes too.
   */
  CompletableFuture<Void> pass(ByteBuffer head, int frameBytes) {
    int rest = frameBytes - head.remaining();
    return requests.pass(framed(frameBytes, head), rest, answers);
  }

  private <T> CompletableFuture<T> exchange(
      RequestHeader header,
      short version,
      ApiMessage request,
      IntFunction<CompletableFuture<T>> take) {
    CompletableFuture<T> result = new CompletableFuture<>();
    awaited = rest -> take.apply(rest).thenApply(result::complete);
    RequestHeader own =
        new RequestHeader(ApiKeys.forId(request.apiKey()), version, header.clientId(), OWN_ID);
    ByteBuffer frame = RequestUtils.serialize(own.data(), own.headerVersion(), request, version);
    var unused =
        answers.context().writeAndFlush(Unpooled.wrappedBuffer(framed(frame.remaining(), frame)));
    return result;
  }

  /**
   * Asks on behalf of the client that sent {@code header}. The answer is read into {@code empty}.
   */
  <T extends ApiMessage> CompletableFuture<T> ask(
      RequestHeader header, short version, ApiMessage request, T empty) {
    return exchange(header, version, request, this::readWhole)
        .thenApply(
            bytes -> {
              ByteBufferAccessor answer = new ByteBufferAccessor(bytes.position(0));
              new ResponseHeaderData()
                  .read(answer, ApiKeys.forId(request.apiKey()).responseHeaderVersion(version));
              empty.read(answer, version);
              return empty;
            });
  }

  /** Returns our answer from its correlation id on. */
  private CompletableFuture<ByteBuffer> readWhole(int rest) {
    if (rest > MAX_OWN_ANSWER_BYTES) {
      throw new Refusal("the broker's answer about its partitions has " + rest + " bytes");
    }
    client.charge(rest);
    return answers
        .fill(ByteBuffer.allocate(Integer.BYTES + rest).putInt(OWN_ID))
        .whenComplete((bytes, failure) -> client.charge(-rest));
  }

  /** Keeps the client to versions of Fetch that we can decode, however new the broker is. */
  CompletableFuture<Void> relayVersions(RequestHeader header, ApiMessage request) {
    return exchange(header, header.apiVersion(), request, this::readWhole)
        .thenCompose(
            bytes -> {
              ApiVersionsResponse told =
                  ApiVersionsResponse.parse(
                      new ByteBufferAccessor(
                          bytes.slice(Integer.BYTES, bytes.limit() - Integer.BYTES)),
                      header.apiVersion());
              ApiVersionsResponseData.ApiVersion fetch = told.apiVersion(ApiKeys.FETCH.id);
              if (told.data().errorCode() != Errors.NONE.code() || fetch == null) {
                // A refusal may be in another version than the request.
                return answers.pass(
                    framed(bytes.limit(), bytes.putInt(0, header.correlationId())), 0, requests);
              }
              versions = told;
              fetch.setMaxVersion(
                  (short) Math.min(fetch.maxVersion(), ApiKeys.FETCH.latestVersion()));
              return answer(Answer.to(header, told.data(), header.apiVersion()));
            });
  }

  /** Returns false also if the client has not asked for the broker's versions. */
  boolean speaks(ApiKeys api, short version) {
    ApiVersionsResponseData.ApiVersion range =
        versions == null ? null : versions.apiVersion(api.id);
    return range != null && version <= range.maxVersion();
  }

  /** Answers the client. No answer of the broker may be outstanding, as after one to ourselves. */
  CompletableFuture<Void> answer(Answer answer) {
    return client.send(answer);
  }

  /**
   * Sends a fetch in place of the client's, and streams its answer to the client with {@code ours}
   * joined to it.
   */
  CompletableFuture<Void> forward(RequestHeader header, FetchRequestData fetch, Splice ours) {
    return exchange(
        header,
        header.apiVersion(),
        fetch,
        rest -> {
          int opening = Math.min(rest, Splice.OPENING_BYTES);
          return answers
              .read(opening)
              .thenCompose(bytes -> answer(ours.open(bytes, rest - opening)))
              .thenCompose(sent -> answers.pass(ByteBuffer.allocate(0), rest - opening, requests));
        });
  }

  void charge(long bytes) {
    client.charge(bytes);
  }

  boolean isBlocked() {
    return answers.isBlocked();
  }

  void close() {
    answers.close();
  }
}
