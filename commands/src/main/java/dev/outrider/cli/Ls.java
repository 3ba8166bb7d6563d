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
import java.util.Map;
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

  private record Row(Total total, JsonObject json, List<String> cells) {}

  private record Total(
      String topic,
      String topicId,
      int partitions,
      long segments,
      long storedBytes,
      TimeRange times) {
    /** The sum keeps this one's name. */
    Total plus(Total other) {
      return new Total(
          topic,
          topicId,
          partitions + other.partitions,
          segments + other.segments,
          storedBytes + other.storedBytes,
          times.with(other.times));
    }

    JsonObject addTo(JsonObject json) {
      return json.put("segments", segments)
          .put("storedBytes", storedBytes)
          .put("firstTimestamp", times.firstMs())
          .put("lastTimestamp", times.lastMs());
    }

    List<String> cells() {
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
      console.note(bucket.whyEmpty());
    } else if (why != null) {
      console.note("some times are missing; see 'outrider verify --deep' about " + why);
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
    Total total = new Total(partition.topic(), partition.topicId(), 1, segments, bytes, times);
    String holes =
        history.holes().stream().map(OffsetRange::toString).collect(Collectors.joining(","));
    return new Row(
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

  private static Collection<Total> byTopicId(List<Row> rows) {
    Map<List<String>, Total> totals = new LinkedHashMap<>();
    for (Row row : rows) {
      totals.merge(List.of(row.total().topic(), row.total().topicId()), row.total(), Total::plus);
    }
    return totals.values();
  }

  private static Total sumOf(List<Row> rows) {
    // No topic's name has brackets.
    Total none = new Total("(total)", "-", 0, 0, 0, TimeRange.UNKNOWN);
    return rows.stream().map(Row::total).reduce(none, Total::plus);
  }

  private static JsonObject documentOf(List<Row> rows) {
    JsonArray topics = new JsonArray();
    for (Total total : byTopicId(rows)) {
      JsonObject named = JsonObject.of("topic", total.topic(), "topicId", total.topicId());
      topics.add(total.addTo(named.put("partitions", total.partitions())));
    }
    JsonObject counts = JsonObject.of("topics", topics.size(), "partitions", rows.size());
    return new JsonObject()
        .put("logs", new JsonArray(rows.stream().map(Row::json).toList()))
        .put("topics", topics)
        .put("total", sumOf(rows).addTo(counts));
  }

  private static String textOf(List<Row> rows) {
    String partitions = table(PARTITION_HEADINGS, rows.stream().map(Row::cells));
    Stream<Total> totals = Stream.concat(byTopicId(rows).stream(), Stream.of(sumOf(rows)));
    return rows.isEmpty()
        ? partitions
        : partitions + "\n" + table(TOPIC_HEADINGS, totals.map(Total::cells));
  }

  private static String offsetCell(OptionalLong offset) {
    return offset.isPresent() ? Long.toString(offset.getAsLong()) : "-";
  }

  private static String timeCell(@Nullable Long timestampMs) {
    return timestampMs == null ? "-" : Units.time(timestampMs);
  }

  private static String table(List<String> headings, Stream<List<String>> body) {
    List<List<String>> rows = Stream.concat(Stream.of(headings), body).toList();
    int[] widths = new int[headings.size()];
    Arrays.setAll(
        widths,
        column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow());
    StringBuilder table = new StringBuilder();
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        String cell = row.get(column);
        int padding = widths[column] - cell.length() + 2;
        table.append(cell).append(column == widths.length - 1 ? "\n" : " ".repeat(padding));
      }
    }
    return table.toString();
  }
}
