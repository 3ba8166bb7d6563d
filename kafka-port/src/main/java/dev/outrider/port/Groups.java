package dev.outrider.port;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/** The groups that have members. They live in memory: after a restart, members join again. */
final class Groups {
  private static final int MAX_ID_LENGTH = 255;
  private static final int MAX_MEMBERS = 4096;

  /** For what all members have subscribed to and been assigned. */
  private static final long MAX_BYTES = 16 << 20;

  /** A broker's limits by default. */
  private static final Duration MIN_SESSION = Duration.ofSeconds(6);

  private static final Duration MAX_SESSION = Duration.ofMinutes(30);

  private final EventLoop loop;
  private final Map<String, Group> byId = new TreeMap<>();

  Groups(EventLoop loop) {
    this.loop = loop;
  }

  static boolean isId(String group) {
    return !group.isEmpty() && group.length() <= MAX_ID_LENGTH;
  }

  CompletableFuture<JoinGroupResponseData> join(Caller caller, JoinGroupRequestData request) {
    Errors refusal = Errors.NONE;
    if (!isId(request.groupId())) {
      refusal = Errors.INVALID_GROUP_ID;
    } else if (request.sessionTimeoutMs() < MIN_SESSION.toMillis()
        || request.sessionTimeoutMs() > MAX_SESSION.toMillis()) {
      refusal = Errors.INVALID_SESSION_TIMEOUT;
    } else if (!hasRoomFor(Group.bytesOf(request))
        || (request.memberId().isEmpty()
            && byId.values().stream().mapToInt(Group::size).sum() >= MAX_MEMBERS)) {
      refusal = Errors.GROUP_MAX_SIZE_REACHED;
    }
    if (refusal != Errors.NONE) {
      return completedFuture(Group.refusedJoin(refusal));
    }
    Group group = groupOf(request.groupId());
    CompletableFuture<JoinGroupResponseData> joined = group.join(caller, request);
    if (group.size() > 0) {
      byId.put(request.groupId(), group);
    }
    return joined;
  }

  private boolean hasRoomFor(long bytes) {
    return byId.values().stream().mapToLong(Group::bytes).sum() + bytes <= MAX_BYTES;
  }

  CompletableFuture<SyncGroupResponseData> sync(SyncGroupRequestData request) {
    return hasRoomFor(
            request.assignments().stream().mapToLong(one -> one.assignment().length).sum())
        ? groupOf(request.groupId()).sync(request)
        : completedFuture(
            new SyncGroupResponseData().setErrorCode(Errors.GROUP_MAX_SIZE_REACHED.code()));
  }

  HeartbeatResponseData heartbeat(HeartbeatRequestData request) {
    return new HeartbeatResponseData()
        .setErrorCode(groupOf(request.groupId()).heartbeat(request).code());
  }

  LeaveGroupResponseData leave(LeaveGroupRequestData request) {
    return new LeaveGroupResponseData()
        .setErrorCode(groupOf(request.groupId()).leave(request.memberId()).code());
  }

  Errors mayCommit(OffsetCommitRequestData request) {
    return isId(request.groupId())
        ? groupOf(request.groupId()).mayCommit(request)
        : Errors.INVALID_GROUP_ID;
  }

  DescribeGroupsResponseData describe(DescribeGroupsRequestData request) {
    return new DescribeGroupsResponseData()
        .setGroups(
            request.groups().stream()
                .distinct()
                .map(id -> groupOf(id).describe().setGroupId(id))
                .toList());
  }

  ListGroupsResponseData list(Set<String> withOffsets) {
    return new ListGroupsResponseData()
        .setGroups(
            Stream.concat(byId.keySet().stream(), withOffsets.stream())
                .distinct()
                .map(
                    id ->
                        new ListGroupsResponseData.ListedGroup()
                            .setGroupId(id)
                            .setProtocolType(groupOf(id).protocolType()))
                .toList());
  }

  boolean hasMembers(String id) {
    return byId.containsKey(id);
  }

  /** A group without members is like one that has never been. */
  private Group groupOf(String id) {
    return requireNonNullElseGet(byId.get(id), () -> new Group(loop, () -> byId.remove(id)));
  }
}
