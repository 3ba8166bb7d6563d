package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** One end of a connection that speaks Kafka's protocol by hand. */
public final class RawKafka implements AutoCloseable {
  private static final int CORRELATION_ID = 7;

  private final Socket socket;

  public RawKafka(Socket socket) throws IOException {
    this.socket = socket;
    socket.setSoTimeout(60_000);
  }

  public static RawKafka to(int port) throws IOException {
    return new RawKafka(new Socket(InetAddress.getLoopbackAddress(), port));
  }

  public Socket socket() {
    return socket;
  }

  public RawKafka logIn(String user, String password) throws IOException {
    ask(new SaslHandshakeRequestData().setMechanism("PLAIN"), 1);
    ask(
        new SaslAuthenticateRequestData()
            .setAuthBytes(("\0" + user + "\0" + password).getBytes(UTF_8)),
        1);
    return this;
  }

  public void send(ApiMessage request, int version, int correlationId) throws IOException {
    RequestHeader header =
        new RequestHeader(ApiKeys.forId(request.apiKey()), (short) version, "raw", correlationId);
    write(RequestUtils.serialize(header.data(), header.headerVersion(), request, (short) version));
  }

  /** Returns the answer, which must take up its whole frame. */
  public ApiMessage ask(ApiMessage request, int version) throws IOException {
    send(request, version, CORRELATION_ID);
    ApiKeys api = ApiKeys.forId(request.apiKey());
    ByteBuffer frame = read();
    int id =
        ResponseHeader.parse(frame, api.responseHeaderVersion((short) version)).correlationId();
    ApiMessage answer = api.messageType.newResponse();
    answer.read(new ByteBufferAccessor(frame), (short) version);
    if (id != CORRELATION_ID || frame.hasRemaining()) {
      throw new IOException(
          "an answer with the id " + id + " and " + frame.remaining() + " bytes too many");
    }
    return answer;
  }

  /** Returns the next frame, without its size. */
  public ByteBuffer read() throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    byte[] frame = new byte[in.readInt()];
    in.readFully(frame);
    return ByteBuffer.wrap(frame);
  }

  public void write(ByteBuffer frame) throws IOException {
    socket
        .getOutputStream()
        .write(
            ByteBuffer.allocate(Integer.BYTES + frame.remaining())
                .putInt(frame.remaining())
                .put(frame)
                .array());
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
