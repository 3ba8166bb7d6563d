package dev.outrider.port;

import java.util.Locale;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** Finds the first error of an answer, for the metrics. */
final class Outcomes {
  private Outcomes() {}

  /** Returns "ok", or the error's name in lower case. */
  static String nameOf(ApiMessage answer) {
    return of(answer).name().replace("NONE", "ok").toLowerCase(Locale.ROOT);
  }

  private static Errors of(ApiMessage answer) {
    Stream<Short> codes =
        switch (ApiKeys.forId(answer.apiKey())) {
          case FETCH ->
              ((FetchResponseData) answer)
                  .responses().stream()
                      .flatMap(topic -> topic.partitions().stream())
                      .map(partition -> partition.errorCode());
          case LIST_OFFSETS ->
              ((ListOffsetsResponseData) answer)
                  .topics().stream()
                      .flatMap(topic -> topic.partitions().stream())
                      .map(partition -> partition.errorCode());
          case OFFSET_COMMIT ->
              ((OffsetCommitResponseData) answer)
                  .topics().stream()
                      .flatMap(topic -> topic.partitions().stream())
                      .map(partition -> partition.errorCode());
          case METADATA ->
              ((MetadataResponseData) answer).topics().stream().map(topic -> topic.errorCode());
          case SASL_HANDSHAKE -> Stream.of(((SaslHandshakeResponseData) answer).errorCode());
          case SASL_AUTHENTICATE -> Stream.of(((SaslAuthenticateResponseData) answer).errorCode());
          case FIND_COORDINATOR -> Stream.of(((FindCoordinatorResponseData) answer).errorCode());
          case JOIN_GROUP -> Stream.of(((JoinGroupResponseData) answer).errorCode());
          case SYNC_GROUP -> Stream.of(((SyncGroupResponseData) answer).errorCode());
          case HEARTBEAT -> Stream.of(((HeartbeatResponseData) answer).errorCode());
          case LEAVE_GROUP -> Stream.of(((LeaveGroupResponseData) answer).errorCode());
          case OFFSET_FETCH -> Stream.of(((OffsetFetchResponseData) answer).errorCode());
          case PRODUCE, CREATE_TOPICS, DELETE_TOPICS, CREATE_PARTITIONS ->
              Stream.of(Errors.POLICY_VIOLATION.code());
          default -> Stream.empty();
        };
    return codes.filter(code -> code != 0).findFirst().map(Errors::forCode).orElse(Errors.NONE);
  }
}
