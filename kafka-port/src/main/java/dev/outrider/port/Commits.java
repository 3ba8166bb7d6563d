package dev.outrider.port;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.Futures;
import dev.outrider.port.CommittedOffsets.Committed;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartition;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.OffsetFetchResponse;

/**
 * Answers OffsetCommit and OffsetFetch. An offset belongs to a topic's id, so a group starts afresh
 * on a topic that is created again, and finds its old offsets under {@code NAME-ID}.
 */
final class Commits {
  private static final int MAX_REMEMBERED = 10_000;

  private record Asker(Caller caller, String group, String name) {}

  private final Topics topics;
  private final Marks marks;
  private final Groups groups;
  private final CommittedOffsets committed;

  /** What a name meant when a client last asked for its offsets, as each does before it reads. */
  private final Cache<Asker, Topics.Topic> meant =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_REMEMBERED).build();

  Commits(Topics topics, Marks marks, Groups groups, CommittedOffsets committed) {
    this.topics = topics;
    this.marks = marks;
    this.groups = groups;
    this.committed = committed;
  }

  Set<String> groups() {
    return committed.groups();
  }

  CompletableFuture<OffsetCommitResponseData> commit(
      Caller caller, OffsetCommitRequestData request) {
    List<OffsetCommitRequestTopic> asked = request.topics();
    return Futures.all(asked.stream().map(topic -> topics.find(topic.name())).toList())
        .thenCompose(
            found -> {
              // Only now, because the member may have lost its partitions during the search.
              Errors ofGroup = groups.mayCommit(request);
              committed.expire(groups::hasMembers);
              OffsetCommitResponseData answer =
                  answer(
                      request,
                      (index, one) ->
                          ofGroup != Errors.NONE
                              ? ofGroup
                              : put(
                                  caller,
                                  request.groupId(),
                                  asked.get(index).name(),
                                  found.get(index),
                                  one));
              return committed.saved().thenApply(saved -> answer);
            })
        .exceptionally(
            failure -> answer(request, (index, one) -> Errors.COORDINATOR_NOT_AVAILABLE));
  }

  private Errors put(
      Caller caller,
      String group,
      String name,
      Optional<Topics.Topic> topic,
      OffsetCommitRequestPartition one) {
    int number = one.partitionIndex();
    if (topic.isEmpty() || number < 0 || number >= topic.get().partitions()) {
      return Errors.UNKNOWN_TOPIC_OR_PARTITION;
    }
    // The name may have passed to a newer topic since this client read up to the offset. Its mark
    // says so, unless it has read from another node.
    Topics.Topic asked =
        requireNonNullElse(meant.getIfPresent(new Asker(caller, group, name)), topic.get());
    PartitionId partition =
        marks
            .find(caller, new TopicPartition(name, number), one.committedOffset())
            .map(Marks.Mark::partition)
            .orElse(asked.partition(number));
    return committed.put(
        group, partition, one.committedOffset(), requireNonNullElse(one.committedMetadata(), ""));
  }

  private static OffsetCommitResponseData answer(
      OffsetCommitRequestData request,
      BiFunction<Integer, OffsetCommitRequestPartition, Errors> outcome) {
    OffsetCommitResponseData answer = new OffsetCommitResponseData();
    for (int index = 0; index < request.topics().size(); index++) {
      OffsetCommitRequestTopic topic = request.topics().get(index);
      OffsetCommitResponseTopic ofTopic = new OffsetCommitResponseTopic().setName(topic.name());
      for (OffsetCommitRequestPartition one : topic.partitions()) {
        ofTopic
            .partitions()
            .add(
                new OffsetCommitResponsePartition()
                    .setPartitionIndex(one.partitionIndex())
                    .setErrorCode(outcome.apply(index, one).code()));
      }
      answer.topics().add(ofTopic);
    }
    return answer;
  }

  CompletableFuture<OffsetFetchResponseData> fetch(Caller caller, OffsetFetchRequestData request) {
    Map<PartitionId, Committed> all = committed.of(request.groupId());
    List<CompletableFuture<OffsetFetchResponseTopic>> answers = new ArrayList<>();
    if (request.topics() == null) {
      all.keySet().stream()
          .collect(Collectors.groupingBy(one -> new Topics.Topic(one.topic(), one.topicId(), 0)))
          .forEach((topic, partitions) -> answers.add(fetchUnnamed(topic, partitions, all)));
    } else {
      for (OffsetFetchRequestData.OffsetFetchRequestTopic topic : request.topics()) {
        Asker asker = new Asker(caller, request.groupId(), topic.name());
        answers.add(fetchNamed(asker, topic.partitionIndexes(), all));
      }
    }
    return Futures.all(answers)
        .thenApply(
            found ->
                new OffsetFetchResponseData()
                    .setTopics(
                        found.stream().filter(topic -> !topic.partitions().isEmpty()).toList()))
        .exceptionally(
            failure -> {
              // "No offset" would send the client to its reset policy, and old versions have no
              // error for a whole answer.
              throw new Refusal(
                  "its group's topics cannot be found: " + Futures.cause(failure).getMessage());
            });
  }

  private CompletableFuture<OffsetFetchResponseTopic> fetchNamed(
      Asker asker, List<Integer> numbers, Map<PartitionId, Committed> all) {
    return topics
        .find(asker.name())
        .thenApply(
            found -> {
              if (found.isPresent() && Groups.isId(asker.group())) {
                meant.put(asker, found.get());
              }
              return offsets(asker.name(), found, numbers, all);
            });
  }

  private CompletableFuture<OffsetFetchResponseTopic> fetchUnnamed(
      Topics.Topic topic, List<PartitionId> partitions, Map<PartitionId, Committed> all) {
    List<Integer> numbers = partitions.stream().map(PartitionId::number).toList();
    return topics
        .find(topic.name())
        .thenApply(
            now -> {
              if (now.isEmpty()) {
                return new OffsetFetchResponseTopic().setName(topic.name());
              }
              String name = now.get().id().equals(topic.id()) ? topic.name() : topic.nameWithId();
              return offsets(name, Optional.of(topic), numbers, all);
            });
  }

  private static OffsetFetchResponseTopic offsets(
      String name,
      Optional<Topics.Topic> topic,
      List<Integer> numbers,
      Map<PartitionId, Committed> all) {
    OffsetFetchResponseTopic answer = new OffsetFetchResponseTopic().setName(name);
    for (int number : numbers) {
      Optional<Committed> one = topic.map(found -> all.get(found.partition(number)));
      answer
          .partitions()
          .add(
              new OffsetFetchResponsePartition()
                  .setPartitionIndex(number)
                  .setCommittedOffset(
                      one.map(Committed::offset).orElse(OffsetFetchResponse.INVALID_OFFSET))
                  .setMetadata(one.map(Committed::metadata).orElse("")));
    }
    return answer;
  }
}
