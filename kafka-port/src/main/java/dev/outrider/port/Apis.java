package dev.outrider.port;

import static java.util.Map.entry;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.DescribeConfigsResponse;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.requests.RequestHeader;

/** Decodes a request, and gives it to the part that answers it. */
record Apis(
    KafkaPort.Options options,
    KafkaPort.Observer observer,
    Cluster cluster,
    OffsetSearch search,
    Groups groups,
    Commits commits) {
  static final String READ_ONLY =
      "this is Outrider's Kafka port, which only reads a bucket; write to a broker";

  /**
   * The highest version of each API. Fetch stops before topic ids, and the groups' APIs before
   * their batched forms. The writes are here so that they can be refused with a reason, and because
   * librdkafka chooses its version of Fetch by that of Produce.
   */
  private static final Map<ApiKeys, Integer> HIGHEST =
      new EnumMap<>(
          Map.ofEntries(
              entry(ApiKeys.API_VERSIONS, 3),
              entry(ApiKeys.SASL_HANDSHAKE, 1),
              entry(ApiKeys.SASL_AUTHENTICATE, 2),
              entry(ApiKeys.METADATA, 12),
              entry(ApiKeys.LIST_OFFSETS, 7),
              entry(ApiKeys.FETCH, 12),
              entry(ApiKeys.DESCRIBE_CONFIGS, 4),
              entry(ApiKeys.FIND_COORDINATOR, 2),
              entry(ApiKeys.JOIN_GROUP, 5),
              entry(ApiKeys.SYNC_GROUP, 3),
              entry(ApiKeys.HEARTBEAT, 3),
              entry(ApiKeys.LEAVE_GROUP, 2),
              entry(ApiKeys.DESCRIBE_GROUPS, 4),
              entry(ApiKeys.LIST_GROUPS, 2),
              entry(ApiKeys.OFFSET_COMMIT, 8),
              entry(ApiKeys.OFFSET_FETCH, 7),
              entry(ApiKeys.INIT_PRODUCER_ID, 4),
              entry(ApiKeys.PRODUCE, 9),
              entry(ApiKeys.CREATE_TOPICS, 7),
              entry(ApiKeys.DELETE_TOPICS, 5),
              entry(ApiKeys.CREATE_PARTITIONS, 3)));

  /** Throws a {@link Refusal}, or fails with one, if the request gets no answer. */
  CompletableFuture<Answer> answer(BucketClient client, ByteBuffer frame) {
    RequestHeader header = decoded(() -> RequestHeader.parse(frame));
    ApiKeys api = header.apiKey();
    short version = header.apiVersion();
    Caller caller = client.identify(header.clientId());
    if (!client.isLoggedIn() && !Client.BEFORE_LOGIN.contains(api)) {
      observer.answered("other", "unauthorized");
      throw new Refusal("it asked without logging in; clients need SASL/PLAIN");
    } else if (version < api.oldestVersion() || version > HIGHEST.getOrDefault(api, -1)) {
      if (api != ApiKeys.API_VERSIONS) {
        throw new Refusal(
            "it sent " + api.name + " in version " + version + ", which is not served");
      }
      // A client begins with its newest version, and learns ours from an answer in the oldest.
      ApiMessage ours = versions().setErrorCode(Errors.UNSUPPORTED_VERSION.code());
      return completedFuture(Answer.to(header, ours, (short) 0));
    }
    AbstractRequest request =
        decoded(
            () ->
                AbstractRequest.parseRequest(api, version, new ByteBufferAccessor(frame)).request);
    return dispatch(client, caller, request)
        .thenApply(
            answer -> {
              observer.answered(api.name().toLowerCase(Locale.ROOT), Outcomes.nameOf(answer));
              return Answer.to(header, answer, version);
            });
  }

  private static <T> T decoded(Supplier<T> decode) {
    try {
      return decode.get();
    } catch (RuntimeException e) {
      // The cause is left out, since it may quote a password.
      throw new Refusal("it sent a request that cannot be decoded");
    }
  }

  private CompletableFuture<? extends ApiMessage> dispatch(
      BucketClient client, Caller caller, AbstractRequest request) {
    ApiMessage data = request.data();
    return switch (request.apiKey()) {
      case API_VERSIONS -> completedFuture(versions());
      case SASL_HANDSHAKE ->
          completedFuture(
              client.login.handshake((SaslHandshakeRequestData) data, request.version()));
      case SASL_AUTHENTICATE ->
          completedFuture(
              client.login.authenticate((SaslAuthenticateRequestData) data, options.isPassword()));
      case METADATA -> cluster.describe((MetadataRequest) request, client.localAddress());
      case FIND_COORDINATOR ->
          completedFuture(
              cluster.coordinator((FindCoordinatorRequestData) data, client.localAddress()));
      case LIST_OFFSETS -> search.answer((ListOffsetsRequestData) data);
      case FETCH -> client.fetches.fetch(caller, (FetchRequestData) data);
      case DESCRIBE_CONFIGS -> completedFuture(configs((DescribeConfigsRequestData) data));
      case JOIN_GROUP -> groups.join(caller, (JoinGroupRequestData) data);
      case SYNC_GROUP -> groups.sync((SyncGroupRequestData) data);
      case HEARTBEAT -> completedFuture(groups.heartbeat((HeartbeatRequestData) data));
      case LEAVE_GROUP -> completedFuture(groups.leave((LeaveGroupRequestData) data));
      case DESCRIBE_GROUPS -> completedFuture(groups.describe((DescribeGroupsRequestData) data));
      case LIST_GROUPS -> completedFuture(groups.list(commits.groups()));
      case OFFSET_COMMIT -> commits.commit(caller, (OffsetCommitRequestData) data);
      case OFFSET_FETCH -> commits.fetch(caller, (OffsetFetchRequestData) data);
      // A producer gets an id, because only the answer to its records can carry a message.
      case INIT_PRODUCER_ID -> completedFuture(new InitProducerIdResponseData().setProducerId(0));
      default -> completedFuture(refuseWrite(request));
    };
  }

  /**
   * The bucket has no topic's settings. MirrorMaker creates its copy with those that it is given
   * here, and with the default retention would lose old records as soon as it had copied them.
   */
  private static DescribeConfigsResponseData configs(DescribeConfigsRequestData request) {
    var forever =
        new DescribeConfigsResponseData.DescribeConfigsResourceResult()
            .setName(TopicConfig.RETENTION_MS_CONFIG)
            .setValue("-1")
            .setConfigSource(DescribeConfigsResponse.ConfigSource.TOPIC_CONFIG.id());
    return new DescribeConfigsResponseData()
        .setResults(
            request.resources().stream()
                .map(
                    resource ->
                        new DescribeConfigsResponseData.DescribeConfigsResult()
                            .setResourceType(resource.resourceType())
                            .setResourceName(resource.resourceName())
                            .setConfigs(
                                resource.resourceType() == ConfigResource.Type.TOPIC.id()
                                    ? List.of(forever)
                                    : List.of()))
                .toList());
  }

  private static ApiMessage refuseWrite(AbstractRequest request) {
    AbstractResponse refusal = request.getErrorResponse(new PolicyViolationException(READ_ONLY));
    if (refusal == null) {
      throw new Refusal("it sent records with acks=0, but " + READ_ONLY);
    }
    if (refusal.data() instanceof DeleteTopicsResponseData deleted) {
      deleted.responses().forEach(topic -> topic.setErrorMessage(READ_ONLY));
    }
    return refusal.data();
  }

  private static ApiVersionsResponseData versions() {
    ApiVersionsResponseData answer = new ApiVersionsResponseData();
    HIGHEST.forEach(
        (api, highest) ->
            answer
                .apiKeys()
                .add(
                    new ApiVersionsResponseData.ApiVersion()
                        .setApiKey(api.id)
                        .setMinVersion(api.oldestVersion())
                        .setMaxVersion(highest.shortValue())));
    return answer;
  }
}
