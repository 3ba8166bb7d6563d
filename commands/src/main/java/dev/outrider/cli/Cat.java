package dev.outrider.cli;

import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.ReadException;
import dev.outrider.inspect.RecordScan;
import dev.outrider.inspect.Topics;
import dev.outrider.metastore.History;
import java.io.IOException;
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
      converter = Bound.Parser.class,
      description =
          "The first offset, or a time as 2026-03-01T12:00:00Z or in epoch milliseconds. Default: the start.")
  @Nullable Bound from;

  @Option(
      names = "--to",
      paramLabel = "OFFSET|TIME",
      converter = Bound.Parser.class,
      description = "The last offset or time, included. Default: the last tiered record.")
  @Nullable Bound to;

  @Option(
      names = "--isolation",
      paramLabel = "LEVEL",
      description = "read_uncommitted (the default) or read_committed.")
  IsolationLevel isolation = IsolationLevel.READ_UNCOMMITTED;

  private boolean printed;

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    History history =
        bucket.history(Topics.choose(bucket, topic, partition, this::wrongUsage).get(0));
    long reconciled = history.reconciledOffset().orElse(-1);
    from = Bound.resolve("--from", from, history, console);
    to = Bound.resolve("--to", to, history, console);
    refuseBackwards();
    refuseOtherEpochUnits(history);
    RecordScan scan = scan(bucket, history);
    RecordScan.End end;
    try (ProgressBar progress = new ProgressBar(console)) {
      end =
          scan.run(bucket, sink(scan, Math.min(scan.lastOffset(), reconciled), console, progress));
    } finally {
      console.out().flush();
    }
    String note = judge(end, reconciled);
    if (note != null) {
      console.note(note);
    }
    return CommandLine.ExitCode.OK;
  }

  private void refuseBackwards() {
    if (from instanceof Bound.Offset first
        && to instanceof Bound.Offset last
        && first.offset() > last.offset()) {
      throw wrongUsage("--to must not be below --from" + timeHint("--from", from));
    } else if (from instanceof Bound.Time first
        && to instanceof Bound.Time last
        && first.firstMs() > last.lastMs()) {
      throw wrongUsage(
          "--to (%s) must not be before --from (%s)"
              .formatted(Units.time(last.lastMs()), Units.time(first.firstMs())));
    }
  }

  /** Only for {@code --from}: a large {@code --to} is a usual way to say "to the end". */
  private void refuseOtherEpochUnits(History history) {
    if (from instanceof Bound.Offset number
        && number.asEpochTime().isPresent()
        && number.isFarFrom(history)) {
      throw wrongUsage(
          "this partition has no offset near " + number.offset() + timeHint("--from", from));
    }
  }

  private static String timeHint(String option, @Nullable Bound bound) {
    return bound instanceof Bound.Offset number
        ? number
            .asEpochTime()
            .map(time -> "; for that time, write " + option + " " + time)
            .orElse("")
        : "";
  }

  /** Returns what the user should know about the end of the output, if anything. */
  private @Nullable String judge(RecordScan.End end, long reconciled) {
    if (end instanceof RecordScan.End.OpenTransaction open) {
      return "stopped at offset "
          + open.offset()
          + ", where a transaction begins whose end has not been tiered";
    } else if (end instanceof RecordScan.End.LaterRecord later) {
      return printed
          ? null
          : "no tiered record lies in that range: the one at offset %d is stamped %s, which is after --to"
              .formatted(later.offset(), Units.time(later.timestampMs()));
    } else if (!printed && from instanceof Bound.Time time) {
      return "no tiered record%s is stamped %s or later; 'outrider ls' shows each partition's times"
          .formatted(
              to instanceof Bound.Offset last ? " up to offset " + last.offset() : "",
              Units.time(time.firstMs()));
    }
    String nothingMore =
        "the bucket holds nothing from offset " + (reconciled + 1) + " on; the broker may";
    if (from instanceof Bound.Offset first && first.offset() > reconciled) {
      return nothingMore + timeHint("--from", from);
    } else if (reconciled < 0
        || (to instanceof Bound.Offset last && last.offset() > reconciled)
        || to instanceof Bound.Time) {
      return nothingMore + timeHint("--to", to);
    }
    return printed ? null : "no tiered record lies in that range";
  }

  private RecordScan scan(BucketReader bucket, History history) {
    long firstOffset = history.startOffset().orElse(0);
    long timestampMs = Long.MIN_VALUE;
    if (from instanceof Bound.Offset offset) {
      firstOffset = offset.offset();
    } else if (from instanceof Bound.Time time) {
      timestampMs = time.firstMs();
      firstOffset = RecordScan.offsetBefore(bucket, history, timestampMs);
    }
    long lastOffset = to instanceof Bound.Offset last ? last.offset() : Long.MAX_VALUE;
    if (from == null && lastOffset < firstOffset) {
      throw new ReadException(
          "the offsets up to %d have been purged; the log now starts at %d%s"
              .formatted(lastOffset, firstOffset, timeHint("--to", to)));
    }
    return new RecordScan(
        history.partition(),
        firstOffset,
        timestampMs,
        lastOffset,
        to instanceof Bound.Time time ? time.lastMs() : Long.MAX_VALUE,
        isolation == IsolationLevel.READ_COMMITTED);
  }

  private RecordScan.Sink sink(
      RecordScan scan, long lastOffset, Console console, ProgressBar progress) {
    RecordPrinter printer = new RecordPrinter(console, scan.partition(), json);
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
