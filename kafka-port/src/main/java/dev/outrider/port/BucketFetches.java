package dev.outrider.port;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.loop.EventLoop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;

/** Answers the fetches of one connection from the bucket alone. */
final class BucketFetches {
  private final Fetcher fetcher;
  private final Marks marks;
  private final Map<TopicPartition, Bounds> lastTold = new HashMap<>();

  BucketFetches(EventLoop loop, NamedReads reads, Marks marks, long pageBytes) {
    this.fetcher = new Fetcher(loop, reads::read, pageBytes, Fetcher.MIN_WAIT);
    this.marks = marks;
  }

  /** The receiver must make an {@link Answer} of it, which closes its records. */
  CompletableFuture<FetchResponseData> fetch(Caller caller, FetchRequestData request) {
    if (request.sessionEpoch() > FetchMetadata.INITIAL_EPOCH) {
      // No session is ever begun, and this fetch names only what has changed since its last.
      return completedFuture(
          new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code()));
    }
    List<PartitionReads.Ask> asks =
        request.topics().stream()
            .flatMap(
                topic ->
                    topic.partitions().stream()
                        .map(one -> PartitionReads.Ask.of(caller, request, topic.topic(), one)))
            .toList();
    return fetcher
        .gather(asks, request.maxBytes(), request.maxWaitMs())
        .thenApply(portions -> answerOf(caller, request, portions));
  }

  /** Clients discard an answer that leaves out a partition, so the others are there and empty. */
  private FetchResponseData answerOf(
      Caller caller, FetchRequestData request, Map<TopicPartition, Portion> portions) {
    FetchResponseData all = new FetchResponseData();
    for (FetchRequestData.FetchTopic topic : request.topics()) {
      FetchResponseData.FetchableTopicResponse ofTopic =
          new FetchResponseData.FetchableTopicResponse().setTopic(topic.topic());
      for (FetchRequestData.FetchPartition one : topic.partitions()) {
        TopicPartition named = new TopicPartition(topic.topic(), one.partition());
        Portion portion =
            requireNonNullElseGet(
                portions.remove(named),
                () -> Portion.without(Errors.NONE, lastTold.getOrDefault(named, Bounds.UNKNOWN)));
        if (portion.mark() != null) {
          marks.add(caller, named, portion.mark());
          lastTold.put(named, portion.bounds());
        }
        ofTopic.partitions().add(portion.toAnswer(one.partition()));
      }
      all.responses().add(ofTopic);
    }
    return all;
  }

  void close() {
    fetcher.close();
  }
}
