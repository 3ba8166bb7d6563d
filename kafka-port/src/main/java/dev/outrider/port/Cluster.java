package dev.outrider.port;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.loop.Futures;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.FindCoordinatorRequest;
import org.apache.kafka.common.requests.MetadataRequest;

/**
 * Tells clients of the nodes, and which of them leads each partition. That only spreads the load,
 * since any node can serve any partition, so the nodes need not talk to each other.
 */
record Cluster(Topics topics, List<InetSocketAddress> nodes) {
  /** One node has all groups, so that their offsets stay where they are when nodes are added. */
  private static final int COORDINATOR = 0;

  private List<InetSocketAddress> nodesSeenFrom(InetSocketAddress local) {
    return nodes.isEmpty()
        ? List.of(
            InetSocketAddress.createUnresolved(
                local.getAddress().getHostAddress(), local.getPort()))
        : nodes;
  }

  CompletableFuture<MetadataResponseData> describe(
      MetadataRequest request, InetSocketAddress local) {
    MetadataResponseData answer =
        new MetadataResponseData().setClusterId("outrider").setControllerId(COORDINATOR);
    for (InetSocketAddress node : nodesSeenFrom(local)) {
      answer
          .brokers()
          .add(
              new MetadataResponseBroker()
                  .setNodeId(answer.brokers().size())
                  .setHost(node.getHostString())
                  .setPort(node.getPort()));
    }
    if (request.isAllTopics()) {
      return topics
          .names()
          .exceptionally(
              failure -> {
                // An answer without topics would say that there are none.
                throw new Refusal(
                    "the bucket cannot be listed: " + Futures.cause(failure).getMessage());
              })
          .thenCompose(names -> describe(names, answer));
    }
    // Topics have no ids here, so a topic that is asked for by one is unknown.
    return describe(
        request.data().topics().stream()
            .map(topic -> requireNonNullElse(topic.name(), ""))
            .distinct()
            .toList(),
        answer);
  }

  private CompletableFuture<MetadataResponseData> describe(
      List<String> names, MetadataResponseData answer) {
    return Futures.all(names.stream().map(this::describe).toList())
        .thenApply(
            described -> {
              described.forEach(answer.topics()::add);
              return answer;
            });
  }

  private CompletableFuture<MetadataResponseTopic> describe(String name) {
    MetadataResponseTopic answer = new MetadataResponseTopic().setName(name);
    return topics
        .find(name)
        .thenApply(
            found ->
                found.isEmpty()
                    ? answer.setErrorCode(Errors.UNKNOWN_TOPIC_OR_PARTITION.code())
                    : answer.setPartitions(
                        IntStream.range(0, found.get().partitions())
                            .mapToObj(number -> partition(found.get().name(), number))
                            .toList()))
        .exceptionally(failure -> answer.setErrorCode(Errors.LEADER_NOT_AVAILABLE.code()));
  }

  /**
   * It names no leader epoch, because Java's consumer would wait for one as high as its records'.
   */
  private MetadataResponsePartition partition(String topic, int number) {
    int leader = Math.floorMod(topic.hashCode() + (long) number, Math.max(1, nodes.size()));
    return new MetadataResponsePartition()
        .setPartitionIndex(number)
        .setLeaderId(leader)
        .setLeaderEpoch(RecordBatch.NO_PARTITION_LEADER_EPOCH)
        .setReplicaNodes(List.of(leader))
        .setIsrNodes(List.of(leader));
  }

  FindCoordinatorResponseData coordinator(
      FindCoordinatorRequestData request, InetSocketAddress local) {
    if (request.keyType() != FindCoordinatorRequest.CoordinatorType.GROUP.id()) {
      return new FindCoordinatorResponseData()
          .setErrorCode(Errors.POLICY_VIOLATION.code())
          .setErrorMessage(Apis.READ_ONLY)
          .setNodeId(-1)
          .setPort(-1);
    }
    InetSocketAddress address = nodesSeenFrom(local).get(COORDINATOR);
    return new FindCoordinatorResponseData()
        .setErrorMessage(null)
        .setNodeId(COORDINATOR)
        .setHost(address.getHostString())
        .setPort(address.getPort());
  }
}
