package dev.outrider.cli;

import static java.util.Objects.requireNonNull;

import dev.outrider.export.Decision;
import dev.outrider.export.Outcome;
import dev.outrider.export.Skipped;
import dev.outrider.export.Start;
import dev.outrider.export.TopicExport;
import dev.outrider.export.Undecided;
import dev.outrider.format.PartitionId;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.ReadException;
import dev.outrider.inspect.Topics;
import dev.outrider.metastore.History;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Writes topics' tiered records as Kafka's partition folders. */
@Command(
    name = "export",
    description =
        "Write topics' tiered records as partition folders for a new cluster. Run it again to"
            + " resume.")
final class Export extends BucketCommand {
  @Parameters(
      arity = "0..*",
      paramLabel = "TOPIC",
      description = "The topics, each as NAME or NAME-ID.")
  List<String> topics = new ArrayList<>();

  @Option(names = "--all", description = "All topics. Name only those that have had several ids.")
  boolean all;

  @Option(
      names = "--from",
      paramLabel = "OFFSET|TIME|end",
      description =
          "Leave out what comes before. With end, each log is empty and ends where the bucket does.")
  @Nullable String from;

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
    Function<History, Start> start = start(console);
    Collection<List<PartitionId>> byTopic = choose(bucket);
    List<PartitionId> partitions = byTopic.stream().flatMap(List::stream).toList();
    List<String> commands = new ArrayList<>();
    for (List<PartitionId> ofTopic : partition == null ? byTopic : List.<List<PartitionId>>of()) {
      tellOfAbsentPartitions(ofTopic, console);
      commands.add(creation(ofTopic.get(ofTopic.size() - 1)));
    }
    List<Outcome> outcomes;
    try (ProgressBar progress = new ProgressBar(console)) {
      outcomes =
          new TopicExport(bucket, to, start, skipHoles, undecided, listener(console, progress))
              .run(partitions);
    }
    long finished = outcomes.stream().filter(Outcome.Finished.class::isInstance).count();
    if (json) {
      JsonObject report =
          new JsonObject()
              .put("finished", finished == partitions.size())
              .put("partitions", new JsonArray(outcomes.stream().map(Export::describe).toList()))
              .put("createCommands", new JsonArray(commands));
      console.report(report.encode() + "\n");
    } else {
      console.report("Finished partitions: " + finished + " of " + partitions.size() + ".\n");
      if (finished == partitions.size() && !commands.isEmpty()) {
        console
            .err()
            .println(
                "Create the topics with these commands, and add any partitions after the last that tiered something:");
        commands.forEach(console.err()::println);
      }
    }
    return finished == partitions.size() ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE;
  }

  private Function<History, Start> start(Console console) {
    if (from == null || from.strip().equalsIgnoreCase("end")) {
      return history -> from == null ? new Start.Beginning() : new Start.End();
    }
    Bound given;
    try {
      given = new Bound.Parser().convert(from);
    } catch (CommandLine.TypeConversionException e) {
      throw wrongUsage("--from: " + e.getMessage() + ", or end");
    }
    AtomicReference<Bound> meant = new AtomicReference<>(given);
    // Once a partition has shown that the number is a time, it is one for all.
    return history ->
        meant.updateAndGet(
                    bound -> requireNonNull(Bound.resolve("--from", bound, history, console)))
                instanceof Bound.Time time
            ? new Start.AtTime(time.firstMs())
            : new Start.AtOffset(((Bound.Offset) given).offset());
  }

  /** Returns the partitions of each topic. Two ids of one name would write to the same folders. */
  private Collection<List<PartitionId>> choose(BucketReader bucket) {
    if (topics.isEmpty() && !all) {
      throw wrongUsage("name a TOPIC, or give --all");
    }
    Map<String, List<PartitionId>> byName = new LinkedHashMap<>();
    for (String topic : topics) {
      List<PartitionId> chosen = Topics.choose(bucket, topic, partition, this::wrongUsage);
      List<PartitionId> before = byName.put(chosen.get(0).topic(), chosen);
      if (before != null && !before.equals(chosen)) {
        throw wrongUsage(
            "two ids of "
                + chosen.get(0).topic()
                + " are named; export them into different folders");
      }
    }
    if (all) {
      Topics.find(bucket, null, partition).stream()
          .collect(
              Collectors.groupingBy(PartitionId::topic, LinkedHashMap::new, Collectors.toList()))
          .forEach(
              (name, found) ->
                  byName.computeIfAbsent(
                      name, absent -> Topics.ofOneId(name, found, this::wrongUsage)));
    }
    if (byName.isEmpty()) {
      throw new ReadException(
          "the bucket has no topics under the prefix \"" + bucket.layout().prefix() + "\"");
    }
    return byName.values();
  }

  /** One replica and no retention, or Kafka would discard what is restored. */
  private static String creation(PartitionId last) {
    return ("kafka-topics.sh --bootstrap-server \"$BOOTSTRAP\" --create --topic=%s --replica-assignment \"%s\""
            + " --config retention.ms=-1 --config retention.bytes=-1 --config min.insync.replicas=1")
        .formatted(
            last.topic(), String.join(",", Collections.nCopies(last.number() + 1, "$BROKER")));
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
      public void planned(long neededBytes, long freeBytes) {
        console
            .err()
            .println(
                "The export needs about %s of disk, and %s%s is free."
                    .formatted(
                        Units.size(neededBytes),
                        neededBytes > freeBytes ? "only " : "",
                        Units.size(freeBytes)));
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
            ? "no records"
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
