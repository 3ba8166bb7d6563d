package dev.outrider.cli;

import dev.outrider.format.PartitionId;
import dev.outrider.http.PartitionJson;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.KeyCounts;
import dev.outrider.inspect.TimeRange;
import dev.outrider.inspect.Topics;
import dev.outrider.metastore.History;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.metastore.Segment;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Lists what a bucket holds. */
@Command(
    name = "ls",
    description = "List the bucket's topics and partitions, with offsets, times, sizes and holes.")
final class Ls extends BucketCommand {
  private static final List<String> PARTITION_HEADINGS =
      List.of(
          "TOPIC",
          "TOPIC ID",
          "PARTITION",
          "FIRST",
          "LAST",
          "SEGMENTS",
          "SIZE",
          "HOLES",
          "FIRST TIME",
          "LAST TIME");
  private static final List<String> TOPIC_HEADINGS =
      List.of("TOPIC", "TOPIC ID", "PARTITIONS", "SEGMENTS", "SIZE", "FIRST TIME", "LAST TIME");

  /** Each partition's times take a download, whose wait should not add up over thousands. */
  private static final int TIMES_AT_ONCE = 8;

  @Parameters(
      arity = "0..1",
      paramLabel = "TOPIC",
      description = "Only this topic, as NAME or NAME-ID.")
  @Nullable String topic;

  @Option(names = "--partition", paramLabel = "N", description = "Only this partition.")
  @Nullable Integer number;

  private final KeyCounts keys = new KeyCounts();

  private record Row(PartitionId partition, Total total, JsonObject json, List<String> cells) {}

  private record Total(int partitions, long segments, long storedBytes, TimeRange times) {
    static Total of(List<Row> rows) {
      return new Total(
          rows.size(),
          rows.stream().mapToLong(row -> row.total().segments()).sum(),
          rows.stream().mapToLong(row -> row.total().storedBytes()).sum(),
          rows.stream().map(row -> row.total().times()).reduce(TimeRange.UNKNOWN, TimeRange::with));
    }

    JsonObject addTo(JsonObject json) {
      return json.put("segments", segments)
          .put("storedBytes", storedBytes)
          .put("firstTimestamp", times.firstMs())
          .put("lastTimestamp", times.lastMs());
    }

    List<String> cells(String topic, String topicId) {
      return List.of(
          topic,
          topicId,
          Integer.toString(partitions),
          Long.toString(segments),
          Units.size(storedBytes),
          timeCell(times.firstMs()),
          timeCell(times.lastMs()));
    }
  }

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    List<PartitionId> partitions = Topics.find(bucket, topic, number);
    AtomicReference<@Nullable String> unreadable = new AtomicReference<>();
    List<Row> rows = rows(bucket, partitions, console, why -> unreadable.compareAndSet(null, why));
    console.print(
        json
            ? documentOf(rows).put("segmentsByKey", keys.toJson()).encode() + "\n"
            : textOf(rows)
                + keys.sentence().map(line -> "\n" + Escapes.line(line) + "\n").orElse(""));
    String why = unreadable.get();
    if (partitions.isEmpty()) {
      console.err().println("outrider: " + Escapes.line(bucket.whyEmpty()));
    } else if (why != null) {
      console
          .err()
          .println(
              "outrider: some times are missing; see 'outrider verify --deep' about "
                  + Escapes.line(why));
    }
    return CommandLine.ExitCode.OK;
  }

  private List<Row> rows(
      BucketReader bucket,
      List<PartitionId> partitions,
      Console console,
      Consumer<String> unreadable) {
    List<Row> rows = new ArrayList<>();
    ArrayDeque<CompletableFuture<Row>> underWay = new ArrayDeque<>();
    ExecutorService threads = Executors.newFixedThreadPool(TIMES_AT_ONCE);
    try (ProgressBar progress = new ProgressBar(console)) {
      bucket.histories(
          partitions,
          (partition, loading) -> {
            History history = loading.get();
            keys.add(history);
            underWay.add(
                CompletableFuture.supplyAsync(
                    () -> row(history, TimeRange.of(bucket, history, unreadable)), threads));
            boolean isLast = rows.size() + underWay.size() == partitions.size();
            while (underWay.size()
                > (isLast ? 0 : Math.min(TIMES_AT_ONCE, bucket.historiesAtOnce()) - 1)) {
              rows.add(underWay.removeFirst().join());
              progress.at((double) rows.size() / partitions.size());
            }
          });
    } finally {
      threads.shutdownNow();
    }
    return rows;
  }

  private static Row row(History history, TimeRange times) {
    PartitionId partition = history.partition();
    long segments =
        history.segments().stream()
            .filter(segment -> segment.condition() != Segment.Condition.UNFINISHED)
            .count();
    long bytes = history.segments().stream().mapToLong(Segment::storedBytes).sum();
    Total total = new Total(1, segments, bytes, times);
    String holes =
        history.holes().stream().map(OffsetRange::toString).collect(Collectors.joining(","));
    return new Row(
        partition,
        total,
        total.addTo(jsonOf(partition).mergeIn(PartitionJson.of(history))),
        List.of(
            partition.topic(),
            partition.topicId(),
            Integer.toString(partition.number()),
            offsetCell(history.startOffset()),
            offsetCell(history.reconciledOffset()),
            Long.toString(segments),
            Units.size(bytes),
            holes.isEmpty() ? "-" : holes,
            timeCell(times.firstMs()),
            timeCell(times.lastMs())));
  }

  private static Collection<List<Row>> byTopicId(List<Row> rows) {
    return rows.stream()
        .collect(
            Collectors.groupingBy(
                row -> Topics.folder(row.partition()), LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  private static JsonObject documentOf(List<Row> rows) {
    JsonArray topics = new JsonArray();
    for (List<Row> partitions : byTopicId(rows)) {
      PartitionId partition = partitions.get(0).partition();
      topics.add(
          Total.of(partitions)
              .addTo(
                  JsonObject.of(
                      "topic",
                      partition.topic(),
                      "topicId",
                      partition.topicId(),
                      "partitions",
                      partitions.size())));
    }
    return new JsonObject()
        .put("logs", new JsonArray(rows.stream().map(Row::json).toList()))
        .put("topics", topics)
        .put(
            "total",
            Total.of(rows)
                .addTo(JsonObject.of("topics", topics.size(), "partitions", rows.size())));
  }

  private static String textOf(List<Row> rows) {
    String partitionTable =
        table(Stream.concat(Stream.of(PARTITION_HEADINGS), rows.stream().map(Row::cells)).toList());
    if (rows.isEmpty()) {
      return partitionTable;
    }
    List<List<String>> totals = new ArrayList<>(List.of(TOPIC_HEADINGS));
    for (List<Row> partitions : byTopicId(rows)) {
      PartitionId partition = partitions.get(0).partition();
      totals.add(Total.of(partitions).cells(partition.topic(), partition.topicId()));
    }
    // No topic's name has brackets.
    totals.add(Total.of(rows).cells("(total)", "-"));
    return partitionTable + "\n" + table(totals);
  }

  private static String offsetCell(OptionalLong offset) {
    return offset.isPresent() ? Long.toString(offset.getAsLong()) : "-";
  }

  private static String timeCell(@Nullable Long timestampMs) {
    return timestampMs == null ? "-" : Units.time(timestampMs);
  }

  private static String table(List<List<String>> rows) {
    int[] widths = new int[rows.get(0).size()];
    Arrays.setAll(
        widths,
        column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow());
    StringBuilder table = new StringBuilder();
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        String cell = row.get(column);
        table
            .append(cell)
            .append(
                column == widths.length - 1
                    ? "\n"
                    : " ".repeat(widths[column] - cell.length() + 2));
      }
    }
    return table.toString();
  }
}
