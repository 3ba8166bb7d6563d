package dev.outrider.port;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.buffers.Cursor;
import dev.outrider.download.Slots;
import dev.outrider.engine.FailureKind;
import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.CorruptException;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.format.TimeIndex;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.OffsetRange;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MutableRecordBatch;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.apache.kafka.common.requests.ListOffsetsResponse;
import org.apache.kafka.common.utils.internals.BufferSupplier;

/** Answers ListOffsets: a partition's ends, and the first record at or after a time. */
final class OffsetSearch {
  /** A search by time has a segment's indexes on the heap, and a batch decoded. */
  private static final int MAX_SEARCHES = 4;

  private static final int MANIFESTS_AT_ONCE = 16;
  private static final int SCAN_BYTES = 256 << 10;

  private record Found(long offset, long timestampMs) {
    static final Found NONE =
        new Found(ListOffsetsResponse.UNKNOWN_OFFSET, ListOffsetsResponse.UNKNOWN_TIMESTAMP);

    static Found at(long offset) {
      return new Found(offset, ListOffsetsResponse.UNKNOWN_TIMESTAMP);
    }
  }

  /**
   * One answer of the engine: the record that was looked for if it is there, and where to go on.
   */
  private record Scanned(Found found, long nextOffset, long firstBatchsTimestampMs) {}

  private final ReadEngine engine;
  private final EventLoop loop;
  private final Topics topics;
  private final Transactions transactions;
  private final Faults faults;
  private final Slots searches = new Slots(MAX_SEARCHES);

  OffsetSearch(
      ReadEngine engine, EventLoop loop, Topics topics, Transactions transactions, Faults faults) {
    this.engine = engine;
    this.loop = loop;
    this.topics = topics;
    this.transactions = transactions;
    this.faults = faults;
  }

  CompletableFuture<ListOffsetsResponseData> answer(ListOffsetsRequestData request) {
    boolean readCommitted = request.isolationLevel() != IsolationLevel.READ_UNCOMMITTED.id();
    List<CompletableFuture<ListOffsetsTopicResponse>> answers = new ArrayList<>();
    for (ListOffsetsRequestData.ListOffsetsTopic topic : request.topics()) {
      ListOffsetsTopicResponse ofTopic = new ListOffsetsTopicResponse().setName(topic.name());
      var partitions =
          topic.partitions().stream().map(one -> answer(topic.name(), one, readCommitted)).toList();
      answers.add(Futures.all(partitions).thenApply(ofTopic::setPartitions));
    }
    return Futures.all(answers).thenApply(new ListOffsetsResponseData()::setTopics);
  }

  private CompletableFuture<ListOffsetsPartitionResponse> answer(
      String name, ListOffsetsPartition asked, boolean readCommitted) {
    ListOffsetsPartitionResponse answer =
        new ListOffsetsPartitionResponse().setPartitionIndex(asked.partitionIndex());
    return topics
        .find(name, asked.partitionIndex())
        .thenCompose(
            partition ->
                partition.isEmpty()
                    ? completedFuture(answer.setErrorCode(Errors.UNKNOWN_TOPIC_OR_PARTITION.code()))
                    : find(partition.get(), asked.timestamp(), readCommitted)
                        .thenApply(
                            found ->
                                answer.setOffset(found.offset()).setTimestamp(found.timestampMs()))
                        .exceptionally(
                            failure ->
                                answer.setErrorCode(
                                    faults.report(partition.get(), failure).code())))
        .exceptionally(unlisted -> answer.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code()));
  }

  private CompletableFuture<Found> find(
      PartitionId partition, long timestampMs, boolean readCommitted) {
    // A job that asks where a partition ends must not be told of an end that has since moved.
    return engine
        .describe(partition)
        .thenCompose(
            history -> {
              if (timestampMs == ListOffsetsRequest.EARLIEST_TIMESTAMP) {
                return completedFuture(Found.at(Bounds.of(history).start()));
              }
              return transactions
                  .bounds(history, readCommitted)
                  .thenCompose(
                      bounds ->
                          timestampMs == ListOffsetsRequest.LATEST_TIMESTAMP
                              ? completedFuture(Found.at(bounds.limit()))
                              : byTime(history, timestampMs)
                                  .thenApply(
                                      found ->
                                          found.offset() < bounds.limit() ? found : Found.NONE));
            });
  }

  private CompletableFuture<Found> byTime(History history, long timestampMs) {
    if (timestampMs == ListOffsetsRequest.MAX_TIMESTAMP) {
      return latestTime(history, 0, -1)
          .thenCompose(
              latest -> latest < 0 ? completedFuture(Found.NONE) : search(history, 0, latest));
    }
    return timestampMs < 0 ? completedFuture(Found.NONE) : search(history, 0, timestampMs);
  }

  private CompletableFuture<Long> latestTime(History history, int from, long latestMs) {
    if (from >= history.timeline().size()) {
      checkNoHoleBefore(history, from);
      return completedFuture(latestMs);
    }
    return timesFrom(history, from)
        .thenComposeAsync(
            times ->
                latestTime(
                    history, from + times.size(), Math.max(latestMs, Collections.max(times))),
            loop);
  }

  /** Returns the greatest timestamps of the next few segments of a history. */
  private CompletableFuture<List<Long>> timesFrom(History history, int from) {
    return Futures.all(
        history.timeline().stream()
            .skip(from)
            .limit(from == 0 ? 1 : MANIFESTS_AT_ONCE)
            .map(held -> engine.metastore().manifest(held.segment().key()))
            .map(
                read ->
                    read.thenApply(
                        one -> one.segmentBytes() == 0 ? -1L : one.info().maxTimestampMs()))
            .toList());
  }

  private CompletableFuture<Found> search(History history, int from, long timestampMs) {
    if (from >= history.timeline().size()) {
      checkNoHoleBefore(history, from);
      return completedFuture(Found.NONE);
    }
    return timesFrom(history, from)
        .thenComposeAsync(
            times -> {
              int passed = (int) times.stream().takeWhile(time -> time < timestampMs).count();
              if (passed == times.size()) {
                return search(history, from + passed, timestampMs);
              }
              checkNoHoleBefore(history, from + passed);
              Location.Held held = history.timeline().get(from + passed);
              return searches
                  .inTurn(
                      1,
                      () ->
                          startIn(held, timestampMs)
                              .thenCompose(offset -> scanFrom(held, offset, timestampMs)))
                  .thenCompose(
                      found ->
                          found.offset() >= 0
                              ? completedFuture(found)
                              : search(history, from + passed + 1, timestampMs));
            },
            loop);
  }

  /** The record that is looked for may have been in a hole, and a later one would skip it. */
  private static void checkNoHoleBefore(History history, int span) {
    List<Location.Held> timeline = history.timeline();
    long end = span < timeline.size() ? timeline.get(span).firstOffset() : Long.MAX_VALUE;
    for (OffsetRange hole : history.holes()) {
      if (hole.first() < end) {
        throw Faults.Stop.hole(hole.first(), hole.last());
      }
    }
  }

  /** The time index has no checksum, so its entry counts only if the batch there bears it out. */
  private CompletableFuture<Long> startIn(Location.Held held, long timestampMs) {
    return engine
        .metastore()
        .footer(held.segment().key())
        .thenCompose(
            footer -> {
              TimeIndex.Entry entry = footer.entryBefore(timestampMs);
              return entry == null
                      || entry.offset() <= held.firstOffset()
                      || entry.offset() > held.lastOffset()
                  ? completedFuture(held.firstOffset())
                  : scan(held, entry.offset(), 1, Long.MAX_VALUE)
                      .thenApply(
                          batch ->
                              batch.firstBatchsTimestampMs() == entry.timestampMs()
                                  ? entry.offset()
                                  : held.firstOffset());
            })
        .exceptionallyCompose(
            failure ->
                FailureKind.of(failure) == FailureKind.TOO_LARGE
                    ? completedFuture(held.firstOffset())
                    : failedFuture(failure));
  }

  private CompletableFuture<Found> scanFrom(Location.Held held, long offset, long timestampMs) {
    return offset > held.lastOffset()
        ? completedFuture(Found.NONE)
        : scan(held, offset, SCAN_BYTES, timestampMs)
            .thenCompose(
                scanned ->
                    scanned.found().offset() >= 0
                        ? completedFuture(scanned.found())
                        : scanFrom(held, scanned.nextOffset(), timestampMs));
  }

  private CompletableFuture<Scanned> scan(
      Location.Held held, long offset, int maxBytes, long timestampMs) {
    return engine
        .fetch(
            new FetchRequest(
                held.segment().key().partition(), offset, maxBytes, LeaderEpochs.NONE, true))
        .thenCompose(
            outcome -> {
              if (outcome instanceof FetchOutcome.MissingSegment missing) {
                throw Faults.Stop.hole(missing.hole().first(), missing.hole().last());
              }
              if (!(outcome instanceof FetchOutcome.Batches read)) {
                return completedFuture(new Scanned(Found.NONE, Long.MAX_VALUE, Long.MIN_VALUE));
              }
              try (Lease lease = read.bytes()) {
                ByteBuffer copy = ByteBuffer.wrap(new Cursor(lease.views()).read(lease.length()));
                MemoryRecords batches = MemoryRecords.readableRecords(copy);
                return loop.offload(() -> scan(batches, offset, timestampMs, read.nextOffset()));
              }
            });
  }

  private static Scanned scan(
      MemoryRecords batches, long offset, long timestampMs, long nextOffset) {
    long firstMs = batches.firstBatch().maxTimestamp();
    for (MutableRecordBatch batch : batches.batches()) {
      if (batch.maxTimestamp() >= timestampMs) {
        try (var records = batch.skipKeyValueIterator(BufferSupplier.NO_CACHING)) {
          while (records.hasNext()) {
            var record = records.next();
            if (record.timestamp() >= timestampMs && record.offset() >= offset) {
              return new Scanned(
                  new Found(record.offset(), record.timestamp()), nextOffset, firstMs);
            }
          }
        } catch (KafkaException e) {
          throw new CorruptException(
              "the batch that ends at offset "
                  + batch.lastOffset()
                  + " cannot be decoded: "
                  + e.getMessage());
        }
      }
    }
    return new Scanned(Found.NONE, nextOffset, firstMs);
  }
}
