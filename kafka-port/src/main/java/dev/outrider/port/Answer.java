package dev.outrider.port;

import dev.outrider.buffers.Cursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.ResponseHeader;

/**
 * A response as it goes to the socket: its own bytes on the heap, and its records in their pages.
 */
final class Answer implements AutoCloseable {
  private final List<Batches> records;
  private final Cursor bytes;
  private final int heapBytes;
  private final long recordBytes;

  /**
   * Takes over the records of these topics, which {@code content} writes among its so many bytes.
   */
  Answer(List<FetchableTopicResponse> topics, int totalBytes, Consumer<Writable> content) {
    records =
        topics.stream()
            .flatMap(topic -> topic.partitions().stream())
            .map(FetchResponseData.PartitionData::records)
            .filter(Batches.class::isInstance)
            .map(Batches.class::cast)
            .toList();
    recordBytes = records.stream().mapToLong(Batches::sizeInBytes).sum();
    heapBytes = (int) (totalBytes - recordBytes);
    Parts parts = new Parts(ByteBuffer.allocate(heapBytes));
    content.accept(parts);
    bytes = new Cursor(parts.cut());
  }

  /** Returns a whole response, which takes over the body's records. */
  static Answer to(RequestHeader request, ApiMessage body, short version) {
    ResponseHeader header = request.toResponseHeader();
    ObjectSerializationCache cache = new ObjectSerializationCache();
    int frameBytes = header.data().size(cache, header.headerVersion()) + body.size(cache, version);
    return new Answer(
        body instanceof FetchResponseData fetched ? fetched.responses() : List.of(),
        Integer.BYTES + frameBytes,
        out -> {
          out.writeInt(frameBytes);
          header.data().write(out, cache, header.headerVersion());
          body.write(out, cache, version);
        });
  }

  private static final class Parts extends ByteBufferAccessor {
    private final List<ByteBuffer> parts = new ArrayList<>();
    private int cutAt;

    Parts(ByteBuffer heap) {
      super(heap);
    }

    @Override
    public void writeRecords(BaseRecords records) {
      if (records instanceof Batches batches) {
        cut().addAll(batches.views());
      } else {
        super.writeRecords(records);
      }
    }

    List<ByteBuffer> cut() {
      parts.add(buffer().slice(cutAt, buffer().position() - cutAt));
      cutAt = buffer().position();
      return parts;
    }
  }

  boolean hasRemaining() {
    return bytes.hasRemaining();
  }

  List<ByteBuffer> next(int maxBytes) {
    return bytes.views(maxBytes);
  }

  int heapBytes() {
    return heapBytes;
  }

  long recordBytes() {
    return recordBytes;
  }

  @Override
  public void close() {
    records.forEach(Batches::close);
  }
}
