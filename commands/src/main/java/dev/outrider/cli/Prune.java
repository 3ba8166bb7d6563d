package dev.outrider.cli;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.format.PartitionId;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.Cluster;
import dev.outrider.inspect.Leftover;
import dev.outrider.inspect.Pruning;
import dev.outrider.inspect.Topics;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Removes the leftovers that {@code verify} lists, as far as that can lose no record. */
@Command(name = "prune", description = "Say which leftovers can go; with --delete, delete them.")
final class Prune extends BucketCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "TOPIC",
      description =
          "Only this topic, as NAME or NAME-ID. Given as NAME-ID, all of it goes if the cluster at --bootstrap-server does not have it.")
  @Nullable String topic;

  @Option(names = "--partition", paramLabel = "N", description = "Only this partition.")
  @Nullable Integer number;

  @Option(names = "--delete", description = "Delete what the plan names.")
  boolean delete;

  @Mixin ClusterOptions clusterOptions = new ClusterOptions();

  @Override
  boolean mayUseDisk() {
    return false;
  }

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    Cluster cluster = clusterOptions.cluster();
    List<PartitionId> partitions = Topics.find(bucket, topic, number);
    Cluster.Answer topics =
        cluster == null ? Cluster.Answer.NOT_ASKED : cluster.about(partitions, topic);
    Report report = new Report(console);
    topics.notices().forEach(report::notice);
    if (cluster == null
        && partitions.stream().map(Topics::folder).anyMatch(folder -> folder.equals(topic))) {
      report.notice(
          "the topic's segments stay, because only --bootstrap-server can show that it is not live");
    }
    report.end(
        new Pruning(bucket, topics, topic, delete, report)
            .run(Topics.prefixes(bucket, partitions, topic, number)));
    return CommandLine.ExitCode.OK;
  }

  /** Prints each leftover at once, since there can be millions. */
  private final class Report implements Pruning.Listener {
    private static final String BEGIN = "{\"leftovers\":[";

    private final Console console;
    private final List<String> notices = new ArrayList<>();
    private long going;
    private long goingBytes;
    private long staying;

    Report(Console console) {
      this.console = console;
    }

    @Override
    public void goes(Leftover leftover) {
      print(leftover, delete ? "deleted" : "would delete", leftover.detail());
      going++;
      goingBytes += requireNonNullElse(leftover.sizeBytes(), 0L);
    }

    @Override
    public void stays(Leftover leftover, String why) {
      print(leftover, "kept", why);
      staying++;
    }

    @Override
    public void notice(String text) {
      notices.add(text);
    }

    private void print(Leftover leftover, String action, String why) {
      Long bytes = leftover.sizeBytes();
      String kind = leftover.kind().label();
      String text;
      if (json) {
        JsonObject entry =
            JsonObject.of("action", action.replace(' ', '-'), "kind", kind)
                .put("key", leftover.key())
                .put("detail", why)
                .put("bytes", bytes);
        text = (going + staying == 0 ? BEGIN : ",") + entry.encode();
      } else {
        String size = bytes == null ? "size unknown" : Units.size(bytes);
        text = Escapes.line(String.join(": ", action, kind, leftover.key(), size, why)) + "\n";
      }
      try {
        console.report(text);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    void end(boolean uploadsChecked) throws IOException {
      if (json) {
        JsonObject rest =
            JsonObject.of("deleted", delete, "bytes", goingBytes, "uploadsChecked", uploadsChecked)
                .put("notices", new JsonArray(notices));
        console.report(
            (going + staying == 0 ? BEGIN : "") + "]," + rest.encode().substring(1) + "\n");
        return;
      }
      for (String notice : notices) {
        console.report(Escapes.line("notice: " + notice) + "\n");
      }
      console.report(
          "%s: %d (%s). Kept: %d.%s\n"
              .formatted(
                  delete ? "Deleted" : "To delete",
                  going,
                  Units.size(goingBytes),
                  staying,
                  delete || going == 0 ? "" : " Nothing was deleted; --delete does that."));
    }
  }
}
