package dev.outrider.cli;

import dev.outrider.format.LogId;
import dev.outrider.http.LogJson;
import dev.outrider.inspect.Topics;
import dev.outrider.metastore.Extent;
import dev.outrider.metastore.History;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.sidecar.BucketReader;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Lists what a bucket holds. */
@Command(
    name = "ls",
    description = "List the bucket's topics and partitions, with offsets, sizes and holes.")
final class Ls extends BucketCommand {
  private static final List<String> HEADINGS =
      List.of("TOPIC", "TOPIC ID", "PARTITION", "FIRST", "LAST", "SEGMENTS", "SIZE", "HOLES");

  @Parameters(
      arity = "0..1",
      paramLabel = "TOPIC",
      description = "Only this topic, as NAME or NAME-ID.")
  @Nullable String topic;

  private record Row(JsonObject json, List<String> cells) {}

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    List<LogId> logs = Topics.find(bucket, topic);
    List<Row> rows = new ArrayList<>();
    try (ProgressBar progress = new ProgressBar(console)) {
      bucket.histories(
          logs,
          (log, history) -> {
            rows.add(row(history.get()));
            progress.at((double) rows.size() / logs.size());
          });
    }
    if (json) {
      console.print(
          JsonObject.of("logs", new JsonArray(rows.stream().map(Row::json).toList())).encode()
              + "\n");
    } else {
      console.print(
          table(Stream.concat(Stream.of(HEADINGS), rows.stream().map(Row::cells)).toList()));
    }
    if (logs.isEmpty()) {
      console.err().println("outrider: " + Escapes.line(bucket.whyEmpty()));
    }
    return CommandLine.ExitCode.OK;
  }

  private static Row row(History history) {
    LogId log = history.log();
    long segments =
        history.extents().stream()
            .filter(extent -> extent.condition() != Extent.Condition.UNFINISHED)
            .count();
    long bytes = history.extents().stream().mapToLong(Extent::storedBytes).sum();
    JsonObject json =
        jsonOf(log)
            .mergeIn(LogJson.of(history))
            .put("segments", segments)
            .put("storedBytes", bytes);
    String holes =
        history.holes().stream().map(OffsetRange::toString).collect(Collectors.joining(","));
    return new Row(
        json,
        List.of(
            log.topic(),
            log.topicId(),
            Integer.toString(log.partition()),
            cell(history.startOffset()),
            cell(history.reconciledOffset()),
            Long.toString(segments),
            size(bytes),
            holes.isEmpty() ? "-" : holes));
  }

  private static String cell(OptionalLong offset) {
    return offset.isPresent() ? Long.toString(offset.getAsLong()) : "-";
  }

  private static String size(long bytes) {
    int power = (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
    return power == 0
        ? bytes + "B"
        : String.format(
            Locale.ROOT,
            "%.1f%ciB",
            (double) bytes / (1L << (10 * power)),
            "KMGTPE".charAt(power - 1));
  }

  private static String table(List<List<String>> rows) {
    int[] widths = new int[HEADINGS.size()];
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
