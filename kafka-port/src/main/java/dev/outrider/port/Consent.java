package dev.outrider.port;

import static java.util.Objects.requireNonNullElseGet;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.apache.kafka.common.requests.FetchResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.jspecify.annotations.Nullable;

/**
 * Asks the broker whether records from the bucket are those that it would send to a client.
 *
 * <p>The question is a fetch by topic id, from the greatest possible offset, that claims to have
 * read the bucket's last leader epoch. The broker checks the client's rights, the id and its
 * leadership, finds that the epoch ended sooner, and says where, along with its offsets. It reads
 * no log for that. If the epoch reaches to the bucket's end, the whole bucket is a prefix of the
 * broker's log, with the markers that decide its transactions.
 */
final class Consent {
  /** Why records were not sent. */
  enum Doubt {
    /** The broker has an error for this client, another replica, or other offsets. */
    BROKER,
    /** The broker's history is not the bucket's. */
    HISTORY,
    /** The bucket has a hole or damage there, a transaction without its end, or a failing store. */
    BUCKET,
    /** The store has not answered in time. */
    SLOW
  }

  private final FetchRequestData question;
  private final Map<Uuid, FetchTopic> topics = new LinkedHashMap<>();
  private final Map<TopicIdPartition, PartitionData> answers = new HashMap<>();
  private int throttleMillis;

  /** The question also closes the client's session, if it has one. */
  Consent(FetchRequestData fetch) {
    question =
        new FetchRequestData()
            .setIsolationLevel(fetch.isolationLevel())
            .setRackId(fetch.rackId())
            .setSessionId(fetch.sessionId())
            .setSessionEpoch(FetchMetadata.FINAL_EPOCH);
  }

  void add(PartitionId partition, int currentLeaderEpoch, Bounds bucket) {
    topics
        .computeIfAbsent(
            Uuid.fromString(partition.topicId()), id -> new FetchTopic().setTopicId(id))
        .partitions()
        .add(
            new FetchPartition()
                .setPartition(partition.number())
                .setCurrentLeaderEpoch(currentLeaderEpoch)
                .setLastFetchedEpoch(bucket.lastEpoch())
                .setFetchOffset(Long.MAX_VALUE));
  }

  CompletableFuture<Void> ask(BrokerLine broker, RequestHeader header) {
    return broker
        .ask(
            header,
            Splice.BY_ID,
            question.setTopics(List.copyOf(topics.values())),
            new FetchResponseData())
        .thenAccept(
            answer -> {
              throttleMillis = answer.throttleTimeMs();
              for (FetchResponseData.FetchableTopicResponse topic : answer.responses()) {
                for (PartitionData one : topic.partitions()) {
                  answers.put(
                      new TopicIdPartition(topic.topicId(), one.partitionIndex(), null), one);
                }
              }
            });
  }

  int throttleMillis() {
    return throttleMillis;
  }

  /** Returns the broker's offsets of a partition that was asked about. */
  Bounds boundsOf(PartitionId partition) {
    PartitionData told = answerFor(partition);
    return new Bounds(
        told.logStartOffset(), told.highWatermark(), told.lastStableOffset(), LeaderEpochs.NONE);
  }

  /** Returns null if the broker would send what was read, from a bucket with these bounds. */
  @Nullable Doubt doubtOf(Marks.Mark read, Bounds bucket) {
    PartitionData told = answerFor(read.partition());
    if (told.errorCode() != Errors.NONE.code() || FetchResponse.isPreferredReplica(told)) {
      return Doubt.BROKER;
    } else if (told.divergingEpoch().epoch() != bucket.lastEpoch()
        || told.divergingEpoch().endOffset() < bucket.highWatermark()) {
      return Doubt.HISTORY;
    }
    boolean readCommitted = question.isolationLevel() != IsolationLevel.READ_UNCOMMITTED.id();
    long limit = readCommitted ? told.lastStableOffset() : told.highWatermark();
    return read.from() < told.logStartOffset() || read.next() > limit ? Doubt.BROKER : null;
  }

  private PartitionData answerFor(PartitionId partition) {
    return requireNonNullElseGet(
        answers.get(
            new TopicIdPartition(Uuid.fromString(partition.topicId()), partition.number(), null)),
        () -> new PartitionData().setErrorCode(Errors.UNKNOWN_SERVER_ERROR.code()));
  }
}
