package dev.outrider.cli;

import dev.outrider.format.LogId;
import dev.outrider.inspect.ReadException;
import dev.outrider.inspect.RecordScan;
import dev.outrider.inspect.Topics;
import dev.outrider.metastore.History;
import dev.outrider.sidecar.BucketReader;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.record.internal.Record;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints a partition's tiered records. */
@Command(
    name = "cat",
    description = "Print a partition's tiered records: offset, key and value, separated by tabs.")
final class Cat extends BucketCommand {
  @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic, as NAME or NAME-ID.")
  String topic = "";

  @Parameters(index = "1", paramLabel = "PARTITION", description = "The partition's number.")
  int partition;

  @Option(
      names = "--from",
      paramLabel = "OFFSET|TIME",
      converter = From.Parser.class,
      description = "The first offset, or a time such as 2026-03-01T12:00:00Z. Default: the start.")
  @Nullable From from;

  @Option(
      names = "--to",
      paramLabel = "OFFSET",
      description = "The last offset to print. Default: the last tiered.")
  @Nullable Long to;

  @Option(
      names = "--isolation",
      paramLabel = "LEVEL",
      description = "read_uncommitted (the default) or read_committed.")
  IsolationLevel isolation = IsolationLevel.READ_UNCOMMITTED;

  private boolean printed;

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    if (to != null && to < (from instanceof From.Offset first ? first.offset() : 0)) {
      throw wrongUsage("--to must not be below --from, or below 0");
    }
    History history = bucket.history(chooseLog(bucket));
    RecordScan scan = scan(bucket, history);
    long reconciled = history.reconciledOffset().orElse(-1);
    OptionalLong undecided;
    try (ProgressBar progress = new ProgressBar(console)) {
      undecided =
          scan.run(bucket, sink(scan, Math.min(scan.lastOffset(), reconciled), console, progress));
    } finally {
      console.out().flush();
    }
    if (undecided.isPresent()) {
      console
          .err()
          .println(
              "outrider: stopped at offset "
                  + undecided.getAsLong()
                  + ", where a transaction begins whose end has not been tiered");
    } else if (scan.firstOffset() > reconciled || (to != null && to > reconciled)) {
      console
          .err()
          .println(
              "outrider: the bucket holds nothing from offset "
                  + (reconciled + 1)
                  + " on; the broker may");
    } else if (!printed) {
      console.err().println("outrider: no tiered record lies in that range");
    }
    return CommandLine.ExitCode.OK;
  }

  private LogId chooseLog(BucketReader bucket) {
    List<LogId> logs = Topics.find(bucket, topic);
    List<String> names = logs.stream().map(Topics::folder).distinct().toList();
    if (names.size() > 1) {
      throw wrongUsage(
          "the topic "
              + topic
              + " has been created more than once; which is meant: "
              + String.join(" or ", names));
    }
    return logs.stream()
        .filter(log -> log.partition() == partition)
        .findFirst()
        .orElseThrow(
            () ->
                new ReadException(
                    "the bucket has no partition "
                        + partition
                        + " of "
                        + topic
                        + ", only "
                        + logs.stream().map(LogId::partition).toList()));
  }

  private RecordScan scan(BucketReader bucket, History history) {
    long firstOffset = history.startOffset().orElse(0);
    long timestampMs = Long.MIN_VALUE;
    if (from instanceof From.Offset offset) {
      firstOffset = offset.offset();
    } else if (from instanceof From.Time time) {
      timestampMs = time.timestampMs();
      firstOffset = RecordScan.offsetBefore(bucket, history, timestampMs);
    }
    if (from == null && to != null && to < firstOffset) {
      throw new ReadException(
          "the offsets up to " + to + " have been purged; the log now starts at " + firstOffset);
    }
    return new RecordScan(
        history.log(),
        firstOffset,
        timestampMs,
        to == null ? Long.MAX_VALUE : to,
        isolation == IsolationLevel.READ_COMMITTED);
  }

  private RecordScan.Sink sink(
      RecordScan scan, long lastOffset, Console console, ProgressBar progress) {
    RecordPrinter printer = new RecordPrinter(console, scan.log(), json);
    return new RecordScan.Sink() {
      @Override
      public void accept(Record record) throws IOException {
        if (console.outIsTerminal()) {
          progress.erase();
        }
        printer.print(record);
        printed = true;
        if (console.outIsTerminal()) {
          console.out().flush();
        }
      }

      @Override
      public void reached(long offset) {
        progress.at((offset - scan.firstOffset()) / (lastOffset + 1.0 - scan.firstOffset()));
      }
    };
  }
}
