package dev.outrider.cli;

import static java.util.Objects.requireNonNull;

import dev.outrider.check.PrefixProbe;
import dev.outrider.config.Settings;
import dev.outrider.format.PartitionId;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.ReadException;
import dev.outrider.probe.Step;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What the commands that look into a bucket share. */
abstract class BucketCommand implements Callable<Integer> {
  @Mixin SettingsOptions settings = new SettingsOptions();

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Spec @Nullable CommandSpec spec;

  abstract int run(BucketReader bucket, Console console) throws IOException;

  /** Returns whether the disk cache may stand in for the bucket. */
  boolean mayUseDisk() {
    return true;
  }

  @Override
  public final Integer call() throws IOException {
    Settings loaded = settings.load();
    Console console = ((Main) requireNonNull(spec).root().userObject()).console;
    try (BucketReader bucket =
        new BucketReader(loaded, new Waiting(console, loaded), mayUseDisk())) {
      Step split = new PrefixProbe(bucket.store(), bucket.calls(), loaded).split();
      if (split != null) {
        // It would show a part of a topic as the whole.
        throw new ReadException(split.explanation());
      }
      return run(bucket, console);
    } catch (IOException e) {
      if (Console.isUnread(e)) {
        return CommandLine.ExitCode.OK;
      }
      throw e;
    }
  }

  final CommandLine.ParameterException wrongUsage(String message) {
    return new CommandLine.ParameterException(requireNonNull(spec).commandLine(), message);
  }

  static JsonObject jsonOf(PartitionId partition) {
    return new JsonObject()
        .put("topic", partition.topic())
        .put("topicId", partition.topicId())
        .put("partition", partition.number());
  }
}
