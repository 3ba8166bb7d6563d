package dev.outrider.port;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Metastore;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.RequestHeader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers the fetches of one relayed connection. Tiered offsets are read from the bucket, and sent
 * if the broker gives its {@link Consent}. All other partitions are forwarded, so that every error
 * that a client sees is the broker's own. A fetch without a tiered offset passes as it is.
 */
final class RelayFetches {
  private static final Logger LOG = LoggerFactory.getLogger(RelayFetches.class);

  /** How long a partition is left to the broker after a doubt, before the bucket is tried again. */
  private static final Duration REST = Duration.ofSeconds(1);

  /** How long a read may take before the broker is asked instead. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** How long all partitions are then left to the broker, since each would take as long. */
  private static final Duration SLOW_REST = Duration.ofSeconds(30);

  private static final Portion NOT_HELD =
      Portion.without(Errors.KAFKA_STORAGE_ERROR, Bounds.UNKNOWN);
  private static final Portion LATE = Portion.without(Errors.REQUEST_TIMED_OUT, Bounds.UNKNOWN);

  private final Relay relay;
  private final EventLoop loop;
  private final BrokerLine broker;
  private final Tiers tiers;
  private final Fetcher fetcher;

  /** The current fetch's partitions that are read from the bucket. */
  private final Map<TopicPartition, Part> reading = new LinkedHashMap<>();

  /** What has been read for it, until an answer takes that over. */
  private Map<TopicPartition, Portion> portions = new HashMap<>();

  private boolean holdsPages;
  private long restsUntilNanos;
  private int turn;

  /** A partition of a fetch. */
  private record Part(Tiers.Name topic, FetchPartition asked, Tiers.Place place) {
    boolean isTiered() {
      // No consumer names its last epoch. Whoever does wants the broker's verdict on it.
      return place.partition != null
          && asked.fetchOffset() < place.tieredEnd
          && asked.lastFetchedEpoch() < 0;
    }

    PartitionId id() {
      return requireNonNull(place.partition);
    }

    /** With the id, so that a read for an older topic of that name is never taken over. */
    TopicPartition key() {
      return new TopicPartition(id().topicId(), id().number());
    }
  }

  RelayFetches(Relay relay, BrokerLine broker) {
    this.relay = relay;
    this.loop = relay.loop();
    this.broker = broker;
    this.tiers = new Tiers(loop, broker);
    this.fetcher = new Fetcher(loop, this::read, relay.pageBytes(), Duration.ZERO);
    this.restsUntilNanos = loop.nanoTime();
  }

  /** Completes once the next request may be read. {@code frame} is the fetch as it came. */
  CompletableFuture<Void> answer(
      Caller caller, RequestHeader header, FetchRequestData fetch, ByteBuffer frame) {
    if (FetchRequest.replicaId(fetch) != FetchRequest.CONSUMER_REPLICA_ID) {
      return broker.pass(frame, frame.remaining());
    }
    return tiers
        .survey(header, fetch)
        .thenCompose(
            surveyed -> {
              List<Part> parts = new ArrayList<>();
              for (FetchTopic topic : fetch.topics()) {
                for (FetchPartition one : topic.partitions()) {
                  parts.add(new Part(Tiers.Name.of(topic), one, tiers.placeOf(topic, one)));
                }
              }
              if (parts.stream().noneMatch(Part::isTiered)) {
                return broker.pass(frame, frame.remaining());
              }
              return fetch.sessionEpoch() > FetchMetadata.INITIAL_EPOCH
                  ? endSession(header, fetch)
                  : gather(caller, header, fetch, parts);
            });
  }

  /** A fetch in a session names only what has changed, so the client is made to name everything. */
  private CompletableFuture<Void> endSession(RequestHeader header, FetchRequestData fetch) {
    var refusal = new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code());
    return new Consent(fetch).ask(broker, header).thenCompose(closed -> send(header, refusal));
  }

  private CompletableFuture<Void> gather(
      Caller caller, RequestHeader header, FetchRequestData fetch, List<Part> parts) {
    long now = loop.nanoTime();
    reading.clear();
    for (Part part : parts) {
      if (part.isTiered()
          && now - restsUntilNanos >= 0
          && now - part.place().restsUntilNanos >= 0) {
        reading.putIfAbsent(part.key(), part);
      }
    }
    if (reading.isEmpty()) {
      return respond(header, fetch, parts);
    }
    List<PartitionReads.Ask> asks =
        reading.values().stream()
            .map(part -> PartitionReads.Ask.of(caller, fetch, part.key().topic(), part.asked()))
            .toList();
    // The broker's partitions keep half of the answer.
    int maxBytes = reading.size() < parts.size() ? fetch.maxBytes() / 2 : fetch.maxBytes();
    Consent consent = new Consent(fetch);
    return fetcher
        .gather(asks, maxBytes, fetch.maxWaitMs())
        .thenCompose(
            gathered -> {
              portions = gathered;
              portions.forEach(
                  (key, portion) -> {
                    Part part = requireNonNull(reading.get(key));
                    if (portion.bytes() > 0) {
                      holdsPages = true;
                      consent.add(part.id(), part.asked().currentLeaderEpoch(), portion.bounds());
                    }
                  });
              return consent.ask(broker, header);
            })
        .thenCompose(
            answered -> {
              if (consent.throttleMillis() > 0) {
                return send(
                    header, new FetchResponseData().setThrottleTimeMs(consent.throttleMillis()));
              }
              List.copyOf(portions.keySet()).forEach(key -> judge(key, consent));
              return respond(header, fetch, parts);
            })
        .thenRun(this::release);
  }

  /** Never fails. Whatever brings no records is an error, which ends the wait for the others. */
  private CompletableFuture<Portion> read(PartitionReads.Ask ask) {
    CompletableFuture<Portion> result = new CompletableFuture<>();
    Cancellable patience = loop.schedule(PATIENCE, () -> result.complete(LATE));
    PartitionId partition = requireNonNull(reading.get(ask.named())).id();
    Futures.speculate(
        relay
            .reads()
            .read(
                ask,
                partition,
                // The broker has said that the offset is tiered, so the bucket has news.
                history ->
                    ask.offset() < Bounds.of(history).highWatermark()
                        ? completedFuture(history)
                        : relay.engine().metastore().history(partition, Metastore.Freshness.END))
            .thenAccept(
                portion -> {
                  patience.cancel();
                  boolean canBeProved =
                      portion.bytes() > 0 && portion.bounds().lastEpoch() != LeaderEpochs.NONE;
                  if (!result.complete(canBeProved ? portion : NOT_HELD) || !canBeProved) {
                    portion.close();
                  }
                }));
    return result;
  }

  /** Keeps a portion for the answer, or leaves its partition to the broker. */
  private void judge(TopicPartition key, Consent consent) {
    Part part = requireNonNull(reading.get(key));
    Portion portion = requireNonNull(portions.get(key));
    Marks.Mark read = portion.mark();
    Consent.Doubt doubt =
        read != null
            ? consent.doubtOf(read, portion.bounds())
            : portion.equals(LATE) ? Consent.Doubt.SLOW : Consent.Doubt.BUCKET;
    if (doubt == null) {
      part.place().told = consent.boundsOf(part.id());
      return;
    }
    portions.remove(key);
    reading.remove(key);
    portion.close();
    relay.observer().forwarded(doubt.name().toLowerCase(Locale.ROOT));
    part.place().restsUntilNanos = loop.nanoTime() + REST.toNanos();
    if (doubt == Consent.Doubt.SLOW) {
      LOG.warn(
          "A read of {} has taken {} s, so its client reads through the broker for {} s",
          part.id(),
          PATIENCE.toSeconds(),
          SLOW_REST.toSeconds());
      restsUntilNanos = loop.nanoTime() + SLOW_REST.toNanos();
    }
  }

  private CompletableFuture<Void> respond(
      RequestHeader header, FetchRequestData fetch, List<Part> parts) {
    Set<Tiers.Name> ourTopics = new HashSet<>();
    reading.values().forEach(part -> ourTopics.add(part.topic()));
    // A splice can join one topic's partitions, so topics that have both kinds take turns.
    List<Tiers.Name> shared =
        parts.stream()
            .filter(part -> !isRead(part) && ourTopics.contains(part.topic()))
            .map(Part::topic)
            .distinct()
            .toList();
    List<FetchTopic> forwarded = new ArrayList<>();
    Map<Tiers.Name, FetchableTopicResponse> ours = new LinkedHashMap<>();
    Tiers.Name joined = shared.isEmpty() ? null : shared.get(Math.floorMod(turn++, shared.size()));
    if (joined != null) {
      forwarded.add(new FetchTopic().setTopic(joined.name()).setTopicId(joined.id()));
    }
    int ourBytes = portions.values().stream().mapToInt(Portion::bytes).sum();
    Map<TopicPartition, Portion> unplaced = new HashMap<>(portions);
    for (Part part : parts) {
      Tiers.Name name = part.topic();
      if (!isRead(part) && name.equals(joined)) {
        forwarded.get(0).partitions().add(part.asked());
      } else if (!ourTopics.contains(name)) {
        if (forwarded.isEmpty()
            || !Tiers.Name.of(forwarded.get(forwarded.size() - 1)).equals(name)) {
          forwarded.add(new FetchTopic().setTopic(name.name()).setTopicId(name.id()));
        }
        forwarded.get(forwarded.size() - 1).partitions().add(part.asked());
      } else {
        Portion read = isRead(part) ? unplaced.remove(part.key()) : null;
        Portion told =
            read == null
                ? Portion.without(Errors.NONE, isRead(part) ? part.place().told : Bounds.UNKNOWN)
                : new Portion(Errors.NONE, part.place().told, read.batches(), read.aborted(), null);
        ours.computeIfAbsent(
                name, key -> new FetchableTopicResponse().setTopic(key.name()).setTopicId(key.id()))
            .partitions()
            .add(told.toAnswer(part.asked().partition()));
      }
    }
    List<FetchableTopicResponse> answered = List.copyOf(ours.values());
    if (forwarded.isEmpty()) {
      portions.clear();
      return send(header, new FetchResponseData().setResponses(answered));
    }
    relay.observer().answered("fetch", "ok");
    return broker.forward(
        header,
        fetch
            .setTopics(forwarded)
            .setSessionEpoch(FetchMetadata.FINAL_EPOCH)
            .setMaxBytes(Math.max(0, fetch.maxBytes() - ourBytes))
            .setMaxWaitMs(answered.isEmpty() ? fetch.maxWaitMs() : 0),
        new Splice(header, answered, portions::clear));
  }

  private boolean isRead(Part part) {
    return part.place().partition != null && reading.containsKey(part.key());
  }

  private CompletableFuture<Void> send(RequestHeader header, FetchResponseData answer) {
    relay.observer().answered("fetch", Outcomes.nameOf(answer));
    return broker.answer(Answer.to(header, answer, header.apiVersion()));
  }

  boolean holdsPages() {
    return holdsPages;
  }

  private void release() {
    portions.values().forEach(Portion::close);
    portions.clear();
    holdsPages = false;
  }

  void close() {
    release();
    fetcher.close();
  }
}
