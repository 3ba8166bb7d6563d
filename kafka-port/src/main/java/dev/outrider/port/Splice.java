package dev.outrider.port;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.requests.RequestHeader;

/**
 * Joins our partitions to the broker's answer to a fetch, of which it decodes only the opening. The
 * broker's records follow as a stream, however many they are.
 *
 * <p>Some clients keep only the last entry of a topic. So our partitions of the broker's first
 * topic join that entry, and the broker must not be asked for any other topic of which we have
 * some.
 */
final class Splice {
  /** Reaches past the count of the first topic's partitions, with the longest name. */
  static final int OPENING_BYTES = 300;

  private static final short FLEXIBLE = 12;

  /** From this version on, a fetch names topics by their ids. */
  static final short BY_ID = 13;

  private final RequestHeader header;
  private final short version;
  private final List<FetchableTopicResponse> ours;
  private final Runnable onTaken;

  /** {@code onTaken} hears when an answer has taken over the records of {@code ours}. */
  Splice(RequestHeader header, List<FetchableTopicResponse> ours, Runnable onTaken) {
    this.header = header;
    this.version = header.apiVersion();
    this.ours = ours;
    this.onTaken = onTaken;
  }

  /**
   * Returns the joined answer as far as {@code opening} reaches, which is what follows the broker's
   * correlation id. The broker's other {@code restBytes} complete it.
   */
  Answer open(ByteBuffer opening, int restBytes) {
    ByteBufferAccessor in = new ByteBufferAccessor(opening);
    if (version >= FLEXIBLE && in.readUnsignedVarint() != 0) {
      throw new Refusal("the header of the broker's answer has a field that is not known");
    }
    // The throttle time, the error and the session.
    opening.position(opening.position() + Integer.BYTES + Short.BYTES + Integer.BYTES);
    ByteBuffer fixed = opening.slice(0, opening.position());
    int topics = readCount(in);
    // Without topics it is a throttle or an error, which holds for ours too.
    List<FetchableTopicResponse> apart = new ArrayList<>(topics == 0 ? List.of() : ours);
    List<FetchResponseData.PartitionData> messages = new ArrayList<>();
    ByteBuffer joint = ByteBuffer.allocate(OPENING_BYTES + Integer.BYTES);
    if (topics > 0) {
      int nameAt = opening.position();
      FetchableTopicResponse same = readTopic(in);
      joint.put(opening.slice(nameAt, opening.position() - nameAt));
      apart.remove(same);
      messages.addAll(same.partitions());
      writeCount(joint, readCount(in) + messages.size());
    }
    joint.flip();
    ByteBuffer count = ByteBuffer.allocate(Long.BYTES);
    writeCount(count, topics + apart.size());
    count.flip();

    ObjectSerializationCache cache = new ObjectSerializationCache();
    int bytes =
        Integer.BYTES
            + fixed.remaining()
            + count.remaining()
            + joint.remaining()
            + opening.remaining()
            + Stream.<Message>concat(apart.stream(), messages.stream())
                .mapToInt(one -> one.size(cache, version))
                .sum();
    Answer answer =
        new Answer(
            topics == 0 ? List.of() : ours,
            Integer.BYTES + bytes,
            out -> {
              out.writeInt(bytes + restBytes);
              out.writeInt(header.correlationId());
              out.writeByteBuffer(fixed);
              out.writeByteBuffer(count);
              apart.forEach(topic -> topic.write(out, cache, version));
              out.writeByteBuffer(joint);
              messages.forEach(partition -> partition.write(out, cache, version));
              out.writeByteBuffer(opening);
            });
    if (topics > 0) {
      onTaken.run();
    }
    return answer;
  }

  /** Returns our entry of the topic that is named next, or an empty one. */
  private FetchableTopicResponse readTopic(ByteBufferAccessor in) {
    Uuid id = version >= BY_ID ? in.readUuid() : Uuid.ZERO_UUID;
    String name =
        version >= BY_ID ? "" : in.readString(version >= FLEXIBLE ? readCount(in) : in.readShort());
    return ours.stream()
        .filter(topic -> topic.topicId().equals(id) && topic.topic().equals(name))
        .findFirst()
        .orElseGet(FetchableTopicResponse::new);
  }

  private int readCount(ByteBufferAccessor in) {
    return version >= FLEXIBLE ? in.readUnsignedVarint() - 1 : in.readInt();
  }

  private void writeCount(ByteBuffer into, int count) {
    if (version >= FLEXIBLE) {
      new ByteBufferAccessor(into).writeUnsignedVarint(count + 1);
    } else {
      into.putInt(count);
    }
  }
}
