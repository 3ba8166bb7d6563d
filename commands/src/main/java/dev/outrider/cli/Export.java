package dev.outrider.cli;

import dev.outrider.export.Decision;
import dev.outrider.export.Outcome;
import dev.outrider.export.Skipped;
import dev.outrider.export.TopicExport;
import dev.outrider.export.Undecided;
import dev.outrider.format.PartitionId;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.Topics;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Writes a topic's tiered records as Kafka's partition folders. */
@Command(
    name = "export",
    description =
        "Write a topic's tiered records as partition folders for a new cluster. Run it again to"
            + " resume.")
final class Export extends BucketCommand {
  @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic, as NAME or NAME-ID.")
  String topic = "";

  @Option(
      names = "--to",
      required = true,
      paramLabel = "DIR",
      description = "Where to write the folders TOPIC-PARTITION.")
  Path to = Path.of("");

  @Option(names = "--partition", paramLabel = "N", description = "Only this partition.")
  @Nullable Integer partition;

  @Option(
      names = "--skip-holes",
      description = "Leave out offsets that are missing or damaged, and name them.")
  boolean skipHoles;

  @Option(
      names = "--undecided",
      paramLabel = "commit|abort",
      description =
          "How to end transactions whose outcome the bucket does not show. Without this, they stop the export and are named.")
  @Nullable Decision undecided;

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    if (to.toString().isEmpty()) {
      throw wrongUsage("--to must name a folder");
    }
    List<PartitionId> partitions = Topics.choose(bucket, topic, partition, this::wrongUsage);
    if (partition == null) {
      tellOfAbsentPartitions(partitions, console);
    }
    List<Outcome> outcomes;
    try (ProgressBar progress = new ProgressBar(console)) {
      outcomes =
          new TopicExport(bucket, to, skipHoles, undecided, listener(console, progress))
              .run(partitions);
    }
    long finished = outcomes.stream().filter(Outcome.Finished.class::isInstance).count();
    if (json) {
      JsonObject report =
          new JsonObject()
              .put("finished", finished == partitions.size())
              .put("partitions", new JsonArray(outcomes.stream().map(Export::describe).toList()));
      console.report(report.encode() + "\n");
    } else {
      console.report("Finished partitions: " + finished + " of " + partitions.size() + ".\n");
    }
    return finished == partitions.size() ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE;
  }

  /** The bucket does not say how many partitions a topic had, but its numbers can have gaps. */
  private static void tellOfAbsentPartitions(List<PartitionId> partitions, Console console) {
    int expected = 0;
    for (PartitionId partitionId : partitions) {
      int last = partitionId.number() - 1;
      if (expected <= last) {
        String which =
            expected == last ? "partition " + last : "partitions " + expected + "-" + last;
        console.err().println(partitionId.topic() + ": the bucket has nothing of " + which);
      }
      expected = partitionId.number() + 1;
    }
  }

  /** Tells of each partition as it ends, on standard error, so that a log shows progress too. */
  private static TopicExport.Listener listener(Console console, ProgressBar progress) {
    return new TopicExport.Listener() {
      @Override
      public void progressed(double fraction) {
        progress.at(fraction);
      }

      @Override
      public void replaced(PartitionId partitionId, long fromOffset) {
        say(
            partitionId,
            "a newer leader has replaced the records from offset " + fromOffset + " on");
      }

      @Override
      public void ended(Outcome outcome) {
        if (outcome instanceof Outcome.Stopped stopped) {
          say(outcome.partition(), "stopped: " + stopped.reason());
        } else if (outcome instanceof Outcome.Finished finished) {
          finished.skipped().forEach(range -> say(outcome.partition(), sentence(range)));
          finished
              .undecided()
              .forEach(transaction -> say(outcome.partition(), sentence(transaction)));
          say(outcome.partition(), sentence(finished));
        }
      }

      private void say(PartitionId partitionId, String text) {
        progress.erase();
        console
            .err()
            .println(Escapes.line(partitionId.topic() + "-" + partitionId.number() + ": " + text));
      }
    };
  }

  private static String sentence(Skipped range) {
    return "skipped the offsets " + range.offsets() + ": " + range.reason();
  }

  private static String sentence(Undecided transaction) {
    return "%s the transaction of producer %d at offsets %d-%d, whose end is unknown"
        .formatted(
            transaction.outcome() == Decision.COMMIT ? "committed" : "aborted",
            transaction.producerId(),
            transaction.firstOffset(),
            transaction.markerOffset());
  }

  private static String sentence(Outcome.Finished finished) {
    String held =
        finished.lastOffset() < finished.firstOffset()
            ? "no records, as none are tiered"
            : "the offsets " + finished.firstOffset() + "-" + finished.lastOffset();
    return "%s has %s; its end offset is %d"
        .formatted(finished.folder(), held, finished.endOffset());
  }

  private static JsonObject describe(Outcome outcome) {
    JsonObject json =
        jsonOf(outcome.partition())
            .put("folder", outcome.folder().toString())
            .put("finished", outcome instanceof Outcome.Finished);
    if (outcome instanceof Outcome.Stopped stopped) {
      json.put("error", stopped.reason());
    } else if (outcome instanceof Outcome.Finished finished) {
      json.put("firstOffset", finished.firstOffset())
          .put("lastOffset", finished.lastOffset())
          .put("endOffset", finished.endOffset())
          .put("bytes", finished.bytes())
          .put("skipped", new JsonArray(finished.skipped().stream().map(Export::describe).toList()))
          .put(
              "undecidedTransactions",
              new JsonArray(finished.undecided().stream().map(Export::describe).toList()));
    }
    return json;
  }

  private static JsonObject describe(Skipped range) {
    return new JsonObject()
        .put("firstOffset", range.firstOffset())
        .put("lastOffset", range.lastOffset())
        .put("reason", range.reason());
  }

  private static JsonObject describe(Undecided transaction) {
    return new JsonObject()
        .put("producerId", transaction.producerId())
        .put("firstOffset", transaction.firstOffset())
        .put("markerOffset", transaction.markerOffset())
        .put("outcome", transaction.outcome().label());
  }
}
