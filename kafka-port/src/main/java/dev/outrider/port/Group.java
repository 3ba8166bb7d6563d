package dev.outrider.port;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * One group, in Kafka's classic protocol. A rebalance has two steps. All members join, and one is
 * told that it leads. The leader then sends everybody's assignment, which the others wait for.
 */
final class Group {
  private static final Duration MAX_REBALANCE = Duration.ofHours(1);
  private static final int PROTOCOL_OVERHEAD_BYTES = 128;

  private static final class Member {
    final String id;
    final Caller caller;
    JoinGroupRequestData joined;
    byte[] assignment = new byte[0];
    @Nullable CompletableFuture<JoinGroupResponseData> joining;
    @Nullable CompletableFuture<SyncGroupResponseData> syncing;
    Cancellable session = Cancellable.NOTHING;

    Member(Caller caller, JoinGroupRequestData joined) {
      this.id = "member-" + UUID.randomUUID();
      this.caller = caller;
      this.joined = joined;
    }

    boolean speaks(String protocol) {
      return joined.protocols().find(protocol) != null;
    }

    void answerJoin(JoinGroupResponseData answer) {
      CompletableFuture<JoinGroupResponseData> waiting = joining;
      joining = null;
      if (waiting != null) {
        waiting.complete(answer);
      }
    }

    void answerSync(Errors error) {
      CompletableFuture<SyncGroupResponseData> waiting = syncing;
      syncing = null;
      if (waiting != null) {
        waiting.complete(
            new SyncGroupResponseData()
                .setErrorCode(error.code())
                .setAssignment(error == Errors.NONE ? assignment : new byte[0]));
      }
    }
  }

  private enum State {
    EMPTY("Empty"),
    JOINING("PreparingRebalance"),
    SYNCING("CompletingRebalance"),
    STABLE("Stable");

    final String kafkaName;

    State(String kafkaName) {
      this.kafkaName = kafkaName;
    }
  }

  private final EventLoop loop;
  private final Runnable onEmpty;

  /** The oldest, which leads, is first. */
  private final Map<String, Member> members = new LinkedHashMap<>();

  private State state = State.EMPTY;
  private int generation;
  private String protocol = "";
  private Cancellable deadline = Cancellable.NOTHING;

  Group(EventLoop loop, Runnable onEmpty) {
    this.loop = loop;
    this.onEmpty = onEmpty;
  }

  static JoinGroupResponseData refusedJoin(Errors error) {
    return new JoinGroupResponseData()
        .setErrorCode(error.code())
        .setGenerationId(-1)
        .setProtocolName("");
  }

  CompletableFuture<JoinGroupResponseData> join(Caller caller, JoinGroupRequestData request) {
    boolean isNew = request.memberId().isEmpty();
    Errors error =
        isNew ? Errors.NONE : check(request.memberId(), request.groupInstanceId(), generation);
    Member before =
        isNew ? withInstance(request.groupInstanceId()) : members.get(request.memberId());
    List<Member> others = members.values().stream().filter(other -> !other.equals(before)).toList();
    boolean agrees =
        others.stream()
                .allMatch(other -> other.joined.protocolType().equals(request.protocolType()))
            && request.protocols().stream()
                .anyMatch(one -> others.stream().allMatch(other -> other.speaks(one.name())));
    if (error != Errors.NONE || !agrees) {
      return completedFuture(
          refusedJoin(error != Errors.NONE ? error : Errors.INCONSISTENT_GROUP_PROTOCOL));
    }
    if (isNew && before != null) {
      remove(before, Errors.FENCED_INSTANCE_ID);
    }
    Member member = isNew ? new Member(caller, request) : requireNonNull(before);
    members.put(member.id, member);
    member.joined = request;
    member.answerJoin(refusedJoin(Errors.REBALANCE_IN_PROGRESS));
    CompletableFuture<JoinGroupResponseData> answer = new CompletableFuture<>();
    member.joining = answer;
    rebalance();
    return answer;
  }

  private @Nullable Member withInstance(@Nullable String instanceId) {
    return members.values().stream()
        .filter(member -> instanceId != null && instanceId.equals(member.joined.groupInstanceId()))
        .findFirst()
        .orElse(null);
  }

  /** Begins a rebalance if none is collecting members, and goes on once all have joined. */
  private void rebalance() {
    if (members.isEmpty()) {
      enter(State.EMPTY, member -> false);
      onEmpty.run();
      return;
    }
    if (state != State.JOINING) {
      enter(State.JOINING, member -> member.joining == null);
      List.copyOf(members.values())
          .forEach(member -> member.answerSync(Errors.REBALANCE_IN_PROGRESS));
    }
    if (members.values().stream().allMatch(member -> member.joining != null)) {
      announce();
    }
  }

  /** When the members' longest patience is over, those that hold this step up are removed. */
  private void enter(State next, Predicate<Member> isLate) {
    state = next;
    deadline.cancel();
    if (next == State.JOINING || next == State.SYNCING) {
      long millis =
          members.values().stream()
              .map(member -> member.joined)
              .mapToLong(joined -> Math.max(joined.rebalanceTimeoutMs(), joined.sessionTimeoutMs()))
              .max()
              .orElseThrow();
      deadline =
          loop.schedule(
              Duration.ofMillis(Math.min(millis, MAX_REBALANCE.toMillis())), () -> expel(isLate));
    }
  }

  private void expel(Predicate<Member> filter) {
    members.values().stream()
        .filter(filter)
        .toList()
        .forEach(member -> remove(member, Errors.UNKNOWN_MEMBER_ID));
    rebalance();
  }

  private void remove(Member member, Errors why) {
    members.remove(member.id);
    member.session.cancel();
    member.answerJoin(refusedJoin(why));
    member.answerSync(why);
  }

  private void announce() {
    generation++;
    Member leader = leader();
    protocol =
        leader.joined.protocols().stream()
            .map(one -> one.name())
            .filter(name -> members.values().stream().allMatch(member -> member.speaks(name)))
            .findFirst()
            .orElseThrow();
    enter(State.SYNCING, member -> member.syncing == null);
    List<JoinGroupResponseMember> all =
        members.values().stream()
            .map(
                member ->
                    new JoinGroupResponseMember()
                        .setMemberId(member.id)
                        .setGroupInstanceId(member.joined.groupInstanceId())
                        .setMetadata(metadataOf(member)))
            .toList();
    for (Member member : List.copyOf(members.values())) {
      member.assignment = new byte[0];
      heardFrom(member);
      member.answerJoin(
          new JoinGroupResponseData()
              .setGenerationId(generation)
              .setProtocolName(protocol)
              .setLeader(leader.id)
              .setMemberId(member.id)
              .setMembers(member.equals(leader) ? all : List.of()));
    }
  }

  private Member leader() {
    return members.values().iterator().next();
  }

  private byte[] metadataOf(Member member) {
    return member.speaks(protocol)
        ? member.joined.protocols().find(protocol).metadata()
        : new byte[0];
  }

  /** A member that waits for an answer cannot send heartbeats meanwhile. */
  private void heardFrom(Member member) {
    member.session.cancel();
    member.session =
        loop.schedule(
            Duration.ofMillis(member.joined.sessionTimeoutMs()),
            () -> {
              if (member.joining == null && member.syncing == null) {
                expel(member::equals);
              } else {
                heardFrom(member);
              }
            });
  }

  private Errors check(String memberId, @Nullable String instanceId, int itsGeneration) {
    Member member = members.get(memberId);
    Member ofInstance = withInstance(instanceId);
    if (ofInstance != null && !ofInstance.equals(member)) {
      return Errors.FENCED_INSTANCE_ID;
    } else if (member == null) {
      return Errors.UNKNOWN_MEMBER_ID;
    } else if (itsGeneration != generation) {
      return Errors.ILLEGAL_GENERATION;
    }
    heardFrom(member);
    return Errors.NONE;
  }

  CompletableFuture<SyncGroupResponseData> sync(SyncGroupRequestData request) {
    Errors error =
        checkUnless(
            State.JOINING,
            check(request.memberId(), request.groupInstanceId(), request.generationId()));
    if (error != Errors.NONE) {
      return completedFuture(new SyncGroupResponseData().setErrorCode(error.code()));
    }
    Member member = requireNonNull(members.get(request.memberId()));
    member.answerSync(Errors.REBALANCE_IN_PROGRESS);
    CompletableFuture<SyncGroupResponseData> answer = new CompletableFuture<>();
    member.syncing = answer;
    if (state == State.SYNCING && member.equals(leader())) {
      for (SyncGroupRequestData.SyncGroupRequestAssignment one : request.assignments()) {
        Member assigned = members.get(one.memberId());
        if (assigned != null) {
          assigned.assignment = one.assignment();
        }
      }
      enter(State.STABLE, late -> false);
    }
    if (state == State.STABLE) {
      List.copyOf(members.values()).forEach(waiting -> waiting.answerSync(Errors.NONE));
    }
    return answer;
  }

  private Errors checkUnless(State busy, Errors checked) {
    return checked == Errors.NONE && state == busy ? Errors.REBALANCE_IN_PROGRESS : checked;
  }

  Errors heartbeat(HeartbeatRequestData request) {
    return checkUnless(
        State.JOINING,
        check(request.memberId(), request.groupInstanceId(), request.generationId()));
  }

  Errors leave(String memberId) {
    if (!members.containsKey(memberId)) {
      return Errors.UNKNOWN_MEMBER_ID;
    }
    expel(member -> member.id.equals(memberId));
    return Errors.NONE;
  }

  /**
   * A client that is no member, as one that assigns itself, may commit only while there is none.
   */
  Errors mayCommit(OffsetCommitRequestData request) {
    return members.isEmpty() && request.generationIdOrMemberEpoch() < 0
        ? Errors.NONE
        : checkUnless(
            State.SYNCING,
            check(
                request.memberId(),
                request.groupInstanceId(),
                request.generationIdOrMemberEpoch()));
  }

  DescribedGroup describe() {
    return new DescribedGroup()
        .setGroupState(state.kafkaName)
        .setProtocolType(protocolType())
        .setProtocolData(protocol)
        .setMembers(
            members.values().stream()
                .map(
                    member ->
                        new DescribedGroupMember()
                            .setMemberId(member.id)
                            .setGroupInstanceId(member.joined.groupInstanceId())
                            .setClientId(member.caller.clientId())
                            .setClientHost(member.caller.host())
                            .setMemberMetadata(metadataOf(member))
                            .setMemberAssignment(member.assignment))
                .toList());
  }

  String protocolType() {
    return members.isEmpty() ? "consumer" : leader().joined.protocolType();
  }

  int size() {
    return members.size();
  }

  long bytes() {
    return members.values().stream()
        .mapToLong(member -> bytesOf(member.joined) + member.assignment.length)
        .sum();
  }

  static long bytesOf(JoinGroupRequestData request) {
    return request.protocolType().length()
        + (long) String.valueOf(request.groupInstanceId()).length()
        + request.protocols().stream()
            .mapToLong(one -> PROTOCOL_OVERHEAD_BYTES + one.name().length() + one.metadata().length)
            .sum();
  }
}
