package dev.outrider.port;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.requests.ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP;
import static org.apache.kafka.common.requests.ListOffsetsRequest.LATEST_TIERED_TIMESTAMP;

import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.apache.kafka.common.requests.RequestHeader;
import org.jspecify.annotations.Nullable;

/**
 * How far each partition of one client is tiered, as the broker has told that client. So nothing is
 * asked of the store for a consumer that only tails, or that may not know of its topic. An answer
 * that is out of date costs only speed.
 */
final class Tiers {
  private static final Duration FRESH = Duration.ofSeconds(5);

  /** The first versions that know ids, the first local offset, and the last tiered one. */
  private static final short METADATA_BY_ID = 12;

  private static final short EARLIEST_LOCAL = 8;
  private static final short LATEST_TIERED = 9;

  private static final int PLACE_BYTES = 256;

  /** A client that has been through more partitions than this has left most of them. */
  private static final int MAX_PLACES = 10_000;

  /** A topic as a fetch names it: by its id or, in older versions, by its name. */
  record Name(String name, Uuid id) {
    static Name of(FetchTopic topic) {
      return new Name(topic.topic(), topic.topicId());
    }

    boolean isId() {
      return !id.equals(Uuid.ZERO_UUID);
    }
  }

  /** One partition of the client. */
  static final class Place {
    /** Null unless the broker has described its topic. */
    @Nullable PartitionId partition;

    /** The offsets before this one are tiered. */
    long tieredEnd;

    /** Until then it is left to the broker. */
    long restsUntilNanos;

    /** What the broker last said of its offsets. */
    Bounds told = Bounds.UNKNOWN;
  }

  private final EventLoop loop;
  private final BrokerLine broker;
  private final Map<Name, Map<Integer, Place>> places = new HashMap<>();
  private long count;
  private long staleNanos;

  Tiers(EventLoop loop, BrokerLine broker) {
    this.loop = loop;
    this.broker = broker;
    this.staleNanos = loop.nanoTime();
  }

  /** The fetch must have been {@linkplain #survey surveyed}. */
  Place placeOf(FetchTopic topic, FetchPartition one) {
    return requireNonNull(requireNonNull(places.get(Name.of(topic))).get(one.partition()));
  }

  /** Asks the broker about a fetch's new partitions and, now and then, about all. */
  CompletableFuture<Void> survey(RequestHeader header, FetchRequestData fetch) {
    long now = loop.nanoTime();
    Map<Name, Map<Integer, Place>> asked = new HashMap<>();
    if (now - staleNanos >= 0) {
      staleNanos = now + FRESH.toNanos();
      if (count > MAX_PLACES) {
        broker.charge(-count * PLACE_BYTES);
        count = 0;
        places.clear();
      }
      asked.putAll(places);
    }
    long before = count;
    for (FetchTopic topic : fetch.topics()) {
      Name name = Name.of(topic);
      for (FetchPartition one : topic.partitions()) {
        Map<Integer, Place> known = places.computeIfAbsent(name, key -> new HashMap<>());
        if (!known.containsKey(one.partition())) {
          Place place = new Place();
          place.restsUntilNanos = now;
          known.put(one.partition(), place);
          asked.computeIfAbsent(name, key -> new HashMap<>()).put(one.partition(), place);
          count++;
        }
      }
    }
    broker.charge((count - before) * PLACE_BYTES);
    // One request for metadata cannot have both names and ids.
    boolean byId = header.apiVersion() >= Splice.BY_ID;
    asked.keySet().removeIf(name -> name.isId() != byId);
    return asked.isEmpty() ? completedFuture(null) : describe(header, asked, byId);
  }

  private CompletableFuture<Void> describe(
      RequestHeader header, Map<Name, Map<Integer, Place>> asked, boolean byId) {
    MetadataRequestData request = new MetadataRequestData().setAllowAutoTopicCreation(false);
    for (Name name : asked.keySet()) {
      request
          .topics()
          .add(new MetadataRequestTopic().setName(byId ? null : name.name()).setTopicId(name.id()));
    }
    return broker
        .ask(header, METADATA_BY_ID, request, new MetadataResponseData())
        .thenCompose(answer -> findEnds(header, identify(asked, answer, byId)));
  }

  /** Forgets how far these are tiered, and returns by name those that the broker has described. */
  private static Map<String, Map<Integer, Place>> identify(
      Map<Name, Map<Integer, Place>> asked, MetadataResponseData answer, boolean byId) {
    asked.values().forEach(ofTopic -> ofTopic.values().forEach(place -> place.tieredEnd = 0));
    Map<String, Map<Integer, Place>> described = new HashMap<>();
    for (MetadataResponseData.MetadataResponseTopic topic : answer.topics()) {
      Name name = byId ? new Name("", topic.topicId()) : new Name(topic.name(), Uuid.ZERO_UUID);
      Map<Integer, Place> ofTopic = asked.get(name);
      if (ofTopic != null && topic.errorCode() == Errors.NONE.code()) {
        described.put(topic.name(), ofTopic);
        String id = topic.topicId().toString();
        ofTopic.forEach(
            (number, place) ->
                place.partition = number < 0 ? null : new PartitionId(topic.name(), id, number));
      }
    }
    return described;
  }

  private CompletableFuture<Void> findEnds(
      RequestHeader header, Map<String, Map<Integer, Place>> topics) {
    // A broker that has just started knows only the first of the two.
    return findEnds(header, topics, EARLIEST_LOCAL_TIMESTAMP, EARLIEST_LOCAL, 0)
        .thenCompose(
            done ->
                broker.speaks(ApiKeys.LIST_OFFSETS, LATEST_TIERED)
                    ? findEnds(header, topics, LATEST_TIERED_TIMESTAMP, LATEST_TIERED, 1)
                    : completedFuture(null));
  }

  /** Notes that all is tiered before the offset that the broker names, plus {@code more}. */
  private CompletableFuture<Void> findEnds(
      RequestHeader header,
      Map<String, Map<Integer, Place>> topics,
      long which,
      short version,
      int more) {
    // With this id a follower answers too, as it must for a consumer in its rack.
    ListOffsetsRequestData request =
        new ListOffsetsRequestData().setReplicaId(ListOffsetsRequest.DEBUGGING_REPLICA_ID);
    topics.forEach(
        (name, ofTopic) -> {
          ListOffsetsTopic topic = new ListOffsetsTopic().setName(name);
          for (int number : ofTopic.keySet()) {
            topic
                .partitions()
                .add(new ListOffsetsPartition().setPartitionIndex(number).setTimestamp(which));
          }
          request.topics().add(topic);
        });
    return broker
        .ask(header, version, request, new ListOffsetsResponseData())
        .thenAccept(
            answer -> {
              for (ListOffsetsResponseData.ListOffsetsTopicResponse topic : answer.topics()) {
                for (ListOffsetsResponseData.ListOffsetsPartitionResponse one :
                    topic.partitions()) {
                  Place place =
                      topics.getOrDefault(topic.name(), Map.of()).get(one.partitionIndex());
                  if (place != null && one.errorCode() == Errors.NONE.code()) {
                    place.tieredEnd = Math.max(place.tieredEnd, one.offset() + more);
                  }
                }
              }
            });
  }
}
